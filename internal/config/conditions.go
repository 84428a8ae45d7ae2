package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
)

func isUnconditional(rule Rule) bool { return !rule.toPolicyRule("").IsConditional() }

func hasSameConditions(a, b Rule) bool {
	return a.When == b.When && slices.Equal(a.Callers, b.Callers) && slices.Equal(a.Scripts, b.Scripts)
}

// intersectConditions returns rule, limited to the calls that the callers, scripts and condition of other match too.
// overlaps is false if the two have no script in common.
func intersectConditions(rule, other Rule) (_ Rule, overlaps bool) {
	rule.When = joinConditions(rule.When, other.When)
	if rule.Callers == nil {
		rule.Callers = other.Callers
	} else if other.Callers != nil && !slices.Equal(rule.Callers, other.Callers) {
		// One caller can match a name in one list and a role in the other, so no list is their intersection.
		rule.When = joinConditions(formatCallersCondition(other.Callers), rule.When)
	}
	if rule.Scripts == nil {
		rule.Scripts = other.Scripts
	} else if other.Scripts != nil {
		rule.Scripts = slices.DeleteFunc(slices.Clone(rule.Scripts), func(name string) bool { return !slices.Contains(other.Scripts, name) })
	}
	return rule, rule.Scripts == nil || len(rule.Scripts) > 0
}

func joinConditions(a, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	return "(" + a + "\n) && (" + b + "\n)" // the line breaks end a // comment
}

// formatCallersCondition returns the condition that is equivalent to a "callers" list.
func formatCallersCondition(callers []string) string {
	var alternatives []string
	for _, entry := range callers {
		if role, isRole := strings.CutPrefix(entry, policy.RolePrefix); isRole {
			alternatives = append(alternatives, strconv.Quote(role)+" in caller.roles")
		} else {
			alternatives = append(alternatives, "caller.name == "+strconv.Quote(entry))
		}
	}
	return strings.Join(alternatives, " || ")
}
