package testserver

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func serveSDK() error { return NewSDK().Run(context.Background(), &mcp.StdioTransport{}) }

// NewSDK returns a server that supports the modern and legacy protocols. It has two resources, a template, a prompt, and the tools
// echo (whose argument region is mirrored in a header), meta, sleep, ask, learn and list_prompts.
func NewSDK() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{Instructions: "Built on the SDK.", PageSize: 1})
	type input struct {
		Text string
		Ms   int
	}
	add := func(name, schema string, handle func(context.Context, *mcp.CallToolRequest, input) *mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var in input
			_ = json.Unmarshal(r.Params.Arguments, &in) // echo takes fields of any type
			return handle(ctx, r, in), nil
		})
	}
	structured := func(value any) *mcp.CallToolResult {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(mustMarshalJSON(value))}
	}
	echo := func(_ context.Context, r *mcp.CallToolRequest, _ input) *mcp.CallToolResult {
		return structured(r.Params.Arguments)
	}
	const objectSchema = `{"type":"object"}`
	add("echo", `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`, echo)
	add("list_prompts", objectSchema, echo)
	add("meta", objectSchema, func(_ context.Context, r *mcp.CallToolRequest, _ input) *mcp.CallToolResult {
		return structured(object{"meta": r.Params.Meta})
	})
	add("sleep", objectSchema, func(ctx context.Context, r *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(in.Ms) * time.Millisecond):
		}
		return echo(ctx, r, in)
	})
	add("ask", objectSchema, func(_ context.Context, r *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		if r.Params.RequestState == "asked" {
			return structured(r.Params.InputResponses["who"])
		}
		question := &mcp.ElicitParams{Message: in.Text, RequestedSchema: json.RawMessage(elicitationSchema)}
		return &mcp.CallToolResult{RequestState: "asked", InputRequests: mcp.InputRequestMap{"who": question}}
	})
	add("learn", objectSchema, func(ctx context.Context, r *mcp.CallToolRequest, in input) *mcp.CallToolResult {
		add(in.Text, objectSchema, echo)
		return echo(ctx, r, in)
	})

	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: "text of " + r.Params.URI}}}, nil
	}
	server.AddResource(&mcp.Resource{URI: "note://one", Name: "one"}, read)
	server.AddResource(&mcp.Resource{URI: "note://two", Name: "two"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "note://day/{day}", Name: "day"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		greeting := &mcp.TextContent{Text: "Greet " + r.Params.Arguments["who"]}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: greeting}}}, nil
	})
	return server
}

// NewHTTP serves the server of NewSDK over Streamable HTTP: stateless if modern is set, otherwise with sessions.
func NewHTTP(modern bool) http.Handler {
	server := NewSDK()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: modern, PropagateRequestCancellation: modern})
}
