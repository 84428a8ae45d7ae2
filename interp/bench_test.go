package interp_test

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A stubWorld replies to the tool orders with fixed text, and echoes the input of any other tool.
type stubWorld struct {
	orders  []byte
	pending []interp.Event
}

func (w *stubWorld) Start(call run.Call, _ func() int) error {
	reply := run.Reply{Kind: run.ReplyJSON, Data: call.Input}
	if call.Tool == "orders" {
		reply = run.Reply{Kind: run.ReplyText, Data: w.orders}
	}
	w.pending = append(w.pending, interp.Event{Call: call.ID, Reply: reply})
	return nil
}

func (w *stubWorld) Next(*interp.Timer) (event interp.Event, _ error) {
	event = w.pending[0]
	w.pending = w.pending[1:]
	return event, nil
}

func (*stubWorld) Lookup(run.LookupRequest) ([]byte, error) { return []byte("true"), nil }
func (*stubWorld) Now() time.Time                           { return time.Now() }
func (*stubWorld) Elapsed() time.Duration                   { return 0 }

func BenchmarkScripts(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // as in a worker, most runs end before a collection
	var rows []string
	for i := range 4000 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"status":%q,"customer":{"code":"C%d","region":"Zürich"},"lines":["bolt","nut"],"total":%d.5,`+
			`"link":"https://example.com/orders/%[1]d","placed":"2026-03-%02[5]dT10:00:00Z","note":"Leave it at the \"side\" door.\nRing twice, then wait for %[4]d seconds"}`,
			i, []string{"paid", "paid", "void"}[i%3], i%53, i%19, i%28+1))
	}
	orders, _ := json.Marshal("[" + strings.Join(rows, ",") + "]")
	defaults := limits.Default()
	for _, test := range [][2]string{
		{"nothing", `1`},
		{"one call", `(await tools.shop.echo({n: 1})).n`},
		{"TypeScript", `type Reply = {n: number}; const reply: Reply = await tools.shop.echo({n: 1}); reply.n`},
		{"100 calls", `let n = 0; for (let i = 0; i < 100; i++) n = (await tools.shop.echo({n: n + 1})).n; n`},
		{"sum 1 MB", `const sums = {}; for (const o of (await tools.shop.orders()).filter(o => o.status === "paid")) sums[o.customer.code] = (sums[o.customer.code] ?? 0) + o.total; sums.C1`},
		{"report 1 MB", "(await tools.shop.orders()).filter(o => o.lines.includes('nut') && /side/i.test(o.note)).slice(0, 1000).map(({id, placed}) => ({id, at: new Date(placed).getTime()})).sort((a, b) => b.at - a.at).map(o => `#${o.id}`).join().length"},
		{"forward 1 MB", `(await tools.shop.echo({rows: await tools.shop.orders()})).rows.length`},
		{"words 1 MB", `const seen = new Map(); for (const o of await tools.shop.orders()) for (const w of o.note.toLowerCase().split(/\W+/)) seen.set(w, (seen.get(w) ?? 0) + 1); seen.size`},
	} {
		b.Run(test[0], func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				job := interp.Job{Code: fmt.Sprintf("const unique = %d; %s", i, test[1]), Limits: &defaults}
				if outcome := interp.New().Run(job, &stubWorld{orders: orders}); outcome.Failure != nil {
					b.Fatal(outcome.Failure)
				}
			}
		})
	}
}
