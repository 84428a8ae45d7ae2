package upstream_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/rawjson"
)

// A mockRequest is one message to a mockServer.
type mockRequest struct {
	*http.Request
	writer     http.ResponseWriter
	id, method string
	params     []byte
	body       []byte
	count      int // of the requests with this method so far, including this one
}

func (r *mockRequest) sendResult(format string, values ...any) {
	writeResult(r.writer, r.id, fmt.Sprintf(format, values...))
}

func (r *mockRequest) sendError(object string) {
	r.writer.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(r.writer, `{"jsonrpc":"2.0","id":%s,"error":%s}`, r.id, object)
}

// A mockServer is a Streamable HTTP server with one tool, t, and a handler for each method that a test changes.
type mockServer struct {
	isModern  bool
	intercept func(*mockRequest) (handled bool) // may be nil
	handlers  map[string]func(*mockRequest)

	mu     sync.Mutex
	counts map[string]int
}

func (s *mockServer) countRequests(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[method]
}

func (s *mockServer) newPool(t *testing.T) *upstream.Pool {
	return newPool(t, upstream.Options{}, serveHTTP(t, s))
}

func (s *mockServer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r := &mockRequest{
		Request: request, writer: w, body: body,
		id: string(rawjson.Get(body, "id")), method: rawjson.Text(rawjson.Get(body, "method")), params: rawjson.Get(body, "params"),
	}
	s.mu.Lock()
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	s.counts[r.method]++
	r.count = s.counts[r.method]
	s.mu.Unlock()
	if s.intercept != nil && s.intercept(r) {
		return
	}
	switch handle := s.handlers[r.method]; {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case handle != nil:
		handle(r)
	case r.id == "" || r.method == "":
		w.WriteHeader(http.StatusAccepted)
	case r.method == "server/discover" && s.isModern:
		r.sendResult(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
	case r.method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(r.count))
		r.sendResult(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`)
	case r.method == "tools/list":
		r.sendResult(`{"tools":[{"name":"t"}]}`)
	case r.method == "tools/call", r.method == "ping":
		r.sendResult(`{"structuredContent":"served"}`)
	default:
		r.sendError(`{"code":-32601,"message":"Method not found"}`)
	}
}

func (r *mockRequest) hasText(text string) bool { return bytes.Contains(r.body, []byte(text)) }

func (p testCall) asReadOnly() testCall {
	p.ReadOnly = true
	return p
}
