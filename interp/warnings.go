package interp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/typescript"
)

// collectWarnings adds warnings for a script that has returned: suspicious results,
// unhandled rejections, and calls or timers that are still pending.
func (r *Runner) collectWarnings() {
	r.warnSuspiciousResult()
	promises := r.listUnhandledRejections()
	for _, promise := range promises[:min(len(promises), maxReportedFailures)] {
		r.addWarning("Unhandled promise rejection: " + formatFailureLine(r.toFailure(rejectionError{promise.Result()})))
	}
	if omittedCount := max(len(promises)-maxReportedFailures, 0) + max(r.lateErrorCount-maxReportedFailures, 0); omittedCount > 0 {
		r.addWarning(fmt.Sprintf("And %d more unhandled errors.", omittedCount))
	}
	if pending := r.findOldestPendingCall(); pending != nil {
		r.addWarning(fmt.Sprintf("The call%s was still in flight when the run ended, so the code that depends on it did not run.", r.formatLineSuffix(pending.site)))
	} else if len(r.pendingTimers) > 0 {
		r.addWarning(fmt.Sprintf("The timer%s was still pending when the run ended, so its callback did not run.", r.formatLineSuffix(r.pendingTimers[0].site)))
	}
}

func (r *Runner) listUnhandledRejections() []*goja.Promise {
	return slices.SortedFunc(maps.Keys(r.unhandledRejections), func(a, b *goja.Promise) int { return r.unhandledRejections[a] - r.unhandledRejections[b] })
}

// warnSuspiciousResult adds a warning for each sign that the script's value is not the intended one.
func (r *Runner) warnSuspiciousResult() {
	if _, isFunction := goja.AssertFunction(r.result.Result()); isFunction {
		r.addWarning("The script's value is a function, which was not called. Call it and return its result.")
	} else if goja.IsUndefined(r.result.Result()) && len(r.startedCalls) == 0 && len(r.headLogs) == 0 && !strings.Contains(r.job.Code, "session.") {
		r.addWarning("The script returned no value. End it with return, and the value on the same line.")
	}
	if r.value.HasNonFiniteNumber {
		r.addWarning("NaN or Infinity in the value was written as null.")
	}
	if r.unawaitedCallCount > 0 {
		r.addWarning(fmt.Sprintf("The script returned with %d of the calls still in flight. If it needs them, await them; forEach does not wait.", r.unawaitedCallCount))
	}
	if !strings.Contains(r.job.Code, "(async") {
		return
	}
	for _, method := range []string{"filter", "find", "findIndex", "findLast", "some", "every", "sort", "toSorted"} {
		if containsAtWordBoundary(r.job.Code, "."+method+"(async") {
			r.addWarning(fmt.Sprintf(".%s() does not await an async callback. Compute the results first, with await Promise.all(list.map(...)).", method))
		}
	}
}

// containsAtWordBoundary reports whether code contains substring with no identifier character after it.
func containsAtWordBoundary(code, substring string) bool {
	for {
		var found bool
		_, code, found = strings.Cut(code, substring)
		if !found || code == "" || !typescript.IsIdentifierByte(code[0]) {
			return found
		}
	}
}

func (r *Runner) formatLineSuffix(s callSite) string {
	if position := r.findPosition(s[:]); position.Line > 0 {
		return fmt.Sprintf(" of line %d", position.Line)
	}
	return ""
}

func (r *Runner) findOldestPendingCall() *toolCall {
	for _, call := range r.startedCalls {
		if call != nil {
			return call
		}
	}
	return nil
}

// maxWarningCount is the number of warnings at which addWarningOnce adds no more.
const maxWarningCount = 10

// addWarningOnce adds a warning for an event that a script may repeat.
func (r *Runner) addWarningOnce(message string) {
	if len(r.outcome.Warnings) < maxWarningCount && !slices.Contains(r.outcome.Warnings, message) {
		r.addWarning(message)
	}
}
