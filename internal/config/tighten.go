package config

import (
	"slices"

	"github.com/codemode/codemode/bindings/policy"
)

// TightenRules combines two rule lists of one server. In the result, a tool has the stricter of its two effects, and a
// tool that only one list matches has that list's effect. It returns current and false if no tool's effect changes.
func TightenRules(current, added []Rule) (rules []Rule, changed bool) {
	if len(added) == 0 {
		return current, false
	}
	rules = slices.Clone(added)
	// mayTighten is true unless each call certainly has the effect of added, or a stricter one, already.
	mayTighten := slices.ContainsFunc(added, func(rule Rule) bool { return findMinStrictness(current, rule) < 0 })
	for _, rule := range current {
		rules = append(rules, rule)
		isOverridden := false
		for _, other := range added {
			isStricter := other.Effect.Strictness() > rule.Effect.Strictness()
			if !isStricter && !isOverridden {
				continue
			}
			overlap, overlaps := intersectConditions(rule, other)
			if !overlaps {
				continue
			}
			for _, action := range policy.IntersectPatterns(rule.Action, other.Action) {
				overlap.Action = action
				if isStricter {
					overlap.Effect = other.Effect
					mayTighten = mayTighten || findMinStrictness(current, overlap) < other.Effect.Strictness()
				}
				rules = append(rules, overlap)
				isOverridden = true
			}
		}
	}
	rules = removeDuplicateRules(rules)
	isTightened := func(rule Rule) bool {
		return findMinStrictness(rules, rule) > findMinStrictness(current, rule)
	}
	changed = slices.ContainsFunc(rules, isTightened)
	if slices.ContainsFunc(rules, func(rule Rule) bool { return !isUnconditional(rule) }) {
		changed = mayTighten // isTightened compares minima, which one conditional exception makes equal
	}
	if !changed {
		return current, false
	}
	return rules, true
}

// RemoveGrants returns rules without the allow rules that are not an exception to an earlier restriction.
func RemoveGrants(rules []Rule) (restrictions []Rule) {
	for _, rule := range rules {
		overlaps := func(earlier Rule) bool { return len(policy.IntersectPatterns(earlier.Action, rule.Action)) > 0 }
		if rule.Effect != policy.Allow || slices.ContainsFunc(restrictions, overlaps) {
			restrictions = append(restrictions, rule)
		}
	}
	return restrictions
}

// findMinStrictness returns the lowest strictness that a call which target matches can get, or -1 for the default.
func findMinStrictness(rules []Rule, target Rule) int {
	strictness := policy.Deny.Strictness()
	for _, rule := range slices.Backward(rules) {
		if slices.Contains(policy.IntersectPatterns(rule.Action, target.Action), target.Action) {
			strictness = min(strictness, rule.Effect.Strictness())
			if isUnconditional(rule) || hasSameConditions(rule, target) {
				return strictness
			}
		}
	}
	return -1
}

// removeDuplicateRules removes each rule that a later, unconditional rule with the same action overrides.
func removeDuplicateRules(rules []Rule) (unique []Rule) {
	seen := map[string]bool{}
	for _, rule := range slices.Backward(rules) {
		if !seen[rule.Action] {
			unique = append(unique, rule)
			seen[rule.Action] = isUnconditional(rule)
		}
	}
	slices.Reverse(unique)
	return unique
}

// SelectServerRules converts top-level rules to the rules of one server.
func (f *File) SelectServerRules(rules []Rule, server string) []Rule {
	var converted []policy.Rule
	for _, rule := range rules {
		converted = append(converted, rule.toPolicyRule(""))
	}
	return f.restrictToServer(converted, server)
}

// ListTopLevelRules returns the file's top-level rules, converted to the rules of one server.
func (f *File) ListTopLevelRules(server string) []Rule { return f.restrictToServer(f.rules, server) }

func (f *File) restrictToServer(rules []policy.Rule, server string) (serverRules []Rule) {
	if len(rules) == 0 {
		return nil
	}
	for _, r := range policy.Compile(rules, f.ListServerNames()).RestrictToServer(server) {
		serverRules = append(serverRules, Rule{Action: r.Action, Effect: r.Effect, Callers: r.Callers, Scripts: r.Scripts, When: r.When})
	}
	return serverRules
}

// TightenEntry combines the rules that apply to e with added, as TightenRules does.
func (f *File) TightenEntry(e *Entry, added []Rule) {
	e.Permissions, _ = TightenRules(e.Permissions, added)
	for _, r := range f.FindOverridingRules(e, added) {
		f.rules = append(f.rules, r.toPolicyRule(e.Name))
	}
}

// FindOverridingRules returns the rules of e that must follow the file's top-level rules, because those take
// precedence over e.Permissions and would weaken one of restrictions. It returns nil if none would.
func (f *File) FindOverridingRules(e *Entry, restrictions []Rule) []Rule {
	rules, changed := TightenRules(slices.Concat(e.Permissions, f.ListTopLevelRules(e.Name)), restrictions)
	if !changed {
		return nil
	}
	return rules
}

// FormatServerAction returns the top-level action for the tools of server that match pattern.
func FormatServerAction(server, pattern string) string {
	if server == "tools" { // otherwise the server name is parsed as the prefix of a script path
		return "tools.tools." + pattern
	}
	return server + "." + pattern
}

// IsDenied reports whether the rules of the file and of e deny tool.
func (f *File) IsDenied(e *Entry, tool string) bool {
	return findMinStrictness(slices.Concat(e.Permissions, f.ListTopLevelRules(e.Name)), Rule{Action: tool}) == policy.Deny.Strictness()
}
