package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/config/document"
)

// FindUnmatched returns a warning for each rule, tool filter and pin that matches no tool in listed.
// Servers that are absent from listed or have no tool list are not checked.
func (c *Config) FindUnmatched(listed []catalog.Server) (warnings []string) {
	tools := map[string][]string{}
	for _, name := range c.ListNames() {
		tools[name] = nil
	}
	for _, server := range listed {
		for _, tool := range server.Tools {
			tools[server.Name] = append(tools[server.Name], tool.Name)
		}
	}
	addWarning := func(subject, server, tool string) {
		warning := fmt.Sprintf("%s: %s matches no tool of %s%s", c.Path, subject, server, document.FormatSuggestion(strings.Trim(tool, "*"), tools[server]))
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, Rule := range c.Permissions {
		if server, tool, unmatched := policy.FindUnmatched(Rule, tools); unmatched {
			subject := fmt.Sprintf("the %s rule %q", Rule.Effect, strings.TrimPrefix(Rule.Server+"."+Rule.Action, "."))
			if slices.ContainsFunc(c.filters, func(filter policy.Rule) bool { return filter.Server == Rule.Server && filter.Action == Rule.Action }) {
				subject = fmt.Sprintf("the disabledTools entry %q", tool)
			}
			addWarning(subject, server, tool)
		}
		server := Rule.Server
		for _, tool := range Rule.Except {
			if tools[server] != nil && !slices.Contains(tools[server], tool) {
				addWarning(fmt.Sprintf("the enabledTools entry %q", tool), server, tool)
			}
		}
	}
	known := catalog.New(listed)
	for _, pin := range c.Pin {
		if server, tool := c.SplitPin(pin); tools[server] != nil && len(known.MatchPin(pin)) == 0 {
			addWarning(fmt.Sprintf("the pin %q", pin), server, tool)
		}
	}
	return warnings
}

// SplitPin returns a pin's server and its tool or pattern, which is empty for the pin of a whole server.
func (c *Config) SplitPin(pin string) (server, tool string) {
	path := strings.TrimPrefix(pin, "tools.") + "."
	for _, name := range c.ListNames() {
		if rest, has := strings.CutPrefix(path, name+"."); has && len(name) > len(server) {
			server = name
			tool = strings.TrimSuffix(rest, ".")
		}
	}
	if server == "" {
		server, tool, _ = catalog.SplitPath(pin)
	}
	return server, tool
}
