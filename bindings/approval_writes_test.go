package bindings_test

import (
	"testing"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
)

func TestAskWritesAllowsOnlyDeclaredReads(t *testing.T) {
	rules := policy.Compile([]policy.Rule{{Action: "*", Effect: policy.AskWrites}}, nil)
	for definition, expected := range map[string]bool{
		`{"name": "issue", "annotations": {"readOnlyHint": true}}`: false,
		`{"name": "get_issue"}`: true,
		`{"name": "create_issue", "annotations": {"readOnlyHint": false, "destructiveHint": false}}`:                     true,
		`{"name": "issue", "annotations": {"readOnlyHint": true}, "_meta": {"anthropic/requiresUserInteraction": true}}`: true,
	} {
		tool, err := catalog.ParseTool([]byte(definition))
		if err != nil {
			t.Fatal(err)
		}
		if reason := bindings.FindApprovalReason(rules.Decide(policy.Subject{}, "tracker", tool.Name, nil), &tool, true); (reason != "") != expected {
			t.Errorf("%s: reason %q, expected approval: %v", definition, reason, expected)
		}
	}
}
