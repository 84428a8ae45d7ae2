package dom

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
)

func TestPositionRulesMatchWhatCascadiaMatches(t *testing.T) {
	document, _ := ParseHTML(strings.Repeat("<p a=1><b></b> <i></i><b></b></p><div></div>text", 6))
	markup := document.FormatOuter(document.Root)
	for _, name := range []string{"child", "last-child", "of-type", "last-of-type"} {
		for _, argument := range []string{"even", "odd", "n", "n+2", "-n + 3", "3n-1", "-2n+5", "+2n", "0n+2", "2"} {
			selector := "body :nth-" + name + "(" + argument + ")"
			actual, err := document.Select(selector, document.Root, document.Root.Descendants(), math.MaxInt)
			if expected := cascadia.MustCompile(selector).MatchAll(document.Root); err != nil || !slices.Equal(actual, expected) {
				t.Errorf("%s: got %d elements and %v, expected %d", selector, len(actual), err, len(expected))
			}
		}
	}
	if actual := document.FormatOuter(document.Root); actual != markup {
		t.Errorf("internal attributes are visible: %s", actual)
	}
}
