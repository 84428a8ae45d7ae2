//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
package blackbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/run"
)

// A rootsServer is a legacy server, m, that asks for roots and for sampling during its calls.
type rootsServer struct {
	codemode.Server

	mu             sync.Mutex
	rootsBySession map[string][]string // every URI that each of its sessions was given
}

func startRootsServer(t *testing.T) *rootsServer {
	s := &rootsServer{rootsBySession: map[string][]string{}}
	server := mcp.NewServer(&mcp.Implementation{Name: "mock"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "get_roots"}, func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		result, err := request.Session.ListRoots(ctx, nil)
		if err != nil {
			return nil, nil, err
		}
		uris := []string{}
		for _, root := range result.Roots {
			uris = append(uris, root.URI)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rootsBySession[request.Session.ID()] = append(s.rootsBySession[request.Session.ID()], uris...)
		return nil, map[string]any{"uris": uris}, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "get_summary"}, func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		message := &mcp.SamplingMessage{Role: "user", Content: &mcp.TextContent{Text: "the plan"}}
		result, err := request.Session.CreateMessage(ctx, &mcp.CreateMessageParams{MaxTokens: 10, IncludeContext: "thisServer", Messages: []*mcp.SamplingMessage{message}})
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{result.Content}}, nil, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	s.Server = codemode.Server{Name: "m", URL: listener.URL}
	return s
}

func TestRootsAndSamplingReachTheClient(t *testing.T) {
	for _, transportName := range []string{"stdio", "http", "mounted"} {
		for _, era := range []string{legacyEra, modernEra} {
			t.Run(transportName+"/"+era, func(t *testing.T) {
				t.Parallel()
				s := newServedHost(t, codemode.Options{Servers: []codemode.Server{startRootsServer(t).Server}})
				client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
					CreateMessageHandler: func(_ context.Context, request *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
						text := "a summary of " + request.Params.Messages[0].Content.(*mcp.TextContent).Text + request.Params.IncludeContext + "."
						return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: text}}, nil
					},
				})
				client.AddRoots(&mcp.Root{URI: "file:///first"})
				session, err := client.Connect(t.Context(), s.newTransport(t, transportName), &mcp.ClientSessionOptions{ProtocolVersion: era})
				if err != nil {
					t.Fatal(err)
				}
				defer session.Close()
				const getRoots = "return tools.m.get_roots({})"
				assertContains(t, callForText(t, session, newExecuteParams(getRoots)), `["file:///first"]`)
				client.RemoveRoots("file:///first")
				client.AddRoots(&mcp.Root{URI: "file:///second"})
				assertContains(t, callForText(t, session, newExecuteParams(getRoots)), `["file:///second"]`)
				assertContains(t, callForText(t, session, newExecuteParams("return tools.m.get_summary({})")), "a summary of the plan.")
			})
		}
	}
}

func TestSamplingWithoutAClientIsExplained(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: []codemode.Server{startRootsServer(t).Server}})
	expect(t, host, script("return tools.m.get_summary({})"), "error does not support sampling")
}

func TestSessionsShareAServerOnlyWithEqualRoots(t *testing.T) {
	server := startRootsServer(t)
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server.Server}})
	getRoots := func(session string, uris ...string) {
		request := codemode.Request{Session: session, Code: "return (await tools.m.get_roots({})).uris"}
		request.ListRoots = func(context.Context) (roots []run.Root, _ error) {
			for _, uri := range uris {
				roots = append(roots, run.Root{URI: uri})
			}
			return roots, nil
		}
		expect(t, host, request, fmt.Sprintf("json %q", uris))
	}
	getRoots("a", "file:///one")
	var sessions sync.WaitGroup
	for range 3 {
		sessions.Go(func() { getRoots("a", "file:///one") })
		sessions.Go(func() { getRoots("b", "file:///one") })
		sessions.Go(func() { getRoots("c", "file:///two") })
		sessions.Go(func() { getRoots("d") })
	}
	sessions.Wait()
	getRoots("b", "file:///three")
	getRoots("a", "file:///one")

	server.mu.Lock()
	defer server.mu.Unlock()
	for _, uris := range server.rootsBySession {
		if len(slices.Compact(uris)) > 1 {
			t.Errorf("one instance was given %q", uris)
		}
	}
	if count := len(server.rootsBySession); count != 4 {
		t.Errorf("%d instances, expected 4", count)
	}
}
