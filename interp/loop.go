package interp

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

const (
	maxTracedEvents     = 1_000_000
	maxReportedFailures = 5 // per kind; further failures are only counted
)

var errNeverSettles = errors.New("the script waits for a promise that can never settle: no call or timer is left to settle it")

// eventLoop is the state of the event loop.
type eventLoop struct {
	result              *goja.Promise
	value               jsvalue.EncodedValue
	unawaitedCallCount  int // calls pending when the script's value settled
	lateErrorCount      int // uncaught errors after the script's value settled
	hasValue            bool
	graceTimer          *Timer                // set if calls are pending when the script's value settles
	unhandledRejections map[*goja.Promise]int // maps each promise to its rejection sequence number
	rejectionCount      int
	trampoline          goja.Callable
	currentTask         func()
}

// runTask runs task, which may throw a JavaScript exception, and then drains the microtask queue.
func (r *Runner) runTask(task func()) error {
	if r.trampoline == nil {
		r.trampoline, _ = goja.AssertFunction(r.vm.ToValue(func(goja.FunctionCall) goja.Value {
			r.currentTask()
			return nil
		}))
	}
	r.currentTask = task
	_, err := r.trampoline(nil)
	if err == nil {
		return r.fatalErr
	}
	return err
}

func (r *Runner) runEventLoop() error {
	if err := r.startScript(); err != nil {
		return err
	}
	for {
		if err := r.encodeResultIfSettled(); err != nil {
			return err
		}
		timer := r.peekTimer()
		if !r.hasValue && r.pendingCallCount == 0 && timer == nil {
			return errNeverSettles
		}
		if r.hasValue {
			timer = r.selectGracePeriodTimer(timer)
			if timer == nil {
				break
			}
		}
		event, err := r.world.Next(timer)
		if err != nil {
			return err
		}
		r.traceEvent(event, timer)
		if event.Call == 0 && timer == r.graceTimer {
			break
		} else if event.Call == 0 {
			err = r.fireNextTimer()
		} else {
			err = r.settleCall(event)
		}
		err = r.downgradeLateError(err)
		if err != nil {
			return err
		}
	}
	return r.runTask(r.collectWarnings)
}

func (r *Runner) startScript() error {
	input := goja.Undefined()
	if r.job.Input != nil {
		var err error
		input, err = r.realm.Decode(r.job.Input)
		if err != nil {
			return fmt.Errorf("the script's input is not JSON: %w", err)
		}
	}
	gojaunsafe.DefineBuiltin(r.vm.GlobalObject(), "input", input)
	wrapper, err := r.vm.RunProgram(r.script.Program)
	if err != nil {
		return err
	}
	main, _ := goja.AssertFunction(wrapper)
	promise, err := main(goja.Undefined(), input)
	if err != nil {
		return err
	}
	r.result = promise.Export().(*goja.Promise)
	return r.fatalErr
}

// encodeResultIfSettled sets outcome.Value once the result promise and every promise nested in its value have settled.
func (r *Runner) encodeResultIfSettled() (err error) {
	for err == nil && !r.hasValue && r.result.State() != goja.PromiseStatePending && r.value.NextPendingPromise() == nil {
		switch value := r.result.Result(); {
		case r.result.State() == goja.PromiseStateRejected:
			delete(r.unhandledRejections, r.result)
			return rejectionError{value}
		case goja.IsString(value):
			r.outcome.Value = []byte(value.String())
			r.outcome.IsText = true
			r.hasValue = true
			return nil
		case !r.value.IsComplete():
			err = r.runTask(func() { r.realm.FillPlaceholders(&r.value) })
		default:
			err = r.runTask(func() { r.realm.Encode(value, &r.value) })
		}
		r.outcome.Value = r.value.JSON
		r.hasValue = r.value.IsComplete()
		if r.outcome.Value == nil {
			r.outcome.Value = []byte("null")
		}
	}
	return err
}

// selectGracePeriodTimer returns the timer to wait for after the script's value has settled, or nil to end the run.
// Pending calls keep the run alive. A timeout does so only if it was set during the grace period, as for a delayed retry.
func (r *Runner) selectGracePeriodTimer(next *Timer) *Timer {
	if r.graceTimer == nil {
		if r.pendingCallCount == 0 {
			return nil
		}
		r.unawaitedCallCount = r.pendingCallCount
		r.graceTimer = r.newTimer(r.job.Limits.Grace)
		r.graceTimer.IsGrace = true
	}
	switch {
	case r.pendingCallCount == 0 && !r.hasTimeoutWithinGracePeriod(r.graceTimer):
		return nil
	case next != nil && next.Due <= r.graceTimer.Due:
		return next
	}
	return r.graceTimer
}

// downgradeLateError converts an exception thrown after the script's value has settled into a warning.
// It returns any other err unchanged.
func (r *Runner) downgradeLateError(err error) error {
	if exception := (*goja.Exception)(nil); r.hasValue && errors.As(err, &exception) && !isUncatchable(err) {
		r.lateErrorCount++
		if r.lateErrorCount <= maxReportedFailures {
			r.addWarning("After the script returned: " + formatFailureLine(r.toFailure(err)))
		}
		return nil
	}
	return err
}

func (r *Runner) traceEvent(event Event, timer *Timer) {
	switch trace := &r.outcome.Trace; {
	case len(trace.Order) == maxTracedEvents:
		trace.Partial = true
	case event.Call == 0:
		trace.Order = append(trace.Order, -timer.ID)
		trace.Delays = append(trace.Delays, timer.Delay)
	default:
		trace.Order = append(trace.Order, event.Call)
	}
}

func (r *Runner) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		delete(r.unhandledRejections, promise)
		return
	}
	if r.unhandledRejections == nil {
		r.unhandledRejections = map[*goja.Promise]int{}
	}
	r.rejectionCount++
	r.unhandledRejections[promise] = r.rejectionCount
}

func (r *Runner) addWarning(message string) { r.outcome.Warnings = append(r.outcome.Warnings, message) }
