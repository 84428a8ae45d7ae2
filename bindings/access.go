package bindings

import (
	"fmt"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
)

// An access is what one policy means for the subject of a Registry view.
type access struct {
	rules         *compiledPolicy
	subject       policy.Subject
	visibilityKey string
}

// A compiledPolicy is a policy with its rules compiled for the servers of a registry.
type compiledPolicy struct {
	policy.Rules
	source *policy.Policy
}

// WithRoles returns a view of the registry whose caller has roles in addition to its configured ones.
func (r *Registry) WithRoles(roles []string) *Registry {
	view := r.view
	view.requestRoles = roles
	return &Registry{registryState: r.registryState, view: view}
}

// ForScript returns a view of the registry for the calls that the saved script name makes.
func (r *Registry) ForScript(name string) *Registry {
	view := r.view
	view.script = name
	return &Registry{registryState: r.registryState, view: view}
}

// getRules returns the policy that is in force now.
func (r *registryState) getRules() *compiledPolicy {
	for {
		compiled := r.rules.Load()
		current := r.getPolicy()
		if compiled != nil && compiled.source == current {
			return compiled
		}
		r.rules.CompareAndSwap(compiled, &compiledPolicy{policy.Compile(current.Rules, r.serverNames), current})
	}
}

// getAccess returns the access of the view's subject under the policy that is in force now.
func (r *Registry) getAccess() *access {
	rules := r.getRules()
	if cached := r.access.Load(); cached != nil && cached.rules == rules {
		return cached
	}
	subject := policy.Subject{Identity: rules.source.Callers.ResolveIdentity(r.caller, r.requestRoles), Script: r.script}
	current := &access{rules: rules, subject: subject, visibilityKey: rules.FormatVisibilityKey(subject)}
	r.access.Store(current)
	return current
}

// isDenied reports whether the rules deny the view's subject a tool whatever the input.
func (r *Registry) isDenied(server, tool string) bool { return r.getAccess().isDenied(server, tool) }

func (a *access) isDenied(server, tool string) bool { return a.rules.IsHidden(a.subject, server, tool) }

// lookupIgnoringRules returns a tool even if the rules hide it, or nil. Do not show its result to a caller.
func (r *Registry) lookupIgnoringRules(namespace, tool string) *catalog.Entry {
	return r.getToolLists(r.getRules()).getFullCatalog().Lookup(namespace, tool)
}

// decideCall stores the decision of the current rules in call, and returns an error if they deny it.
func (d *Dispatcher) decideCall(call *callState, tool *catalog.Entry) error {
	d.setDecision(call, tool.Server, tool.Name)
	if call.decision.Effect != policy.Deny {
		return nil
	}
	return fmt.Errorf("%s was not called: %s", tool.Path, formatDenial(call.decision))
}

// decideHiddenCall stores the decision for a call of a tool that exists, and that the rules hide.
func (d *Dispatcher) decideHiddenCall(call *callState) {
	tool := d.options.Tools.lookupIgnoringRules(call.Namespace, call.Tool)
	if tool != nil && d.options.Tools.isDenied(tool.Server, tool.Name) {
		d.setDecision(call, tool.Server, tool.Name)
	}
}

func (d *Dispatcher) setDecision(call *callState, server, tool string) {
	current := d.options.Tools.getAccess()
	decision := current.rules.Decide(current.subject, server, tool, call.input)
	rule := ""
	if decision.Rule != nil {
		rule = decision.Rule.String()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	call.access = current
	call.decision = decision
	if !call.ended { // observers read a call that has ended
		call.Rule = rule
	}
}

// formatDenial tells a model which inputs the rules accept. It does not name other callers or scripts.
func formatDenial(decision policy.Decision) string {
	var message strings.Builder
	message.WriteString("the user's permission rules deny this call")
	if when := decision.Rule.When; when != "" {
		fmt.Fprintf(&message, ". It is denied when `%s`", when)
	}
	if decision.ConditionError != nil {
		fmt.Fprintf(&message, ", which cannot be evaluated: %v", decision.ConditionError)
	}
	for _, skipped := range decision.Skipped {
		if skipped.Rule.Effect != policy.Deny && skipped.IsForSubject() {
			fmt.Fprintf(&message, ". A rule permits it when `%s`, but %v", skipped.Rule.When, skipped.Reason)
		}
	}
	return message.String()
}

// rejectNewlyDenied decides the calls of batch again if the policy has changed while they waited for an approval or
// a lane. It returns the calls that may start.
func (d *Dispatcher) rejectNewlyDenied(batch []*callState) []*callState {
	current := d.options.Tools.getAccess()
	allowed := batch[:0]
	for _, call := range batch {
		var err error
		if call.access.rules != current.rules {
			err = d.decideCall(call, call.tool)
		}
		if err == nil {
			allowed = append(allowed, call)
			continue
		}
		d.mu.Lock()
		call.isStarted = false
		d.mu.Unlock()
		d.reject(call, call.tool, err)
	}
	return allowed
}
