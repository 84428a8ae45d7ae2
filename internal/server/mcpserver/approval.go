package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/run"
)

// errPromptCancelled is not a rejection: some clients cancel every prompt when they run unattended.
var errPromptCancelled = errors.New("the client cancelled the prompt without an answer from the user")

type askResult struct {
	answer run.Answer
	err    error
}

// askApproval puts an approval to the client and to `codemode approve` together, and returns the first decision.
// If the client cannot answer, the run yields at once, and Options.Ask gets the question in the client's place.
func (s *Server) askApproval(ctx context.Context, question run.Question, r *trackedRun) (run.Answer, error) {
	decision, withdraw, err := s.Approvals.Offer(r.id, question)
	if err != nil {
		s.Log.Warn("a call cannot be approved from a terminal", "error", err)
		return s.askClientOrAPI(ctx, question, r)
	}
	defer withdraw()
	instructions := formatApprovalInstructions(r.id, question)
	removeInstructions := r.addYieldMessage(&yieldMessage{text: instructions, sent: true})
	defer removeInstructions()

	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel()
	results := make(chan askResult, 1)
	asking.Go(func() {
		answer, err := s.askClient(ctx, question, r)
		if errors.Is(err, run.ErrNobodyToAsk) {
			answer, err = s.yieldAndAskAPI(ctx, question, r, instructions)
		}
		results <- askResult{answer, err}
	})
	select {
	case decided := <-decision:
		return run.Answer{Decision: decided, AppliesToAll: true, Approver: "terminal"}, nil
	case result := <-results:
		return result.answer, result.err
	}
}

// yieldAndAskAPI makes r yield with instructions, and waits for Options.Ask if there is one, or else for the end of ctx.
func (s *Server) yieldAndAskAPI(ctx context.Context, question run.Question, r *trackedRun, instructions string) (run.Answer, error) {
	removeMessage := r.addYieldMessage(&yieldMessage{text: instructions})
	defer removeMessage()
	if s.Ask != nil {
		return s.Ask(ctx, question)
	}
	<-ctx.Done()
	return run.Answer{}, context.Cause(ctx)
}

// formatApprovalInstructions holds nothing with which the model itself could approve the call.
func formatApprovalInstructions(runID string, question run.Question) string {
	return fmt.Sprintf("It waits for the user's approval of %s, because %s. Only the user can give it: "+
		"ask them to run `codemode approve %s` in a terminal, and then wait for the run. "+
		`To allow this tool permanently, the user can add %s to "permissions" in codemode's configuration.`,
		formatToolName(question), question.Reason, runID, bindings.FormatAllowRule(question.Server, question.Tool))
}
