package report

import (
	"fmt"
	"slices"

	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

const (
	maxListed     = 8   // calls that are listed one by one, and groups of calls beyond that
	maxInputChars = 120 // of each
)

// formatCalls accounts for every call of a failed script, so that a retry repeats no side effect and omits none.
func formatCalls(r *run.Record, retained session.Retained) (lines []string) {
	sent := filterCalls(r, func(call *run.Call) bool { return call.Sent || call.Reused })
	unsent := filterCalls(r, func(call *run.Call) bool { return !call.Sent && !call.Reused })
	if len(sent) > 0 {
		lines = append([]string{"Calls already made:"}, FormatCallList(sent)...)
	}
	// Listing a write of unknown outcome as not sent would suggest that it had no effect.
	if r.Outcome.Failure.Kind == ResumeErrorKind {
		return lines
	}
	// The error of a single rejected call says as much.
	if len(r.Calls) > 1 && len(unsent) > 0 || len(unsent) == 1 && unsent[0].Cancelled {
		lines = slices.Concat(lines, []string{"Calls that were not sent:"}, FormatCallList(unsent))
	}
	if retained.Calls && slices.ContainsFunc(sent, func(call *run.Call) bool { return call.Reply.Kind != run.ReplyError }) {
		lines = append(lines, "session.last.calls[i].result holds their data, so the next script need not call again.")
	}
	return lines
}

// formatUnfinishedCalls lists the calls that a script that succeeded left unfinished, or whose outcome it cannot know.
func formatUnfinishedCalls(r *run.Record) (lines []string) {
	if cancelled := filterCalls(r, func(call *run.Call) bool { return call.Cancelled }); len(cancelled) > 0 {
		lines = append([]string{"Calls that were not awaited and did not finish in time (limits.grace):"}, FormatCallList(cancelled)...)
	}
	if unknown := filterCalls(r, func(call *run.Call) bool { return call.OutcomeUnknown && !call.Cancelled }); len(unknown) > 0 {
		lines = slices.Concat(lines, []string{"Calls whose outcome is unknown:"}, FormatCallList(unknown))
	}
	return lines
}

func filterCalls(r *run.Record, matches func(*run.Call) bool) (calls []*run.Call) {
	for _, call := range r.Calls {
		if matches(call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// FormatCallList gives a line to each call or, if they are many, to each tool and state.
func FormatCallList(calls []*run.Call) (lines []string) {
	if len(calls) <= maxListed {
		for _, call := range calls {
			lines = append(lines, fmt.Sprintf("- %s(%s) %s", call.Name(), formatInput(call), formatStatus(call)))
		}
		return lines
	}
	type group struct {
		count int
		last  *run.Call
	}
	var order []*group
	groups := map[[2]string]*group{}
	for _, call := range calls {
		key := [2]string{call.Name(), formatStatus(call)}
		if groups[key] == nil {
			groups[key] = &group{}
			order = append(order, groups[key])
		}
		groups[key].count++
		groups[key].last = call
	}
	for _, g := range order[:min(len(order), 2*maxListed)] {
		lines = append(lines, fmt.Sprintf("- %s ×%d %s, the last with %s", g.last.Name(), g.count, formatStatus(g.last), formatInput(g.last)))
	}
	more := 0
	for _, g := range order[len(lines):] {
		more += g.count
	}
	if more == 1 {
		lines = append(lines, "- and 1 more call")
	} else if more > 1 {
		lines = append(lines, fmt.Sprintf("- and %d more calls", more))
	}
	return lines
}

func formatInput(call *run.Call) string {
	if call.Input == nil {
		return "…"
	}
	return truncate.Text(string(call.Input), maxInputChars)
}

func formatStatus(call *run.Call) string {
	switch status := call.Status(); {
	case call.Reused:
		return "ok, reused"
	case status == run.Succeeded:
		return "ok"
	case status == run.Failed && call.OutcomeUnknown:
		return "got no answer, but may have taken effect"
	case status == run.Failed && call.Sent:
		return "failed"
	case status == run.Failed:
		return "refused"
	case call.Sent:
		return "cancelled, but may have taken effect"
	}
	return "cancelled before it was sent"
}
