package blackbox_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

// expandCalls replaces WRITE with a valid write, and BAD with a call that fails validation.
func expandCalls(code string) string {
	return strings.NewReplacer("WRITE", "tools.fx.counter({add: 1})", "BAD", `tools.fx.paint({colour: "blue"})`).Replace(code)
}

func isRefused(result *codemode.Result) bool {
	return result.Failed() && result.Outcome.Failure.Kind == "CheckError"
}

func TestCheckStopsScriptBeforeFirstWrite(t *testing.T) {
	host := newHost(t, codemode.Options{Permissions: []policy.Rule{{Action: "fx_delete", Effect: policy.Deny}}})
	for _, code := range []string{
		`await WRITE; return BAD`,
		`await tools.fx.echo({}); await WRITE; BAD`,
		`await WRITE; await tools.fx.delete({})`,
		`await WRITE; await tools.nowhere.echo({})`,
		`await WRITE; await tools.fx.frobnicate({})`,
		`await WRITE; await tools["fx"]["paint"].raw({coats: 1})`,
		`await WRITE; await tools.fx.paint("red")`,
		`await WRITE; await tools.fx.paint({colour: input, coats: 1.5})`,
		`await WRITE; await tools.fx.paint({...{}, colour: "blue"})`,
		`await WRITE; await tools.fx.paint({colour: undefined})`,
		"await WRITE; await tools.fx.paint({colour: 'red', coat: `${input}`})",
		`const colour = "blue"; await WRITE; await tools.fx.paint({colour})`,
		`const options = {colour: "blue"}; await WRITE; await tools.fx.paint(options)`,
		`const {fx} = tools; await fx.counter({add: 1}); await fx.pain({})`,
		`await tools.fx["count" + "er"]({add: 1}); await BAD`,
		`await Promise.all([WRITE, BAD])`,
		`await Promise.all([BAD, WRITE])`,
		`await WRITE; const all = [1, 2].map(n => BAD); await Promise.all(all)`,
		`await WRITE; for (const n of [1]) await BAD`,
		`await WRITE; for (let i = 0; i < 2; i++) { await BAD; if (i) break; }`,
		`for (const n of Object.keys({a: 1})) { await WRITE; await BAD; }`,
		`if (input) return; if (!input) { await WRITE; } await BAD`,
		`await Promise.all(Object.keys({a: 1}).map(async n => { await WRITE; await BAD; }))`,
		`try { await WRITE; } catch {} await BAD`,
		`await WRITE; try { await BAD; } finally {}`,
		`await WRITE; if (input) throw new Error("x"); return (await BAD)?.x`,
		`export default async function () { await WRITE; await BAD; }`,
		`const paint = () => BAD; async function main() { await WRITE; await paint(); await paint(); } main()`,
		`[{add: 1}, {add: 2}].map(n => tools.fx.counter(n)); await BAD`,
	} {
		result := execute(t, host, script(expandCalls(code)))
		if !isRefused(result) {
			t.Errorf("%s\nwas not refused: %s", code, result.Content[0].Text)
		}
	}
	expect(t, host, script(`return (await tools.fx.counter({add: 0})).count`), "json 0")
}

func TestCheckAcceptsScriptThatWorks(t *testing.T) {
	host := newHost(t, codemode.Options{})
	for _, code := range []string{
		`if (tools.fx.missing) await tools.fx.missing({}); try { await BAD; } catch {}`,
		`await tools.fx.missing?.({}); await tools.nowhere?.echo({}); input && await BAD; input ? await BAD : 0; let a = 1; a ??= await BAD`,
		`await BAD.catch(() => 0); await BAD.then(() => 0, () => 0); await Promise.allSettled([BAD]); await Promise.any([BAD, 1]); BAD`,
		`if (!("missing" in tools.fx)) return 1; await tools.fx.missing({})`,
		`for (const n of []) await BAD; await Promise.all([].map(n => BAD)); while (input) await BAD`,
		`const list = [1]; list.pop(); for (const n of list) await BAD`,
		`for (const n of [1]) { if (n) continue; await BAD; }`,
		`for (const n of [1]) { switch (n) { case 1: continue; } await BAD; }`,
		`for (const n of [1]) { if (n) return 1; } await BAD`,
		`done: { if (!input) break done; await BAD; }`,
		`try { return 1; } catch {} await BAD`,
		`try { await BAD; } finally { return 1; }`,
		`async function unused() { await BAD; } const f = async () => { await BAD; }; try { await f(); } catch {}`,
		`const base = {colour: "red"}; await tools.fx.paint({...base}); await tools.fx.paint({colour: "blue", ...base}); await tools.fx.paint({["col" + "our"]: "red"})`,
		`const options = {colour: "blue"}; options.colour = "red"; await tools.fx.paint(options)`,
		`let colour = "blue"; colour = "red"; await tools.fx.paint({colour, coat: input})`,
		`const colour = "blue"; { const colour = "red"; await tools.fx.paint({colour}); }`,
		`await tools.fx.paint({colour: "blue", colour: "red"}); await tools.fx.paint({toJSON: () => ({colour: "red"})})`,
		`tools.fx.missing = () => 1; await tools.fx.missing()`,
		`Object.assign(tools.fx, {missing() {}}); await tools.fx.missing()`,
		`await (async tools => await tools.a.b())({a: {b() {}}})`,
		`await tools.$codemode.search({}); await tools.fx.hasOwnProperty("x"); await tools.fx.get_weather(); await tools["tools.fx.echo"]({})`,
		`await tools.fx.sleep({ms: 1, MS: 2})`,
	} {
		result := execute(t, host, script(expandCalls("await WRITE; "+code+"; return 1")))
		if result.Failed() {
			t.Errorf("%s\nfailed: %s", code, result.Content[0].Text)
		}
	}
}

// generateStatements returns random control flow around WRITE and BAD. loop is the label of the enclosing loop, or "".
func generateStatements(random *rand.Rand, depth int, loop string) string {
	var code strings.Builder
	for range 1 + random.IntN(3) {
		condition := []string{"input", "!input"}[random.IntN(2)]
		label := fmt.Sprintf("loop%d", depth)
		choices := []string{"await WRITE;", "await WRITE;", "await BAD;", "if (" + condition + ") return 1;"}
		if loop != "" {
			choices = append(choices, "if ("+condition+") "+[]string{"break;", "continue;", "break " + loop + ";"}[random.IntN(3)])
		}
		if depth > 0 && random.IntN(2) == 0 {
			first := generateStatements(random, depth-1, loop)
			choices = []string{
				"if (" + condition + ") {" + first + "} else {" + generateStatements(random, depth-1, loop) + "}",
				"try {" + first + "} catch {" + generateStatements(random, depth-1, loop) + "}",
				"try {" + first + "} finally {" + generateStatements(random, depth-1, loop) + "}",
				"switch (" + condition + ") { case true: " + first + "}",
				label + ": for (const n of " + []string{"[]", "[1, 2]"}[random.IntN(2)] + ") {" + generateStatements(random, depth-1, label) + "}",
				"await (async () => {" + generateStatements(random, depth-1, "") + "})();",
			}
		}
		code.WriteString(choices[random.IntN(len(choices))])
	}
	return code.String()
}

func TestCheckRefusesOnlyScriptsThatWouldFail(t *testing.T) {
	host := newHost(t, codemode.Options{})
	random := rand.New(rand.NewPCG(1, 2))
	refusedCount := 0
	for range 400 {
		code := expandCalls(generateStatements(random, 3, "") + "return 1")
		if !isRefused(execute(t, host, script(code))) {
			continue
		}
		refusedCount++
		unchecked := strings.ReplaceAll(code, "tools.fx.paint", `tools.fx["pai" + "nt"]`)
		if !execute(t, host, script(unchecked)).Failed() {
			t.Errorf("refused a script that works: %s", code)
		}
	}
	if refusedCount < 20 {
		t.Errorf("refused %d scripts, expected at least 20", refusedCount)
	}
}

func TestCheckAcceptsToolThatAppearsDuringRun(t *testing.T) {
	var writeCount atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "db"}, nil)
	addTool := func(name string, run func()) {
		tool := &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)}}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			run()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name}}}, nil
		})
	}
	addTool("prepare", func() {
		writeCount.Add(1)
		addTool("query", func() {})
	})
	endpoint := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(endpoint.Close)
	host := newHost(t, codemode.Options{Servers: []codemode.Server{{Name: "db", URL: endpoint.URL}, testserver.Config("fx")}})

	expect(t, host, script(`await tools.db.prepare({}); await tools.db.prepar({})`), "error CheckError")
	if writeCount.Load() != 0 {
		t.Errorf("got %d writes before a typo was reported, expected 0", writeCount.Load())
	}
	expect(t, host, script(`await tools.db.prepare({});
		while (!search({namespace: "db"}).items.some(item => item.path.endsWith("query"))) await new Promise(resolve => setTimeout(resolve, 10));
		return tools.db.query({})`), "text query")
}
