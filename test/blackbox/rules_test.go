package blackbox_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/run"
	"github.com/codemode/codemode/search"
)

// newBillingHost returns a host with the tools billing.refund and billing.balance, and the number of refunds made.
func newBillingHost(t *testing.T, options codemode.Options) (*codemode.Host, *atomic.Int64) {
	type refundInput struct {
		Amount int64 `json:"amount,omitempty"`
	}
	var refundCount atomic.Int64
	options.Servers = []codemode.Server{}
	options.Tools = []codemode.Tool{
		codemode.Func("billing", "refund", "Pay money back.", func(context.Context, refundInput) (int64, error) { return refundCount.Add(1), nil }),
		codemode.Func("billing", "balance", "Read the balance.", func(context.Context, struct{}) (int, error) { return 7, nil }),
	}
	return newHost(t, options), &refundCount
}

func newRefundRequest(caller, input string) codemode.Request {
	return codemode.Request{Caller: caller, Code: "return await tools.billing.refund(" + input + ")"}
}

func TestRulesForCallersDecideCallsAndCatalogs(t *testing.T) {
	host, _ := newBillingHost(t, codemode.Options{
		Callers: map[string]codemode.Caller{"alice": {Roles: []string{"ops"}}, "erin": {Roles: []string{"finance"}}},
		Permissions: []codemode.Rule{
			{Action: "billing_refund", Effect: policy.Deny},
			{Action: "billing_refund", Effect: policy.Allow, Callers: []string{"role:ops", "carol"}},
			{Action: "billing_refund", Effect: policy.Allow, When: `"finance" in caller.roles && input.amount < 10`},
		},
	})
	for _, test := range []struct {
		caller    string
		roles     []string
		isAllowed bool
	}{
		{"alice", nil, true}, {"bob", nil, false}, {"carol", nil, true}, {"erin", nil, true},
		{"ops", nil, false}, {"role:ops", nil, false}, {"", nil, false}, {"dave", []string{"ops"}, true}, {"frank", []string{"carol"}, false},
	} {
		ctx := codemode.WithRoles(t.Context(), test.roles...)
		description, _ := host.Describe(ctx, test.caller, "")
		types, _ := host.Types(ctx, test.caller, "")
		found, _ := host.Search(ctx, test.caller, "", search.Query{Query: "pay money back"})
		names, _ := host.Execute(ctx, codemode.Request{Caller: test.caller, Code: "return Object.keys(tools.billing)"})
		for label, text := range map[string]string{"description": description, "types": types, "search": fmt.Sprintf("%+v", found), "keys": names.Text()} {
			if strings.Contains(text, "refund") != test.isAllowed {
				t.Errorf("%+v: %s is %.300s", test, label, text)
			}
		}
		if result, _ := host.Execute(ctx, newRefundRequest(test.caller, "{amount: 5}")); result.Failed() == test.isAllowed {
			t.Errorf("%+v: %s", test, result.Text())
		}
	}
}

func TestCatalogNoteOmitsAnotherCallersTools(t *testing.T) {
	host, _ := newBillingHost(t, codemode.Options{Permissions: []codemode.Rule{{Action: "billing_refund", Effect: policy.Deny, Callers: []string{"bob"}}}})
	for _, caller := range []string{"bob", "alice"} {
		if _, err := host.Describe(t.Context(), caller, ""); err != nil {
			t.Fatal(err)
		}
	}
	if text := execute(t, host, codemode.Request{Caller: "bob", Code: "return 1"}).Text(); strings.Contains(text, "refund") {
		t.Error(text)
	}
}

func TestConditionsDecideByInput(t *testing.T) {
	const limit = "input.amount <= 9007199254740992"
	for name, rules := range map[string][]codemode.Rule{
		"allow": {{Action: "billing_*", Effect: policy.Deny}, {Action: "billing_refund", Effect: policy.Allow, When: limit}},
		"deny":  {{Action: "billing_refund", Effect: policy.Deny, When: "!(" + limit + ")"}},
		"ask":   {{Action: "billing_refund", Effect: policy.Ask, When: "!(" + limit + ")"}},
	} {
		host, refundCount := newBillingHost(t, codemode.Options{Permissions: rules})
		expect(t, host, newRefundRequest("", "{amount: 9007199254740992n}"), "json 1")
		for _, input := range []string{"{amount: 9007199254740993n}", "{}"} {
			result := execute(t, host, newRefundRequest("", input))
			if !result.Failed() || refundCount.Load() != 1 || name != "ask" && !strings.Contains(result.Text(), limit) {
				t.Errorf("%s rule with %s: %s", name, input, result.Text())
			}
		}
	}
}

func TestFailedConditionNeverWeakensAnEarlierRule(t *testing.T) {
	host, refundCount := newBillingHost(t, codemode.Options{
		Permissions: []codemode.Rule{{Action: "billing_refund", Effect: policy.Deny}, {Action: "billing_refund", Effect: policy.Ask, When: "input.amount < 100"}},
		Ask: func(context.Context, codemode.Question) (codemode.Answer, error) {
			return codemode.Answer{Decision: run.Always}, nil
		},
	})
	approved := expect(t, host, newRefundRequest("", "{amount: 5}"), "json 1")
	assertContains(t, approved.Calls[0].Rule, `"effect":"ask"`, `"when":"input.amount < 100"`)
	for _, input := range []string{"{amount: 500}", "{}"} { // "always" does not lift a denial
		if result := execute(t, host, newRefundRequest("", input)); !result.Failed() || refundCount.Load() != 1 {
			t.Errorf("%s: %s", input, result.Text())
		}
	}
}

func TestRuleAllowsToolOnlyInsideSavedScript(t *testing.T) {
	const refund = "return await tools.billing.refund({amount: 1})"
	host, refundCount := newBillingHost(t, codemode.Options{
		Scripts: writeScripts(t, map[string]string{
			"vetted.ts": refund, "other.ts": refund, "outer.ts": "return tools.scripts.vetted()", "delegating.ts": "return tools.scripts.other()",
		}),
		Permissions: []codemode.Rule{
			{Action: "billing_refund", Effect: policy.Deny},
			{Action: "billing_refund", Effect: policy.Allow, Scripts: []string{"vetted", "delegating"}},
		},
	})
	expect(t, host, script("return tools.scripts.vetted()"), "json 1")
	expect(t, host, script("return tools.scripts.outer()"), "json 2")
	for _, code := range []string{refund, "return tools.scripts.other()", "return tools.scripts.delegating()"} {
		if result := execute(t, host, script(code)); !result.Failed() || refundCount.Load() != 2 {
			t.Errorf("%s: %s", code, result.Text())
		}
	}
	expect(t, host, script("await tools.scripts.vetted(); return Object.keys(tools.billing)"), `json ["balance"]`)

	explanation, err := host.Explain(t.Context(), codemode.ExplainRequest{Server: "billing", Tool: "refund"})
	if err != nil || explanation.Outcome != policy.Deny || !explanation.IsHidden || len(explanation.Decision.Skipped) != 1 {
		t.Errorf("%+v, %v", explanation, err)
	}
}

func TestInvalidRulesAreRejected(t *testing.T) {
	for expected, rule := range map[string]codemode.Rule{
		"unknown name inptu": {Action: "*", Effect: policy.Deny, When: "inptu.amount > 1"},
		`empty "callers"`:    {Action: "*", Effect: policy.Allow, Callers: []string{}},
	} {
		if _, err := codemode.New(codemode.Options{Permissions: []codemode.Rule{rule}}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error with %q", err, expected)
		}
	}
}

func TestNewDenyRuleStopsCallThatWaitsForApproval(t *testing.T) {
	var refundCount atomic.Int64
	options := codemode.Options{
		Servers:     []codemode.Server{},
		Tools:       []codemode.Tool{codemode.Func("billing", "refund", "", func(context.Context, struct{}) (int64, error) { return refundCount.Add(1), nil })},
		Permissions: []codemode.Rule{{Action: "billing_refund", Effect: policy.Ask}},
	}
	host := newHost(t, options)
	request := newRefundRequest("bob", "{}")
	request.Ask = func(context.Context, codemode.Question) (codemode.Answer, error) {
		options.Permissions = []codemode.Rule{{Action: "billing_refund", Effect: policy.Deny, Callers: []string{"bob"}}}
		return codemode.Answer{Decision: run.Once}, host.Reload(options)
	}
	if result := execute(t, host, request); refundCount.Load() != 0 || !strings.Contains(result.Text(), "rules deny this call") {
		t.Error(result.Text())
	}
}
