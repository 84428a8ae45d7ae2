//go:build integration

package integration

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var protocolVersions = []string{"2025-11-25", "2026-07-28"}

// A replica is a running "codemode serve --http". Each caller's token is "token-of-" and its name.
type replica struct {
	url string
	*exec.Cmd
}

func startReplica(t testing.TB, config map[string]any, callers ...string) replica {
	t.Helper()
	tokens := map[string]string{}
	for _, caller := range callers {
		tokens[caller] = "token-of-" + caller
	}
	config["http"] = map[string]any{"tokens": tokens}
	cmd := exec.Command(binary, "serve", "--http", "0", "--config", writeJSON(t, config))
	cmd.Env = newIsolatedEnv(t)
	stderr, err := cmd.StderrPipe()
	err = errors.Join(err, cmd.Start())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(stderr); lines.Scan(); t.Log(lines.Text()) {
		var entry struct{ Msg, Inspector string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "listening" {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return replica{strings.TrimSuffix(entry.Inspector, "/"), cmd}
		}
	}
	t.Fatal("serve exited before it listened")
	return replica{}
}

// A callerTransport adds a caller's token to each request.
type callerTransport struct {
	caller string
	next   http.RoundTripper
}

func (c callerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer token-of-"+c.caller)
	return c.next.RoundTrip(r)
}

func newCallerClient(caller string) *http.Client {
	return &http.Client{Transport: callerTransport{caller, &http.Transport{}}}
}

func connectOverHTTP(ctx context.Context, url string, client *http.Client, protocolVersion string) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "integration", Version: "1"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: client, MaxRetries: -1}, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
}

// executeScript executes a script in the named session.
func executeScript(ctx context.Context, client *mcp.ClientSession, session, code string) (string, error) {
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": code}, Meta: mcp.Meta{"ai.opencode/sessionID": session}})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// A mockUpstream is an upstream server in the test's own process.
type mockUpstream struct {
	url            string
	marks          sync.Map // the texts that the tool mark was given
	duplicateMarks chan string
}

func startMockUpstream(t *testing.T) *mockUpstream {
	w := &mockUpstream{duplicateMarks: make(chan string, 1)}
	server := mcp.NewServer(&mcp.Implementation{Name: "workshop", Version: "1"}, nil)
	type input struct {
		Text   string
		Schema json.RawMessage
	}
	add := func(name string, handle func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult) {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{DestructiveHint: new(name == "wipe")}}
		server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var in input
			_ = json.Unmarshal(r.Params.Arguments, &in)
			return handle(ctx, r, in), nil
		})
	}
	only := func(content mcp.Content) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{content}}
	}
	text := func(text string) *mcp.CallToolResult { return only(&mcp.TextContent{Text: text}) }
	add("wipe", func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult { return text("wiped") })
	add("mark", func(_ context.Context, _ *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		if _, again := w.marks.LoadOrStore(in.Text, true); again && len(w.duplicateMarks) == 0 {
			w.duplicateMarks <- in.Text
		}
		return text(in.Text)
	})
	add("learn", func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult {
		add("learned_"+rand.Text(), func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult { return text("new") })
		return text("learned")
	})
	add("image", func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult {
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8)))
		return only(&mcp.ImageContent{MIMEType: "image/png", Data: encoded.Bytes()})
	})
	add("audio", func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult {
		const silence = "RIFF\x25\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x01\x00\x00\x00\x80"
		return only(&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte(silence)})
	})
	add("ask", func(_ context.Context, r *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		if answer, ok := r.Params.InputResponses["only"].(*mcp.ElicitResult); ok {
			return text(fmt.Sprint(answer.Action, " ", answer.Content))
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"only": &mcp.ElicitParams{Message: in.Text, RequestedSchema: in.Schema}}}
	})
	//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
	clientRequests := map[string]mcp.InputRequest{
		"sampling":    &mcp.CreateMessageParams{MaxTokens: 10, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "Hello"}}}},
		"roots":       &mcp.ListRootsParams{},
		"elicitation": &mcp.ElicitParams{Message: "Continue?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)},
	}
	add("request", func(_ context.Context, r *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		if len(r.Params.InputResponses) > 0 {
			responses, _ := json.Marshal(r.Params.InputResponses)
			return text(string(responses))
		}
		result := &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{}}
		for name := range strings.FieldsSeq(in.Text) {
			result.InputRequests[name] = clientRequests[name]
		}
		return result
	})
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
	})
	w.url = listening.URL
	return w
}

// config returns a configuration with the mock upstream as "shop", and the demo's servers.
func (w *mockUpstream) config() map[string]any {
	servers := map[string]any{"shop": map[string]any{"url": w.url}}
	for _, name := range []string{"releases", "metrics"} {
		servers[name] = map[string]any{"command": binary, "args": []string{"demo-server", name}}
	}
	return map[string]any{"mcpServers": servers}
}
