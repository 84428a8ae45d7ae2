package replay

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
)

var invalidRecordings = map[string]string{
	" \n":                                  "the file is empty",
	"{\n\"calls\": [":                      "not JSON: line 2",
	"{\n<<<<<<< HEAD\n":                    "line 2 starts a merge conflict",
	"{\"calls\": [], \"zone\": \"\xe9\"}":  "save the file as UTF-8",
	strings.Repeat("[", 1e6):               "nests deeper",
	`[]`:                                   "a recording must be an object",
	`{}`:                                   `no "calls"`,
	`{"version": 2, "steps": 1}`:           "has version 2, and this codemode reads version 1",
	`{"version": "one"}`:                   `version is "one", expected 1`,
	"{\n\"calls\": {}}":                    "line 2: calls must be an array",
	"{\"calls\": [\n\n{\"reslt\": 1}]}":    `line 3: calls[0].reslt is not a field; did you mean "result"?`,
	`{"calls": [], "value": 1}`:            "the fields there are version,",
	`{"calls": [{"tool": "echo"}]}`:        `calls[0].tool must be a name`,
	`{"calls": [{"tool": "a.b"}]}`:         `calls[0] must have exactly one of`,
	`{"calls": [], "expect": {}}`:          `exactly one of "value" and "error"`,
	`{"calls": [], "seed": 12}`:            "seed must be a string",
	`{"calls": [], "seed": "xyz"}`:         "hexadecimal",
	`{"calls": [], "zone": "Mars/Gale"}`:   `zone "Mars/Gale"`,
	`{"calls": [], "limits": {"runs": 1}}`: "limits.runs is not one of",
	`{"calls": [], "limits": {"cpu": 0}}`:  "limits.cpu is out of range",

	`{"calls": [], "clock": [{"time": "noon"}]}`:                                                "clock[0].time must be a time",
	`{"calls": [], "lookups": [{"ask": "find"}]}`:                                               "lookups[0].ask must be one of",
	`{"calls": [{"tool": "a.b", "result": 1, "ms": -1}]}`:                                       "calls[0] has a time",
	`{"calls": [{"tool": "a.b", "result": 1, "step": 1}], "timers": [{"delay": 1, "step": 1}]}`: "timers[0].step",
}

func TestParseRejectsInvalidRecordings(t *testing.T) {
	for text, expected := range invalidRecordings {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.80s: got %v, expected %q", text, err, expected)
		}
	}
}

// FuzzParse checks that whatever is accepted can be prepared for a replay, and written and read again.
func FuzzParse(f *testing.F) {
	for text := range invalidRecordings {
		f.Add(text[:min(len(text), 200)])
	}
	f.Add(`{"calls": [{"tool": "a.b", "input": {"a": [1, {}]}, "result": "\ud800", "step": 2},], // note
		"lookups": [{"ask": "search", "input": {}, "answer": 1}], "session": {"values": {"a": 1}}, "expect": {"value": 1e2}}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse([]byte(text))
		if err != nil {
			return
		}
		if _, err := Parse(r.replaceMember("redacted", []byte("true"))); err != nil {
			t.Fatalf("after an update: %v", err)
		}
		r.file.Version = version
		written, err := r.file.marshal()
		if err == nil {
			_, err = Parse(written)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		r.Uses()
		(&world{recordingFile: r.file}).buildIndexes()
	})
}

func equalJSON(a, b []byte) bool { return new(matcher).equal(parseValue(a), parseValue(b)) }

// FuzzCompare checks that the three ways to compare values agree, and that the layout changes no value.
func FuzzCompare(f *testing.F) {
	f.Add(`{"a": [1, 2.0, "x"], "b": null}`, `{"b": null, "a": [1, 2, "\u0078"]}`)
	f.Add(`[1, [2, "a\nb"], 3]`, `[0, 1, [2, "a\nc"], {"": -0}]`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if !rawjson.Valid([]byte(a)) || !rawjson.Valid([]byte(b)) {
			return
		}
		same := parseValue([]byte(a)).getComparisonKey() == parseValue([]byte(b)).getComparisonKey()
		if d := new(matcher).diffJSON("value", []byte(a), []byte(b)); same != equalJSON([]byte(a), []byte(b)) || same != (d.count == 0) {
			t.Errorf("same comparison key %v, differences %q", same, d.lines)
		}
		if indented := appendIndented(nil, rawjson.AppendCompact(nil, []byte(a)), 0); !rawjson.Valid(indented) || !equalJSON(indented, []byte(a)) {
			t.Errorf("indented as %s", indented)
		}
	})
}
