package policy

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/bindings/internal/condition"
)

// A Subject is who makes a call.
type Subject struct {
	Identity
	Script string // the saved script whose own code makes the call, or ""
}

// A Decision is what the rules do with a call.
type Decision struct {
	Effect Effect // Allow if no rule matches
	Rule   *Rule  // the rule that decided, or nil if none matches
	// ConditionError is set if Rule decided because its condition cannot be evaluated.
	ConditionError error
	// Skipped lists the rules that would have decided but for their callers, scripts or condition, the last one first.
	Skipped []SkippedRule
}

// A SkippedRule is a rule that matches the tool of a call but not the call.
type SkippedRule struct {
	Rule   *Rule
	Reason error
}

// The values of SkippedRule.Reason, beside the error of a condition.
var (
	ErrOtherCaller    = errors.New("it is for other callers")
	ErrOtherScript    = errors.New("it is only for calls inside its saved scripts")
	ErrConditionFalse = errors.New("its condition is false")
)

// Decide returns the decision of the last rule that matches a call. input is the call's JSON.
//
// If the condition of a rule cannot be evaluated, the call gets the stricter of the effects that it would have
// with and without that rule. Such a rule therefore never allows a call.
func (rules Rules) Decide(subject Subject, server, tool string, input []byte) Decision {
	decision := Decision{Effect: Allow}
	if len(rules) == 0 {
		return decision
	}
	readInput := sync.OnceValues(func() (any, error) { return condition.DecodeInput(input) })
	for rule := range rules.matchTool(server, tool) {
		err := rule.checkCall(subject, readInput)
		isStricter := rule.Effect.Strictness() > decision.Effect.Strictness()
		switch {
		case err == nil:
			if decision.Rule == nil || rule.Effect.Strictness() >= decision.Effect.Strictness() {
				return Decision{Effect: rule.Effect, Rule: &rule.Rule, Skipped: decision.Skipped}
			}
			return decision
		case isStricter && !isMismatch(err):
			decision = Decision{Effect: rule.Effect, Rule: &rule.Rule, ConditionError: err, Skipped: decision.Skipped}
		default:
			decision.Skipped = append(decision.Skipped, SkippedRule{&rule.Rule, err})
		}
	}
	return decision
}

func isMismatch(err error) bool {
	return errors.Is(err, ErrOtherCaller) || errors.Is(err, ErrOtherScript) || errors.Is(err, ErrConditionFalse)
}

// checkCall returns nil if the callers, scripts and condition of r match. readInput is nil if the input is unknown.
func (r *compiledRule) checkCall(subject Subject, readInput func() (any, error)) error {
	if r.Callers != nil && !slices.ContainsFunc(r.Callers, subject.matchesEntry) {
		return ErrOtherCaller
	}
	if r.Scripts != nil && (subject.Script == "" || !slices.Contains(r.Scripts, subject.Script)) {
		return ErrOtherScript
	}
	if r.When == "" {
		return nil
	}
	compiled, err := r.compileCondition()
	if err != nil {
		return err
	}
	isTrue, err := compiled.Evaluate(condition.Caller{Name: subject.Name, Roles: subject.Roles}, readInput)
	if err == nil && !isTrue {
		return ErrConditionFalse
	}
	return err
}

// matchesEntry reports whether an entry of Rule.Callers names i or one of its roles.
func (i Identity) matchesEntry(entry string) bool {
	if role, isRole := strings.CutPrefix(entry, RolePrefix); isRole {
		return i.HasRole(role)
	}
	return entry == i.Name
}

// An applicability says which calls of a subject a rule applies to.
type applicability byte

const (
	appliesToNoInput applicability = iota
	appliesToSomeInputs
	appliesToAllInputs
)

func (r *compiledRule) getApplicability(subject Subject) applicability {
	switch err := r.checkCall(subject, nil); {
	case errors.Is(err, condition.ErrInputUnknown):
		return appliesToSomeInputs
	case err == nil, !isMismatch(err) && r.Effect == Deny:
		return appliesToAllInputs
	}
	return appliesToNoInput
}

// ListDecisions returns the decisions that calls of a tool can get, depending on their input.
func (rules Rules) ListDecisions(subject Subject, server, tool string) (decisions []Decision) {
	for rule := range rules.matchTool(server, tool) {
		switch rule.getApplicability(subject) {
		case appliesToAllInputs:
			return append(decisions, Decision{Effect: rule.Effect, Rule: &rule.Rule})
		case appliesToSomeInputs:
			decisions = append(decisions, Decision{Effect: rule.Effect, Rule: &rule.Rule})
		case appliesToNoInput:
		}
	}
	return append(decisions, Decision{Effect: Allow})
}

// IsHidden reports whether the rules deny subject a tool whatever the input.
func (rules Rules) IsHidden(subject Subject, server, tool string) bool {
	return len(rules) > 0 && !slices.ContainsFunc(rules.ListDecisions(subject, server, tool), func(d Decision) bool { return d.Effect != Deny })
}

// FormatVisibilityKey returns a key that two subjects share only if IsHidden gives them the same results.
func (rules Rules) FormatVisibilityKey(subject Subject) string {
	var key []byte
	hasDeny := false
	for i := range rules {
		rule := &rules[i]
		hasDeny = hasDeny || rule.Effect == Deny
		if hasDeny && rule.IsConditional() { // before the first deny rule, no rule affects what is hidden
			key = append(key, byte(rule.getApplicability(subject)))
		}
	}
	return string(key)
}

// IsForSubject reports whether the rule was skipped for its condition, and not for its callers or scripts.
func (s SkippedRule) IsForSubject() bool {
	return !errors.Is(s.Reason, ErrOtherCaller) && !errors.Is(s.Reason, ErrOtherScript)
}
