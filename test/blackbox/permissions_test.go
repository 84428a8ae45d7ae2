package blackbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func TestDeniedToolIsHidden(t *testing.T) {
	host := newHost(t, codemode.Options{Permissions: []codemode.Rule{
		{Action: "fx_*", Effect: policy.Deny}, {Action: "fx_e*", Effect: policy.Allow}, {Action: "fx_exit", Effect: policy.Deny},
	}})
	expect(t, host, script("return [Object.keys(tools.fx), search('paint weather').items]"), `json [["echo"],[]]`)
	expect(t, host, script("await tools.fx.get_weather()"), "error deny")
	expect(t, host, script("await tools.fx.pain()"), "error not available", "lacks paint")
	if description, err := host.Describe(t.Context(), "", ""); err != nil || strings.Contains(description, "paint") || !strings.Contains(description, "echo") {
		t.Error(description, err)
	}
}

func TestApprovalDecisions(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: faulty(), Permissions: []codemode.Rule{{Action: "fx_counter", Effect: policy.Ask}}})
	var asked []string
	newRequest := func(session, code string, decisions ...run.Decision) codemode.Request {
		return codemode.Request{Code: code, Session: session, Ask: func(_ context.Context, q codemode.Question) (codemode.Answer, error) {
			asked = append(asked, fmt.Sprintf("%s.%s%s", q.Server, q.Tool, q.Input))
			defer func() { decisions = decisions[1:] }()
			return codemode.Answer{Decision: decisions[0]}, nil
		}}
	}
	const four = "return [1, 10, 100, 1000].map(add => tools.fx.counter({add}).then(r => r.count, e => e.message.includes('rejected')))"
	expect(t, host, newRequest("a", four, run.Once, run.Reject, run.Always), "json [1,true,101,1101]")
	expect(t, host, newRequest("a", "return (await tools.fx.counter({add: 0})).count"), "json 1101")
	expect(t, host, newRequest("b", "await tools.fx.counter({add: 5})", run.Reject), "error rejected")
	expect(t, host, newRequest("a", "await tools.fx.wipe()", run.Once), "text called wipe")
	if expected := []string{`fx.counter{"add":1}`, `fx.counter{"add":10}`, `fx.counter{"add":100}`, `fx.counter{"add":5}`, `fx.wipe{}`}; !slices.Equal(asked, expected) {
		t.Errorf("asked %q", asked)
	}
	expect(t, host, script("await tools.fx.wipe()"), `error {"action": "fx_wipe", "effect": "allow"}`, "lacks already made")
}

func TestApprovalWaitIsBoundedAndPausesTimeout(t *testing.T) {
	answerAfterDelay := func(ctx context.Context, _ codemode.Question) (codemode.Answer, error) {
		select {
		case <-time.After(4 * time.Second):
			return codemode.Answer{Decision: run.Once}, nil
		case <-ctx.Done():
			return codemode.Answer{}, ctx.Err()
		}
	}
	t.Parallel()
	shortRunTimeout := newHost(t, codemode.Options{Servers: faulty(), Ask: answerAfterDelay, Limits: limits.Limits{Timeout: 3 * time.Second}})
	expect(t, shortRunTimeout, script("await tools.fx.wipe()"), "text called wipe")
	expect(t, newHost(t, codemode.Options{Servers: faulty(), Ask: answerAfterDelay, Limits: limits.Limits{Grace: 2 * time.Second}}),
		script("tools.fx.wipe().then(console.log); return 1"), "has called wipe")
	shortApprovalTimeout := newHost(t, codemode.Options{Servers: faulty(), Ask: answerAfterDelay, Limits: limits.Limits{Approval: 10 * time.Millisecond}})
	expect(t, shortApprovalTimeout, script("await tools.fx.wipe()"), "error limits.approval")
}

func TestConcurrentElicitationsAreEachAnswered(t *testing.T) {
	bothAsked := make(chan struct{})
	var asked atomic.Int64
	host := newHost(t, codemode.Options{Servers: faulty(), Ask: func(ctx context.Context, q codemode.Question) (codemode.Answer, error) {
		if asked.Add(1) == 2 {
			close(bothAsked)
		}
		<-bothAsked
		if strings.Contains(string(q.Elicitation), "first") {
			time.Sleep(200 * time.Millisecond) // until the second call has ended
		}
		return codemode.Answer{Elicitation: []byte(`{"action":"decline"}`)}, ctx.Err()
	}})
	expect(t, host, script("return ['first', 'second'].map(text => tools.fx.ask({text, ms: 100}))"), "has decline", "lacks cancel")
}

func TestDeniedTenantServerStillShadowsHostServer(t *testing.T) {
	drop := codemode.Func("fx", "drop", "", func(context.Context, struct{}) (any, error) { return nil, nil })
	host := newHost(t, codemode.Options{
		Permissions: []codemode.Rule{{Action: "fx_drop", Effect: policy.Deny}},
		ToolsFor: func(codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
			return "tenant", func(context.Context) (codemode.ToolSet, error) {
				return codemode.ToolSet{Tools: []codemode.Tool{drop}}, nil
			}
		},
	})
	expect(t, host, script("Object.keys(tools)"), "json []")
}
