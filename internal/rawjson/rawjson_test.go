package rawjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// FuzzWalk checks that every function agrees with encoding/json on valid input, and does not panic on invalid input.
func FuzzWalk(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[]`, ` { "a" : [1, {"b":"]\\"}] , "c\u0041":null } `, `[1,"\\\"",[[]],true]`, `"x"`, `-1e3`, `{"a":`, `[1,`, `{"a"1}`, `"\`,
		`["a long string with an escaped \" quote and \\\\\\\" more, past the first sixty-four bytes \\", "é\ud83c\udf6e\n\/"]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members := map[string]json.RawMessage{}
		for key, value := range Members(data) {
			members[string(key)] = value
		}
		elements := slices.Collect(Elements(data))
		compact := AppendCompact(nil, data)
		text := Text(bytes.TrimSpace(data))
		end := SkipValue(data, SkipSpace(data, 0))
		if !json.Valid(data) || !utf8.Valid(data) {
			return
		}
		var expectedMembers map[string]json.RawMessage
		var expectedElements []json.RawMessage
		var expectedText string
		var expectedCompact bytes.Buffer
		// A target of the wrong type stays empty.
		_ = json.Unmarshal(data, &expectedMembers)
		_ = json.Unmarshal(data, &expectedElements)
		_ = json.Unmarshal(data, &expectedText)
		_ = json.Compact(&expectedCompact, data)
		switch {
		case end != len(bytes.TrimRight(data, " \t\r\n")):
			t.Errorf("the value ends at %d", end)
		case len(members)+len(expectedMembers) > 0 && !reflect.DeepEqual(members, expectedMembers):
			t.Errorf("members %q, expected %q", members, expectedMembers)
		case !slices.EqualFunc(elements, expectedElements, func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) }):
			t.Errorf("elements %q, expected %q", elements, expectedElements)
		case text != expectedText:
			t.Errorf("text %q, expected %q", text, expectedText)
		case !bytes.Equal(compact, expectedCompact.Bytes()):
			t.Errorf("compact %q, expected %q", compact, expectedCompact.Bytes())
		}
	})
}

func TestLongStringsMatchEncodingJSON(t *testing.T) {
	fragments := []string{`\"`, `\"`, `\\`, `\\`, `\n`, `\/`, `a`, `bc`, `plain text`, `é`, `ܢ¢`, `\u00e9`, `\ud83c\udf6e`, `\ud800`, `\u0022`}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		quoted := `"`
		for range r.IntN(40) {
			quoted += fragments[r.IntN(len(fragments))]
		}
		quoted += `"`
		var expected string
		if err := json.Unmarshal([]byte(quoted), &expected); err != nil {
			t.Fatal(err)
		}
		got, exact := AppendUnquoted([]byte("<"), []byte(quoted))
		if end := SkipValue([]byte(quoted+`,"next \" one"`), 0); end != len(quoted) || string(got) != "<"+expected || exact == strings.Contains(expected, "\uFFFD") {
			t.Fatalf("%s ends at %d and holds %q, exact: %v", quoted, end, got, exact)
		}
	}
}

func TestSkipValueFindsContainerEnd(t *testing.T) {
	fragments := []string{`\"`, `\\`, `\\`, `\n`, `a`, `|`, `{`, `]`, `}`, `[`, `¢ܢ\u005c`, `ۛݝܜ`, strings.Repeat("x", 61), strings.Repeat(`\"`, 40)}
	r := rand.New(rand.NewPCG(3, 4))
	var generateValue func(depth int) string
	generateValue = func(depth int) string {
		parts := make([]string, r.IntN(7))
		kind := r.IntN(4)
		for i := range parts {
			parts[i] = fragments[r.IntN(len(fragments))]
			if depth > 0 && kind > 0 {
				parts[i] = strings.Repeat(`"`+parts[i]+`" : `, kind/3) + generateValue(depth-1)
			}
		}
		if depth == 0 || kind == 0 {
			return `"` + strings.Join(parts, "") + `"`
		}
		return "[[{"[kind-1:kind] + strings.Join(parts, ",") + "]]}"[kind-1:kind]
	}
	for range 5000 {
		text := "[" + generateValue(3) + "]"
		if !json.Valid([]byte(text)) {
			t.Fatal(text)
		}
		completeEnd := SkipValue([]byte(text), 0)
		followedEnd := SkipValue([]byte(text+`,"]",[`+text), 0)
		truncatedEnd := SkipValue([]byte(text[:r.IntN(len(text))]), 0)
		if completeEnd != len(text) || followedEnd != len(text) || truncatedEnd != -1 {
			t.Fatalf("%s of %d bytes ends at %d, with trailing data at %d, and truncated at %d", text, len(text), completeEnd, followedEnd, truncatedEnd)
		}
	}
}

func BenchmarkStrings(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	rows := []string{}
	for range 10000 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"%s","tags":["a","bc"],"note":"first line\nsecond \"line\" of %x"}`, r.IntN(1e6), "Zürich office"[:6+r.IntN(7)], r.Uint64()>>r.IntN(60)))
	}
	quoted, _ := json.Marshal(strings.Join(rows, ","))
	out := make([]byte, 0, len(quoted))
	array := []byte("[" + strings.Join(rows, ",") + "]")
	for name, read := range map[string]func(){
		"skip array":       func() { SkipValue(array, 0) },
		"skip":             func() { SkipValue(quoted, 0) },
		"unquote":          func() { AppendUnquoted(out, quoted) },
		"unquote jsontext": func() { _, _ = jsontext.AppendUnquote(out, quoted) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(quoted))); b.Loop(); {
				read()
			}
		})
	}
}
