package spec_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

func readDocument(document string, headers ...string) (*spec.API, error) {
	return spec.Read(rawjson.AppendCompact(nil, []byte(document)), spec.Options{
		Location: &url.URL{Scheme: "file", Path: "/openapi.json"}, Headers: headers,
		Load: func(*url.URL) ([]byte, error) { return nil, errors.New("no such file") },
	})
}

// readTool returns the tool for POST /a.
func readTool(t *testing.T, operation, schemas string) *catalog.Entry {
	t.Helper()
	api, err := readDocument(`{"openapi":"3.0.0","paths":{"/a":{"post":` + operation + `}},"components":{"schemas":{` + schemas + `}}}`)
	if err != nil || len(api.Problems) > 0 {
		t.Fatal(err, api)
	}
	return &catalog.Entry{Tool: api.Operations[0].Tool}
}

func formatContent(schema string) string {
	return `{"content":{"application/json":{"schema":` + schema + `}}}`
}

func formatReference(name string) string { return `{"$ref":"#/components/schemas/` + name + `"}` }

func TestInputSchemaAcceptsWhatTheAPIAccepts(t *testing.T) {
	schemas := `"Id":{"type":"integer","readOnly":true},"Base":{"properties":{"id":` + formatReference("Id") + `}}`
	for _, test := range []struct{ schema, valid, invalid string }{
		{`{"oneOf":[{"type":"object"},{"type":"object","properties":{"a":{}}}]}`, `{}`, `1`},
		{`{"allOf":[` + formatReference("Base") + `,{"required":["id","name"]}]}`, `{"name":1}`, `{"id":1}`},
		{`{"type":"string","nullable":true}`, `null`, `1`},
		{`{"type":["string","null"]}`, `null`, `1`},
		{`{"type":"integer","maximum":9007199254740993}`, `9007199254740993`, `9007199254740994`},
		{`{"type":"number","minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{`{"properties":{"required":{"type":"string"},"$ref":{"type":"number"}}}`, `{"required":"","$ref":1}`, `{"$ref":""}`},
	} {
		input := readTool(t, `{"requestBody":`+formatContent(test.schema)+`}`, schemas).InputSchema
		if err := bindings.ValidateInput(input, []byte(`{"body":`+test.valid+`}`)); err != nil {
			t.Errorf("%s rejects %s: %v", input, test.valid, err)
		}
		if bindings.ValidateInput(input, []byte(`{"body":`+test.invalid+`}`)) == nil {
			t.Errorf("%s accepts %s", input, test.invalid)
		}
	}
}

func TestRecursiveSchemasStayWithinLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var schemas []string
	for i := range 500 {
		properties := `"id":{"type":"string"}`
		for j := range 20 {
			properties += fmt.Sprintf(`,"link%d":{"anyOf":[{"type":"string"},%s]}`, j, formatReference(fmt.Sprint("T", random.IntN(500))))
		}
		schemas = append(schemas, fmt.Sprintf(`"T%d":{"type":"object","required":["id"],"properties":{%s}}`, i, properties))
	}
	response := `{"allOf":[{"required":["errors","messages","success"]},{"properties":{"result_info":{},"result":{"type":"array","items":` + formatReference("T0") + `}}}]}`
	tool := readTool(t, `{"parameters":[{"name":"limit","in":"query"}],"responses":{"200":`+formatContent(response)+`}}`, strings.Join(schemas, ","))
	if len(tool.OutputSchema) > 32<<10 {
		t.Errorf("the output schema has %d bytes", len(tool.OutputSchema))
	}
	for _, limit := range []int{240, 400, 600, 2000, 40_000} {
		signature := tool.ReadSignature().Format(limit, "")
		if typescript.Length(signature) > limit || !strings.Contains(signature, "limit?: unknown") || !strings.Contains(signature, "result?: {id: string") {
			t.Errorf("limit %d: %.3000s", limit, signature)
		}
	}
}

func TestSignatureUnitesManyAlternatives(t *testing.T) {
	var alternatives []string
	for i := range 30 {
		alternatives = append(alternatives, fmt.Sprintf(`{"allOf":[%s,{"required":["type"],"properties":{"type":{"const":"T%d"}}}]}`, formatReference("Base"), i))
	}
	response := formatContent(`{"oneOf":[` + strings.Join(alternatives, ",") + `]}`)
	tool := readTool(t, `{"responses":{"200":`+response+`}}`, `"Base":{"properties":{"id":{"type":"string"}}}`)
	expected := `(): Promise<{id?: string, type: "T0" | "T1" | "T2" | "T3" | string /* 26 more */}>`
	if signature := tool.ReadSignature().Format(240, ""); signature != expected {
		t.Errorf("got %s, expected %s", signature, expected)
	}
}

func TestDescriptionSaysHowToPage(t *testing.T) {
	response := formatContent(`{"properties":{"meta":{"properties":{"next_cursor":{"type":"string"}}}}}`)
	for names, expected := range map[string]string{
		"page per_page":        "To page, pass page: 1, 2, … until a page is empty; per_page is the page size.",
		"cursor":               "To page, pass cursor: response.meta.next_cursor, until that is empty.",
		"starting_after limit": "To page, pass starting_after: the last item's id",
		"offset limit":         "To page, pass offset: the count of items so far",
		"limit":                "",
	} {
		var parameters []string
		for name := range strings.FieldsSeq(names) {
			parameters = append(parameters, `{"in":"query","name":"`+name+`"}`)
		}
		description := readTool(t, `{"summary":"List","parameters":[`+strings.Join(parameters, ",")+`],"responses":{"200":`+response+`}}`, "").Description
		if !strings.HasPrefix(description, strings.TrimSuffix("List. POST /a. "+expected, ". ")) || expected == "" && strings.Contains(description, "page") {
			t.Errorf("%s: got %q, expected %q", names, description, expected)
		}
	}
}

func TestTokenParameterOfEveryOperationIsHidden(t *testing.T) {
	var paths []string
	for i := range 10 {
		paths = append(paths, fmt.Sprintf(`"/%d":{"get":{"parameters":[{"name":"token","in":"query","required":true}]}}`, i))
	}
	for header, expected := range map[string]bool{"Authorization": false, "X-Other": true} {
		api, err := readDocument(`{"swagger":"2.0","paths":{`+strings.Join(paths, ",")+`}}`, header)
		if err != nil || strings.Contains(string(api.Operations[0].Tool.InputSchema), "token") != expected {
			t.Errorf("with the header %s: got %s, %v", header, api.Operations[0].Tool.InputSchema, err)
		}
	}
}

// FuzzRead checks that every tool has valid schemas, and that the cache restores it.
func FuzzRead(f *testing.F) {
	f.Add(`{"swagger":"2.0","paths":{"/{a}":{"post":{"tags":["t"],"parameters":[{"in":"formData","name":"f","type":"file"}],"responses":{"200":{"schema":{"$ref":"#"}}}}}}}`)
	f.Add(`{"openapi":"3.1.0","paths":{"/":{"get":{"parameters":[{"in":"query","name":"page","schema":{"allOf":[{"$ref":"#/s"},{"$ref":"#/s"}]}}]},"put":[]}},"s":{"items":{"$ref":"#/s"}}}`)
	f.Add(`{"openapi":"3.0.0","paths":{"":{"put":{"requestBody":{"content":{"*/*":null,"multipart/form-data":{"schema":false}}},"responses":{"2XX":{"content":{"a/b+json":{"schema":false}}}}}}}}`)
	f.Fuzz(func(t *testing.T, document string) {
		if !rawjson.Valid([]byte(document)) || strings.ToValidUTF8(document, "") != document {
			return
		}
		api, err := readDocument(document)
		if err != nil {
			return
		}
		decoded, err := spec.Decode(api.Encode(nil))
		if err != nil || len(decoded.Operations) != len(api.Operations) {
			t.Fatalf("decoding: %v", err)
		}
		for i, operation := range api.Operations {
			tool := operation.Tool
			if !rawjson.Valid(tool.InputSchema) || tool.OutputSchema != nil && !rawjson.Valid(tool.OutputSchema) {
				t.Errorf("%s has invalid schemas: %s %s", tool.Name, tool.InputSchema, tool.OutputSchema)
			}
			if !reflect.DeepEqual(decoded.Operations[i], operation) && !strings.Contains(document, `\u0000`) {
				t.Errorf("decoded %+v, expected %+v", decoded.Operations[i], operation)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add((&spec.API{Operations: make([]spec.Operation, 2)}).Encode(nil))
	f.Add([]byte{0xff, 0x7f})
	f.Fuzz(func(t *testing.T, data []byte) {
		if api, err := spec.Decode(data); (api == nil) == (err == nil) {
			t.Errorf("got %v, %v", api, err)
		}
	})
}
