package drift

import (
	"fmt"
	"strings"
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/replay"
)

func checkRecording(t *testing.T, tools string, live catalog.Tool) (breaking string) {
	t.Helper()
	recording, err := replay.Parse(fmt.Appendf(nil, `{"tools": {%s}, "calls": [
		{"tool": "a.list", "input": {"state": "open"}, "result": {"rows": [{"id": 1, "note": null}], "total": 1}},
		{"tool": "a.absent", "error": "there is no such tool"}]}`, tools))
	if err != nil {
		t.Fatal(err)
	}
	live.Name = "list"
	all := catalog.New([]catalog.Server{{Name: "a", Tools: []catalog.Tool{live}}})
	found, _ := New(func(server, tool string) (*catalog.Entry, error) { return all.Lookup(server, tool), nil }).Check(recording)
	return strings.Join(found, "\n")
}

func assertReport(t *testing.T, schema, got, expected string) {
	t.Helper()
	if !strings.Contains(got, expected) || expected == "" && got != "" {
		t.Errorf("%s\ngot %q, expected %q", schema, got, expected)
	}
}

func TestInputSchemaChanges(t *testing.T) {
	const recordedSchema = `{"properties": {"state": {"type": "string"}}}`
	for schema, expected := range map[string]string{
		recordedSchema: "",
		`{"properties": {"state": {"enum": ["open", "shut"]}, "more": {}}}`: "",
		`{"properties": {"state": {"enum": ["OPEN"]}}}`:                     "would be refused",
		`{"properties": {"state": {}}, "required": ["project"]}`:            "project",
		`{"properties": {"status": {"type": "string"}}}`:                    "may be ignored",
	} {
		for _, tools := range []string{`"a.list": {"inputSchema": ` + recordedSchema + `}`, ""} {
			assertReport(t, schema, checkRecording(t, tools, catalog.Tool{InputSchema: []byte(schema)}), expected)
		}
	}
}

func TestOutputSchemaChanges(t *testing.T) {
	buildSchema := func(row string) string {
		return `{"type": "object", "properties": {"total": {"type": "integer"}, "rows": {"items": {"$ref": "#/$defs/Row"}}}, "$defs": {"Row": ` + row + `}}`
	}
	recordedSchema := buildSchema(`{"properties": {"id": {"type": "integer"}, "note": {"type": ["string", "null"]}, "unused": {}}}`)
	for schema, expected := range map[string]string{
		recordedSchema: "",
		buildSchema(`{"properties": {"id": {"anyOf": [{"type": "number"}, {"type": "null"}]}, "note": {}, "new": {}}, "required": ["new"]}`): "",
		`{"x-fastmcp-wrap-result": true, "properties": {"result": {"properties": {"rows": {}, "total": {}}}}}`:                               "",
		buildSchema(`{"properties": {"id": {"anyOf": [{"enum": [1, 2]}, {"type": "null"}]}, "note": {}}}`):                                   "",
		buildSchema(`{"properties": {"id": {"oneOf": [{"const": 1}, {"type": "null"}]}, "note": {}}}`):                                       "",
		buildSchema(`{"properties": {"id": {"anyOf": [{"minimum": 1}, {"type": "null"}]}, "note": {}}}`):                                     "",

		buildSchema(`{"properties": {"id": {"anyOf": [{"enum": ["a"]}, {"type": "null"}]}, "note": {}}}`):           "result.rows[].id was number, and is now null or string",
		buildSchema(`{"properties": {"id": {"type": "string"}, "note": {}}}`):                                       "result.rows[].id was number, and is now string",
		buildSchema(`{"allOf": [{"$ref": "#/$defs/Row"}], "properties": {"id": {}}}`):                               "result.rows[].note is gone",
		buildSchema(`{"$ref": "#/$defs/Row/x/0", "x": [{"properties": {"id": {"type": "string"}, "note": {}}}]}`):   "result.rows[].id was number, and is now string",
		buildSchema(`{"$ref": "#/$defs/Row/a%20b", "a b": {"properties": {"id": {"type": "string"}, "note": {}}}}`): "result.rows[].id was number, and is now string",
		`{"type": "array"}`: "result was object, and is now array",
	} {
		for _, tools := range []string{`"a.list": {"outputSchema": ` + recordedSchema + `}`, ""} {
			assertReport(t, schema, checkRecording(t, tools, catalog.Tool{OutputSchema: []byte(schema)}), expected)
		}
	}
	assertReport(t, "none", checkRecording(t, `"a.list": {"outputSchema": `+recordedSchema+`}`, catalog.Tool{}), "no longer declares")
}
