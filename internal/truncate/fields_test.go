package truncate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFieldsShowsEveryFieldAndMarksOmissions(t *testing.T) {
	long := strings.Repeat("x", 1_000_000)
	input := `{"id":1,"note":"` + long + `","options":{"text":"` + long + `","force":true},"ids":[` + strings.Repeat("1,", 50_000) + `1],"recursive":true}`
	got := Fields([]byte(input), 2000)
	for _, expected := range []string{`"id":1`, `… (1000002 bytes)`, `"force":true`, `more)]`, `"recursive":true}`} {
		if !strings.Contains(got, expected) {
			t.Errorf("%q is not in %s", expected, got)
		}
	}
	if len(got) > 2200 {
		t.Errorf("the text has %d bytes", len(got))
	}
	if got := Fields([]byte("{\"path\":\"a\u202eb\"}"), 100); got != `{"path":"a\u202eb"}` {
		t.Errorf("got %s", got)
	}
}

func TestFieldsIsBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var generateValue func(depth int) string
	generateValue = func(depth int) string {
		if depth == 0 || random.IntN(4) == 0 {
			return `"` + strings.Repeat([]string{"x", "é", "\u200b"}[random.IntN(3)], random.IntN(300)) + `"`
		}
		members := make([]string, random.IntN(12))
		for i := range members {
			members[i] = fmt.Sprintf(`"key%d":%s`, i, generateValue(depth-1))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for range 200 {
		maxLength := 200 + random.IntN(4000)
		if got := Fields([]byte(generateValue(4)), maxLength); len(got) > 3*maxLength || !utf8.ValidString(got) {
			t.Fatalf("%d bytes for a limit of %d: %s", len(got), maxLength, got)
		}
	}
}
