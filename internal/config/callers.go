package config

import (
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config/document"
)

var callerKeys = []string{"roles", "variables"}

// readCallers reads the "callers" section into c.
func (f *File) readCallers(c *Config, section *document.Value) {
	c.Callers = policy.Callers{}
	for _, entry := range f.ReadMembers(section) {
		if entry.Kind == document.String && document.IsCommentKey(entry.Key) {
			continue
		}
		var caller policy.Caller
		for _, member := range f.ReadMembers(entry) {
			switch member.Key {
			case "roles":
				caller.Roles = f.readRoles(member)
			case "variables":
				caller.Variables = f.readCallerVariables(c, member)
			default:
				f.RejectUnknownKey(member, callerKeys)
			}
		}
		c.Callers[entry.Key] = caller
	}
}

func (f *File) readRoles(list *document.Value) []string {
	roles := f.ReadScalars(list)
	for _, role := range roles {
		if role == "" || strings.HasPrefix(role, "role:") {
			f.Errorf(list, `has %q, which is not the name of a role. The prefix "role:" belongs only in a rule's "callers"`, role)
		}
	}
	return roles
}

// readCallerVariables skips a variable that cannot be expanded, so that the other callers are still served.
func (f *File) readCallerVariables(c *Config, section *document.Value) map[string]string {
	variables := map[string]string{}
	for _, member := range f.ReadMembers(section) {
		if !IsVariableName(member.Key) {
			f.Errorf(member, "is not a variable name: use letters, digits and underscores")
		}
		x := expander{file: f}
		value := x.expand(f.ReadString(member))
		c.callerEnvironment = append(c.callerEnvironment, x.environment...)
		if x.failure != "" {
			f.Warnf(member, "is ignored: %s", x.failure)
			continue
		}
		x.secrets.Inspect(member.Key, value)
		c.callerSecrets = append(c.callerSecrets, x.secrets.ListSecrets(upstream.Config{})...)
		variables[member.Key] = value
	}
	return variables
}

// warnRolesWithoutPrefix warns about a role that a rule lists as a caller's name, since such a deny rule has no effect.
func (f *File) warnRolesWithoutPrefix(c *Config) {
	roles := map[string]bool{}
	for _, caller := range c.Callers {
		for _, role := range caller.Roles {
			roles[role] = true
		}
	}
	for _, rule := range c.Permissions {
		for _, entry := range rule.Callers {
			_, isConfigured := c.Callers[entry]
			if roles[entry] && !isConfigured && c.HTTP.Tokens[entry] == "" {
				f.Warnf(f.Root, `has a rule for %q whose "callers" lists %q, which is a role and not a caller. Write %q`, rule.Action, entry, policy.RolePrefix+entry)
			}
		}
	}
}
