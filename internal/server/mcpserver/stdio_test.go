package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An echoHost is a Host whose result echoes the request. The codes in Execute's switch select special behavior.
type echoHost struct {
	mu          sync.Mutex
	description string
	unblock     chan struct{}
}

func (m *echoHost) Describe(ctx context.Context, _, _ string) (string, error) {
	m.mu.Lock()
	description := m.description
	m.mu.Unlock()
	if description == "" {
		<-ctx.Done()
	}
	return description, nil
}

func (m *echoHost) Preview(ctx context.Context, caller, session string) (string, error) {
	return m.Describe(ctx, caller, session)
}

func (m *echoHost) Execute(ctx context.Context, request run.Request) (*run.Record, error) {
	r := &run.Record{Content: []run.Block{{Type: "text", Text: request.Code}}}
	switch request.Code {
	case "quick":
		return r, nil
	case "closed":
		return nil, errors.New("the host is closed")
	case "panic":
		panic("test panic")
	case "fail":
		r.Outcome.Failure = &run.Failure{}
	case "media":
		r.Content = append(r.Content, run.Block{Type: "image", MIMEType: "image/png", Data: []byte{1, 2}}, run.Block{Type: "audio", MIMEType: "audio/wav", Data: []byte{3}})
	case "progress":
		for i := 0; i < 3 && request.Progress != nil; i++ {
			request.Progress(1, "step")
		}
	case "wait":
		select {
		case <-m.unblock:
		case <-ctx.Done():
			r.Content[0].Text = "cancelled"
		}
	}
	var meta any
	_ = json.Unmarshal(request.Meta, &meta)
	if strings.HasPrefix(request.Session, "ses_") || len(request.Session) == 26 {
		request.Session = "generated"
	}
	r.Content = append(r.Content, run.Block{Type: "text", Text: fmt.Sprint(request.Caller, request.Session, meta, request.Ask != nil)})
	return r, nil
}

const (
	initializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	modernMeta        = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
	discoverRequest   = `{"jsonrpc":"2.0","id":0,"method":"server/discover","params":{"_meta":{` + modernMeta + `}}}`
)

func formatCall(id any, code string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":"execute","arguments":{"code":%q}}}`, id, code)
}

// A pipeClient is connected to a Server through OS pipes.
type pipeClient struct {
	testing.TB
	in, out *os.File
	lines   *bufio.Reader
	ended   chan struct{}
}

func connectPipeClient(t testing.TB, server *Server, handshake string) *pipeClient {
	serverIn, in, _ := os.Pipe()
	out, serverOut, _ := os.Pipe()
	c := &pipeClient{t, in, out, bufio.NewReader(out), make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(c.ended)
		if err := errors.Join(server.ServeStdio(ctx, serverIn, serverOut), serverIn.Close(), serverOut.Close()); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		cancel()
		in.Close()
		<-c.ended
		out.Close()
		server.Close()
	})
	_ = out.SetReadDeadline(time.Now().Add(time.Minute))
	c.sendLines(handshake)
	c.expectLine(`"result"`)
	return c
}

func (c *pipeClient) sendLines(lines ...string) {
	if _, err := io.WriteString(c.in, strings.Join(lines, "\n")+"\n"); err != nil {
		c.Fatal(err)
	}
}

// expectLine reads one line, which must be JSON and contain each of parts.
func (c *pipeClient) expectLine(parts ...string) string {
	c.Helper()
	line, err := c.lines.ReadString('\n')
	if err != nil || !json.Valid([]byte(line)) {
		c.Fatalf("%v: %q", err, line)
	}
	for _, part := range parts {
		if !strings.Contains(line, part) {
			c.Errorf("expected %s in %.300s", part, line)
		}
	}
	return line
}

func TestMalformedLineDoesNotEndSession(t *testing.T) {
	c := connectPipeClient(t, New(Options{Host: &echoHost{}, Limits: limits.Limits{Source: 1000}}), "\ufeff"+initializeRequest+"\r")
	long := strings.Repeat(`\"id\":9,`, 300_000)
	for line, expected := range map[string][]string{
		"hello":                              {`"id":null`, "-32700"},
		`{"jsonrpc":"2.0","id":4,"method":`:  {`"id":4`, "-32700"},
		`{"id":5,"method":"ping"}`:           {`"id":5`, "-32600"},
		`[]`:                                 {`"id":null`, "-32600"},
		formatCall(6, "panic"):               {`"id":6`, `"isError":true`},
		formatCall(7, long):                  {`"id":7`, "limits.source", `"isError":true`},
		`{"id":8,"params":"` + long + `"}`:   {`"id":8`, "larger than"},
		`[` + formatCall(1, "quick") + `,3]`: {`[{`, `"id":1`, "-32600"},
		`{"method":"tools/call","params":{"id":1,"code":"` + long + `","x":{"id":2}},"id":"last"}`: {`"id":"last"`, "limits.source"},
	} {
		c.sendLines("", line)
		c.expectLine(expected...)
	}
	c.sendLines(formatCall(1, "quick"))
	c.expectLine(`"text":"quick"`)
}

func TestCallsRunConcurrentlyWithBlockedToolsList(t *testing.T) {
	host := &echoHost{unblock: make(chan struct{})}
	c := connectPipeClient(t, New(Options{Host: host}), initializeRequest)
	c.sendLines(`{"jsonrpc":"2.0","id":"list","method":"tools/list"}`)
	for id := range 64 {
		c.sendLines(formatCall(id, "wait"))
	}
	c.sendLines(formatCall(3, "quick"))
	c.expectLine(`"id":3`, "still in flight")
	for _, id := range []string{"5", `"list"`} {
		c.sendLines(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	}
	c.sendLines(formatCall(100, "quick"))
	c.expectLine(`"id":100`)
	c.in.Close()
	close(host.unblock)
	rest, _ := io.ReadAll(c.lines)
	if bytes.Count(rest, []byte("\n")) != 63 || bytes.Count(rest, []byte(`"text":"wait"`)) != 63 || bytes.Contains(rest, []byte(`"id":5,`)) {
		t.Errorf("%s", rest)
	}
}

func TestEOFCancelsRunAfterGracePeriod(t *testing.T) {
	c := connectPipeClient(t, New(Options{Host: &echoHost{}, Limits: limits.Limits{Grace: time.Millisecond}}), initializeRequest)
	c.sendLines(formatCall(1, "wait"))
	c.in.Close()
	c.expectLine("cancelled")
	<-c.ended
}

func TestClosedOutputSkipsGracePeriod(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs poll to report a closed pipe")
	}
	c := connectPipeClient(t, New(Options{Host: &echoHost{}, Limits: limits.Limits{Grace: time.Hour}}), initializeRequest)
	c.sendLines(formatCall(1, "wait"))
	c.out.Close()
	c.in.Close()
	<-c.ended
}

func TestListChangedIsSentOnceAndOnlyForStaleDescription(t *testing.T) {
	host := &echoHost{description: "old"}
	server := New(Options{Host: host})
	c := connectPipeClient(t, server, initializeRequest)
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	for _, description := range []string{"old", "new"} {
		c.sendLines(list)
		c.expectLine(`"description":"old"`)
		host.mu.Lock()
		host.description = description
		host.mu.Unlock()
		for range 50 {
			server.NotifyToolsChanged()
		}
		time.Sleep(2 * debounceDelay)
	}
	c.expectLine("notifications/tools/list_changed")
	c.sendLines(list)
	c.expectLine(`"description":"new"`)
}

func TestProgressDoesNotBlockOnStalledClient(t *testing.T) {
	var sent []float64
	stalled := make(chan struct{})
	p := newProgressReporter(func(done float64, _ string) {
		<-stalled
		sent = append(sent, done)
	})
	for i := range 10_000 {
		p.enqueueUpdate(float64(i), "")
	}
	close(stalled)
	p.flushAndClose()
	if len(sent) > progressBurst+1 || sent[0] != 0 || sent[len(sent)-1] != 9999 {
		t.Error(sent)
	}
}

func TestUnansweredRoundExpires(t *testing.T) {
	var rounds roundTable
	ctx, cancel := context.WithCancel(t.Context())
	requestState := rounds.add(&round{run: &trackedRun{}}, time.Millisecond, cancel)
	<-ctx.Done()
	claimed, _ := rounds.claim(&executeRequest{requestState: requestState})
	if claimed != nil {
		t.Error("requestState is still valid after its timeout")
	}
}

// BenchmarkDirectCall measures parsing, dispatch and encoding of a call, without I/O.
func BenchmarkDirectCall(b *testing.B) {
	server := New(Options{Host: &echoHost{}})
	line := []byte(`{"id":12,"jsonrpc":"2.0","method":"tools/call","params":{"_meta":{"ai.opencode/sessionID":"s"},"arguments":{"code":"quick"},"name":"execute"}}`)
	var response []byte
	b.ReportAllocs()
	for b.Loop() {
		e, _ := parseEnvelope(line)
		c := server.parseDirectCall(e)
		response = server.appendResponse(response[:0], c.rawID, false, server.executeCall(b.Context(), &c.executeRequest))
	}
}

func BenchmarkStdioRoundTrip(b *testing.B) {
	c := connectPipeClient(b, New(Options{Host: &echoHost{}}), initializeRequest)
	line := []byte(formatCall(1, "quick") + "\n")
	b.ReportAllocs()
	for b.Loop() {
		_, _ = c.in.Write(line)
		if _, err := c.lines.ReadSlice('\n'); err != nil {
			b.Fatal(err)
		}
	}
}
