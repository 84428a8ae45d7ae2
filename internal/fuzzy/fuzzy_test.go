package fuzzy

import (
	"slices"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	candidates := strings.Fields("paint echo get-weather list_issues list_issue_types create_issue read_text_file timeout fx ls")
	for name, expected := range map[string]string{
		"pain":                    "paint",
		"ehco":                    "echo",
		"getWeather":              "get-weather",
		"LIST_ISSUES":             "list_issues",
		"issue_create":            "create_issue",
		"readFile":                "read_text_file",
		"timeoutMs":               "timeout",
		"weather":                 "get-weather",
		"fxx":                     "fx",
		"banana":                  "",
		"get_invoice":             "",
		"x":                       "fx",
		"":                        "",
		strings.Repeat("a", 1000): "",
	} {
		if got := strings.Join(Suggest(name, candidates, 1), ""); got != expected {
			t.Errorf("%.20q: got %q, expected %q", name, got, expected)
		}
	}
	if got := Suggest("list_issue", candidates, 2); !slices.Equal(got, []string{"list_issues", "list_issue_types"}) {
		t.Errorf("got %q", got)
	}
}

func TestWords(t *testing.T) {
	got := strings.Join(slices.Collect(Words("getHTTPServer_URLs v2.é-x")), " ")
	if expected := "get HTTP Server URLs v 2 é x"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func FuzzDistance(f *testing.F) {
	f.Add("kitten", "sitting")
	f.Fuzz(func(t *testing.T, a, b string) {
		x := []rune(a)
		y := []rune(b)
		distance := Distance(x, y, len(x)+len(y))
		if distance != Distance(y, x, len(x)+len(y)) || (distance == 0) != slices.Equal(x, y) || Distance(x, y, 2) != min(distance, 3) {
			t.Errorf("%q, %q: inconsistent distance %d", a, b, distance)
		}
		Suggest(a, []string{b}, 1)
	})
}
