package policy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestIntersectPatternsMatchesBoth(t *testing.T) {
	patterns := rapid.StringMatching(`[ab_?*-]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		a := patterns.Draw(t, "a")
		b := patterns.Draw(t, "b")
		intersection := IntersectPatterns(a, b)
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`[ab_-]{0,5}`), 50, 50).Draw(t, "names") {
			matches := func(pattern string) bool { return matchGlob(pattern, []byte(name)) }
			if expected := matches(a) && matches(b); slices.ContainsFunc(intersection, matches) != expected {
				t.Fatalf("%q for %q: expected a match: %v", intersection, name, expected)
			}
		}
	})
}
