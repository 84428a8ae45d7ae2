package bindings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

// An AuditLog records calls and decisions. It is safe for concurrent use.
type AuditLog interface {
	// Append returns when the entries are stored. It reports its own errors; the dispatcher only refuses a write after one.
	Append(entries ...AuditEntry) error
}

// An AuditEvent is the kind of an AuditEntry.
type AuditEvent string

// The events.
const (
	AuditCall     AuditEvent = "call"     // one for each call: a write before it is sent, any other when it has ended
	AuditResult   AuditEvent = "result"   // the end of a write that had the outcome OutcomeSending
	AuditDecision AuditEvent = "decision" // the end of a prompt, or a rule that hides a tool that the script names
)

// An AuditEntry is one fact for an AuditLog.
type AuditEntry struct {
	Event        AuditEvent
	Record       *run.Record // only the fields that are set at its start may be read
	CallID       int         // 0 if the script could not make the call
	Server, Tool string      // in the script's spelling if there is no such tool
	Effect       catalog.Effect
	Input        []byte       // nil if the script could not make the call
	Rule         *policy.Rule // nil if none matched
	Decision     run.Decision // a person's
	Approver     string
	Outcome      Outcome
}

// An approvalState is what a person has decided about a call.
type approvalState struct {
	decision run.Decision
	approver string
	refusal  Outcome // "" unless a prompt refused the call
}

// unnamedApprover stands for an Ask function that sets no run.Answer.Approver.
const unnamedApprover = "application"

func (d *Dispatcher) newAuditEntry(event AuditEvent, call *callState, tool *catalog.Entry, outcome Outcome) AuditEntry {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry := AuditEntry{
		Event: event, Record: d.options.Record, CallID: call.ID, Server: call.Namespace, Tool: call.Tool, Input: call.input,
		Rule: call.decision.Rule, Decision: call.approval.decision, Approver: call.approval.approver, Outcome: outcome,
	}
	if tool != nil {
		entry.Server = tool.Server
		entry.Tool = tool.Name
		entry.Effect = tool.Effect
	}
	return entry
}

// recordEarlierAnswer stores the decision "run" or "always" that covers the tool of call, if there is one.
func (d *Dispatcher) recordEarlierAnswer(call *callState) {
	if d.settings.Audit == nil {
		return
	}
	decision := run.Always
	approver := d.options.Session.GetApprover(call.tool.Server, call.tool.Name)
	if approver == "" {
		decision = run.ForRun
		approver = d.options.Tree.approvals.getApprover(call.tool)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if approver != "" && call.approval.approver == "" {
		call.approval.decision = decision
		call.approval.approver = approver
	}
}

// recordAnswer stores and audits the end of the prompt for call. refusal is the error of applyAnswer.
func (d *Dispatcher) recordAnswer(call *callState, answer run.Answer, askErr, refusal error) {
	outcome := OutcomeApproved
	d.mu.Lock()
	switch {
	case askErr != nil:
		outcome = OutcomeNoAnswer
		answer = run.Answer{}
		call.approval.refusal = outcome
	case refusal != nil:
		outcome = OutcomeRejected
		answer.Decision = run.Reject
		call.approval.refusal = outcome
	}
	call.approval.decision = answer.Decision
	call.approval.approver = answer.Approver
	d.mu.Unlock()
	if d.settings.Audit != nil {
		_ = d.settings.Audit.Append(d.newAuditEntry(AuditDecision, call, call.tool, outcome))
	}
}

// AuditHiddenTool records that the script has named a tool, if a rule hides it. An empty tool stands for the whole server.
// The script cannot call it, so no call would show the attempt. A run gets one entry for each name, up to limits.calls.
func (d *Dispatcher) AuditHiddenTool(namespace, tool string) {
	if d.settings.Audit == nil {
		return
	}
	entry, isHidden := d.describeHiddenTool(namespace, tool)
	name := [2]string{entry.Server, entry.Tool}
	d.mu.Lock()
	isNew := isHidden && !d.auditedHiddenTools[name] && len(d.auditedHiddenTools) < d.settings.Limits.Calls
	if isNew {
		if d.auditedHiddenTools == nil {
			d.auditedHiddenTools = map[[2]string]bool{}
		}
		d.auditedHiddenTools[name] = true
	}
	d.mu.Unlock()
	if isNew {
		_ = d.settings.Audit.Append(entry)
	}
}

func (d *Dispatcher) describeHiddenTool(namespace, tool string) (entry AuditEntry, isHidden bool) {
	current := d.options.Tools.getAccess()
	all := d.options.Tools.getToolLists(current.rules).getFullCatalog()
	server, exists := all.Server(namespace)
	entry = AuditEntry{Event: AuditDecision, Record: d.options.Record, Server: server.Name, Tool: cmp.Or(tool, "*"), Outcome: OutcomeDenied}
	if found := all.Lookup(namespace, tool); found != nil {
		tool = found.Name
		entry.Tool = found.Name
		entry.Effect = found.Effect
	} else if tool == "" && len(server.Tools) > 0 {
		tool = server.Tools[0].Name
	}
	if !exists || !current.isDenied(server.Name, tool) {
		return entry, false
	}
	decisions := current.rules.ListDecisions(current.subject, server.Name, tool)
	entry.Rule = decisions[len(decisions)-1].Rule // the one for any input
	return entry, true
}

// auditWrites records the writes of a batch before they are sent, and returns the calls that may start.
func (d *Dispatcher) auditWrites(batch []*callState) []*callState {
	if d.settings.Audit == nil {
		return batch
	}
	var writes []*callState
	var entries []AuditEntry
	for _, call := range batch {
		d.recordEarlierAnswer(call)
		if call.tool.IsWrite() {
			writes = append(writes, call)
			entries = append(entries, d.newAuditEntry(AuditCall, call, call.tool, OutcomeSending))
		}
	}
	if writes == nil {
		return batch
	}
	err := d.settings.Audit.Append(entries...)
	d.mu.Lock()
	for _, call := range writes {
		call.isAnnounced = err == nil
		call.isStarted = err == nil
	}
	d.mu.Unlock()
	if err == nil {
		return batch
	}
	for _, call := range writes {
		d.reject(call, call.tool, fmt.Errorf("%s was not called: the audit log cannot be written. The cause is in the operator's log", call.tool.Path))
	}
	return slices.DeleteFunc(batch, func(call *callState) bool { return call.tool.IsWrite() })
}
