package blackbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestMountIsolatesTokensWithoutUserID(t *testing.T) {
	s := newServedHost(t, codemode.Options{})
	server := mcp.NewServer(&mcp.Implementation{Name: "embedder"}, nil)
	s.Mount(server)
	verifyToken := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, nil
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	httpServer := httptest.NewServer(auth.RequireBearerToken(verifyToken, nil)(handler))
	t.Cleanup(httpServer.Close)
	s.url = httpServer.URL
	runAs := func(caller, code string, meta mcp.Meta) string {
		params := newExecuteParams(code)
		params.Meta = meta
		return callForText(t, connectClient(t, s.newHTTPTransport(caller), modernEra, nil), params)
	}
	named := mcp.Meta{"ai.opencode/sessionID": "same"}
	assertContains(t, runAs("ops", `session.set("k", "mine")`, nil), "names no session")
	runAs("ops", `session.set("k", "mine")`, named)
	assertContains(t, runAs("ops", `return session.get("k") ?? "none"`, named), "mine")
	assertContains(t, runAs("docs", `return session.get("k") ?? "none"`, named), "none")
}

func TestHTTPRequiresToken(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	routes := listDocumentedRoutes(t)
	for _, route := range []string{"GET /", "POST /", "GET /metrics", "POST /mcp", "GET /mcp", "DELETE /mcp", "OPTIONS /mcp", "GET /healthz/../api/runs", "GET /api/runs?token=token-of-ops"} {
		routes[route] = ""
	}
	for route := range routes {
		for _, authorization := range []string{"", "Bearer ", "Bearer token-of", "Basic token-of-ops"} {
			s.fetchBody(t, 401, "", route, "{}", "Authorization", authorization)
		}
	}
	s.fetchBody(t, 200, "", "GET /healthz", "")
	s.fetchBody(t, 401, "", "POST /", "token=wrong", "Content-Type", "application/x-www-form-urlencoded")
	assertContains(t, s.fetchBody(t, 200, "", "POST /", "token=token-of-ops", "Content-Type", "application/x-www-form-urlencoded"), "run-list")
	for _, tokens := range []map[string]string{nil, {"a": " "}, {"a": "same", "b": "same"}} {
		if _, err := s.Handler(codemode.ServeOptions{Tokens: tokens}); err == nil {
			t.Errorf("served with the tokens %q", tokens)
		}
	}
}

func TestCallerTokensAreRedactedFromToolResults(t *testing.T) {
	s := newServedHost(t, codemode.Options{ToolsFor: func(session codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
		return session.ID, func(context.Context) (codemode.ToolSet, error) {
			return codemode.ToolSet{Servers: []codemode.Server{testserver.Config("own")}}, nil
		}
	}})
	expectEchoedToken := func(session, expected string) {
		code := `Promise.all([tools.fx, tools.own].map(async server => (await server.echo({found: "token-of-" + "docs"})).found))`
		expect(t, s.Host, codemode.Request{Code: code, Session: session}, fmt.Sprintf("json [%q,%[1]q]", expected))
	}
	expectEchoedToken("before", "token-of-docs")
	s.listen(t, codemode.ServeOptions{})
	expectEchoedToken("before", redact.Mask)
	expectEchoedToken("after", redact.Mask)
}

func TestHTTPChecksHostAndOrigin(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{AllowedHosts: []string{"Tools.example"}, AllowedOrigins: []string{"https://board.example/"}})
	for _, c := range []struct {
		status        int
		header, value string
	}{
		{200, "Host", "localhost:1"}, {200, "Host", "[::1]:1"}, {200, "Host", "tools.example:443"}, {403, "Host", "other.example"}, {403, "Host", "localhost.other.example"},
		{200, "Origin", s.url}, {200, "Origin", "https://board.example"}, {403, "Origin", "http://board.example"}, {403, "Origin", "null"}, {403, "Origin", "http://127.0.0.1:1"},
	} {
		s.fetchBody(t, c.status, "ops", "GET /api/runs", "", c.header, c.value)
	}
	s.fetchBody(t, 204, "", "OPTIONS /mcp", "", "Origin", "https://board.example")
	s.fetchBody(t, 403, "ops", "POST /mcp", "{}", "Origin", "https://other.example")
	assertContains(t, s.fetchBody(t, 413, "ops", "POST /mcp", `{"id":7,"params":"`+strings.Repeat("x", 9<<20)+`"}`), `"id":7`, "limits.source")
}

func TestHTTPIsolatesCallers(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	readOpsEvent := s.openEventStream(t, "ops", "")
	readDocsEvent := s.openEventStream(t, "docs", "?after=0")
	s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(`session.set("k", "private")`, "same", true))
	id := getString(s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody(`return tools.fx.wipe({})`, "same", false)), "id")
	question := getString(readOpsEvent("question.asked"), "question", "id")

	named := strings.NewReplacer("{run}", id, "{session}", "same", "{call}", "1", "{question}", question)
	for route := range listDocumentedRoutes(t) {
		if strings.Contains(route, "{") {
			s.fetchBody(t, 404, "docs", named.Replace(route), `{"decision":"once"}`)
		}
	}
	for _, list := range []string{"runs", "runs?session=same", "sessions", "questions"} {
		assertContains(t, s.fetchBody(t, 200, "docs", "GET /api/"+list, ""), `"items":[]`)
	}
	own := s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody(`return session.keys()`, "same", true))
	assertContains(t, own, `"value":[]`)
	assertContains(t, readDocsEvent(""), getString(own, "id"))
	assertContains(t, s.fetchBody(t, 200, "docs", "POST /api/sessions/same/interrupt", ""), `"interrupted":0`)

	session := connectClient(t, s.newHTTPTransport("ops"), legacyEra, nil)
	for _, method := range []string{"POST", "GET", "DELETE"} {
		s.fetchBody(t, 404, "docs", method+" /mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", session.ID())
	}
	assertContains(t, callForText(t, session, newExecuteParams("return 1")), "1")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id, ""), `"status":"waiting"`)
}
