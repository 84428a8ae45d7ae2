package pattern_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/codemode/codemode/interp/internal/builtins/pattern"
)

func FuzzFindMatchesRegexp2(f *testing.F) {
	f.Add(`(\w+)@(\w+?)\.`, "to a@bc.d")
	f.Add(`(?:(a)|b*)+?c{1,2}$`, "abbcc")
	f.Add(`(?<=(é)\1)(?!x)[^,]*\b`, "ééab, c")
	f.Fuzz(func(t *testing.T, source, text string) {
		runes := []rune(text)
		isSupplementary := func(r rune) bool { return r > 0xFFFF }
		// These limits bound the run time of exponential patterns and large repeat counts.
		if len(source) > 30 || len(runes) > 10 || strings.ContainsFunc(source+text, isSupplementary) || strings.Count(source, "{") > 1 {
			t.Skip()
		}
		oracle, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Multiline)
		program := pattern.Compile(source, syntax.ECMAScript|syntax.Multiline)
		if err != nil || program == nil {
			t.Skip()
		}
		var expected []int
		if err := oracle.FindRunesMatches(runes, 0, func(match regexp2.MatchView) bool {
			for group := range match.GroupCount() {
				if start, length, ok := match.GroupRange(group); ok {
					expected = append(expected, start, start+length)
				} else {
					expected = append(expected, -1, -1)
				}
			}
			return false
		}); err != nil {
			t.Skip()
		}
		if got := new(pattern.Matcher[uint16]).Find(program, utf16.Encode(runes), 0, false); !slices.Equal(got, expected) {
			t.Errorf("/%s/ on %q: got %v, expected %v", source, text, got, expected)
		}
	})
}

func TestLongRepeatDoesNotRecurse(t *testing.T) {
	text := `"` + strings.Repeat(`ab\"`, 250_000) + `"`
	got := new(pattern.Matcher[uint8]).Find(pattern.Compile(`"(?:[^"\\]|\\.)*"`, syntax.ECMAScript), []byte(text), 0, false)
	if expected := []int{0, len(text)}; !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
