package host

import (
	"reflect"
	"slices"

	"github.com/codemode/codemode/bindings/policy"
)

// descriptionOptions are Options.Budget and Options.Pin.
type descriptionOptions struct {
	budget int
	pin    []string
}

// Reload applies the Tools, Permissions, Callers, Budget and Pin of options. After an error nothing has changed.
// Sources with equal settings stay open, and the others are closed when the runs that have them end.
func (h *Host) Reload(options Options) error {
	if err := h.beginOperation(); err != nil {
		return err
	}
	defer h.operations.Done()
	h.reloading.Lock()
	defer h.reloading.Unlock()
	err := h.toolSets.replaceSets(func(previous *toolSet) (*toolSet, error) { return h.newBaseToolSet(&options, previous) })
	if err != nil {
		return err
	}
	h.description.Store(&descriptionOptions{budget: options.Budget, pin: options.Pin})
	next := &policy.Policy{Rules: options.Permissions, Callers: options.Callers}
	current := h.toolSets.getBase()
	names := options.Tools.listNames()
	for _, set := range h.toolSets.listOpenSets() {
		if set.parent == nil && set != current {
			set.config.replacePolicy(next, names)
		}
	}
	h.notifyToolsChanged()
	return nil
}

// replacePolicy gives the runs that still have c the policy of a configuration with the servers nextNames.
// A server that is not among those keeps its rules, since they may have been removed with its entry,
// and gains the deny rules that are new.
func (c *toolConfig) replacePolicy(next *policy.Policy, nextNames []string) {
	names := slices.Concat(c.shared.listNames(), c.perCaller.listNames())
	rules := slices.Clone(next.Rules)
	for _, name := range names {
		if slices.Contains(nextNames, name) {
			delete(c.removedServerRules, name)
			continue
		}
		kept, isKept := c.removedServerRules[name]
		if !isKept {
			kept = policy.Compile(c.policy.Load().Rules, names).RestrictToServer(name)
			c.removedServerRules[name] = kept
		}
		rules = append(rules, kept...)
		for _, rule := range policy.Compile(next.Rules, names).RestrictToServer(name) {
			isEqual := func(other policy.Rule) bool { return reflect.DeepEqual(rule, other) }
			if rule.Effect == policy.Deny && !slices.ContainsFunc(kept, isEqual) {
				rules = append(rules, rule)
			}
		}
	}
	c.policy.Store(&policy.Policy{Rules: rules, Callers: next.Callers})
}

// RevokeRuns stops each run in flight of a revoked caller before it starts another call.
func (h *Host) RevokeRuns(isRevoked func(caller string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.running {
		if isRevoked(e.record.Caller) {
			e.scope.tree.Revoke()
		}
	}
}
