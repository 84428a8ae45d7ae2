package upstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

const legacy, modern = "2025-11-25", "2026-07-28"

func serveHTTP(t testing.TB, handler http.Handler) upstream.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return upstream.Config{Name: "fx", URL: server.URL}
}

func sseHandler() http.Handler {
	server := testserver.NewSDK()
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// forEachTransport runs a test against the SDK's server on every transport and in each era.
func forEachTransport(t *testing.T, test func(*testing.T, *upstream.Pool)) {
	t.Parallel()
	for _, strategy := range []struct {
		name, protocol string
		config         func(*testing.T) upstream.Config
	}{
		{"stdio", modern, func(*testing.T) upstream.Config { return testserver.Config("fx", "-sdk") }},
		{"modern HTTP", modern, func(t *testing.T) upstream.Config { return serveHTTP(t, testserver.NewHTTP(true)) }},
		{"legacy HTTP", legacy, func(t *testing.T) upstream.Config { return serveHTTP(t, testserver.NewHTTP(false)) }},
		{"fallback to SSE", legacy, func(t *testing.T) upstream.Config { return serveHTTP(t, sseHandler()) }},
	} {
		t.Run(strategy.name, func(t *testing.T) {
			pool := newPool(t, upstream.Options{}, strategy.config(t))
			if err := awaitServer(t, pool); err != nil {
				t.Fatal(err)
			}
			assertEqual(t, pool.Status()[0].Protocol, strategy.protocol)
			test(t, pool)
		})
	}
}

func TestCallsOverEachTransport(t *testing.T) {
	forEachTransport(t, func(t *testing.T, pool *upstream.Pool) {
		for _, input := range []string{`{"z":9007199254740993,"a":1.10}`, `{"region":"eu"}`, `{"region":" Zürich\n"}`, `{"pad":"` + strings.Repeat("x", 300_000) + `"}`} {
			assertEqual(t, callTool(t, pool, "echo", "%s", input), input)
		}
		meta := newCall("meta", "{}")
		meta.Meta = []byte(`{"ai.opencode/sessionID":"s"}`)
		assertContains(t, meta.start(pool).awaitValue(t), `"ai.opencode/sessionID":"s"`)
		assertContains(t, newCall("absent", "{}").start(pool).awaitResult(t).Err, `server "fx"`, "unknown tool", "-32602")
		assertEqual(t, pool.Servers()[0].Instructions, "Built on the SDK.")

		slow := newCall("sleep", `{"ms":5000}`).start(pool)
		callTool(t, pool, "echo", "{}")
		slow.Cancel()
		assertContains(t, slow.awaitResult(t).Err, "the call was cancelled")
	})
}

func TestResourcesAndPrompts(t *testing.T) {
	forEachTransport(t, func(t *testing.T, pool *upstream.Pool) {
		assertEqual(t, listToolNames(pool), "ask echo learn list_prompts meta sleep list_resources read_resource mcp_list_prompts get_prompt")
		assertEqual(t, pool.Status()[0].Tools, 6)
		assertContains(t, callTool(t, pool, "list_resources", "{}"), "note://one", "note://two", `"resourceTemplates":[{`)
		assertEqual(t, callTool(t, pool, "read_resource", `{"uri":"note://day/3"}`), `{"contents":[{"uri":"note://day/3","text":"text of note://day/3"}]}`)
		assertEqual(t, callTool(t, pool, "mcp_list_prompts", "{}"), `{"prompts":[{"name":"greet"}]}`)
		assertEqual(t, callTool(t, pool, "list_prompts", `{"real":true}`), `{"real":true}`)
		assertContains(t, callTool(t, pool, "get_prompt", `{"name":"greet","arguments":{"who":"all"}}`), "Greet all")
		assertContains(t, newCall("read_resource", `{"uri":"note://none"}`).start(pool).awaitResult(t).Err, "not found", "note://none")
		for _, tool := range pool.Servers()[0].Tools[6:] {
			assertEqual(t, jsontext.Value(tool.InputSchema).IsValid() && jsontext.Value(tool.OutputSchema).IsValid(), true)
		}
	})
}

func TestAnnouncedToolsAppear(t *testing.T) {
	forEachTransport(t, func(t *testing.T, pool *upstream.Pool) {
		waitUntil(t, "the new tool is listed", func() bool {
			callTool(t, pool, "learn", `{"text":"juggle"}`) // again, in case the subscription was not yet open
			time.Sleep(50 * time.Millisecond)
			return strings.Contains(listToolNames(pool), "juggle")
		})
	})
}

// withPrompter gives the call a person who answers with the session's name and the question.
func (p testCall) withPrompter(session string) testCall {
	p.Elicit = func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
		var question struct{ Message string }
		if err := jsonv2.Unmarshal(params, &question, jsonv2.MatchCaseInsensitiveNames(true)); err != nil {
			return nil, err
		}
		return []byte("{\n" + `"action": "accept", "content": {"name": "` + session + " heard " + question.Message + `"}}`), nil
	}
	return p.inSession(session)
}

func TestElicitationOverEachTransport(t *testing.T) {
	forEachTransport(t, func(t *testing.T, pool *upstream.Pool) {
		assertEqual(t, newCall("ask", `{"text":"who?"}`).withPrompter("a").start(pool).awaitValue(t), `{"action":"accept","content":{"colour":"red","name":"a heard who?"}}`)
		unasked := newCall("ask", `{"text":"who?"}`).inSession("a").start(pool).awaitResult(t)
		assertEqual(t, extractContent(unasked), `{"action":"cancel"}`)
		assertContains(t, unasked.Notice, `"who?"`, "nobody can be asked")
	})
}

func TestAttributedElicitationReachesItsSession(t *testing.T) {
	t.Parallel()
	for _, config := range []upstream.Config{testserver.Config("fx", "-sdk"), serveHTTP(t, testserver.NewHTTP(false))} {
		pool := newPool(t, upstream.Options{}, config)
		var probes []testCall
		for _, session := range strings.Fields("a b c d e f") {
			probes = append(probes, newCall("ask", `{"text":"%s"}`, session).withPrompter(session).start(pool))
		}
		for _, p := range probes {
			assertContains(t, p.awaitValue(t), p.Session+" heard "+p.Session)
		}
	}
}

func TestAmbiguousElicitationReachesNoOtherSession(t *testing.T) {
	t.Parallel()
	t.Run("waits until the other session's call ends", func(t *testing.T) {
		t.Parallel()
		pool := newMisbehavingPool(t)
		newCall("sleep", `{"ms":300}`).withPrompter("b").start(pool)
		assertContains(t, newCall("ask", `{"text":"a"}`).withPrompter("a").start(pool).awaitValue(t), "a heard a")
	})
	t.Run("two sessions ask at once", func(t *testing.T) {
		t.Parallel()
		pool := newMisbehavingPool(t)
		a := newCall("ask", `{"text":"a"}`).withPrompter("a")
		b := newCall("ask", `{"text":"b"}`).withPrompter("b")
		pool.Start(a.Invocation, b.Invocation)
		for p, other := range map[testCall]string{a: "b", b: "a"} {
			if result := p.awaitResult(t); strings.Contains(extractContent(result), other+" heard") {
				t.Errorf("%s was asked in place of %s", other, p.Session)
			} else if extractContent(result) == `{"action":"cancel"}` {
				assertContains(t, result.Notice, "several sessions")
			}
		}
	})
	t.Run("the call behind it was cancelled", func(t *testing.T) {
		t.Parallel()
		pool := newMisbehavingPool(t)
		callTool(t, pool, "echo", "{}")
		newCall("ask", `{"text":"a","ms":100}`).inSession("a").start(pool).Cancel()
		bystander := newCall("sleep", `{"ms":400}`).inSession("b")
		bystander.Elicit = func(context.Context, json.RawMessage) (json.RawMessage, error) {
			t.Error("b was shown a's question")
			return nil, errors.New("no")
		}
		bystander.start(pool).awaitValue(t)
	})
}

func TestElicitationPausesExecutionTimeout(t *testing.T) {
	t.Parallel()
	config := testserver.Config("fx", "-faults")
	config.ExecutionTimeout = time.Second
	p := newCall("ask", "{}")
	p.Elicit = func(context.Context, json.RawMessage) (json.RawMessage, error) {
		time.Sleep(1200 * time.Millisecond)
		return []byte(`{"action":"decline"}`), nil
	}
	assertEqual(t, p.start(newPool(t, upstream.Options{}, config)).awaitValue(t), `{"action":"decline"}`)
}

func TestServersThatMishandleTheProbe(t *testing.T) {
	t.Parallel()
	for how, starts := range map[string]int{"error": 1, "null": 1, "ignore": 1, "exit": 2, "hang": 2} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			log := newStartLog(t)
			options := upstream.Options{CacheDir: t.TempDir()}
			config := testserver.Config("fx", "-probe="+how, log.flag())
			for run := range 2 { // the second run reads the strategy from the cache
				pool := newPool(t, options, config)
				assertEqual(t, callTool(t, pool, "echo", `{"n":1}`), `{"n":1}`)
				assertEqual(t, pool.Status()[0].Protocol, legacy)
				assertEqual(t, len(log.readPIDs()), starts+run)
				pool.Close()
			}
		})
	}
}

func TestSlowStartupIsNotTreatedAsHang(t *testing.T) {
	t.Parallel()
	log := newStartLog(t)
	pool := newMisbehavingPool(t, "-sdk", "-delay=2s", log.flag())
	assertEqual(t, awaitServer(t, pool), nil)
	assertEqual(t, pool.Status()[0].Protocol, modern)
	assertEqual(t, len(log.readPIDs()), 1)
}
