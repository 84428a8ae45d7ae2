package document

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var editSamples = []struct{ path, before, after string }{
	{"a.json", `{"s": {"a": 1, "b": 2}}`, `{"s": { "b": 2}}`},
	{"a.json", "{\"s\": {\n  \"b\": 2,\n  \"a\": {\"x\": [1]}\n}}", "{\"s\": {\n  \"b\": 2\n}}"},
	{"a.json", "{\"s\": {\n  \"b\": 2, // of b\n  // of a\n  \"a\": 1, // last\n}}", "{\"s\": {\n  \"b\": 2 // of b\n  // of a\n  // last\n}}"},
	{"a.json", "{\"s\": {\r\n\t\"a\": 1,\r\n\t\"b\": 2,\r\n\t\"a\": 3\r\n}}", "{\"s\": {\r\n\t\"b\": 2\r\n}}"},
	{"a.toml", "x = 1\n\n[s.a]\nk = '''\n[s.b]\n'''\n\n# of b\n[s.b]\nk = 2\n[s.a.env]\nV = 1", "x = 1\n\n# of b\n[s.b]\nk = 2\n"},
	{"a.toml", "[s]\r\na = {k = [1,\r\n  2], env = {V = 'x'}}\r\nb.k = 2 # of b\r\n", "[s]\r\nb.k = 2 # of b\r\n"},
	{"a.toml", "s.a.k = 1\ns.b.k = 2\n", "s.b.k = 2\n"},
}

func parseSample(path, text string) (*Document, error) {
	return (&Document{Path: path, IsTOML: strings.HasSuffix(path, ".toml")}).Parse([]byte(text))
}

// checkRoundTrip removes s.a and adds it again. It returns the text between the two edits.
func checkRoundTrip(t *testing.T, d *Document) string {
	keyPath := []string{"s", "a"}
	text, err := d.GetText(keyPath)
	if err != nil {
		t.Fatal(err)
	}
	removed, err := d.Remove(keyPath)
	if err != nil {
		t.Fatal(err)
	}
	restored, err := removed.SetText(keyPath, text)
	if err != nil {
		t.Fatal(err)
	}
	if removed.Find(keyPath...) != nil || !restored.Find(keyPath...).Equal(d.Find(keyPath...)) || !restored.Find("s", "b").Equal(d.Find("s", "b")) {
		t.Errorf("%q became %q, then %q", d.Data, removed.Data, restored.Data)
	}
	if jsontext.Value(d.Data).IsValid() && !jsontext.Value(restored.Data).IsValid() {
		t.Errorf("%q is not plain JSON", restored.Data)
	}
	return string(removed.Data)
}

func TestRemoveAndRestore(t *testing.T) {
	for _, sample := range editSamples {
		d, err := parseSample(sample.path, sample.before)
		if err != nil {
			t.Fatal(err)
		}
		if actual := checkRoundTrip(t, d); actual != sample.after {
			t.Errorf("actual %q, expected %q", actual, sample.after)
		}
	}
}

func TestRemoveRejectsInlineParent(t *testing.T) {
	d, _ := parseSample("a.toml", "s = {a = {k = 1}}")
	if _, err := d.Remove([]string{"s", "a"}); err == nil || !strings.Contains(err.Error(), "Write it as [s.a]") {
		t.Errorf("error: %v", err)
	}
}

func FuzzEdit(f *testing.F) {
	for _, sample := range editSamples {
		f.Add(sample.path, sample.before)
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		d, err := parseSample(path, text)
		if err != nil || d.Find("s", "a") == nil || d.IsTOML && !d.Find("s", "a").Is(Object) {
			t.Skip()
		}
		if _, err := d.Remove([]string{"s", "a"}); err == nil || !strings.Contains(err.Error(), "inline table") {
			checkRoundTrip(t, d)
		}
	})
}
