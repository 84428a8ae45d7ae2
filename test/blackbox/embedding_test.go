package blackbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func TestHooksReceiveEveryCall(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	host := newHost(t, codemode.Options{
		Limits: limits.Limits{Grace: time.Millisecond},
		BeforeCall: func(_ context.Context, call codemode.Call) error {
			if call.Tool == "counter" {
				return errors.New("over budget")
			}
			return nil
		},
		AfterCall: func(_ context.Context, call codemode.Call, result json.RawMessage, err error) {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, fmt.Sprintf("%s %s.%s%s %s %v", call.Session.ID, call.Server, call.Tool, call.Input, result, err != nil))
		},
	})
	code := "await tools.fx.echo({n: 1}); await tools.fx.paint({}).catch(() => {}); tools.fx.sleep({ms: 600000}); return tools.fx.counter({add: 1}).catch(e => e.message)"
	expect(t, host, codemode.Request{Code: code, Session: "s"}, "has over budget")
	slices.Sort(seen)
	if expected := []string{`s fx.counter{"add":1}  true`, `s fx.echo{"n":1} {"n":1} false`, `s fx.paint{}  true`, `s fx.sleep{"ms":600000}  true`}; !slices.Equal(seen, expected) {
		t.Errorf("saw %q", seen)
	}
}

func TestGoFunctions(t *testing.T) {
	type input struct {
		Count int `json:"count"`
	}
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{
		codemode.Func("go", "repeat", "Repeat the session id.", func(ctx context.Context, in input) (string, error) {
			return strings.Repeat(codemode.SessionOf(ctx).ID, in.Count), nil
		}),
	}})
	expect(t, host, codemode.Request{Code: "return [await tools.go.repeat({count: 2})]", Session: "[]"}, `json ["[][]"]`)
	expect(t, host, script("await tools.go.repeat({count: 'two'})"), "error count: number", "has Promise<string>")
	expect(t, host, script("await tools.go.repeat({count: -1})"), "error panic")
}

func TestToolsForBuildsOncePerKeyAndRetriesFailure(t *testing.T) {
	var builds atomic.Int64
	host := newHost(t, codemode.Options{ToolsFor: func(s codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
		return s.Caller, func(context.Context) (codemode.ToolSet, error) {
			if builds.Add(1) == 2 {
				return codemode.ToolSet{}, errors.New("directory is down")
			}
			whoami := codemode.Func(s.Caller, "whoami", "", func(context.Context, struct{}) (string, error) { return s.Caller, nil })
			return codemode.ToolSet{Tools: []codemode.Tool{whoami}}, nil
		}
	}})
	const code = "return [Object.keys(tools), 'a' in tools && await tools.a.whoami()]"
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			expect(t, host, codemode.Request{Code: code, Caller: "a", Session: fmt.Sprint(i)}, `json [["a","fx"],"a"]`)
		})
	}
	group.Wait()
	if result, err := host.Execute(t.Context(), codemode.Request{Code: code, Caller: "b"}); result != nil || !strings.Contains(fmt.Sprint(err), "directory is down") {
		t.Errorf("got %v, %v", result, err)
	}
	expect(t, host, codemode.Request{Code: code, Caller: "b"}, `json [["b","fx"],false]`)
	expect(t, host, script(code), `json [["fx"],false]`)
	if builds.Load() != 3 {
		t.Errorf("%d builds", builds.Load())
	}
}

func TestCloseStopsRunningScripts(t *testing.T) {
	started := make(chan struct{})
	signal := codemode.Func("go", "started", "", func(context.Context, struct{}) (any, error) { close(started); return nil, nil })
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{signal}})
	go func() {
		<-started
		host.Close()
	}()
	expect(t, host, script("tools.go.started(); for (;;);"), "error closed")
	if _, err := host.Execute(t.Context(), script("1")); !errors.Is(err, codemode.ErrClosed) {
		t.Error(err)
	}
}

func TestNewRejectsInvalidOptions(t *testing.T) {
	none := func(context.Context, struct{}) (any, error) { return nil, nil }
	for expected, options := range map[string]codemode.Options{
		"budget":          {Budget: 50},
		"at least 32 MiB": {Limits: limits.Limits{Memory: 512}},
		"effect":          {Permissions: []codemode.Rule{{Action: "*", Effect: "alow"}}},
		"two tools":       {Tools: []codemode.Tool{codemode.Func("a", "b", "", none), codemode.Func("a", "b", "", none)}},
		"two sources":     {Tools: []codemode.Tool{codemode.Func("fx", "b", "", none)}, Servers: faulty()},
		"struct or a ":    {Tools: []codemode.Tool{codemode.Func("a", "b", "", func(context.Context, int) (int, error) { return 0, nil })}},
	} {
		if _, err := codemode.New(options); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestPanicInHookFailsAtMostOneCall(t *testing.T) {
	host := newHost(t, codemode.Options{
		Servers: faulty(), Limits: limits.Limits{Runs: 1},
		BeforeCall: func(_ context.Context, call codemode.Call) error {
			if call.Tool == "counter" {
				panic("before")
			}
			return nil
		},
		AfterCall: func(context.Context, codemode.Call, json.RawMessage, error) { panic("after") },
		Ask:       func(context.Context, codemode.Question) (codemode.Answer, error) { panic("ask") },
		ToolsFor: func(s codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
			return s.Caller, func(context.Context) (codemode.ToolSet, error) { panic("build") }
		},
	})
	expect(t, host, script("await tools.fx.counter({})"), "error was not called: panic: before")
	expect(t, host, script("await tools.fx.wipe({})"), "error was not called", "has panic: ask")
	expect(t, host, codemode.Request{Code: "await tools.fx.echo({n: 1})", Progress: func(float64, string) { panic("progress") }}, `json {"n":1}`)
	if _, err := host.Execute(t.Context(), codemode.Request{Code: "1", Caller: "tenant"}); err == nil || !strings.Contains(err.Error(), "panic: build") {
		t.Error(err)
	}
}

func TestSecretsAreMaskedInResultsOfEverySource(t *testing.T) {
	const secret = "k3y-0123456789"
	server := testserver.Config("fx")
	server.Secrets = []string{secret}
	host := newHost(t, codemode.Options{
		Servers: []codemode.Server{server},
		Scripts: writeScripts(t, map[string]string{"build.ts": "return 'k3y-' + '0123456789'"}),
		Tools: []codemode.Tool{
			codemode.Func("go", "value", "", func(context.Context, struct{}) (string, error) { return secret, nil }),
			codemode.Func("go", "fail", "", func(context.Context, struct{}) (string, error) { return "", errors.New("bad key " + secret) }),
		},
	})
	for _, call := range []string{"go.value()", "go.value.raw()", "go.fail().catch(e => e.message)", "scripts.build()"} {
		expect(t, host, script("return tools."+call), "has redacted", "lacks "+secret)
	}
}

func TestRequestIDBecomesRunID(t *testing.T) {
	id := run.NewID()
	result := execute(t, newHost(t, codemode.Options{}), codemode.Request{ID: id, Code: "1"})
	if result.ID != id {
		t.Errorf("the run id is %s, expected %s", result.ID, id)
	}
}
