package blackbox_test

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
)

func TestSessionStateIsIsolatedByCallerAndSession(t *testing.T) {
	host := newHost(t, codemode.Options{})
	execute(t, host, codemode.Request{Code: "session.set('k', 1); return 2", Caller: "a", Session: "s"})
	const read = "return [session.keys(), session.last?.value]"
	expect(t, host, codemode.Request{Code: read, Caller: "b", Session: "s"}, "json [[],null]")
	expect(t, host, codemode.Request{Code: read, Caller: "a", Session: "t"}, "json [[],null]")
	expect(t, host, codemode.Request{Code: read, Caller: "a", Session: "s"}, `json [["k"],2]`)
}

func TestCatalogDiffIsReportedOncePerSession(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: faulty()})
	if _, err := host.Describe(t.Context(), "", ""); err != nil {
		t.Fatal(err)
	}
	expect(t, host, codemode.Request{Code: "1", Session: "a"}, "under 2")
	execute(t, host, script("await tools.fx.learn({text: 'juggle'}); while (!Object.keys(tools.fx).includes('juggle')) await new Promise(r => setTimeout(r, 10))"))
	for _, session := range []string{"a", "b"} {
		expect(t, host, codemode.Request{Code: "1", Session: session}, "has juggle")
		expect(t, host, codemode.Request{Code: "1", Session: session}, "under 2")
	}
}

func TestOneOffSessionStoresNothing(t *testing.T) {
	host := newHost(t, codemode.Options{})
	expect(t, host, codemode.Request{Code: "await tools.fx.echo({}); session.set('k', 1)", OneOff: true}, "error names no session", "lacks session.last")
}

func TestEndedRunDoesNotRetainRequest(t *testing.T) {
	host := newServedHost(t, codemode.Options{})
	if _, err := host.Handler(codemode.ServeOptions{Tokens: teamTokens}); err != nil { // for its history
		t.Fatal(err)
	}
	request := codemode.Request{Code: "await tools.fx.echo({})", Caller: "ops", Meta: []byte(`{"com.example/unkept": "by the record"}`)}
	meta := weak.Make(&request.Meta[0])
	expect(t, host.Host, request, "json {}")
	request.Meta = nil
	for tries := 0; meta.Value() != nil; tries++ { // a goroutine or stopped timer may not have let go yet
		runtime.GC()
		if tries == 500 {
			t.Fatal("the session or the history holds the request")
		}
		time.Sleep(10 * time.Millisecond)
	}
	expect(t, host.Host, codemode.Request{Code: "session.last.calls[0].tool", Caller: "ops"}, "text fx.echo")
}

func TestMalformedResultDoesNotCorruptLastRun(t *testing.T) {
	host := newHost(t, codemode.Options{})
	execute(t, host, script(`await tools.fx.echo({n: 1}); await tools.fx.raw({result: '{"content":[],"structuredContent":{"x":NaN}}'})`))
	expect(t, host, script("return session.last.calls.map(c => c.result)"), `json [{"n":1},"{\"x\":NaN}"]`)
}

func TestReferencedLastRunSurvivesPaging(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Result: 10_000, Output: 1000}})
	expect(t, host, script("return 'x'.repeat(20000)"), "has session.last.value holds all of it")
	for range 2 {
		expect(t, host, script("return session.last.value.length"), "json 20000")
	}
}
