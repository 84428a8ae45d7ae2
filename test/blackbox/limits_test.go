package blackbox_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
)

func TestRunawayScriptFailsWithoutAffectingOthers(t *testing.T) {
	short := time.Second
	for name, test := range map[string]struct {
		limits limits.Limits
		code   string
		checks []string
	}{
		"a loop, with its logs and calls": {limits.Limits{CPU: short / 4}, "console.log('began'); await tools.fx.echo({n: 1});\nfor (;;) { try { for (;;); } catch {} }",
			[]string{"error limits.cpu", "has began", `has fx.echo({"n":1}) ok`}},
		"a built-in that cannot be interrupted": {limits.Limits{CPU: short / 4}, "console.log('began'); [].indexOf.call({length: 2 ** 50}, 1)", []string{"error limits.cpu", "has began"}},
		"a promise chain":                       {limits.Limits{Timeout: short}, "for (;;) await null;", []string{"error limits.timeout"}},
		"a tool that never answers":             {limits.Limits{Timeout: 2 * short}, "await tools.fx.sleep({ms: 600000})", []string{"error limits.timeout", "has may have taken effect"}},
		"steady growth":                         {limits.Limits{Memory: 48 * limits.MiB}, "const all = []; for (;;) all.push('x'.repeat(1e5) + all.length, new Array(1e4).fill(0));", []string{"error limits.memory"}},
		"calls with no end":                     {limits.Limits{Calls: 50}, "for (;;) try { tools.fx.echo({}); } catch {}", []string{"error limits.calls"}},
		"a long script":                         {limits.Limits{Source: 100}, strings.Repeat("1;", 51), []string{"error limits.source"}},
		"a large result":                        {limits.Limits{Result: 10_000}, "await tools.fx.tickets({first: 0, count: 100})", []string{"error limits.result"}},
		"a large input":                         {limits.Limits{Result: 10_000}, "await tools.fx.echo({s: 'x'.repeat(2e4)})", []string{"error limits.result", "lacks already made"}},
		"deep source":                           {limits.Limits{Memory: 48 * limits.MiB}, strings.Repeat("(", 900_000), []string{"error limits.memory"}},
	} {
		t.Run(name, func(t *testing.T) {
			host := newHost(t, codemode.Options{Limits: test.limits})
			runHealthyScript := func() { expect(t, host, script("return (await tools.fx.echo({n: 5})).n"), "json 5") }
			if err := host.Await(t.Context(), "fx"); err != nil {
				t.Fatal(err)
			}
			var concurrent sync.WaitGroup
			if test.limits.Timeout == 0 { // on a busy machine a short timeout could end a healthy script too
				concurrent.Go(runHealthyScript)
				defer runHealthyScript()
			}
			expect(t, host, script(test.code), test.checks...)
			concurrent.Wait()
		})
	}
}

func TestMediaAreBounded(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Media: 70}})
	gif := `{"type":"image","mimeType":"image/gif","data":"R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="}`
	result := expect(t, host, script(`for (const _ of "abc") await tools.fx.raw({result: '{"content":[`+gif+`]}'})`), "has limits.media")
	if images := strings.Count(fmt.Sprint(result.Content), "image/gif"); images != 2 {
		t.Errorf("%d images of 29 bytes passed a limit of 70", images)
	}
}

// newBarrierTool is a tool that answers only when that many calls are waiting in it.
func newBarrierTool(count int64) codemode.Tool {
	var arrived atomic.Int64
	all := make(chan struct{})
	return codemode.Func("go", "barrier", "", func(ctx context.Context, _ struct{}) (bool, error) {
		if arrived.Add(1) == count {
			close(all)
		}
		select {
		case <-all:
			return true, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	})
}

func TestWaitingScriptsDoNotStarveOthers(t *testing.T) {
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{newBarrierTool(64)}})
	var group sync.WaitGroup
	for i := range 64 {
		group.Go(func() {
			expect(t, host, script(fmt.Sprintf("return await tools.go.barrier() && %d", i)), fmt.Sprint("json ", i))
		})
	}
	group.Wait()
}

func TestFullQueueRejectsRun(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Runs: 1, Queue: 1}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results := make(chan *codemode.Result, 3)
	for range 3 {
		go func() {
			result, _ := host.Execute(ctx, script("await tools.fx.sleep({ms: 600000})"))
			results <- result
		}()
	}
	if first := <-results; !strings.Contains(first.Text(), "limits.queue") {
		t.Errorf("the first to end gave %s", first.Text())
	}
	cancel()
	<-results
	<-results
	expect(t, host, script("1"), "json 1")
}

func TestCallPendingAfterGracePeriodIsReported(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Grace: 50 * time.Millisecond}})
	expect(t, host, script("(async () => {\nfor (;;) await tools.fx.echo({}); })(); return 'started'"), "text started", "has call of line 2 was still in flight")
}

func TestTimeoutInQueueReportsRunNotStarted(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: faulty(), Limits: limits.Limits{Runs: 1, Timeout: 2 * time.Second}})
	holder := script("await tools.fx.wipe({})")
	holder.Ask = func(context.Context, codemode.Question) (codemode.Answer, error) { // its own clock is paused meanwhile
		expect(t, host, script("1"), "error did not start", "has 1 (limits.runs)")
		return codemode.Answer{}, nil
	}
	expect(t, host, holder, "error rejected")
}

func TestNotesReportExactCounts(t *testing.T) {
	var tools []codemode.Tool
	for i := range 17 {
		tools = append(tools, codemode.Func("go", fmt.Sprint("t", i), "", func(context.Context, struct{}) (int, error) { return i, nil }))
	}
	host := newHost(t, codemode.Options{Tools: tools, Limits: limits.Limits{Output: 50_000}})
	expect(t, host, script("for (let i = 0; i < 19; i++) await tools.go['t' + Math.min(i, 16)]({}); throw 1"), "error 1", "has and 3 more calls")
	expect(t, host, script("return 'x'.repeat(50010)"), "has from 50010 to 50000 bytes")
}
