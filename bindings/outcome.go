package bindings

import (
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/run"
)

// An Outcome says what became of a call, for the audit log and for its span.
type Outcome string

// The outcomes.
const (
	OutcomeSending   Outcome = "sending"  // a write that is about to be sent
	OutcomeApproved  Outcome = "approved" // a person has allowed it
	OutcomeSucceeded Outcome = "succeeded"
	OutcomeFailed    Outcome = "failed"
	OutcomeUnknown   Outcome = "unknown" // a write that was sent and got no answer
	OutcomeCancelled Outcome = "cancelled"
	OutcomeReused    Outcome = "reused"     // answered from the journal of an earlier run
	OutcomeDenied    Outcome = "denied"     // by a rule
	OutcomeRejected  Outcome = "rejected"   // by a person
	OutcomeNoAnswer  Outcome = "unanswered" // it needed approval, and nobody answered
	OutcomeNotSent   Outcome = "not-sent"   // for another reason, such as invalid input
)

// getOutcome returns the outcome of a call that has ended with result. It requires Dispatcher.mu.
func (call *callState) getOutcome(result Result) Outcome {
	switch {
	case call.OutcomeUnknown:
		return OutcomeUnknown
	case call.Cancelled:
		return OutcomeCancelled
	case call.Reused:
		return OutcomeReused
	case call.hasSucceeded(result):
		return OutcomeSucceeded
	case call.decision.Effect == policy.Deny:
		return OutcomeDenied
	case call.approval.refusal != "":
		return call.approval.refusal
	case !call.Sent:
		return OutcomeNotSent
	}
	return OutcomeFailed
}

// reportOutcome ends the span of a call that has ended with result, and adds its last entry to the audit log.
func (d *Dispatcher) reportOutcome(call *callState, result Result, sourceErr error) {
	if call.span == nil && d.settings.Audit == nil {
		return
	}
	d.mu.Lock()
	outcome := call.getOutcome(result)
	isAnnounced := call.isAnnounced
	d.mu.Unlock()
	if call.span != nil {
		call.span.End(outcome, sourceErr)
	}
	if d.settings.Audit == nil {
		return
	}
	event := AuditCall
	if isAnnounced {
		event = AuditResult
	}
	_ = d.settings.Audit.Append(d.newAuditEntry(event, call, call.Entry, outcome))
}

// hasSucceeded reports whether the tool of a call that has ended with result succeeded.
func (call *callState) hasSucceeded(result Result) bool {
	if result.Err != nil || call.Reply.Kind == run.ReplyError {
		return false
	}
	if call.Raw && result.Raw != nil { // The script gets an error result as a value.
		parts, _ := parseToolResult(result.Raw)
		return !parts.isError
	}
	return true
}
