package blackbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
)

func TestServeSendsQuestionsAsElicitations(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, _ *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		replies := make(chan *mcp.ElicitResult, 20)
		messages := make(chan string, 20)
		session := connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			messages <- r.Params.Message
			return <-replies, nil
		}})
		queueDecision := func(decision string) {
			replies <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"decision": decision}}
		}
		runScript := func(code string) string {
			params := newExecuteParams(`const wipe = input => tools.fx.wipe(input).then(() => "yes", () => "no");` + code)
			params.Meta = mcp.Meta{"ai.opencode/sessionID": "asking"}
			return callForText(t, session, params)
		}

		queueDecision("once")
		queueDecision("reject")
		replies <- &mcp.ElicitResult{Action: "decline"}
		assertContains(t, runScript(`await tools.fx.counter({add: 1});
			return [await wipe({id: 12345678901234567890n, s: "\u202e"}), await wipe({}), await wipe({}), (await tools.fx.counter({})).count]`), `["yes","no","no",1]`)
		assertContains(t, <-messages, "fx.wipe", `{"id":12345678901234567890,"s":"\u202e"}`)

		queueDecision("always")
		assertContains(t, runScript(`return Promise.all([1, 2, 3].map(n => wipe({n})))`), `["yes","yes","yes"]`)
		assertContains(t, runScript(`return wipe({})`), "yes")
		for range 3 {
			<-messages
		}

		replies <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "x"}}
		replies <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "x"}}
		if got := runScript(`return Promise.all([tools.fx, tools.fy].map(server => server.ask({text: "Which?"})))`); strings.Count(got, `"name":"x"`) != 2 {
			t.Error(got)
		}
		assertContains(t, <-messages+<-messages, "fx asks: Which?", "fy asks: Which?")
	})
}

func TestServeRejectsCallWithoutElicitationSupport(t *testing.T) {
	s := newServedHost(t, codemode.Options{})
	session := connectClient(t, s.newTransport(t, "stdio"), legacyEra, nil)
	assertContains(t, callForText(t, session, newExecuteParams(`await tools.fx.wipe({})`)), "error: ", `{"action": "fx_wipe", "effect": "allow"}`)
}

func TestServeReturnsResultWithinRoundLimit(t *testing.T) {
	for era, expected := range map[string]string{legacyEra: "12", modernEra: "9"} {
		var asked atomic.Int32
		s := newServedHost(t, codemode.Options{})
		session := connectClient(t, s.newTransport(t, "stdio"), era, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Add(1)
			return &mcp.ElicitResult{Action: "accept"}, nil
		}})
		got := callForText(t, session, newExecuteParams(`let n = 0; for (let i = 0; i < 12; i++) await tools.fx.wipe({}).then(() => n++, () => {}); return n`))
		if got != expected || fmt.Sprint(asked.Load()) != expected {
			t.Errorf("%s: %s calls and %d questions, expected %s", era, got, asked.Load(), expected)
		}
	}
}

func TestRequestStateIsBoundToCallerAndScript(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	manual := &mcp.ClientOptions{
		MultiRoundTrip:     &mcp.MultiRoundTripOptions{Disabled: true},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return nil, io.EOF },
	}
	ops := connectClient(t, s.newHTTPTransport("ops"), modernEra, manual)
	docs := connectClient(t, s.newHTTPTransport("docs"), modernEra, manual)
	retry := newExecuteParams(`await tools.fx.counter({add: 1}); await tools.fx.wipe({}); return tools.fx.counter({})`)
	first, err := ops.CallTool(t.Context(), retry)
	if err != nil || len(first.InputRequests) != 1 {
		t.Fatal(first, err)
	}
	retry.RequestState = first.RequestState
	second, err := ops.CallTool(t.Context(), retry) // with no answer
	if err != nil || len(second.InputRequests) != 1 || second.RequestState == first.RequestState {
		t.Fatal(second, err)
	}
	retry.InputResponses = mcp.InputResponseMap{}
	for key := range second.InputRequests {
		retry.InputResponses[key] = &mcp.ElicitResult{Action: "accept"}
	}
	assertContains(t, callForText(t, ops, retry), "refused: ", "requestState")
	retry.RequestState = second.RequestState
	assertContains(t, callForText(t, docs, retry), "refused: ", "requestState")
	swapped := *retry
	swapped.Arguments = json.RawMessage(`{"code":"return 1"}`)
	assertContains(t, callForText(t, ops, &swapped), "refused: ", "requestState")
	assertContains(t, callForText(t, ops, retry), `{"count":1}`)
	assertContains(t, callForText(t, ops, retry), `{"count":1}`) // a repeated request gets the same result
}
