package codemode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
)

func ExampleHost_Mount() {
	host, err := codemode.New(codemode.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	host.Mount(server) // beside the server's own tools

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(ctx, far) }()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(ctx, near, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": "return 6 * 7"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: 42
}

func ExampleHost_Handler() {
	host, err := codemode.New(codemode.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	handler, err := host.Handler(codemode.ServeOptions{Tokens: map[string]string{"bot": "a-long-random-token"}})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/codemode/", http.StripPrefix("/codemode", handler))

	request := httptest.NewRequest(http.MethodPost, "http://localhost/codemode/api/runs", strings.NewReader(`{"code": "return 6 * 7"}`))
	request.Header.Set("Authorization", "Bearer a-long-random-token")
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, request)

	var run struct {
		Status string
		Value  int
	}
	if err := json.NewDecoder(response.Body).Decode(&run); err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.Value)
	// Output: succeeded 42
}
