package policy

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// RestrictToServer returns the rules that can match tools of server, with actions relative to that server.
// For server gh, "gh_delete_*" becomes "delete_*", and "bash" is dropped.
func (rules Rules) RestrictToServer(server string) (serverRules []Rule) {
	prefixes := append(listAlternateNames(server, ""), []byte(server+"."))
	for _, rule := range rules {
		var all []string
		for _, prefix := range prefixes {
			suffixes := rule.patterns
			for _, nameRune := range string(prefix) {
				suffixes = advancePatterns(suffixes, nameRune)
			}
			all = append(all, suffixes...)
		}
		slices.Sort(all)
		for _, rest := range slices.Compact(all) {
			if rest != "" && rule.appliesToServer(server) {
				restricted := rule.Rule
				restricted.Action = rest
				restricted.Server = server
				serverRules = append(serverRules, restricted)
			}
		}
	}
	return serverRules
}

// advancePatterns returns the pattern suffixes that remain after matching nameRune.
func advancePatterns(patterns []string, nameRune rune) (suffixes []string) {
	for _, pattern := range patterns {
		rest := strings.TrimLeft(pattern, "*")
		if rest != pattern {
			suffixes = append(suffixes, "*"+rest)
		}
		if patternRune, size := utf8.DecodeRuneInString(rest); size > 0 && matchesRune(patternRune, nameRune) {
			suffixes = append(suffixes, rest[size:])
		}
	}
	slices.Sort(suffixes)
	return slices.Compact(suffixes)
}
