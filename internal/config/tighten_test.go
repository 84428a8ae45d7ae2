package config

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/bindings/policy"
)

func TestTightenRulesGivesStricterEffect(t *testing.T) {
	ruleLists := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule {
		return Rule{Action: rapid.StringMatching(`[ab*?]{1,3}`).Draw(t, "action"), Effect: policy.Effect(rapid.SampledFrom(policy.Effects()).Draw(t, "effect"))}
	}), 0, 4)
	evaluate := func(rules []Rule, tool string) int {
		e := Entry{Name: "s", Permissions: rules}
		if effect, matched := policy.Compile(e.buildRules(), nil).Evaluate("s", tool); matched {
			return effect.Strictness()
		}
		return -1
	}
	rapid.Check(t, func(t *rapid.T) {
		current := ruleLists.Draw(t, "current")
		added := ruleLists.Draw(t, "added")
		rules, _ := TightenRules(current, added)
		for _, tool := range rapid.SliceOfN(rapid.StringMatching(`[abc]{1,4}`), 30, 30).Draw(t, "tools") {
			if actual, expected := evaluate(rules, tool), max(evaluate(current, tool), evaluate(added, tool)); actual != expected {
				t.Fatalf("%s has strictness %d in %v, expected %d", tool, actual, rules, expected)
			}
		}
	})
}
