package config

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/bindings/policy"
)

func TestTightenRulesKeepsConditions(t *testing.T) {
	ruleLists := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule {
		return Rule{
			Action:  rapid.SampledFrom([]string{"*", "a*", "a", "b"}).Draw(t, "action"),
			Effect:  policy.Effect(rapid.SampledFrom(policy.Effects()).Draw(t, "effect")),
			Callers: rapid.SampledFrom([][]string{nil, nil, {"alice"}, {"role:ops"}}).Draw(t, "callers"),
			Scripts: rapid.SampledFrom([][]string{nil, nil, nil, {"x"}, {"y"}}).Draw(t, "scripts"),
			When:    rapid.SampledFrom([]string{"", "", "input.n > 0", "input.n < 2 // comment"}).Draw(t, "when"),
		}
	}), 0, 3)
	compile := func(rules []Rule) policy.Rules {
		return policy.Compile((&Entry{Name: "s", Permissions: rules}).buildRules(), nil)
	}
	rapid.Check(t, func(t *rapid.T) {
		current := ruleLists.Draw(t, "current")
		added := ruleLists.Draw(t, "added")
		tightened, _ := TightenRules(current, added)
		lists := []policy.Rules{compile(current), compile(added), compile(tightened)}
		for range 20 {
			subject := policy.Subject{Script: rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "script")}
			subject.Name = rapid.SampledFrom([]string{"alice", "bob"}).Draw(t, "name")
			subject.Roles = rapid.SampledFrom([][]string{nil, {"ops"}}).Draw(t, "roles")
			tool := rapid.SampledFrom([]string{"a", "ab", "b"}).Draw(t, "tool")
			input := fmt.Appendf(nil, `{"n": %d}`, rapid.IntRange(0, 2).Draw(t, "n"))
			getStrictness := func(rules policy.Rules) int {
				if decision := rules.Decide(subject, "s", tool, input); decision.Rule != nil {
					return decision.Effect.Strictness()
				}
				return -1
			}
			if actual, expected := getStrictness(lists[2]), max(getStrictness(lists[0]), getStrictness(lists[1])); actual != expected {
				t.Fatalf("%s%s for %+v has strictness %d in %v, expected %d", tool, input, subject, actual, tightened, expected)
			}
		}
	})
}
