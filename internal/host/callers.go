package host

import (
	"context"
	"sync/atomic"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
)

// A callerTracker detects that a host serves more than one caller. Its zero value is ready.
type callerTracker struct {
	first      atomic.Pointer[string]
	hasSeveral atomic.Bool
}

func (t *callerTracker) addCaller(caller string) {
	if t.first.Load() == nil {
		t.first.CompareAndSwap(nil, new(caller))
	}
	if *t.first.Load() != caller {
		t.hasSeveral.Store(true)
	}
}

// AddCaller declares a caller that may use the host. Once there are two, only the log gets the standard error of a
// shared server, since it may hold any caller's inputs.
func (h *Host) AddCaller(caller string) { h.callers.addCaller(caller) }

// DeclareSeveralCallers has the effect of AddCaller for callers whose names are not known yet.
func (h *Host) DeclareSeveralCallers() { h.callers.hasSeveral.Store(true) }

// GetCallers returns the configured callers. The result must not be modified.
func (h *Host) GetCallers() policy.Callers { return h.toolSets.getBase().config.callers }

// ResolveIdentity returns caller with its configured roles and the roles of the request that ctx belongs to.
func (h *Host) ResolveIdentity(ctx context.Context, caller string) policy.Identity {
	return h.GetCallers().ResolveIdentity(caller, policy.RolesFromContext(ctx))
}

// Explain says what the rules would do with a call that caller makes, inside the saved script named script unless that is "".
func (h *Host) Explain(ctx context.Context, caller, sessionID, script, server, tool string, input []byte) (bindings.Explanation, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (bindings.Explanation, error) {
		return tools.ForScript(script).Explain(ctx, server, tool, input, h.options.AllowDestructive)
	})
}
