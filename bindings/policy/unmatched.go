package policy

import (
	"maps"
	"slices"
	"strings"
)

// FindUnmatched reports whether rule targets a server in tools but matches none of its tools, and returns that server
// and the tool part of the action. A nil tool list means unknown, and is assumed to match.
func FindUnmatched(rule Rule, tools map[string][]string) (server, tool string, unmatched bool) {
	rule = Rule{Action: rule.Action, Effect: rule.Effect, Server: rule.Server}
	compiled := Compile([]Rule{rule}, slices.Collect(maps.Keys(tools)))
	if slices.ContainsFunc(compiled[0].patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "*") }) {
		return "", "", false
	}
	for name, list := range tools {
		serverRules := compiled.RestrictToServer(name)
		isMatched := func(tool string) bool {
			_, matched := compiled.Evaluate(name, tool)
			return matched
		}
		if slices.ContainsFunc(list, isMatched) || serverRules != nil && (list == nil || serverRules[0].Action == "*") {
			return "", "", false
		} else if serverRules != nil && (len(name) > len(server) || len(name) == len(server) && name < server) {
			server = name
			tool = serverRules[0].Action
		}
	}
	return server, tool, server != ""
}
