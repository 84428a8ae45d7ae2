package blackbox_test

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
)

func TestClosedStdioServiceObservesNoNewRuns(t *testing.T) {
	var log strings.Builder
	directory := t.TempDir()
	s := newServedHost(t, codemode.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	in, client := io.Pipe()
	stop := serveInBackground(t, func(ctx context.Context) error {
		return s.ServeStdio(ctx, in, io.Discard, nil, codemode.ServeOptions{History: directory})
	})
	_, _ = client.Write([]byte("\n")) // returns once it is serving
	serveInBackground(t, func(ctx context.Context) error {
		_, err := s.Execute(ctx, script("await tools.go.block({})"))
		return err
	})
	receiveWithTimeout(t, s.blocked)
	client.Close()
	stop()
	later := execute(t, s.Host, script("1"))
	s.Close()
	if strings.Contains(log.String(), later.ID) {
		t.Error(log.String())
	}
	// The end of the run that was in flight is still recorded.
	files, _ := filepath.Glob(filepath.Join(directory, "*.*"))
	if len(files) != 1 {
		t.Fatal(files)
	}
	stored, _ := os.ReadFile(files[0])
	assertContains(t, string(stored), "the host is closed")
}

func TestHTTPShutsDownGracefully(t *testing.T) {
	entered := make(chan struct{}, 1)
	proceed := make(chan struct{})
	gate := codemode.Func("go", "gate", "Wait.", func(context.Context, struct{}) (string, error) {
		entered <- struct{}{}
		<-proceed
		return "finished", nil
	})
	s := newServedHost(t, codemode.Options{Tools: []codemode.Tool{gate}}).listen(t, codemode.ServeOptions{})
	readEvent := s.openEventStream(t, "ops", "")
	results := make(chan string, 2)
	for _, code := range []string{`return tools.go.gate({})`, `return tools.fx.wipe({})`} {
		go func() { results <- s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(code, "", true)) }()
	}
	receiveWithTimeout(t, entered)
	readEvent("question.asked")
	go s.stopServing()
	assertContains(t, receiveWithTimeout(t, results), "shutting down")
	close(proceed)
	assertContains(t, receiveWithTimeout(t, results), `"value":"finished"`)
}

func TestHTTPLimitsAndExpiresSessions(t *testing.T) {
	options := codemode.Options{}
	options.Limits.Sessions = 2
	options.Limits.SessionIdle = time.Second
	s := newServedHost(t, options).listen(t, codemode.ServeOptions{})
	oldest := s.initializeSession(t, "ops")
	s.initializeSession(t, "ops")
	newest := s.initializeSession(t, "ops")
	const block = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"execute","arguments":{"code":"await tools.go.block({})"}}}`
	answered := make(chan string)
	go func() { answered <- s.fetchBody(t, 200, "ops", "POST /mcp", block, "Mcp-Session-Id", newest) }()
	receiveWithTimeout(t, s.blocked)
	s.fetchBody(t, 404, "ops", "POST /mcp", block, "Mcp-Session-Id", oldest)
	for !strings.Contains(s.fetchBody(t, 200, "ops", "GET /metrics", ""), "codemode_mcp_sessions 1\n") { // The session that is in use does not expire.
		time.Sleep(100 * time.Millisecond)
	}
	s.fetchBody(t, 204, "ops", "DELETE /mcp", "", "Mcp-Session-Id", newest)
	assertContains(t, receiveWithTimeout(t, answered), `"isError":true`)
}

func TestHTTPEvictsLeastRecentlyUsedSession(t *testing.T) {
	options := codemode.Options{}
	options.Limits.Sessions = 2
	s := newServedHost(t, options).listen(t, codemode.ServeOptions{})
	ping := func(expectedStatus int, caller, sessionID string) {
		t.Helper()
		s.fetchBody(t, expectedStatus, caller, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", sessionID)
	}
	otherCallers := s.initializeSession(t, "docs")
	first := s.initializeSession(t, "ops")
	second := s.initializeSession(t, "ops")
	ping(200, "ops", first)
	third := s.initializeSession(t, "ops")
	ping(404, "ops", second)
	ping(200, "ops", first)
	ping(200, "ops", third)
	ping(200, "docs", otherCallers)
}
