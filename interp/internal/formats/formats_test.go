package formats

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dop251/goja"
	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/codemode/codemode/internal/yamlvalue"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

// testdata/cases/formats.txt in the root directory has the examples. These tests check properties.

func newTestRealm() *Realm {
	vm := goja.New()
	r := NewRealm(vm, jsvalue.NewRealm(vm))
	r.values.EnableViews = true
	DeclareGlobals(func(name string, build func(*Realm) goja.Value) { _ = vm.Set(name, build(r)) })
	return r
}

// evaluate returns the JSON of expression, in which input is the given value.
func (r *Realm) evaluate(expression string, input any) (string, error) {
	_ = r.vm.Set("input", input)
	value, err := r.vm.RunString("JSON.stringify(" + expression + ", (_, x) => typeof x === 'bigint' ? `${x}n` : x)")
	if err != nil {
		return "", err
	}
	return value.String(), nil
}

var trickyText = rapid.Custom(func(t *rapid.T) string {
	fragments := []string{
		"a", "no", "null", "1", "0x", ".", "e", "é", "😀", " ", "\n", "\r", "\t", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "---", "%YAML 1.2",
		"-", ":", "#", `"`, "'", ",", ";", "|", ">", "[", "{", "}", "&", "*", "!", "?", "=", `\`, "<<", "~", "sep=", "```",
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 4).Draw(t, "fragments"), "")
})

func drawObject(t *rapid.T, r *Realm, depth int) goja.Value {
	object := r.vm.NewObject()
	for _, key := range rapid.SliceOfN(trickyText, 0, 4).Draw(t, "keys") {
		_ = object.Set(key, drawValue(t, r, depth+1))
	}
	return object
}

func drawValue(t *rapid.T, r *Realm, depth int) goja.Value {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0 && depth < 4:
		return drawObject(t, r, depth)
	case kind == 1 && depth < 4:
		elements := make([]goja.Value, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range elements {
			elements[i] = drawValue(t, r, depth+1)
		}
		return r.arrays.New(elements)
	case kind == 2:
		return r.vm.ToValue(rapid.Float64().Draw(t, "number"))
	}
	return r.vm.ToValue(trickyText.Draw(t, "text"))
}

func assertSameJSON(t *rapid.T, r *Realm, expression, expectedExpression string, input any) {
	expected, _ := r.evaluate(expectedExpression, input)
	if actual, err := r.evaluate(expression, input); actual != expected {
		t.Fatalf("%s = %s, %v; expected %s", expression, actual, err, expected)
	}
}

func TestYAMLRoundTrip(t *testing.T) {
	r := newTestRealm()
	rapid.Check(t, func(t *rapid.T) {
		assertSameJSON(t, r, "YAML.parse(YAML.stringify(input))", "input", drawValue(t, r, 0))
	})
}

func TestTOMLRoundTrip(t *testing.T) {
	r := newTestRealm()
	_, _ = r.vm.RunString(`var sortKeys = x => typeof x !== "object" ? x : Array.isArray(x) ? x.map(sortKeys) : {entries: Object.keys(x).sort().map(k => [k, sortKeys(x[k])])}`)
	rapid.Check(t, func(t *rapid.T) {
		assertSameJSON(t, r, "sortKeys(TOML.parse(TOML.stringify(input)))", "sortKeys(input)", drawObject(t, r, 0))
	})
}

func TestCSVRoundTrip(t *testing.T) {
	cellText := trickyText.Filter(func(text string) bool { return !strings.Contains(text, "\x00") })
	r := newTestRealm()
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(cellText.Filter(func(name string) bool { return name != "" }), 1, 4, rapid.ID).Draw(t, "names")
		rows := make([]goja.Value, rapid.IntRange(1, 4).Draw(t, "rowCount"))
		for i := range rows {
			object := r.vm.NewObject()
			for _, name := range names {
				_ = object.Set(name, cellText.Draw(t, "cell"))
			}
			rows[i] = object
		}
		assertSameJSON(t, r, "CSV.parse(CSV.stringify(input, {escapeFormulas: false}))", "input", r.arrays.New(rows))
	})
}

// drawLines returns a text of lines that each consist of an indentation and one of contents.
func drawLines(t *rapid.T, indents []string, contents ...string) string {
	var text strings.Builder
	for i := range rapid.IntRange(1, 7).Draw(t, "lineCount") {
		content := strings.ReplaceAll(rapid.SampledFrom(contents).Draw(t, "content"), "KEY", fmt.Sprint("k", i))
		text.WriteString(rapid.SampledFrom(indents).Draw(t, "indent") + content + "\n")
	}
	return text.String()
}

// checkChunkedYAML checks that dividing text at every entry gives the result of parsing it as a whole.
func checkChunkedYAML(t rapid.TB, r *Realm, text string) {
	documents, chunkedErr := yamlvalue.Reader[datum]{Builder: yamlBuilder{r, r.newObjectBuilder()}, ChunkBytes: 1}.ReadDocuments(text)
	expected, err := r.evaluate("YAML.parse(input)", text)
	if chunkedErr != nil && err == nil {
		t.Fatalf("%q: got %v, expected %s", text, chunkedErr, expected)
	}
	if len(documents) == 1 {
		if actual, _ := r.evaluate("input", r.resolveDatum(documents[0].Value)); actual != expected {
			t.Fatalf("%q: got %s, expected %s, %v", text, actual, expected, err)
		}
	}
}

func TestChunkedYAMLEqualsWholeYAML(t *testing.T) {
	r := newTestRealm()
	rapid.Check(t, func(t *rapid.T) {
		checkChunkedYAML(t, r, drawLines(t, []string{"", "", "", "  ", "  ", "    "},
			"KEY:", "KEY: 1", "- 1", "- KEY: 1", "-", "KEY: |+", `KEY: "a`, `b"`, "KEY: [a,", "b]", "", "# c", "text", "? KEY", ": 1", "KEY: &a {x: 1}", "<<: *a", "&a", "!t", "---", "|", "{"))
	})
}

func TestLargeYAMLErrorHasItsLine(t *testing.T) {
	entries := "---\nitems:\n" + strings.Repeat("- a: 1\n  b: 2\n", 30_000)
	for _, invalid := range []string{"  c: d: e\n- f\n", "  a: 3\n", "  c: *missing\n"} {
		if _, err := newTestRealm().evaluate("YAML.parse(input)", entries+invalid); err == nil || !strings.Contains(err.Error(), "line 60003 ") {
			t.Errorf("%q: got %v, expected an error at line 60003", invalid, err)
		}
	}
}

func TestTOMLAcceptsWhatTheLibraryAccepts(t *testing.T) {
	r := newTestRealm()
	rapid.Check(t, func(t *rapid.T) {
		text := drawLines(t, []string{""}, "[a]", "[a.b]", "[a.b.c]", "[[a]]", "[[a.b]]", "[b]", "a = 1", "b.c = 1", "b.KEY = 1", "a.b = {}", "b = []", "c = {a.b = 1, a.c = 2}")
		expectedErr := toml.Unmarshal([]byte(text), new(map[string]any))
		if _, err := r.evaluate("TOML.parse(input)", text); (err == nil) != (expectedErr == nil) {
			t.Fatalf("%q: got %v, expected %v", text, err, expectedErr)
		}
	})
}

func TestAllocationGrowsLinearly(t *testing.T) {
	for expression, line := range map[string]string{
		"CSV.stringify(CSV.parse(input))":                                           "a%d,b\n",
		"CSV.parse(input + '\\n1')[0]":                                              "name%.0d,",
		"YAML.stringify(YAML.parse(input))":                                         "key%d: [a, {b: 1}]\n",
		"TOML.stringify(TOML.parse(input))":                                         "[table%d]\na = [1]\n",
		"new DOMParser().parseFromString(input, 'text/html').body.innerText":        "<p id=%d>a</p>\n",
		"new DOMParser().parseFromString(`<r>${input}</r>`, 'text/xml').toString()": "<p id='%d'>a</p>\n",
		"unifiedDiff(input, input.replaceAll('0\\n', 'x\\n'))":                      "line %d\n",
	} {
		measureBytes := func(lineCount int) uint64 {
			var text strings.Builder
			for i := range lineCount {
				fmt.Fprintf(&text, line, i)
			}
			r := newTestRealm()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, err := r.evaluate(expression, text.String()); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := measureBytes(1000), measureBytes(10_000); large > 20*small {
			t.Errorf("%s allocated %d bytes for 1,000 lines and %d for 10,000", expression, small, large)
		}
	}
}

// FuzzParse checks that each parser returns a value or throws a SyntaxError with a line.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"Title\n\na;b\n1;\"2\"\"\"\n", "a: &a {b: !t [1.5]}\nc:\n  <<: *a\n", "[[a.b]]\nc = {d = 1979-05-27T07:32:00Z}\n",
		`<!DOCTYPE r [<!ENTITY a "b">]><r xmlns:p="u"><p:a b="&a;"/><![CDATA[c]]></r>`, "<table><td><template><b>a",
	} {
		f.Add(seed)
	}
	r := newTestRealm()
	f.Fuzz(func(t *testing.T, text string) {
		for _, expression := range []string{
			"CSV.parse(input)", "CSV.parse(input, {header: false})", "YAML.parseAll(input)", "TOML.parse(input)",
			"new DOMParser().parseFromString(input, 'text/xml')", "new DOMParser().parseFromString(input, 'text/html').documentElement.innerText",
		} {
			if _, err := r.evaluate(expression, text); err != nil && !strings.Contains(err.Error(), " of the text: ") {
				t.Errorf("%s: %v", expression, err)
			}
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	r := newTestRealm()
	row := "1234,export fails after login,open,user12,7,2023-11-14T22:13:20Z,\"Steps:\n1. open\n2. press \"\"save\"\"\nIt stops before sync\"\n"
	_ = r.vm.Set("input", "id,title,state,user,comments,created_at,body\n"+strings.Repeat(row, 1500))
	program := goja.MustCompile("", `CSV.parse(input).filter(r => r.state === "open").reduce((sum, r) => sum + Number(r.comments), 0)`, true)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := r.vm.RunProgram(program); err != nil {
			b.Fatal(err)
		}
	}
}
