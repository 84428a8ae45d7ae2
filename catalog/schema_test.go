package catalog

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/typescript"
)

func loadSchemaCases(t testing.TB) (pairs [][2]string) {
	data, err := os.ReadFile("testdata/schemas.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r", "")), "\n")[2:]
	for i := 0; i < len(lines); i += 2 {
		pairs = append(pairs, [2]string{lines[i], lines[i+1]})
	}
	return pairs
}

func TestSchemaConversion(t *testing.T) {
	for _, pair := range loadSchemaCases(t) {
		got, _ := typescript.PrintWithinLimit(typescript.Styles[:1], 1000, func(p *typescript.Printer) {
			p.WriteType(convertSchema([]byte(pair[0]), "#", "Root"))
			p.WriteDeclarations("; ", "")
		})
		if got != pair[1] {
			t.Errorf("%s\n got %s\nexpected %s", pair[0], got, pair[1])
		}
	}
}

func parseEntry(t testing.TB, definition string) *Entry {
	tool, err := ParseTool([]byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	return New([]Server{{Name: "s", Tools: []Tool{tool}}}).Entries()[0]
}

func TestSignatures(t *testing.T) {
	observed := func(*Entry) string { return "{seen: true}" }
	for fields, expected := range map[string]string{
		`"inputSchema":{"type":"object","properties":{}}`:                                            `(): Promise</* observed */ {seen: true}>`,
		`"inputSchema":7,"outputSchema":{"properties":{"n":{"type":"number"}}}`:                      `(input?: Record<string, unknown>): Promise<{n?: number}>`,
		`"inputSchema":{"required":["a"]},"outputSchema":{"properties":{"result":{"items":{}}}}`:     `(input: {a: unknown}): Promise</* observed */ {seen: true}>`,
		`"outputSchema":{"properties":{"result":{"type":"string"}},"x-fastmcp-wrap-result":true}`:    `(input?: Record<string, unknown>): Promise<string>`,
		`"outputSchema":{"properties":{"result":{"type":"string"}},"required":["result"]},"title":1`: `(input?: Record<string, unknown>): Promise<{result: string}>`,
	} {
		if got := parseEntry(t, `{"name":"t",`+fields+`}`).Signature(observed); got != "tools.s.t"+expected {
			t.Errorf("%s\n got %s\nexpected %s", fields, got, expected)
		}
	}
}

func joinGenerated(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestShortSignatureKeepsRequiredFields(t *testing.T) {
	fields := joinGenerated(50, func(i int) string { return fmt.Sprintf(`"field%d":{"type":"string","description":"Some words."}`, i) })
	got := parseEntry(t, `{"name":"t","inputSchema":{"properties":{`+fields+`},"required":["field49"]}}`).ReadSignature().Format(100, "")
	if expected := "tools.s.t(input: {field0?: string, field1?: string, field49: string /* 47 more */}): Promise<unknown>"; got != expected {
		t.Errorf("got %s", got)
	}
}

func TestSignatureLengthIsBounded(t *testing.T) {
	buildExponentialSchema := func(template string) string {
		return `{"$ref":"#/$defs/d0","$defs":{` + joinGenerated(2000, func(i int) string {
			return fmt.Sprintf(`"d%d":`, i) + strings.ReplaceAll(template, "@", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1))
		}) + `}}`
	}
	for name, schema := range map[string]string{
		"fields":        buildExponentialSchema(`{"properties":{"a":@,"b":@}}`),
		"unions":        buildExponentialSchema(`{"anyOf":[@,@,{"type":"null"}]}`),
		"intersections": buildExponentialSchema(`{"allOf":[@,@]}`),
		"deep":          strings.Repeat(`{"items":`, 50_000) + `{}` + strings.Repeat(`}`, 50_000),
		"wide":          `{"properties":{` + joinGenerated(50_000, func(i int) string { return fmt.Sprintf(`"p%d":{"$ref":"#"}`, i) }) + `}}`,
		"enum":          `{"enum":[` + joinGenerated(50_000, func(i int) string { return fmt.Sprint(i) }) + `]}`,
		"long name":     `{"required":["` + strings.Repeat("x", 1<<20) + `"]}`,
	} {
		e := parseEntry(t, `{"name":"t","inputSchema":`+schema+`}`)
		if got := typescript.Length(e.Signature(nil)); got > errorSignatureLimit+len(e.Path) {
			t.Errorf("%s: the signature has %d characters", name, got)
		}
		if call, declarations := e.ReadSignature().formatDeclaration(nil, ""); typescript.Length(call+declarations) > declarationLimit {
			t.Errorf("%s: the declaration has %d characters", name, typescript.Length(call+declarations))
		}
	}
}

func FuzzSignature(f *testing.F) {
	for _, pair := range loadSchemaCases(f) {
		f.Add(pair[0])
	}
	f.Fuzz(func(t *testing.T, schema string) {
		tool, err := ParseTool([]byte(`{"name":"t","outputSchema":` + schema + `,"inputSchema":` + schema + `}`))
		if err != nil {
			return
		}
		c := New([]Server{{Name: "s", Tools: []Tool{tool}}})
		e := c.Entries()[0]
		for _, limit := range []int{40, 100, 1000} {
			if text := e.ReadSignature().Format(limit, ""); typescript.Length(text) > limit+typescript.Length(e.Path) || strings.Contains(text, "\n") {
				t.Errorf("limit %d: %q", limit, text)
			}
		}
		c.FormatDeclarations(nil)
	})
}
