package upstream

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

func TestFindParamHeaders(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"Zone"}`
	for schema, expected := range map[string]string{
		`{"properties":{"a":{"properties":{"b":` + marked + `}}}}`:               "[{Mcp-Param-Zone [a b]}] <nil>",
		`{"properties":{"x-mcp-header":{"default":` + marked + `}}}`:             "[] <nil>",
		`{"properties":{"a":` + marked + `,"b":` + marked + `}}`:                 "used twice",
		`{"properties":{"a":{"items":` + marked + `}}}`:                          "not on a plain property",
		`{"anyOf":[{"properties":{"a":` + marked + `}}]}`:                        "not on a plain property",
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:              "not on a string",
		`{"properties":{"a":{"type":"string","x-mcp-header":"A\r\nCookie: b"}}}`: "not a valid header name",
	} {
		if got := fmt.Sprint(findParamHeaders([]byte(schema))); !strings.Contains(got, expected) {
			t.Errorf("%s: got %s, expected %s", schema, got, expected)
		}
	}
}

func FuzzParamHeadersAreValid(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}`), []byte(`{"a":"b\r\n"}`))
	f.Fuzz(func(t *testing.T, schema, input []byte) {
		mirrors, _ := findParamHeaders(schema)
		for _, m := range mirrors {
			if text, _ := m.extractValue(input); !httpguts.ValidHeaderFieldName(m.header) || !httpguts.ValidHeaderFieldValue(encodeHeaderValue(text)) {
				t.Errorf("%q: %q", m.header, encodeHeaderValue(text))
			}
		}
	})
}
