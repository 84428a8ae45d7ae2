package blackbox_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

const incrementCounter = "return (await tools.fx.counter({add: 1})).count"

func reloadHost(t *testing.T, host *codemode.Host, options codemode.Options) {
	t.Helper()
	if err := host.Reload(options); err != nil {
		t.Fatal(err)
	}
}

// A barrier is the tool test.pause, which blocks until resume is called.
type barrier struct {
	tool    codemode.Tool
	reached chan struct{}
	resume  func()
}

func newBarrier() *barrier {
	resumed := make(chan struct{})
	b := &barrier{reached: make(chan struct{}, 1), resume: sync.OnceFunc(func() { close(resumed) })}
	b.tool = codemode.Func("test", "pause", "Wait.", func(ctx context.Context, _ struct{}) (bool, error) {
		b.reached <- struct{}{}
		select {
		case <-resumed:
		case <-ctx.Done():
		}
		return true, nil
	})
	return b
}

// runAround runs a script, calls action while the script is in test.pause, and checks the result.
func (b *barrier) runAround(t *testing.T, host *codemode.Host, request codemode.Request, action func(), checks ...string) {
	t.Helper()
	var running sync.WaitGroup
	defer running.Wait()
	defer b.resume()
	running.Go(func() { expect(t, host, request, checks...) })
	receiveWithTimeout(t, b.reached)
	action()
}

func TestReloadKeepsUnchangedServersAndSessions(t *testing.T) {
	host := newHost(t, codemode.Options{})
	expect(t, host, script(`session.set("kept", 7); `+incrementCounter), "json 1")
	unchanged := testserver.Config("fx")
	unchanged.Secrets = []string{"secret-0123456789"}
	reloadHost(t, host, codemode.Options{Servers: []codemode.Server{testserver.Config("added"), unchanged}})
	if err := host.Await(t.Context(), "added"); err != nil {
		t.Fatal(err)
	}
	expect(t, host, script(incrementCounter), "json 2", "has added")
	expect(t, host, script(`return [session.get("kept"), await tools.added.echo({a: 1})]`), `json [7, {"a": 1}]`)
	expect(t, host, script(`return tools.fx.echo({a: "secret-" + "0123456789"})`), "lacks secret-0123456789")

	reloadHost(t, host, codemode.Options{Servers: []codemode.Server{testserver.Config("fx", "-faults")}})
	expect(t, host, script(incrementCounter), "json 1")
	expect(t, host, script("await tools.added.echo({})"), "error does not exist")
	expect(t, host, script(`return tools.fx.echo({a: "secret-" + "0123456789"})`), "lacks secret-0123456789")
}

func TestRejectedReloadChangesNothing(t *testing.T) {
	host := newHost(t, codemode.Options{})
	expect(t, host, script(incrementCounter), "json 1")
	err := host.Reload(codemode.Options{
		Servers: []codemode.Server{testserver.Config("a"), testserver.Config("a")}, Permissions: []codemode.Rule{{Action: "*", Effect: "deny"}},
	})
	if err == nil {
		t.Fatal("two servers with one name were accepted")
	}
	expect(t, host, script(incrementCounter), "json 2")
}

func TestRunInFlightKeepsRemovedServer(t *testing.T) {
	pause := newBarrier()
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{pause.tool}})
	pause.runAround(t, host, script("await tools.fx.counter({add: 1}); await tools.test.pause({}); "+incrementCounter),
		func() { reloadHost(t, host, codemode.Options{}) }, "json 2")
	expect(t, host, script(incrementCounter), "error does not exist")
}

func TestRemovedTokenEndsStreamsAndStopsRuns(t *testing.T) {
	var writes inputLog
	pause := newBarrier()
	mock := startMockServer(t, mockTool{name: "add", annotations: additiveAnnotations, handle: func(ctx context.Context, input json.RawMessage) string {
		return writes.recordInput(ctx, input)
	}})
	updates := make(chan codemode.ServeOptions)
	s := newServedHost(t, codemode.Options{Servers: []codemode.Server{mock}, Tools: []codemode.Tool{pause.tool}}).listen(t, codemode.ServeOptions{Updates: updates})
	events := s.sendRequest(t, "docs", "GET /api/events", "")
	defer events.Body.Close()
	notifications := s.sendRequest(t, "docs", "GET /mcp", "", "Mcp-Session-Id", s.initializeSession(t, "docs"))
	defer notifications.Body.Close()
	readOtherEvent := s.openEventStream(t, "ops", "")

	pause.runAround(t, s.Host, codemode.Request{Caller: "docs", Code: "await tools.test.pause({}); await tools.m.add({})"}, func() {
		for range 2 { // the second send returns when the first update has been applied
			updates <- codemode.ServeOptions{Tokens: map[string]string{"ops": teamTokens["ops"]}}
		}
	}, "error revoked")
	if inputs := writes.listInputs(); len(inputs) > 0 {
		t.Errorf("a revoked caller's call was sent: %v", inputs)
	}
	for _, stream := range []*http.Response{events, notifications} {
		if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
			t.Errorf("a stream ended with the status %d and the error %v", stream.StatusCode, err)
		}
	}
	s.fetchBody(t, http.StatusUnauthorized, "docs", "GET /api/runs", "")
	s.fetchBody(t, http.StatusOK, "ops", "POST /api/runs", encodeRunBody("return 1", "", true))
	readOtherEvent("")
}

func TestRulesAfterReloadApplyToRunInFlight(t *testing.T) {
	servers := []codemode.Server{testserver.Config("fx")}
	denyCounter := []codemode.Rule{{Server: "fx", Action: "counter", Effect: "deny"}}
	for name, test := range map[string]struct {
		before []codemode.Rule
		after  codemode.Options
		check  string
	}{
		"a new deny rule":                      {nil, codemode.Options{Servers: servers, Permissions: denyCounter}, "error deny"},
		"a removed deny rule":                  {denyCounter, codemode.Options{Servers: servers}, "json 1"},
		"a deny rule removed with its server":  {denyCounter, codemode.Options{}, "error deny"},
		"a new deny rule for a removed server": {[]codemode.Rule{{Action: "*", Effect: "allow"}}, codemode.Options{Permissions: denyCounter}, "error deny"},
	} {
		t.Run(name, func(t *testing.T) {
			pause := newBarrier()
			host := newHost(t, codemode.Options{Tools: []codemode.Tool{pause.tool}, Permissions: test.before})
			// The computed name keeps the check before the first write from ending the run.
			request := script(`await tools.test.pause({}); return (await tools.fx[["coun", "ter"].join("")]({add: 1})).count`)
			pause.runAround(t, host, request, func() {
				reloadHost(t, host, test.after)
				reloadHost(t, host, test.after)
			}, test.check)
		})
	}
}
