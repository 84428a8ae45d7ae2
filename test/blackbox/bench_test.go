package blackbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func joinRepeated(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// newDataToolOptions returns options with one tool, go.data, that gives the JSON.
func newDataToolOptions(data string) codemode.Options {
	give := func(context.Context, struct{}) (json.RawMessage, error) { return json.RawMessage(data), nil }
	return codemode.Options{Tools: []codemode.Tool{codemode.Func("go", "data", "", give)}}
}

func newLargeCatalogOptions(b *testing.B, tools int) codemode.Options {
	path := filepath.Join(b.TempDir(), "tools.json")
	list := joinRepeated(tools, `{"name":"get_report_%d","description":"Get report %[1]d of a warehouse.","inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}}`, ",")
	if err := os.WriteFile(path, []byte(`{"tools":[`+list+`]}`), 0o600); err != nil {
		b.Fatal(err)
	}
	return codemode.Options{Servers: []codemode.Server{testserver.Config("fx", "-tools", path)}}
}

func newHTTPServerOptions(b *testing.B) codemode.Options {
	server := httptest.NewServer(testserver.NewHTTP(true))
	b.Cleanup(server.Close)
	return codemode.Options{Servers: []codemode.Server{{Name: "fx", URL: server.URL}}}
}

// BenchmarkScale runs each kind of work at a size and at ten times that size.
func BenchmarkScale(b *testing.B) {
	type work = func(b *testing.B, n int) (codemode.Options, string)
	onFixture := func(format string) work {
		return func(_ *testing.B, n int) (codemode.Options, string) {
			return codemode.Options{}, fmt.Sprintf(format, n)
		}
	}
	const sequential, concurrent = `for (let n = 0; n < %d; n++) await tools.fx.echo({n})`, `(await Promise.all(Array.from({length: %d}, (_, n) => tools.fx.echo({n})))).length`
	for _, test := range []struct {
		name  string
		large int
		work  work
	}{
		{"levels of JSON", 9000, func(_ *testing.B, n int) (codemode.Options, string) {
			return newDataToolOptions(strings.Repeat(`{"next":`, n) + "null" + strings.Repeat("}", n)),
				`const top = await tools.go.data(); let n = 0; for (let o = top; o; o = o.next) n++; n + JSON.stringify(top).length`
		}},
		{"keys of one object", 200_000, func(_ *testing.B, n int) (codemode.Options, string) {
			return newDataToolOptions("{" + joinRepeated(n, `"sku-%d":{"left":%[1]d}`, ",") + "}"), `Object.values(await tools.go.data()).filter(v => v.left % 2).length`
		}},
		{"lines of non-ASCII text", 100_000, func(_ *testing.B, n int) (codemode.Options, string) {
			return newDataToolOptions(`"` + joinRepeated(n, "注文 %d は東京の倉庫から出荷されました 🚚", `\n`) + `"`),
				`(await tools.go.data()).split("\n").map(line => line.match(/\d+/)[0] + line.toUpperCase()).join().length`
		}},
		{"rows in one result", 170_000, onFixture(`(await tools.fx.tickets({first: 0, count: %d})).items.filter(t => t.comments > 8).length`)},
		{"rows cut to the output limit", 170_000, onFixture(`tools.fx.tickets({first: 0, count: %d})`)},
		{"sequential calls", 10_000, onFixture(sequential)},
		{"concurrent calls", 10_000, onFixture(concurrent)},
		{"concurrent calls over HTTP", 2000, func(b *testing.B, n int) (codemode.Options, string) {
			return newHTTPServerOptions(b), fmt.Sprintf(concurrent, n)
		}},
		{"timers", 20_000, onFixture(`(await Promise.all(Array.from({length: %d}, (_, n) => new Promise(done => setTimeout(done, n %% 3))))).length`)},
		{"lines of TypeScript", 3000, func(_ *testing.B, n int) (codemode.Options, string) {
			return codemode.Options{}, joinRepeated(n, "const scale%d = (n: number): number => n * %[1]d + [1, 2].length;", "\n") + "\nscale1(2)"
		}},
		{"tools, to call one", 10_000, func(b *testing.B, n int) (codemode.Options, string) {
			return newLargeCatalogOptions(b, n), `tools.fx.get_report_7()`
		}},
		{"tools, to search", 10_000, func(b *testing.B, n int) (codemode.Options, string) {
			return newLargeCatalogOptions(b, n), `search("warehouse report 7").items.length`
		}},
	} {
		for _, n := range []int{test.large / 10, test.large} {
			b.Run(fmt.Sprintf("%s/%d", test.name, n), func(b *testing.B) {
				options, code := test.work(b, n)
				host := newHost(b, options)
				run := func(salt int) {
					if result := execute(b, host, script(fmt.Sprintf("// %d\n%s", salt, code))); result.Failed() {
						b.Fatal(result.Text())
					}
				}
				run(0)
				for i := 1; b.Loop(); i++ {
					run(i)
				}
			})
		}
	}
}
