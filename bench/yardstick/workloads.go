//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/codemode/codemode/internal/testutil/cases"
)

// A workload is one script, timed over many runs. The script must declare answer, and returnAnswer is added to it.
// SALT there is a new number in every run, as no two scripts from a model are the same.
type workload struct {
	name             string
	script           string
	typeScriptSource string // used instead of script if the server supports TypeScript
	answer           int
	clientCount      int           // scripts in flight at once; 0 means 1
	baseline         func(*client) // the same tool calls with no gateway and the replies left undecoded
}

const returnAnswer = "\nreturn \"=\" + answer + \":\" + SALT + \"=\";"

func listBuiltinWorkloads() []workload {
	const oneCall = `const answer = (await fx.echo({n: 7})).n;`
	echo := newBaseline(1, false, "echo", object{"n": 7})
	return []workload{
		{name: "no call", script: `const answer = 1;`, answer: 1},
		{name: "1 call", script: oneCall, answer: 7, baseline: echo},
		{name: "1 call, TypeScript", script: oneCall, answer: 7, baseline: echo, typeScriptSource: `
			interface Reply { n: number }
			const reply: Reply = await fx.echo({n: 7});
			const answer = reply.n as number;`},
		{name: "1 call, 16 clients", script: oneCall, answer: 7, clientCount: 16},
		{name: "100 calls in turn", answer: 100, baseline: newBaseline(100, false, "echo", object{"n": 7}), script: `
			let answer = 0;
			for (let i = 0; i < 100; i++) answer = (await fx.echo({n: answer + 1})).n;`},
		{name: "100 calls at once", answer: 4950, baseline: newBaseline(100, true, "echo", object{"n": 7}), script: `
			const all = await Promise.all(Array.from({length: 100}, (_, n) => fx.echo({n})));
			const answer = all.reduce((sum, r) => sum + r.n, 0);`},
		{name: "32 calls of 50 ms", answer: 32, baseline: newBaseline(32, true, "sleep", object{"ms": 50}), script: `
			const answer = (await Promise.all(Array.from({length: 32}, () => fx.sleep({ms: 50})))).length;`},
		newReduceWorkload("reduce 25 KB", 100),
		newReduceWorkload("reduce 1 MB", 4000),
		newReduceWorkload("reduce 5 MB", 20000),
		newReportWorkload(),
		newForwardWorkload(),
		newWordCountWorkload(),
		{name: "arithmetic loop", answer: computeArithmeticAnswer(), script: `
			let answer = 0;
			for (let i = 0; i < 200000; i++) answer = (answer + i * 3) % 1000003;`},
	}
}

// loadWorkloads reads a file in the cases format. Each script declares answer and has one check, "--- answer N".
func loadWorkloads(path string) ([]workload, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var rows []workload
	for _, c := range cases.Parse(string(text)) {
		checks := c.Steps[0].Checks
		if len(checks) != 1 || checks[0][0] != "answer" {
			return nil, fmt.Errorf("%s: workload %q needs exactly one check, --- answer N", path, c.Name)
		}
		answer, err := strconv.Atoi(checks[0][1])
		if err != nil {
			return nil, fmt.Errorf("%s: workload %q: %w", path, c.Name, err)
		}
		rows = append(rows, workload{name: c.Name, script: c.Steps[0].Script, answer: answer})
	}
	return rows, nil
}

// newReduceWorkload filters one large result and sums a field by user.
func newReduceWorkload(name string, count int) workload {
	byUser := map[string]int{}
	maxCount := 0
	for id := range count {
		if t := makeTicket(id); t.State == "open" {
			byUser[t.User.Login] += t.Comments
			maxCount = max(maxCount, byUser[t.User.Login])
		}
	}
	return workload{name: name, answer: maxCount, baseline: newBaseline(1, false, "tickets", object{"first": 0, "count": count}), script: fmt.Sprintf(`
		const {items} = await fx.tickets({first: 0, count: %d});
		const byUser = {};
		for (const t of items.filter(t => t.state === "open")) byUser[t.user.login] = (byUser[t.user.login] ?? 0) + t.comments;
		const answer = Object.entries(byUser).sort((a, b) => b[1] - a[1])[0][1];`, count)}
}

// newReportWorkload fetches ten pages at once, then picks, sorts and formats rows.
func newReportWorkload() workload {
	length := 0
	for id := range 1000 {
		if t := makeTicket(id); t.Labels[1] == "p1" && strings.Contains(t.Title, "fails") {
			length += len([]rune(fmt.Sprintf("#%d %s (%s)\n", t.ID, t.Title, t.User.Login)))
		}
	}
	baseline := newBaseline(10, true, "tickets", object{"first": 0, "count": 100, "structured": true})
	return workload{name: "report on 10 pages", answer: length - 1, baseline: baseline, script: `
		const pages = await Promise.all(Array.from({length: 10}, (_, p) => fx.tickets({first: p * 100, count: 100, structured: true})));
		const rows = pages.flatMap(p => p.items)
			.filter(t => t.labels.includes("p1") && /fails/i.test(t.title))
			.map(({id, title, user, created_at}) => ({id, title, by: user.login, at: new Date(created_at).getTime()}))
			.sort((a, b) => b.at - a.at);
		const answer = rows.map(r => ` + "`#${r.id} ${r.title} (${r.by})`" + `).join("\n").length;`}
}

// newForwardWorkload passes one tool's result to another tool.
func newForwardWorkload() workload {
	return workload{name: "forward 250 KB", answer: 999, script: `
		const page = await fx.tickets({first: 0, count: 1000});
		const answer = (await fx.echo({items: page.items})).items[999].id;`}
}

// newWordCountWorkload reads every body in a result.
func newWordCountWorkload() workload {
	counts := map[string]int{}
	maxCount := 0
	for id := range 1000 {
		for _, pickWord := range strings.Fields(strings.ToLower(makeTicket(id).Body)) {
			counts[pickWord]++
			maxCount = max(maxCount, counts[pickWord])
		}
	}
	return workload{name: "count words 250 KB", answer: maxCount + len(counts), script: `
		const {items} = await fx.tickets({first: 0, count: 1000});
		const counts = new Map();
		for (const t of items) for (const w of t.body.toLowerCase().split(/\s+/)) counts.set(w, (counts.get(w) ?? 0) + 1);
		const answer = Math.max(...counts.values()) + counts.size;`}
}

func computeArithmeticAnswer() (sum int) {
	for i := range 200000 {
		sum = (sum + i*3) % 1000003
	}
	return sum
}

func newBaseline(calls int, concurrent bool, tool string, arguments object) func(*client) {
	return func(c *client) {
		var group sync.WaitGroup
		call := func() { _, _ = c.sendRequest("tools/call", object{"name": tool, "arguments": arguments}) }
		for range calls {
			if concurrent {
				group.Go(call)
			} else {
				call()
			}
		}
		group.Wait()
	}
}
