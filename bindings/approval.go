package bindings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// Concurrent saved scripts run in different workers, so a prompt for one waits until no call has joined the queue
// for savedScriptDelay, and at most for maxSavedScriptDelay.
const (
	savedScriptDelay    = 50 * time.Millisecond
	maxSavedScriptDelay = time.Second
)

// An approvalQueue holds the calls of a run, with its saved scripts, that wait for a person. Its zero value is ready.
// One prompt is open at a time, in the order of the calls, so that "run" and "always" also decide the later ones.
type approvalQueue struct {
	mu           sync.Mutex
	pending      []*callState
	prompting    bool                 // a goroutine runs promptUntilEmpty
	allowedTools map[[2]string]string // the approver of each tool with the decision "run"
	timedOut     atomic.Bool
}

// FindApprovalReason returns why a call of a tool needs approval after the decision of the rules, or "" if it needs none.
// With allowDestructive set, a destructive tool that no rule matches needs none.
func FindApprovalReason(decision policy.Decision, tool *catalog.Tool, allowDestructive bool) string {
	effect := decision.Effect
	matched := decision.Rule != nil
	switch {
	case matched && effect == policy.Ask && decision.ConditionError != nil:
		return fmt.Sprintf("the condition of a permission rule for it cannot be evaluated: %v", decision.ConditionError)
	case matched && effect == policy.Ask && decision.Rule.When != "":
		return "a permission rule for it asks when " + decision.Rule.When
	case matched && effect == policy.Ask:
		return `a permission rule for it has the effect "ask"`
	case matched && effect == policy.AskWrites && (tool.IsWrite() || tool.EffectOrigin != catalog.Declared):
		return `a permission rule for it has the effect "ask-writes", and it is not declared read-only`
	case matched && effect != policy.AskWrites:
		return ""
	case tool.RequiresApproval:
		return "its server requires a person's approval for each call"
	case tool.Effect != catalog.Destructive || allowDestructive:
		return ""
	case tool.EffectOrigin == catalog.Declared:
		return "it is declared destructive"
	}
	return "it has no annotation that declares its effect, and its name does not show that it only reads or adds"
}

// findApprovalReason also honours earlier decisions. A denied call does not get here.
func (d *Dispatcher) findApprovalReason(call *callState) string {
	tool := call.tool
	reason := FindApprovalReason(call.decision, &tool.Tool, d.settings.AllowDestructive)
	if reason == "" || d.options.Session.GetApprover(tool.Server, tool.Name) != "" || d.options.Tree.approvals.getApprover(tool) != "" {
		return ""
	}
	return reason
}

func (q *approvalQueue) getApprover(tool *catalog.Entry) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.allowedTools[[2]string{tool.Server, tool.Name}]
}

func (q *approvalQueue) allowTool(tool *catalog.Entry, approver string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.allowedTools == nil {
		q.allowedTools = map[[2]string]string{}
	}
	q.allowedTools[[2]string{tool.Server, tool.Name}] = approver
}

// enqueue adds a call, which is later submitted or rejected.
func (q *approvalQueue) enqueue(call *callState) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, call)
	if !q.prompting {
		q.prompting = true
		call.dispatcher.settings.Goroutines.Go(q.promptUntilEmpty)
	}
}

func (q *approvalQueue) promptUntilEmpty() {
	for {
		q.waitForBurstEnd()
		group := q.takeGroup()
		if len(group) == 0 {
			return
		}
		undecided := group[0].dispatcher.decideGroup(group)
		q.mu.Lock()
		q.pending = slices.Insert(q.pending, 0, undecided...)
		q.mu.Unlock()
	}
}

// waitForBurstEnd waits for the calls that are made together with the oldest pending one, as in a Promise.all.
func (q *approvalQueue) waitForBurstEnd() {
	oldest, count := q.peek()
	if oldest == nil {
		return
	}
	d := oldest.dispatcher
	d.options.Replies.WaitUntilIdle(d.ctx)
	deadline := time.Now().Add(maxSavedScriptDelay)
	previousCount := 0
	for d.options.Record.Parent != "" && count != previousCount && time.Now().Before(deadline) {
		time.Sleep(savedScriptDelay)
		previousCount = count
		_, count = q.peek()
	}
}

func (q *approvalQueue) peek() (oldest *callState, count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) == 0 {
		return nil, 0
	}
	return q.pending[0], len(q.pending)
}

// takeGroup removes the oldest pending call and as many later calls of its tool as one prompt can list.
// If no call is pending, it returns none and ends the prompting.
func (q *approvalQueue) takeGroup() (group []*callState) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var remaining []*callState
	promptLength := 0
	for _, call := range q.pending {
		if call.dispatcher.ctx.Err() != nil { // Finish ends it
			continue
		}
		isSameTool := len(group) == 0 || call.tool.Server == group[0].tool.Server && call.tool.Name == group[0].tool.Name
		if isSameTool {
			promptLength += min(len(call.input), run.MinInputLength) + 1
		}
		if isSameTool && promptLength <= run.MaxPromptLength {
			group = append(group, call)
		} else {
			remaining = append(remaining, call)
		}
	}
	q.pending = remaining
	q.prompting = len(group) > 0
	return group
}

// decideGroup asks about calls of one tool, of which the first is d's, and submits or rejects those that the answer decides.
func (d *Dispatcher) decideGroup(group []*callState) (undecided []*callState) {
	tool := group[0].tool
	decidedCount := len(group)
	var refusal error
	if reason := d.findApprovalReason(group[0]); reason != "" {
		question := d.newQuestion(group[0])
		question.Reason = reason
		for _, call := range group {
			question.Inputs = append(question.Inputs, call.input)
		}
		answer, err := d.askUser(d.ctx, question)
		if d.ctx.Err() != nil { // the others may belong to saved scripts that continue
			return group[1:]
		}
		answer.Approver = cmp.Or(answer.Approver, unnamedApprover)
		refusal = d.applyAnswer(tool, answer, err)
		if err == nil && !answer.AppliesToAll {
			decidedCount = 1
		}
		for _, call := range group[:decidedCount] {
			call.dispatcher.recordAnswer(call, answer, err, refusal)
		}
	}
	for _, call := range group[:decidedCount] {
		if refusal != nil {
			call.dispatcher.reject(call, tool, refusal)
		} else {
			call.dispatcher.submit(call)
			call.dispatcher.Flush()
		}
	}
	return group[decidedCount:]
}

// applyAnswer records a decision that outlasts its prompt, and returns an error unless the answer is an approval.
func (d *Dispatcher) applyAnswer(tool *catalog.Entry, answer run.Answer, askErr error) error {
	switch {
	case errors.Is(askErr, run.ErrNobodyToAsk):
		return fmt.Errorf(`%s needs the user's permission, and %w. It was not called. `+
			`The user can allow it by adding %s to "permissions" in codemode's configuration`, tool.Path, askErr, FormatAllowRule(tool.Server, tool.Name))
	case askErr != nil:
		return fmt.Errorf("%s was not called: it needs the user's permission, and %w", tool.Path, askErr)
	case answer.Decision == run.Always:
		d.options.Session.Allow(tool.Server, tool.Name, answer.Approver)
	case answer.Decision == run.ForRun:
		d.options.Tree.approvals.allowTool(tool, answer.Approver)
	case answer.Decision != run.Once:
		return fmt.Errorf("%s was not called: the user rejected it", tool.Path)
	}
	return nil
}

// FormatAllowRule returns the permission rule that allows a tool, as the configuration file has it.
func FormatAllowRule(server, tool string) string {
	return fmt.Sprintf(`{"action": %s, "effect": "allow"}`, rawjson.AppendQuoted(nil, policy.FormatAction(server, tool)))
}
