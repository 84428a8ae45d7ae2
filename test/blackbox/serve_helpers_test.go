package blackbox_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

const (
	legacyEra = "2025-11-25"
	modernEra = "2026-07-28"
)

var teamTokens = map[string]string{"ops": "token-of-ops", "docs": "token-of-docs"}

// A servedHost is a host with the test server as fx, including its faulty tools, and the tool go.block, which blocks
// until it is cancelled.
type servedHost struct {
	*codemode.Host
	blocked, released chan struct{} // receive a value when a call of go.block starts, and when it is cancelled
	url               string
	stopServing       func() // shuts the HTTP server down gracefully
}

func newServedHost(t testing.TB, options codemode.Options) *servedHost {
	s := &servedHost{blocked: make(chan struct{}, 100), released: make(chan struct{}, 100)}
	options.Servers = append(options.Servers, testserver.Config("fx", "-faults"))
	options.Tools = append(options.Tools, codemode.Func("go", "block", "Wait.", func(ctx context.Context, _ struct{}) (bool, error) {
		s.blocked <- struct{}{}
		<-ctx.Done()
		s.released <- struct{}{}
		return false, ctx.Err()
	}))
	s.Host = newHost(t, options)
	return s
}

func (s *servedHost) listen(t testing.TB, options codemode.ServeOptions) *servedHost {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options.Tokens = teamTokens
	s.url = "http://" + listener.Addr().String()
	s.stopServing = serveInBackground(t, func(ctx context.Context) error { return s.Serve(ctx, listener, options) })
	t.Cleanup(http.DefaultClient.CloseIdleConnections)
	return s
}

// serveInBackground runs serve until the test ends or stop is called.
func serveInBackground(t testing.TB, serve func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- serve(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// A callerTransport adds the bearer token of the caller that it names.
type callerTransport string

func (c callerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+teamTokens[string(c)])
	return http.DefaultTransport.RoundTrip(r)
}

func (s *servedHost) newTransport(t testing.TB, transportName string) mcp.Transport {
	switch transportName {
	case "stdio":
		serverIn, clientOut, _ := os.Pipe()
		clientIn, serverOut := io.Pipe()
		serveInBackground(t, func(ctx context.Context) error {
			defer serverIn.Close()
			return s.ServeStdio(ctx, serverIn, serverOut, nil, codemode.ServeOptions{})
		})
		return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
	case "mounted":
		server := mcp.NewServer(&mcp.Implementation{Name: "embedder"}, nil)
		s.Mount(server)
		clientSide, serverSide := mcp.NewInMemoryTransports()
		if _, err := server.Connect(context.Background(), serverSide, nil); err != nil {
			t.Fatal(err)
		}
		return clientSide
	}
	if s.url == "" {
		s.listen(t, codemode.ServeOptions{})
	}
	return s.newHTTPTransport("ops")
}

func (s *servedHost) newHTTPTransport(caller string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: callerTransport(caller)}, MaxRetries: -1}
}

func connectClient(t testing.TB, transport mcp.Transport, era string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: era})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// forEachTransportAndEra runs test as a parallel subtest for each transport and protocol era.
func forEachTransportAndEra(t *testing.T, test func(t *testing.T, s *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession)) {
	for _, transportName := range []string{"stdio", "http", "mounted"} {
		for _, era := range []string{legacyEra, modernEra} {
			t.Run(transportName+"/"+era, func(t *testing.T) {
				t.Parallel()
				s := newServedHost(t, codemode.Options{Servers: []codemode.Server{testserver.Config("fy", "-faults")}})
				test(t, s, func(options *mcp.ClientOptions) *mcp.ClientSession {
					return connectClient(t, s.newTransport(t, transportName), era, options)
				})
			})
		}
	}
}

func newExecuteParams(code string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": code}}
}

// callForText calls execute and returns the text of the first content block. The text has the prefix "error: " for a
// tool error. For a protocol error it is "refused: " and the message.
func callForText(t testing.TB, session *mcp.ClientSession, params *mcp.CallToolParams) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), params)
	if err != nil {
		return "refused: " + err.Error()
	}
	if result.IsError {
		return "error: " + result.Content[0].(*mcp.TextContent).Text
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func assertContains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("expected %q in: %.1000s", part, got)
		}
	}
}

func receiveWithTimeout[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(30 * time.Second):
		t.Fatal("timed out after 30s waiting for a value")
		panic("unreachable")
	}
}
