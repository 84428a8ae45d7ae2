package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

const decisionSchema = `{"type":"object","properties":{"decision":{"type":"string","title":"Decision",` +
	`"description":"once allows the listed calls, run allows this tool until the script ends, always allows this tool for the rest of the session, reject refuses the listed calls",` +
	`"enum":["once","run","always","reject"],"default":"once"}}}`

// askQuestion is the run.Request.Ask of r.
func (s *Server) askQuestion(ctx context.Context, question run.Question, r *trackedRun) (run.Answer, error) {
	ctx, cancel := s.WithShutdown(ctx)
	defer cancel()
	if s.Approvals != nil && question.Elicitation == nil {
		return s.askApproval(ctx, question, r)
	}
	return s.askClientOrAPI(ctx, question, r)
}

// askClientOrAPI falls back to Options.Ask if the client cannot answer.
func (s *Server) askClientOrAPI(ctx context.Context, question run.Question, r *trackedRun) (run.Answer, error) {
	answer, err := s.askClient(ctx, question, r)
	if s.Ask == nil || !errors.Is(err, run.ErrNobodyToAsk) {
		return answer, err
	}
	r.reportProgress(0, formatToolName(question)+" is waiting for an answer in the codemode inspector")
	return s.Ask(ctx, question)
}

// askClient sends question as an elicitation. The error wraps run.ErrNobodyToAsk if the client does not support
// its mode, the elicitation fails, or the client cancels an approval.
func (s *Server) askClient(ctx context.Context, question run.Question, r *trackedRun) (run.Answer, error) {
	params := buildElicitParams(question)
	if !r.client.supportsMode(params.Mode) {
		return run.Answer{}, run.ErrNobodyToAsk
	}
	result, err := sendClientRequest[*mcp.ElicitResult](ctx, r, params)
	if err == nil && question.Elicitation == nil && result.Action == "cancel" {
		err = errPromptCancelled
	}
	switch {
	case err == nil:
		answer, err := convertElicitResult(question, result)
		answer.Approver = run.FormatApprover(r.caller)
		return answer, err
	case ctx.Err() != nil:
		return run.Answer{}, context.Cause(ctx)
	}
	return run.Answer{}, fmt.Errorf("%w: %w", run.ErrNobodyToAsk, err)
}

func formatToolName(question run.Question) string {
	return truncate.EscapeInvisible(question.Server + "." + question.Tool)
}

func buildElicitParams(question run.Question) *mcp.ElicitParams {
	if question.Elicitation == nil {
		return &mcp.ElicitParams{
			Mode:            "form",
			Message:         question.FormatPrompt(),
			RequestedSchema: json.RawMessage(decisionSchema),
		}
	}
	getString := func(key string) string { return rawjson.Text(rawjson.Get(question.Elicitation, key)) }
	// The client attributes the elicitation to codemode, so the message names the upstream server.
	params := &mcp.ElicitParams{Mode: "form", Message: truncate.EscapeInvisible(question.Server) + " asks: " + getString("message"), URL: getString("url")}
	if params.URL != "" {
		params.Mode = "url"
		params.ElicitationID = getString("elicitationId")
	} else if schema := rawjson.Get(question.Elicitation, "requestedSchema"); schema != nil {
		params.RequestedSchema = json.RawMessage(schema)
	}
	return params
}

// convertElicitResult returns the answer to question. For a permission request, "accept" without a decision means
// run.Once, and any unrecognized result means run.Reject.
func convertElicitResult(question run.Question, result *mcp.ElicitResult) (run.Answer, error) {
	if question.Elicitation != nil {
		encoded, err := jsonv1.Marshal(mcp.ElicitResult{Action: result.Action, Content: result.Content})
		return run.Answer{Elicitation: encoded}, err
	}
	if result.Action == "accept" {
		switch result.Content["decision"] {
		case nil, string(run.Once):
			return run.Answer{Decision: run.Once, AppliesToAll: true}, nil
		case string(run.ForRun):
			return run.Answer{Decision: run.ForRun}, nil
		case string(run.Always):
			return run.Answer{Decision: run.Always}, nil
		}
	}
	return run.Answer{Decision: run.Reject, AppliesToAll: true}, nil
}
