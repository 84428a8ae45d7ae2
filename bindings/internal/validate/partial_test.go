package validate

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
)

func TestPartialInputReportsOnlyCertainViolations(t *testing.T) {
	expand := strings.NewReplacer("ANY", rawjson.AnyValue, "MAYBE", rawjson.AnyValueOrAbsent, "SPREAD", rawjson.AnyValue+":"+rawjson.AnyValueOrAbsent)
	const closed = `{"properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`
	for _, test := range []struct{ schema, input, expected string }{
		{closed, `{"a":ANY}`, ""},
		{closed, `{"a":MAYBE,"b":MAYBE}`, ""},
		{closed, `{SPREAD}`, ""},
		{closed, `{"b":MAYBE}`, "a is required"},
		{closed, `{"a":ANY,"b":ANY}`, "b is not a known property"},
		{closed, `{SPREAD,"a":{"b":MAYBE}}`, `a must be a string, not {"b":…}`},
		{`{"properties":{"a":{"uniqueItems":true},"b":{"const":[1]}}}`, `{"a":[ANY,ANY],"b":[ANY]}`, ""},
		{`{"minProperties":2}`, `{SPREAD}`, ""},
		{`{"maxProperties":1}`, `{"a":1,"b":MAYBE}`, ""},
		{`{"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"a":1,"b":MAYBE}`, ""},
		{`{"not":{"required":["a"]}}`, `{"a":MAYBE}`, ""},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":MAYBE}`, ""},
	} {
		got := ""
		if err := New().Compile([]byte(test.schema)).ForPartialInput().Check([]byte(expand.Replace(test.input))); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.expected) || test.expected == "" && got != "" {
			t.Errorf("%s: got %q, expected %q", test.input, got, test.expected)
		}
	}
	if New().Compile([]byte(closed)).Check([]byte(expand.Replace(`{SPREAD}`))) == nil {
		t.Error("a complete input passed with a placeholder")
	}
}
