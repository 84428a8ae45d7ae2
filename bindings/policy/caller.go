package policy

import (
	"context"
	"slices"
)

// OperatorRole lets a caller see all callers' runs and usage and the servers' standard error, and answer all approvals.
const OperatorRole = "operator"

// A Caller is what is configured for one caller.
type Caller struct {
	Roles     []string
	Variables map[string]string // the values of ${caller:NAME}; conditions cannot read them
}

// Callers holds the configured callers by name. It is not modified once a host has it.
type Callers map[string]Caller

// An Identity is an authenticated caller with all its roles.
type Identity struct {
	Name  string   // empty where there is one user
	Roles []string // sorted, without duplicates
}

// HasRole reports whether the caller has role.
func (i Identity) HasRole(role string) bool { return slices.Contains(i.Roles, role) }

// rolesKey is the context key of the roles that a request's credential grants.
type rolesKey struct{}

// WithRoles returns a context whose requests have roles in addition to the caller's configured ones.
// It replaces the roles that ctx has. An authenticator calls it with the roles of a verified token.
func WithRoles(ctx context.Context, roles []string) context.Context {
	return context.WithValue(ctx, rolesKey{}, roles)
}

// RolesFromContext returns the roles that WithRoles stored in ctx.
func RolesFromContext(ctx context.Context) []string {
	roles, _ := ctx.Value(rolesKey{}).([]string)
	return roles
}

// ResolveIdentity returns the caller name with its configured roles and requestRoles.
func (c Callers) ResolveIdentity(name string, requestRoles []string) Identity {
	roles := slices.Concat(c[name].Roles, requestRoles)
	slices.Sort(roles)
	return Identity{Name: name, Roles: slices.Compact(roles)}
}
