package replay_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
)

// Every task logs when it settles, so the return value reflects any change in order, time or random values.
const prelude = `const seen = [], start = performance.now();
const note = (label, task) => task.then(v => (seen.push([label, v]), v), e => { seen.push([label, e.message]); throw e });
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
const pool = async (size, tasks) => Promise.all(Array.from({length: size}, async () => { while (tasks.length) await tasks.shift()().catch(() => {}) }));
const retry = async task => { for (let n = 0; ; n++) try { return await task() } catch (e) { if (n == 2) throw e; await sleep(Math.random() * 4) } };
const poll = async task => { const end = Date.now() + 6; let n = 0; do { await task(); n++ } while (Date.now() < end); return n };
const within = (ms, task) => { let timer; return Promise.race([task, new Promise(r => timer = setTimeout(r, ms, "late"))]).finally(() => clearTimeout(timer)) };
const ticking = async task => { let n = 0; const timer = setInterval(() => n++, 2); try { await task() } finally { clearInterval(timer) } return n };
const busy = ms => { const end = Date.now() + ms; let n = 0; while (Date.now() < end) n++; return n };
`

// generateTask writes an expression for a promise.
func generateTask(random *rand.Rand, depth int) string {
	inner := func() string { return generateTask(random, depth-1) }
	several := func(prefix string) (list string) {
		for range 2 + random.IntN(2) {
			list += prefix + inner() + ", "
		}
		return "[" + list + "]"
	}
	leaves := []func() string{
		func() string {
			return fmt.Sprintf("tools.go.work({key: 'k%d', ms: Math.floor(Math.random() * 6), fail: Math.random() < 0.15})", random.IntN(2))
		},
		func() string { return fmt.Sprintf("tools.go.work({ms: %d})", random.IntN(3)*2) },
		func() string { return fmt.Sprintf("tools.fx.sleep({ms: %d})", random.IntN(5)) },
		func() string { return "tools.fx.counter({add: 1})" },
		func() string {
			return fmt.Sprintf("sleep(%d).then(() => [Date.now(), crypto.randomUUID()])", random.IntN(6))
		},
		func() string { return "new Promise(setImmediate).then(() => busy(2))" },
		func() string {
			return "sleep(1).then(() => session.set('n', (session.get('n') ?? 0) + 1)).then(() => session.get('n'))"
		},
	}
	branches := []func() string{
		func() string {
			return "Promise." + []string{"all", "race", "any", "allSettled"}[random.IntN(4)] + "(" + several("") + ")"
		},
		func() string { return "Promise.race(" + several("") + ")" },
		func() string { return "pool(2, " + several("() => ") + ")" },
		func() string { return []string{"retry", "poll", "ticking"}[random.IntN(3)] + "(() => " + inner() + ")" },
		func() string { return fmt.Sprintf("within(%d, %s)", 1+random.IntN(6), inner()) },
		func() string { return inner() + ".catch(() => {}).then(() => " + inner() + ")" },
	}
	if depth == 0 {
		branches = leaves
	}
	return fmt.Sprintf("note(%d, %s)", random.IntN(1000), branches[random.IntN(len(branches))]())
}

func TestRandomConcurrentScriptsReplay(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			// The short limits.grace cancels some calls.
			host := newHost(t, codemode.Options{Limits: limits.Limits{Grace: 3 * time.Millisecond}})
			p := newReplayer(t)
			random := rand.New(rand.NewPCG(seed, 4))
			events := 0
			for range 40 {
				code := prelude + "await " + generateTask(random, 1+random.IntN(3)) + ".catch(e => { if (Math.random() < 0.3) throw e });\n" +
					"console.log(seen.length, performance.now() - start);\nreturn seen"
				text := recordRun(t, host, codemode.Request{Code: code})
				p.assertVerdict(text, code)
				events += strings.Count(text, `"step"`)
			}
			if events < 200 {
				t.Errorf("the scripts had only %d events", events)
			}
		})
	}
}
