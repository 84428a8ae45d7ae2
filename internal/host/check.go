package host

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/run"
)

// Check returns the calls in code that would fail in a session, without making any. A syntax error is the only problem then.
// script names the saved script whose rules apply, and may be empty.
func (h *Host) Check(ctx context.Context, caller, sessionID, script, code string) ([]run.Problem, error) {
	if len(code) > int(h.limits.Source) {
		return nil, h.limits.SourceError()
	}
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) ([]run.Problem, error) {
		tools.Registry = tools.ForScript(script) // tools is a view for this request alone
		problems, syntax := interp.CheckCalls(code, func(request run.CheckRequest) []run.Problem {
			return h.checkSites(ctx, tools, caller, request).Problems
		})
		if syntax != nil {
			return []run.Problem{{Message: syntax.Kind + ": " + syntax.Message, Line: syntax.Line, Column: syntax.Column, Source: syntax.Source}}, nil
		}
		return problems, ctx.Err()
	})
}

func (h *Host) checkSites(ctx context.Context, tools *toolSet, caller string, request run.CheckRequest) run.CheckAnswer {
	return tools.CheckSites(ctx, request, func(tool *catalog.Entry) string { return h.dispatch.FormatSignature(caller, tool) })
}

// answerCheck answers run.OpCheck.
func (e *execution) answerCheck(input []byte) ([]byte, error) {
	var request run.CheckRequest
	if err := json.Unmarshal(input, &request); err != nil {
		return nil, err
	}
	return json.Marshal(e.host.checkSites(e.ctx, e.scope.tools, e.record.Caller, request), jsontext.AllowInvalidUTF8(true))
}

// isRefusal reports whether the answer to a run.OpCheck stops the script. No other answer affects a replay.
func isRefusal(input, answer []byte) bool {
	return rawjson.Get(answer, "problems") != nil && rawjson.Get(input, "next") != nil
}
