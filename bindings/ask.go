package bindings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/codemode/codemode/run"
)

func (d *Dispatcher) newQuestion(call *callState) run.Question {
	record := d.options.Record
	return run.Question{
		Run: record.ID, Caller: record.Caller, Session: record.Session,
		Server: call.tool.Server, Tool: call.tool.Name, Input: call.input,
	}
}

// forwardElicitation puts a server's question during call to the user, and returns the result of elicitation/create.
func (d *Dispatcher) forwardElicitation(ctx context.Context, call *callState, params json.RawMessage) (json.RawMessage, error) {
	question := d.newQuestion(call)
	question.Elicitation = params
	answer, err := d.askUser(ctx, question)
	return answer.Elicitation, err
}

// forwardSampling passes a server's sampling request to the client, which may ask its user to approve it.
func (d *Dispatcher) forwardSampling(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	return waitForUser(ctx, d, d.options.Request.Sample, params)
}

func (d *Dispatcher) askUser(ctx context.Context, question run.Question) (run.Answer, error) {
	if d.options.Request.Ask == nil {
		return run.Answer{}, run.ErrNobodyToAsk
	}
	return waitForUser(ctx, d, d.options.Request.Ask, question)
}

// waitForUser waits up to limits.approval for ask to answer question. The run's timeout clock is paused meanwhile.
func waitForUser[Q, A any](ctx context.Context, d *Dispatcher, ask func(context.Context, Q) (A, error), question Q) (answer A, err error) {
	// After one timeout the later questions fail at once. Otherwise the total wait would be unbounded.
	timedOut := &d.options.Tree.approvals.timedOut
	if timedOut.Load() {
		return answer, d.newApprovalTimeoutError()
	}
	resumeClock := d.options.Clock.Pause()
	defer resumeClock()
	ctx, cancel := context.WithTimeout(ctx, d.settings.Limits.Approval)
	defer cancel()
	stop := context.AfterFunc(d.ctx, cancel)
	defer stop()
	answer, err = ask(ctx, question)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		timedOut.Store(true)
		err = d.newApprovalTimeoutError()
	}
	return answer, err
}

func (d *Dispatcher) newApprovalTimeoutError() error {
	return fmt.Errorf("nobody answered within %v (limits.approval)", d.settings.Limits.Approval)
}
