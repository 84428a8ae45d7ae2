package policy

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode/codemode/catalog"
)

// buildPatterns returns the glob patterns for the rule's action, to match against "server.tool".
func (r *Rule) buildPatterns(servers []string) []string {
	if r.Server != "" {
		return []string{strings.ReplaceAll(r.Server, "*", "_") + "." + r.Action}
	}
	patterns := []string{r.Action}
	if namespace, tool, ok := catalog.SplitPath(r.Action); ok { // which may hold escapes
		return append(patterns, namespace+"."+tool)
	}
	dotted := r.Action
	if strings.Contains(dotted, "[") {
		dotted = strings.NewReplacer(`["`, ".", `['`, ".", `"]`, "", `']`, "").Replace(dotted)
		patterns = append(patterns, dotted)
	}
	path, isPath := strings.CutPrefix(dotted, "tools.")
	oneName := !strings.Contains(path, ".") || strings.LastIndex(r.Action, "[") == len("tools") && strings.HasSuffix(r.Action, "]")
	switch {
	case !isPath:
	case !oneName:
		patterns = append(patterns, path)
	case slices.Contains(servers, "tools"): // path is a tool of the server named "tools"
	case r.Effect == Allow && strings.HasPrefix(path, "*"): // the rule may target a removed server named "tools", and must not allow all others
	case strings.HasSuffix(path, "*"):
		patterns = append(patterns, path)
	default:
		patterns = append(patterns, path+".*", path)
	}
	return patterns
}

// listAlternateNames returns the forms of "server.tool" that differ from it in length. Most tools have none.
func listAlternateNames(server, tool string) (names [][]byte) {
	if namespace, member := catalog.EscapeReservedNames(server, tool); namespace != server || member != tool {
		names = append(names, []byte(namespace+"."+member))
	}
	// OpenCode writes an underscore for each UTF-16 unit.
	isSupplementary := func(r rune) bool { return r > 0xFFFF }
	if strings.ContainsFunc(server, isSupplementary) || strings.ContainsFunc(tool, isSupplementary) {
		var name []byte
		for _, r := range server + "." + tool {
			if isSupplementary(r) {
				name = append(name, '_')
				r = '_'
			}
			name = utf8.AppendRune(name, r)
		}
		names = append(names, name)
	}
	return names
}
