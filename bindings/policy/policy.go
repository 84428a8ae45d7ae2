// Package policy evaluates permission rules for a call.
//
//	policy.go     defines, checks and compiles rules
//	decide.go     decides a call, and which tools a caller sees
//	caller.go     callers and their roles
//	patterns.go   compiles an action to glob patterns; glob.go matches them, and intersect.go intersects two
//	restrict.go   restricts rules to one server
//	unmatched.go  finds a rule that matches no tool
package policy

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings/internal/condition"
)

// An Effect is what a rule does with a call.
type Effect string

// The effects of a rule.
const (
	Allow     Effect = "allow"
	AskWrites Effect = "ask-writes" // allow a tool that declares itself read-only, and ask for any other
	Ask       Effect = "ask"
	Deny      Effect = "deny"
)

// Effects returns the names of the effects, from least to most restrictive.
func Effects() []string { return []string{string(Allow), string(AskWrites), string(Ask), string(Deny)} }

// Strictness returns 0 for Allow, a higher number for each more restrictive effect, and -1 for an unknown one.
func (e Effect) Strictness() int { return slices.Index(Effects(), string(e)) }

// RolePrefix marks an entry of Rule.Callers as a role.
const RolePrefix = "role:"

// A Rule gives an effect to the calls that its action, callers, scripts and condition all match.
//
// An action is "server_tool", in which * matches any text and ? one character, and an underscore
// also matches any character but an ASCII letter or digit. It may also be the path in a script: "server.tool",
// "tools.server.tool", `tools.server["tool"]`, or "tools.server" for all its tools.
// "git.*" does not match the server git_lab; "git_*" does.
type Rule struct {
	Action string   `json:"action"`
	Effect Effect   `json:"effect"`
	Except []string `json:"except,omitzero"` // exact names of tools that the rule does not match
	Server string   `json:"server,omitzero"` // if set, the rule is for the server of exactly this name, and its action names a tool alone

	Callers []string `json:"callers,omitzero"` // exact names of callers, and "role:NAME"; nil matches every caller
	Scripts []string `json:"scripts,omitzero"` // if not nil, only the calls that these saved scripts make themselves match
	When    string   `json:"when,omitzero"`    // if set, a condition on input and caller, in the language Expr
}

// IsConditional reports whether r has callers, scripts or a condition.
func (r Rule) IsConditional() bool { return r.Callers != nil || r.Scripts != nil || r.When != "" }

// String returns r as one line of JSON.
func (r Rule) String() string {
	encoded, _ := json.Marshal(r, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return string(encoded)
}

// Check returns an error if r has an unknown effect, an empty list or a condition that does not compile.
func (r Rule) Check() error {
	switch {
	case r.Effect.Strictness() < 0:
		return fmt.Errorf("has the effect %q, which is not allow, ask-writes, ask or deny", r.Effect)
	case r.Callers != nil && len(r.Callers) == 0:
		return errors.New(`has an empty "callers" list. Omit it to match every caller`)
	case slices.Contains(r.Callers, RolePrefix):
		return fmt.Errorf(`has %q in "callers" without the name of a role`, RolePrefix)
	case r.Scripts != nil && len(r.Scripts) == 0:
		return errors.New(`has an empty "scripts" list. Omit it to match calls from any script`)
	case r.When == "":
		return nil
	}
	if _, err := condition.Compile(r.When); err != nil {
		return fmt.Errorf(`has an invalid "when" condition: %w`, err)
	}
	return nil
}

// A Policy is the rules and callers that are in force together. It is not modified once a host has it.
type Policy struct {
	Rules   []Rule
	Callers Callers
}

// Check returns the error of the first invalid rule.
func (p *Policy) Check() error {
	for _, rule := range p.Rules {
		if err := rule.Check(); err != nil {
			return fmt.Errorf("the rule for %q %w", rule.Action, err)
		}
	}
	return nil
}

// Rules is a list of rules with their actions compiled to glob patterns.
type Rules []compiledRule

type compiledRule struct {
	Rule
	patterns         []string // for "server.tool"
	compileCondition func() (*condition.Condition, error)
}

// Compile compiles rules. servers lists the configured server names, which disambiguate the prefix "tools.".
// An invalid condition counts as one that cannot be evaluated; [Rule.Check] reports it.
func Compile(rules []Rule, servers []string) (compiled Rules) {
	for _, rule := range rules {
		compileCondition := sync.OnceValues(func() (*condition.Condition, error) { return condition.Compile(rule.When) })
		compiled = append(compiled, compiledRule{rule, rule.buildPatterns(servers), compileCondition})
	}
	return compiled
}

func (r *Rule) appliesToServer(server string) bool { return r.Server == "" || r.Server == server }

// matchTool yields the rules whose action matches the tool, the last one first.
func (rules Rules) matchTool(server, tool string) iter.Seq[*compiledRule] {
	return func(yield func(*compiledRule) bool) {
		names := append(listAlternateNames(server, tool), []byte(server+"."+tool))
		matchesName := func(pattern string) bool {
			return slices.ContainsFunc(names, func(name []byte) bool { return matchGlob(pattern, name) })
		}
		for i := range slices.Backward(rules) {
			rule := &rules[i]
			if !rule.appliesToServer(server) || !slices.ContainsFunc(rule.patterns, matchesName) || slices.Contains(rule.Except, tool) {
				continue
			}
			if !yield(rule) {
				return
			}
		}
	}
}

// Evaluate returns the effect of the last unconditional rule that matches the tool, or Allow and false if none does.
func (rules Rules) Evaluate(server, tool string) (effect Effect, matched bool) {
	for rule := range rules.matchTool(server, tool) {
		if !rule.IsConditional() {
			return rule.Effect, true
		}
	}
	return Allow, false
}

// HasConditionalRule reports whether a rule with scripts or a condition, or a restriction for some callers, matches the tool.
func (rules Rules) HasConditionalRule(server, tool string) bool {
	for rule := range rules.matchTool(server, tool) {
		if rule.Scripts != nil || rule.When != "" || rule.Callers != nil && rule.Effect != Allow {
			return true
		}
	}
	return false
}

// FormatAction returns an action without wildcards that matches the tool.
func FormatAction(server, tool string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || isAlphanumeric(r) {
			return r
		}
		return '_'
	}, server+"_"+tool)
}
