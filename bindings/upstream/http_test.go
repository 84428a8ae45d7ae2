package upstream_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
)

// scriptedServer is a legacy HTTP server that leaves tools/call and the resuming of streams to the test.
type scriptedServer struct {
	call     func(w http.ResponseWriter, r *http.Request, id string)
	resume   http.HandlerFunc
	expire   func(w http.ResponseWriter, id string) // if set, handles the first session's calls
	sessions atomic.Int32
	calls    atomic.Int32
	deletes  atomic.Int32
	cancels  atomic.Int32
}

func (s *scriptedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		ID     jsontext.Value
		Method string
	}
	_ = json.UnmarshalRead(r.Body, &message, json.MatchCaseInsensitiveNames(true))
	switch id := string(message.ID); {
	case r.Method == http.MethodDelete:
		s.deletes.Add(1)
	case s.expire != nil && r.Header.Get("Mcp-Session-Id") == "1" && (message.Method == "ping" || message.Method == "tools/call"):
		s.expire(w, id)
	case message.Method == "ping":
		writeResult(w, id, "{}")
	case r.Header.Get("Last-Event-ID") != "":
		s.resume(w, r)
	case r.Method == http.MethodGet:
		<-r.Context().Done() // withholds even the headers
	case message.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.sessions.Add(1)))
		writeResult(w, id, `{"protocolVersion":"2025-06-18","capabilities":{"tools":true},"serverInfo":7}`)
	case message.Method == "tools/list":
		writeResult(w, id, `{"tools":[{"name":"t"}]}`)
	case message.Method == "tools/call":
		s.calls.Add(1)
		s.call(w, r, id)
	case message.Method == "notifications/cancelled":
		s.cancels.Add(1)
	case id == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		http.Error(w, "no session", http.StatusBadRequest)
	}
}

func writeResult(w http.ResponseWriter, id, result string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, "{\n\"jsonrpc\": \"2.0\",\n\"id\": %s,\n\"result\": %s\n}\n", id, result)
}

func writeEventStream(w http.ResponseWriter, format string, values ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, format, values...)
	w.(http.Flusher).Flush()
}

func newErrorResponder(status int, message string) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, id string) {
		http.Error(w, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":%q}}`, id, message), status)
	}
}

func TestToolErrorIsNotTreatedAsExpiredSession(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound} {
		server := &scriptedServer{call: func(w http.ResponseWriter, _ *http.Request, id string) {
			newErrorResponder(status, "invalid session id")(w, id)
		}}
		result := newCall("t", "{}").start(newPool(t, upstream.Options{}, serveHTTP(t, server))).awaitResult(t)
		assertContains(t, result.Err, "invalid session id")
		assertEqual(t, result.Sent, true)
		assertEqual(t, server.calls.Load(), 1)
	}
}

func TestAnExpiredSessionIsRenewed(t *testing.T) {
	t.Parallel()
	for _, expire := range []func(http.ResponseWriter, string){
		func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusNotFound) },
		newErrorResponder(http.StatusNotFound, "Session not found"),
		newErrorResponder(http.StatusBadRequest, "No valid session ID provided"),
	} {
		server := &scriptedServer{expire: expire, call: func(w http.ResponseWriter, r *http.Request, id string) {
			writeResult(w, id, `{"structuredContent":"`+r.Header.Get("Mcp-Protocol-Version")+`"}`)
		}}
		pool := newPool(t, upstream.Options{}, serveHTTP(t, server))
		var probes []testCall
		for range 20 {
			probes = append(probes, newCall("t", "{}").start(pool))
		}
		for _, p := range probes {
			assertEqual(t, p.awaitValue(t), `"2025-06-18"`)
		}
		assertEqual(t, server.calls.Load(), 20)
		assertEqual(t, server.sessions.Load(), 2)
		pool.Close()
		assertEqual(t, server.deletes.Load(), 2)
	}
}

func TestACallThatMayHaveRunIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for expected, fail := range map[string]func(http.ResponseWriter){
		"closed the connection":     func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"before it responded":       func(w http.ResponseWriter) { writeEventStream(w, ": nothing\n\n") },
		"HTTP 502 Bad Gateway: odd": func(w http.ResponseWriter) { http.Error(w, "odd", http.StatusBadGateway) },
		"text/html":                 func(w http.ResponseWriter) { fmt.Fprint(w, "<html>Sign in</html>") },
		"limits.result":             func(w http.ResponseWriter) { fmt.Fprint(w, strings.Repeat(" ", 50_000)) },
	} {
		server := &scriptedServer{}
		server.call = func(w http.ResponseWriter, _ *http.Request, id string) {
			if server.calls.Load() == 2 {
				fail(w)
			} else {
				writeResult(w, id, "{}")
			}
		}
		pool := newPool(t, upstream.Options{Limits: &limits.Limits{Result: 10_000}}, serveHTTP(t, server))
		callTool(t, pool, "t", "{}")
		result := newCall("t", "{}").start(pool).awaitResult(t)
		assertContains(t, result.Err, `server "fx"`, expected)
		assertEqual(t, result.Sent, true)
		callTool(t, pool, "t", "{}")
		assertEqual(t, server.calls.Load(), 3)
	}
}

func TestCancelAndCloseNotifyHTTPServer(t *testing.T) {
	t.Parallel()
	server := &scriptedServer{call: func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() }}
	pool := newPool(t, upstream.Options{}, serveHTTP(t, server))
	first := newCall("t", "{}").start(pool)
	newCall("t", "{}").start(pool)
	waitUntil(t, "both calls have arrived", func() bool { return server.calls.Load() == 2 })
	first.Cancel()
	pool.Close()
	waitUntil(t, "both are cancelled", func() bool { return server.cancels.Load() == 2 })
}

func TestAStreamIsResumed(t *testing.T) {
	t.Parallel()
	server := &scriptedServer{
		call: func(w http.ResponseWriter, _ *http.Request, id string) {
			writeEventStream(w, "id: %s\nretry: 10\ndata:\n\n", id)
		},
		resume: func(w http.ResponseWriter, r *http.Request) {
			writeEventStream(w, "event: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\r\ndata: \"result\":{\"structuredContent\":1}}\r\n\r\n", r.Header.Get("Last-Event-ID"))
			<-r.Context().Done()
		},
	}
	assertEqual(t, callTool(t, newPool(t, upstream.Options{}, serveHTTP(t, server)), "t", "{}"), "1")
	assertEqual(t, server.calls.Load(), 1)
}

func TestOversizedEventFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	for _, handler := range []http.Handler{testserver.NewHTTP(false), sseHandler()} {
		pool := newPool(t, upstream.Options{Limits: &limits.Limits{Result: 10_000}}, serveHTTP(t, handler))
		assertContains(t, newCall("echo", `{"pad":"%s"}`, strings.Repeat("x", 200_000)).start(pool).awaitResult(t).Err, "limits.result")
		assertEqual(t, callTool(t, pool, "echo", `{"n":1}`), `{"n":1}`)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	var dialled atomic.Int32
	server := httptest.NewUnstartedServer(&scriptedServer{call: func(w http.ResponseWriter, _ *http.Request, id string) {
		together.Done()
		together.Wait()
		writeEventStream(w, `data: {"jsonrpc":"2.0","id":%s,"result":{}}`+"\n\n", id)
	}})
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dialled.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	pool := newPool(t, upstream.Options{}, upstream.Config{Name: "fx", URL: server.URL})
	for range 8 {
		together.Add(100)
		var probes []testCall
		for range 100 {
			probes = append(probes, newCall("t", "{}").start(pool))
		}
		for _, p := range probes {
			p.awaitValue(t)
		}
	}
	// A round may begin while the last one's streams are still ending.
	if n := dialled.Load(); n > 300 {
		t.Errorf("800 calls, 100 at a time, took %d connections", n)
	}
}

func TestHeadersStayAtTheirOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was sent a request") }))
	mux := http.NewServeMux()
	handler := testserver.NewHTTP(true)
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL+"/mcp?key=hidden", http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.HandleFunc("GET /sse", func(w http.ResponseWriter, _ *http.Request) {
		writeEventStream(w, "event: endpoint\ndata: %s\n\n", elsewhere.URL)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	base := serveHTTP(t, mux).URL
	try := func(path, token string) error {
		return awaitServer(t, newPool(t, upstream.Options{}, upstream.Config{Name: "fx", URL: base + path, Headers: map[string]string{"authorization": "Bearer " + token}}))
	}
	assertEqual(t, try("/moved", "right"), nil)
	assertContains(t, try("/away", "right"), "redirects to "+elsewhere.URL+"/mcp, which is another origin")
	assertContains(t, try("/sse", "right"), "another origin")
	assertContains(t, try("/mcp", "wrong"), "401", "check the credentials")
	assertContains(t, try("/absent", "right"), "404")
}

func TestUnreachableHTTPServer(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	server := httptest.NewServer(&scriptedServer{call: func(w http.ResponseWriter, r *http.Request, _ string) {
		writeEventStream(w, "id: 1\nretry: 60000\ndata:\n\n")
		close(arrived)
		<-r.Context().Done()
	}})
	pool := newPool(t, upstream.Options{}, upstream.Config{Name: "fx", URL: server.URL + "/?key=hidden"})
	inFlight := newCall("t", "{}").start(pool)
	<-arrived
	server.Listener.Close()
	server.CloseClientConnections()
	server.Close()
	assertContains(t, inFlight.awaitResult(t).Err, `server "fx"`, "closed the connection")
	next := newCall("t", "{}").start(pool).awaitResult(t)
	assertContains(t, next.Err, "cannot be reached")
	assertEqual(t, next.Sent || strings.Contains(next.Err.Error(), "hidden"), false)
	assertEqual(t, pool.Status()[0].State, bindings.Failed)
}

func TestSuccessfulCallResetsBackoff(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	server := &scriptedServer{call: func(w http.ResponseWriter, _ *http.Request, id string) { writeResult(w, id, "{}") }}
	down.Store(true)
	pool := newPool(t, upstream.Options{}, serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !down.Load():
			server.ServeHTTP(w, r)
		case r.Header.Get("Mcp-Session-Id") != "":
			w.WriteHeader(http.StatusNotFound)
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	})))
	for _, failures := range []int{4, 3} { // after six in a row, a call would be rejected
		down.Store(true)
		for range failures {
			if err := newCall("t", "{}").start(pool).awaitResult(t).Err; err == nil || strings.Contains(err.Error(), "started again in") {
				t.Fatalf("got %v", err)
			}
		}
		down.Store(false)
		callTool(t, pool, "t", "{}")
	}
}

func TestListenStreamRetriesAfterTransientError(t *testing.T) {
	t.Parallel()
	var opened atomic.Int32
	server := &scriptedServer{}
	pool := newPool(t, upstream.Options{}, serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			server.ServeHTTP(w, r)
			return
		}
		w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusMethodNotAllowed}[opened.Add(1)-1])
	})))
	assertEqual(t, awaitServer(t, pool), nil)
	waitUntil(t, "the stream is asked for a third time", func() bool { return opened.Load() == 3 })
}

func TestInputRequiredWithoutRequestsHitsRoundLimit(t *testing.T) {
	t.Parallel()
	modern := testserver.NewHTTP(true)
	pool := newPool(t, upstream.Options{}, serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") != "tools/call" {
			modern.ServeHTTP(w, r)
			return
		}
		var request struct{ ID jsontext.Value }
		_ = json.UnmarshalRead(r.Body, &request, json.MatchCaseInsensitiveNames(true))
		writeResult(w, string(request.ID), `{"resultType":"input_required","requestState":"later"}`)
	})))
	assertContains(t, newCall("echo", "{}").start(pool).awaitResult(t).Err, "it is busy")
}

func BenchmarkHTTPCall(b *testing.B) {
	server := &scriptedServer{call: func(w http.ResponseWriter, _ *http.Request, id string) {
		writeEventStream(w, `data: {"jsonrpc":"2.0","id":%s,"result":{}}`+"\n\n", id)
	}}
	pool := newPool(b, upstream.Options{}, serveHTTP(b, server))
	b.ReportAllocs()
	for b.Loop() {
		callTool(b, pool, "t", "{}")
	}
}
