package blackbox_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
)

// A mockTool is a tool of an MCP server that runs in the test's process.
type mockTool struct {
	name        string
	annotations *mcp.ToolAnnotations
	schema      string // empty for any object
	handle      func(ctx context.Context, input json.RawMessage) string
}

var (
	readOnlyAnnotations    = &mcp.ToolAnnotations{ReadOnlyHint: true}
	additiveAnnotations    = &mcp.ToolAnnotations{DestructiveHint: new(false)}
	destructiveAnnotations = &mcp.ToolAnnotations{DestructiveHint: new(true)}
)

// startMockServer serves the tools over HTTP, under the name m. Each call runs on its own goroutine.
func startMockServer(t *testing.T, tools ...mockTool) codemode.Server {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "mock"}, nil)
	for _, tool := range tools {
		definition := &mcp.Tool{Name: tool.name, Annotations: tool.annotations, InputSchema: json.RawMessage(cmp.Or(tool.schema, `{"type":"object"}`))}
		server.AddTool(definition, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: tool.handle(ctx, request.Params.Arguments)}}}, nil
		})
	}
	options := &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
	t.Cleanup(listener.Close)
	return codemode.Server{Name: "m", URL: listener.URL}
}

// An inputLog records the inputs that a mock tool got, in order.
type inputLog struct {
	mu     sync.Mutex
	inputs []string
}

func (l *inputLog) recordInput(_ context.Context, input json.RawMessage) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inputs = append(l.inputs, string(input))
	return "ok"
}

func (l *inputLog) listInputs() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.inputs)
}
