package interp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/source"
	"github.com/codemode/codemode/run"
)

// maxMessageBytes limits an error message, which costs the model tokens. A tool signature fits in it.
const maxMessageBytes = 6000

// A rejectionError wraps the reason of a rejected promise.
type rejectionError struct{ value goja.Value }

func (rejectionError) Error() string { return "the script threw" }

// A callSite is the innermost stack frames at a function call.
type callSite [3]goja.StackFrame

func (r *Runner) captureCallSite() (s callSite) {
	r.vm.CaptureCallStack(len(s), s[:0])
	return s
}

func (r *Runner) findPosition(stack []goja.StackFrame) source.Position {
	for _, frame := range stack {
		if frame.SrcName() == source.FileName {
			if position := r.script.Locate(frame.Position()); position.Line > 0 {
				return position
			}
		}
	}
	return source.Position{}
}

func isUncatchable(err error) bool {
	var interrupt *goja.InterruptedError
	var overflow *goja.StackOverflowError
	return errors.As(err, &interrupt) || errors.As(err, &overflow)
}

// toFailure converts the error that ended the script to a Failure with a source position.
func (r *Runner) toFailure(err error) *run.Failure {
	var (
		syntax    *source.Error
		interrupt *goja.InterruptedError
		overflow  *goja.StackOverflowError
		exception *goja.Exception
		rejection rejectionError
		refusal   *checkError
	)
	switch {
	case errors.As(err, &syntax):
		return toSyntaxFailure(syntax)
	case errors.As(err, &refusal):
		return refusal.toFailure()
	case errors.As(err, &interrupt):
		return setPosition(run.NewFailure(interrupt.Unwrap()), r.findPosition(interrupt.Stack()))
	case errors.As(err, &overflow):
		return setPosition(run.NewFailure(r.job.Limits.CallDepthError()), r.findPosition(overflow.Stack()))
	case errors.As(err, &exception):
		return r.thrownValueToFailure(exception.Value())
	case errors.As(err, &rejection):
		return r.thrownValueToFailure(rejection.value)
	case errors.Is(err, errNeverSettles) && len(r.unhandledRejections) > 0: // the last rejection is the most likely cause
		promises := r.listUnhandledRejections()
		failure := r.thrownValueToFailure(promises[len(promises)-1].Result())
		failure.Hint = strings.TrimSpace(failure.Hint + "\nThis rejection was unhandled, and then " + err.Error() + ".")
		return failure
	}
	if pending := r.findOldestPendingCall(); pending != nil { // the most likely cause
		return setPosition(run.NewFailure(err), r.findPosition(pending.site[:]))
	}
	return run.NewFailure(err)
}

func (r *Runner) thrownValueToFailure(value goja.Value) *run.Failure {
	failure := &run.Failure{Kind: "Error", Message: "The script threw a value that cannot be shown."}
	var details strings.Builder
	// Reading value runs the script's getters, which may also throw.
	_ = r.runTask(func() {
		object, _ := value.(*goja.Object)
		if object == nil || object.ClassName() != "Error" && getStringProperty(object, "stack") == "" {
			failure.Message = "The script threw " + r.inspectValue(value)
			setPosition(failure, r.script.LocateThrow())
			return
		}
		failure.Kind = truncate.Text(getStringProperty(object, "name"), 100)
		failure.Message = getStringProperty(object, "message")
		names := object.Keys()
		for _, nonEnumerable := range []string{"cause", "errors"} {
			if !slices.Contains(names, nonEnumerable) {
				names = append(names, nonEnumerable)
			}
		}
		for _, name := range names {
			if detail := object.Get(name); detail != nil && name != "name" && name != "message" && name != "stack" {
				fmt.Fprintf(&details, "\n%s: %s", name, r.inspectValue(detail))
			}
		}
		if site, fromCall := r.errorSites[object]; fromCall {
			setPosition(failure, r.findPosition(site[:]))
		} else {
			setPosition(failure, r.findPosition(r.vm.Try(func() { panic(object) }).Stack()))
			r.addHint(failure)
		}
	})
	failure.Message = truncate.Text(failure.Message+details.String(), maxMessageBytes)
	return failure
}

func setPosition(f *run.Failure, position source.Position) *run.Failure {
	f.Line = position.Line
	f.Column = position.Column
	f.Source = position.Source
	return f
}

func formatFailureLine(f *run.Failure) string {
	message := f.Kind + ": " + truncate.Text(strings.Join(strings.Fields(f.Message), " "), 400)
	if f.Line > 0 {
		message += fmt.Sprintf(" (line %d)", f.Line)
	}
	return message
}
