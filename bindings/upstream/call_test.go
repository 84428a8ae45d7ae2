package upstream_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
)

func TestBytesPassUnchanged(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	const input = `{"z":9007199254740993,"a":1.10,"é":"\u00e9<"}`
	assertEqual(t, callTool(t, pool, "wire", input), ":"+input)
	const result = `{"z": 1, "content":[{"type":"new"},7],"a":123456789012345678901234567890}`
	assertEqual(t, string(newCall("raw", `{"result":%s}`, quoteJSON(result)).start(pool).awaitResult(t).Raw), result)
	assertEqual(t, callTool(t, pool, "wire", ""), ":{}")

	meta := newCall("meta", "{}")
	meta.Meta = []byte(`{"b":1,"ai.opencode/sessionID":"s"}`)
	assertEqual(t, meta.start(pool).awaitValue(t), `{"meta":{"b":1,"ai.opencode/sessionID":"s"}}`)
}

func TestCallsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	var probes []testCall
	for range 10 {
		var batch []*bindings.Invocation
		for range 100 {
			p := newCall("counter", `{"add":1,"pad":"%s"}`, strings.Repeat("x", len(probes)%7*1000))
			probes = append(probes, p)
			batch = append(batch, p.Invocation)
		}
		pool.Start(batch...)
	}
	for i, p := range probes {
		assertEqual(t, getIntField(t, p.awaitValue(t), "count"), i+1)
	}
}

func TestABurstIsFlushedOnceForEachRun(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	callTool(t, pool, "echo", "{}")
	events := make(chan string, 10)
	var calls []*bindings.Invocation
	// The probe, initialize, tools/list and echo took the first four ids.
	answers := `{"jsonrpc":"2.0","id":5,"result":{}}` + "\n" + `{"jsonrpc":"2.0","id":6,"result":{}}` + "\n" + `{"jsonrpc":"2.0","id":7,"result":{}}` + "\nnoise\n"
	for i, run := range []string{"a", "b", "a"} {
		calls = append(calls, &bindings.Invocation{
			Server: "fx", Tool: "print", Run: run, Input: fmt.Appendf(nil, `{"text":%s}`, quoteJSON([]string{"", "", answers}[i])),
			Done:  func(result bindings.Result) { events <- fmt.Sprint(run, " more ", result.More) },
			Flush: func() { events <- run + " flush" },
		})
	}
	pool.Start(calls...)
	for _, expected := range []string{"a more true", "b more true", "a more true", "a flush", "b flush"} {
		assertEqual(t, <-events, expected)
	}
}

func TestInvalidOutputIsSkipped(t *testing.T) {
	t.Parallel()
	const answer = `{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":{"n":1}}}`
	pool := newMisbehavingPool(t)
	for name, output := range map[string]string{
		"banner":          "ready\n\n" + answer + "\n",
		"no newline":      "loading..." + answer + "\n",
		"byte-order mark": "\ufeff" + answer + "\r\n",
		"JSON log":        `{"id":ID,"error":"only a log"}` + "\n" + answer + "\n",
		"echoed request":  `got {"jsonrpc":"2.0","id":ID,"method":"tools/call"}` + "\n" + answer + "\n",
		"batch":           "[" + answer + "]\n",
		"answered twice":  answer + "\n" + answer + "\n",
		"id as a string":  strings.Replace(answer, "ID", `"ID"`, 1) + "\n",
		"null error":      strings.Replace(answer, `"result"`, `"error":null,"result"`, 1) + "\n",
		"unknown request": `{"jsonrpc":"2.0","method":"notifications/new"}` + "\n" + answer + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			assertEqual(t, callTool(t, pool, "print", `{"text":%s}`, quoteJSON(output)), `{"n":1}`)
		})
	}
	cut := newCall("print", `{"text":%s}`, quoteJSON(answer[:40]+"\n")).start(pool).awaitResult(t)
	assertContains(t, cut.Err, `server "fx"`, "not well-formed")
}

func TestOversizedResultFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	pool := newPool(t, upstream.Options{Limits: &limits.Limits{Result: 100_000}}, testserver.Config("fx", "-faults"))
	pid := getIntField(t, callTool(t, pool, "about", "{}"), "pid")
	for _, last := range []bool{false, true} {
		for _, size := range []int{100_001, 105_000, 3_000_000} {
			beside := newCall("sleep", `{"ms":20}`).start(pool)
			result := newCall("large", `{"count":%d,"last":%t}`, size, last).start(pool).awaitResult(t)
			assertContains(t, result.Err, `server "fx"`, "100 KB", "limits.result")
			assertEqual(t, errors.As(result.Err, new(*limits.Error)), true)
			assertEqual(t, beside.awaitValue(t), `{"ms":20}`)
		}
		assertEqual(t, len(callTool(t, pool, "large", `{"count":99000,"last":%t}`, last)), 99000)
	}
	assertEqual(t, getIntField(t, callTool(t, pool, "about", "{}"), "pid"), pid)
}

func TestProgress(t *testing.T) {
	t.Parallel()
	var heard []string
	p := newCall("progress", `{"count":2}`)
	p.Progress = func(done, total float64, message string) {
		heard = append(heard, fmt.Sprint(done, total, " ", message))
	}
	p.start(newMisbehavingPool(t)).awaitValue(t)
	assertEqual(t, strings.Join(heard, ","), "1 2 step 1,2 2 step 2")
}

func TestCancelAndTimeoutNotifyServer(t *testing.T) {
	t.Parallel()
	config := testserver.Config("fx", "-faults")
	config.ExecutionTimeout = 2 * time.Second
	pool := newPool(t, upstream.Options{}, config)
	callTool(t, pool, "echo", "{}")
	slow := newCall("sleep", `{"ms":60000}`).start(pool)
	slow.Cancel()
	slow.Cancel()
	result := slow.awaitResult(t)
	assertContains(t, result.Err, "the call was cancelled")
	assertEqual(t, result.Sent, true)
	assertContains(t, newCall("sleep", `{"ms":60000}`).start(pool).awaitResult(t).Err, "execution timeout of 2s")
	assertEqual(t, getIntField(t, callTool(t, pool, "about", "{}"), "cancelled"), 2)
}

func TestACallCancelledWhileItsServerStartsIsNeverSent(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t, "-delay=300ms")
	early := newCall("counter", `{"add":1}`).start(pool)
	early.Cancel()
	assertEqual(t, early.awaitResult(t).Sent, false)
	assertEqual(t, callTool(t, pool, "counter", "{}"), `{"count":0}`)
}

func TestRunWithManySlowCallsDoesNotStarveOthers(t *testing.T) {
	t.Parallel()
	pool := newPool(t, upstream.Options{Limits: &limits.Limits{CallsPerServer: 16}}, testserver.Config("fx"))
	var hog []testCall
	for range 100 {
		hog = append(hog, newCall("sleep", `{"ms":60000}`).inSession("hog").start(pool))
	}
	assertEqual(t, newCall("echo", `{"n":1}`).inSession("other").start(pool).awaitValue(t), `{"n":1}`)
	assertEqual(t, pool.Status()[0].InFlight, 14)
	sent := 0
	for _, p := range slices.Backward(hog) {
		p.Cancel()
		if p.awaitResult(t).Sent {
			sent++
		}
	}
	assertEqual(t, sent, 14)
	assertEqual(t, pool.Status()[0].InFlight, 0)
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(data)
}

func TestSecretsAreRedacted(t *testing.T) {
	t.Parallel()
	const secret = "sk-0123456789abcdef"
	config := testserver.Config("fx", "-faults")
	config.Env["TOKEN"] = secret
	config.Secrets = []string{secret}
	var log lockedBuffer
	redactor := bindings.NewRedactor(nil)
	pool := newPool(t, upstream.Options{Redactor: redactor, Logger: slog.New(slog.NewTextHandler(&log, nil))}, config)

	seen := []any{redactor.Text(callTool(t, pool, "env", `{"text":"TOKEN"}`))}
	callTool(t, pool, "learn", `{"text":"%s"}`, secret)
	waitUntil(t, "the new tool is listed", func() bool { return strings.Contains(listToolNames(pool), redact.Mask) })
	newCall("print", `{"text":"%s\n"}`, secret).start(pool)
	for _, tool := range []string{"error", "crash"} {
		seen = append(seen, newCall(tool, `{"text":"bad key %s"}`, secret).start(pool).awaitResult(t).Err)
	}
	seen = append(seen, pool.Status())
	pool.Close()
	for _, value := range append(seen, log.String()) {
		assertContains(t, value, redact.Mask)
		if strings.Contains(fmt.Sprint(value), secret) {
			t.Errorf("the secret is in %v", value)
		}
	}
}

func TestChildEnvironment(t *testing.T) {
	t.Setenv("CODEMODE_TOKEN", "ours")
	t.Setenv("INHERITED", "yes")
	config := testserver.Config("fx", "-faults")
	config.Env["CODEMODE_GIVEN"] = "given"
	config.Dir = t.TempDir()
	pool := newPool(t, upstream.Options{}, config)
	for name, expected := range map[string]string{"CODEMODE_TOKEN": "", "INHERITED": "yes", "CODEMODE_GIVEN": "given"} {
		assertEqual(t, callTool(t, pool, "env", `{"text":"%s"}`, name), expected)
	}
	assertContains(t, callTool(t, pool, "about", "{}"), t.Name())
}

func benchmarkCalls(b *testing.B, together int, tool, input string) {
	pool := newMisbehavingPool(b)
	b.SetBytes(int64(together * len(newCall(tool, "%s", input).start(pool).awaitResult(b).Raw)))
	results := make(chan bindings.Result, together)
	template := bindings.Invocation{Server: "fx", Tool: tool, Input: []byte(input), Meta: []byte(`{"k":"v"}`), Done: func(r bindings.Result) { results <- r }}
	calls := make([]*bindings.Invocation, together)
	b.ReportAllocs()
	for b.Loop() {
		for i := range calls {
			calls[i] = new(template)
		}
		pool.Start(calls...)
		for range calls {
			if result := <-results; result.Err != nil {
				b.Fatal(result.Err)
			}
		}
	}
}

func BenchmarkCall(b *testing.B)         { benchmarkCalls(b, 1, "echo", `{"n":1}`) }
func BenchmarkHundredCalls(b *testing.B) { benchmarkCalls(b, 100, "echo", `{"n":1}`) }
func BenchmarkLargeResult(b *testing.B)  { benchmarkCalls(b, 1, "tickets", `{"first":0,"count":4000}`) }

func BenchmarkStartToFirstResponse(b *testing.B) {
	for b.Loop() {
		pool := upstream.New([]upstream.Config{testserver.Config("fx")}, upstream.Options{CacheDir: b.TempDir()})
		callTool(b, pool, "echo", "{}")
		b.StopTimer()
		pool.Close()
		b.StartTimer()
	}
}
