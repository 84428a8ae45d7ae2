package truncate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func generateValue(r *rand.Rand, depth int) any {
	count := []int{0, 1, 2, 5, 9, 60}[r.IntN(6)]
	switch kind := r.IntN(4); {
	case kind == 0 || depth == 0:
		return strings.Repeat([]string{"a", "é", "\x01", "🍮\""}[r.IntN(4)], r.IntN(1+count*count/(4-depth)))
	case kind == 1:
		list := make([]any, count)
		for i := range list {
			list[i] = generateValue(r, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for i := range count {
		object[fmt.Sprint("key", i)] = generateValue(r, depth-1)
	}
	return object
}

func TestJSONIsValidWithinLimitAndKeepsSmallFields(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		data, _ := json.Marshal(map[string]any{"a": generateValue(r, 3), "b": generateValue(r, 2), "total": 4000})
		limit := 600 + r.IntN(6000)
		truncated, notes := JSON(data, limit)
		var got struct{ Total int }
		if err := json.Unmarshal(truncated, &got); err != nil || got.Total != 4000 || len(truncated) > limit || (len(notes) > 0) != (len(data) > limit) {
			t.Fatalf("%d bytes truncated to %d returned %d bytes, %v, %q:\n%s", len(data), limit, len(truncated), err, notes, truncated)
		}
	}
}

func TestJSONKeepsCompleteElementsAndReportsCount(t *testing.T) {
	truncated, notes := JSON([]byte(`{"rows":[`+strings.Repeat(`{"id":12345},`, 99)+`{"id":12345}],"next":"c"}`), 200)
	expected := `{"rows":[` + strings.Repeat(`{"id":12345},`, 6) + `"…[94 more items truncated]"],"next":"c"}`
	if string(truncated) != expected || fmt.Sprint(notes) != "[value.rows has its first 6 of 100 items]" {
		t.Errorf("got %s %q", truncated, notes)
	}
}

func TestText(t *testing.T) {
	for limit := 50; limit < 120; limit++ {
		if truncated := Text(strings.Repeat("🍮", 100), limit); len(truncated) > limit || !utf8.ValidString(truncated) || !strings.Contains(truncated, "truncated") {
			t.Fatalf("limit %d returned %q", limit, truncated)
		}
	}
}

func TestPrintable(t *testing.T) {
	if got := SanitizeForTerminal("a\x1b[2J\r\n\tb\rc\u009b\u202e"); got != "a\ufffd[2J\n\tb\ufffdc\ufffd\ufffd" {
		t.Errorf("got %q", got)
	}
}
