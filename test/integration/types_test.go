//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/testutil/catalogtest"
	"github.com/codemode/codemode/internal/typescript/shape"
)

// typeCheck runs tsc --strict on a catalog's declarations and a script. A line of it that is
// marked @ts-expect-error must fail. Each path and each signature is checked too.
func typeCheck(t *testing.T, c *catalog.Catalog, observed catalog.ResultTypeFunc, script string) {
	var source strings.Builder
	source.WriteString("export {};\n" + script)
	for _, e := range c.Entries() {
		fmt.Fprintf(&source, "\n%s.raw;", e.Path)
		for _, limit := range []int{100, 400, 40_000} {
			call := strings.TrimPrefix(e.ReadSignature().Format(limit, ""), e.Path)
			fmt.Fprintf(&source, "\ndeclare namespace n%d { function f%s; }", source.Len(), call)
		}
	}
	dir := t.TempDir()
	for name, text := range map[string]string{"tools.d.ts": c.FormatDeclarations(observed), "script.ts": source.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tsc := exec.Command(findNPMProgram(t, "tsc"), "--strict", "--noEmit", "--target", "es2022", "--module", "es2022", "tools.d.ts", "script.ts")
	tsc.Dir = dir
	if output, err := tsc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.4000s", err, output)
	}
}

func TestTypesCheckAScript(t *testing.T) {
	odd := []catalog.Tool{{Name: "raw"}, {Name: "then"}, {Name: "new"}, {Name: "constructor"}, {Name: "a\"\n*/", Description: "*/ }"}}
	c := catalog.New([]catalog.Server{
		{Name: "my-fx", Instructions: "*/", Tools: []catalog.Tool{
			{Name: "paint-it", InputSchema: []byte(`{"properties":{"colour":{"enum":["red"]}},"required":["colour"]}`)},
			{Name: "count", InputSchema: []byte(`{"properties":{}}`), OutputSchema: []byte(`{"properties":{"result":{"type":"number"}}}`), WrapsResult: true},
		}},
		{Name: "search", Tools: odd}, {Name: "tools.a.b", Tools: odd}, {Name: "late", UnavailableReason: "starting"},
	})
	observed := func(*catalog.Entry) string { return shape.Infer([]byte(`{"wall":{"a-b":1}}`)).FormatTypeScript(99) }
	typeCheck(t, c, observed, `
const width: number = (await tools.my_fx.paint_it({colour: "red"})).wall["a-b"];
const count: number = await tools["my-fx"].count() + await tools.my_fx.count({});
(await tools.my_fx["paint-it"].raw({colour: "red"})).content[0].text;
await tools[search("paint").items[0].path]({});
await tools.late.anything(input);
session.set("k", session.last?.calls[0].result);
// @ts-expect-error
tools.my_fx.paint_it({colour: "blue"});
// @ts-expect-error
tools.my_fx.paint_it.raw();
// @ts-expect-error
(await tools.my_fx.count()).result;
// @ts-expect-error
tools.my_fx.pain;`)
}

func generateSchema(r *rand.Rand, depth int) string {
	forms := []string{
		`{"$ref":"#"}`, `{"$ref":"#/$defs/a"}`, `{"$ref":"#/$defs/Record"}`, `{"$ref":"#/$defs/1 */"}`, `true`, `false`, `{}`,
		`{"type":["integer","null"],"default":"*/"}`, `{"enum":["*/",-1,[],{},{"a":[null]}],"description":"*/ *\n/"}`, `{"type":"object"}`,
		`{"anyOf":[@,@]}`, `{"allOf":[@,@,@]}`, `{"oneOf":[@],"properties":{"a":@}}`, `{"items":@}`, `{"additionalProperties":@}`,
		`{"properties":{"a":@,"new":@,"b c":@},"required":["a","z"]}`, `{"properties":{"a":@},"additionalProperties":@}`,
		`{"prefixItems":[@,@],"items":@,"minItems":1}`, `{"$ref":"#/$defs/a","patternProperties":{"x":@},"nullable":true}`,
	}
	const leaves = 10
	form := forms[r.IntN(leaves)]
	if depth > 0 && r.IntN(4) > 0 {
		form = forms[leaves+r.IntN(len(forms)-leaves)]
	}
	for range strings.Count(form, "@") {
		form = strings.Replace(form, "@", generateSchema(r, depth-1), 1)
	}
	return form
}

func TestTypesOfPathologicalSchemas(t *testing.T) {
	pairs, err := os.ReadFile("../../catalog/testdata/schemas.txt")
	if err != nil {
		t.Fatal(err)
	}
	var schemas []string
	for i, line := range strings.Split(string(pairs), "\n")[2:] {
		if i%2 == 0 {
			schemas = append(schemas, line)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		schemas = append(schemas, fmt.Sprintf(`{"allOf":[%s],"$defs":{"a":%s,"Record":%s,"1 */":%s}}`,
			generateSchema(r, 3), generateSchema(r, 2), generateSchema(r, 2), generateSchema(r, 2)))
	}
	var product, chain string
	for i := range 400 {
		product += fmt.Sprintf(`{"anyOf":[{"required":["a%d"]},{"required":["b%[1]d"]}]},`, i)
		chain += fmt.Sprintf(`"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"items":{"$ref":"#/$defs/d%[2]d"}}]},`, i, i+1)
	}
	schemas = append(schemas, `{"allOf":[`+product+`{}]}`, `{"$ref":"#/$defs/d0","$defs":{`+chain+`"end":{}}}`)
	server := catalog.Server{Name: "s"}
	for i, schema := range schemas {
		server.Tools = append(server.Tools, catalog.Tool{Name: fmt.Sprint("t", i), InputSchema: []byte(schema), OutputSchema: []byte(schema)})
	}
	typeCheck(t, catalog.New([]catalog.Server{server}), nil, "")
}

// The directory catalogs under CODEMODE_TEST_DATA holds tools/list results, one file for each server.
func TestTypesOfRealCatalogs(t *testing.T) {
	typeCheck(t, catalogtest.Load(t, "catalogs"), nil, "")
}
