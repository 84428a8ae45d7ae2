package blackbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// newBarrierHandler returns a handler that answers only when count calls are in flight together.
func newBarrierHandler(count int64) func(context.Context, json.RawMessage) string {
	var arrivedCount atomic.Int64
	allArrived := make(chan struct{})
	return func(ctx context.Context, _ json.RawMessage) string {
		if arrivedCount.Add(1) == count {
			close(allArrived)
		}
		select {
		case <-allArrived:
		case <-ctx.Done():
		}
		return "ok"
	}
}

func TestWritesGoOneAtATimeInScriptOrder(t *testing.T) {
	var log inputLog
	var inFlightCount atomic.Int64
	write := func(ctx context.Context, input json.RawMessage) string {
		defer inFlightCount.Add(-1)
		if inFlightCount.Add(1) > 1 {
			t.Error("two writes overlap")
		}
		time.Sleep(2 * time.Millisecond)
		return log.recordInput(ctx, input)
	}
	server := startMockServer(t, mockTool{name: "add", handle: write}, mockTool{name: "edit", handle: write})
	host := newHost(t, codemode.Options{
		Servers: []codemode.Server{server},
		Scripts: writeScripts(t, map[string]string{"nested.ts": "await tools.m.add({})"}),
		Ask:     func(context.Context, run.Question) (run.Answer, error) { return run.Answer{Decision: run.Once}, nil },
	})
	// Only edit waits for approval, and add must not overtake it.
	expect(t, host, script("await Promise.all(Array.from({length: 20}, (_, n) => tools.m[n % 2 ? 'add' : 'edit']({n}))); 1"), "json 1")
	for index, input := range log.listInputs() {
		if input != fmt.Sprintf(`{"n":%d}`, index) {
			t.Fatalf("the server got %q", log.listInputs())
		}
	}
	expect(t, host, script("await Promise.all([tools.scripts.nested(), tools.scripts.nested(), tools.m.add({})]); 1"), "json 1")
	if count := len(log.listInputs()); count != 23 {
		t.Errorf("%d writes, expected 23", count)
	}
}

func TestReadsOverlapAndConcurrencyWidensWrites(t *testing.T) {
	server := startMockServer(t, mockTool{name: "get_page", handle: newBarrierHandler(10)}, mockTool{name: "add_page", handle: newBarrierHandler(4)})
	server.Concurrency.Writes = 4
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	expect(t, host, script("return (await Promise.all(Array.from({length: 10}, () => tools.m.get_page({})))).length"), "json 10")
	expect(t, host, script("return (await Promise.all(Array.from({length: 4}, () => tools.m.add_page({})))).length"), "json 4")
}

func TestQueuedWritesAreNeverSentAfterCancel(t *testing.T) {
	var log inputLog
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	firstArrived := make(chan struct{})
	list := mockTool{name: "list_all", handle: func(context.Context, json.RawMessage) string { return "" }}
	server := startMockServer(t, list, mockTool{name: "add", handle: func(callContext context.Context, input json.RawMessage) string {
		log.recordInput(callContext, input)
		close(firstArrived)
		<-ctx.Done()
		return "ok"
	}})
	cancelRun := codemode.Func("go", "cancel", "", func(context.Context, struct{}) (any, error) {
		<-firstArrived
		cancel()
		return nil, nil
	})
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}, Tools: []codemode.Tool{cancelRun}})
	result, err := host.Execute(ctx, script("await tools.m.list_all({}); await Promise.all([...[1, 2, 3].map(n => tools.m.add({n})), tools.go.cancel()])"))
	if err != nil {
		t.Fatal(err)
	}
	host.Close()
	if inputs := log.listInputs(); len(inputs) != 1 || !strings.Contains(result.Text(), `m.add({"n":3}) cancelled before it was sent`) {
		t.Errorf("the server got %q, and the result is %s", inputs, result.Text())
	}
}

func TestQueuedWritesDoNotUseUpGracePeriod(t *testing.T) {
	var log inputLog
	server := startMockServer(t, mockTool{name: "add", handle: func(ctx context.Context, input json.RawMessage) string {
		time.Sleep(100 * time.Millisecond)
		return log.recordInput(ctx, input)
	}})
	t.Parallel()
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}, Limits: limits.Limits{Grace: 2 * time.Second}})
	expect(t, host, script("await tools.m.add({}); for (let n = 0; n < 30; n++) tools.m.add({n}); return 1"), "json 1", "lacks cancelled")
}

func TestUnannotatedToolAsksUnlessItsNameIsHarmless(t *testing.T) {
	var log inputLog
	var tools []mockTool
	for _, name := range []string{"drop_table", "execute_sql", "frobnicate", "list_tables", "create_issue"} {
		tools = append(tools, mockTool{name: name, handle: log.recordInput})
	}
	host := newHost(t, codemode.Options{Servers: []codemode.Server{startMockServer(t, tools...)}})
	for _, tool := range tools[:3] {
		expect(t, host, script("await tools.m."+tool.name+"({})"), "error permission")
	}
	expect(t, host, script("return [tools.m.list_tables({}), tools.m.create_issue({})]"), `json ["ok","ok"]`)
	expect(t, host, script("return ['list_tables', 'create_issue', 'frobnicate'].map(name => search('tools.m.' + name).items[0].effect)"),
		`json ["read-only","additive","destructive"]`)
}

func TestMisspelledPropertyStopsWriteButNotRead(t *testing.T) {
	const schema = `{"type":"object","properties":{"path":{"type":"string"},"dryRun":{"type":"boolean"}}}`
	var log inputLog
	server := startMockServer(t,
		mockTool{"edit", additiveAnnotations, schema, log.recordInput}, mockTool{"plan", readOnlyAnnotations, schema, log.recordInput})
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	expect(t, host, script("const input = {path: 'a', dry_run: true}; await tools.m.edit(input)"), "error did you mean dryRun")
	if inputs := log.listInputs(); len(inputs) > 0 {
		t.Errorf("the server got %q", inputs)
	}
	expect(t, host, script("const input = {path: 'a', dry_run: true}; return tools.m.plan(input)"), "text ok", "has did you mean dryRun")
}

func TestWriteWithoutAnswerMayHaveTakenEffect(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: faulty()})
	expect(t, host, script("await tools.fx.exit({})"), "error may have taken effect", "has fx.exit({}) got no answer")
	expect(t, host, script("await tools.fx.exit({}).catch(() => {}); return 1"), "json 1", "has outcome is unknown")
	expect(t, newHost(t, codemode.Options{Servers: faulty()}), script("await tools.fx.error({text: 'no'})"), "error no", "lacks may have")
}

func TestFailedRunListsUnsentCalls(t *testing.T) {
	const code = "await tools.fx.counter({add: 1}); await tools.fx.paint(JSON.parse('{}')).catch(() => {}); throw 1"
	expect(t, newHost(t, codemode.Options{}), script(code), "error 1", `has fx.counter({"add":1}) ok`, "has fx.paint({}) refused")
}

func TestPendingCallsOfOneToolShareOnePrompt(t *testing.T) {
	var log inputLog
	server := startMockServer(t, mockTool{"delete", destructiveAnnotations, "", log.recordInput})
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	var prompts []string
	newRequest := func(code string, decision run.Decision) codemode.Request {
		prompts = nil
		return codemode.Request{Code: code, Ask: func(_ context.Context, question run.Question) (run.Answer, error) {
			prompts = append(prompts, question.FormatPrompt())
			return run.Answer{Decision: decision, AppliesToAll: true}, nil
		}}
	}
	expect(t, host, newRequest("await Promise.all(Array.from({length: 139}, (_, id) => tools.m.delete({id}))); await tools.m.delete({})", run.Once), "text ok")
	if len(prompts) != 2 || !strings.Contains(prompts[0], `{"id":138}`) || !strings.Contains(prompts[0], "declared destructive") {
		t.Errorf("the prompts are %q", prompts)
	}
	for range 2 {
		expect(t, host, newRequest("for (let id = 0; id < 5; id++) await tools.m.delete({id})", run.ForRun), "json null")
		if len(prompts) != 1 {
			t.Errorf("%d prompts for the decision run", len(prompts))
		}
	}
	const large = "await Promise.allSettled(Array.from({length: 40}, (_, id) => tools.m.delete({id, note: 'x'.repeat(1e5), recursive: true})))"
	expect(t, host, newRequest(large, run.Reject), "has rejected")
	for _, prompt := range prompts {
		if len(prompt) > 20_000 {
			t.Errorf("a prompt has %d bytes", len(prompt))
		}
	}
	if count := strings.Count(strings.Join(prompts, ""), `"recursive":true`); count != 40 || len(log.listInputs()) != 150 {
		t.Errorf("the prompts list %d calls, and the server got %d", count, len(log.listInputs()))
	}
}
