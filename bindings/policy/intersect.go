package policy

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IntersectPatterns returns glob patterns that together match exactly the names that both a and b match.
func IntersectPatterns(a, b string) []string {
	switch {
	case a == b || b == "*":
		return []string{a}
	case a == "*":
		return []string{b}
	case !strings.HasPrefix(a, "*") && strings.HasPrefix(b, "*"):
		return IntersectPatterns(b, a)
	}
	aRune, aSize := utf8.DecodeRuneInString(a)
	bRune, bSize := utf8.DecodeRuneInString(b)
	var patterns []string
	switch {
	case aRune == '*' && bRune == '*':
		patterns = prependToPatterns("*", slices.Concat(IntersectPatterns(a[1:], b), IntersectPatterns(a, b[1:])))
	case aRune == '*' && b == "":
		patterns = IntersectPatterns(a[1:], b)
	case aRune == '*':
		patterns = slices.Concat(IntersectPatterns(a[1:], b), prependToPatterns(b[:bSize], IntersectPatterns(a, b[bSize:])))
	case a == "" || b == "":
	case aRune == '?' || bRune != '?' && matchesRune(aRune, bRune):
		patterns = prependToPatterns(b[:bSize], IntersectPatterns(a[aSize:], b[bSize:]))
	case matchesRune(bRune, aRune):
		patterns = prependToPatterns(a[:aSize], IntersectPatterns(a[aSize:], b[bSize:]))
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func prependToPatterns(prefix string, patterns []string) []string {
	for i, pattern := range patterns {
		if prefix != "*" || !strings.HasPrefix(pattern, "*") {
			patterns[i] = prefix + pattern
		}
	}
	return patterns
}
