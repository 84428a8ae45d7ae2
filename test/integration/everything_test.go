//go:build integration

//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
package integration

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// connectWithRoots serves the servers on stdio to a client that supports roots, sampling and both elicitation modes.
func connectWithRoots(t *testing.T, servers map[string]any, directory string) (*mcp.Client, func(code string) string) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			RootsV2:     &mcp.RootCapabilities{ListChanged: true},
			Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: "the model's reply"}}, nil
		},
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			result := &mcp.ElicitResult{Action: "accept"}
			if strings.Contains(request.Params.Message, "interpretations") {
				result.Content = map[string]any{"interpretation": "snake"}
			} else if request.Params.URL == "" {
				result.Content = map[string]any{"name": "Ada"}
			}
			return result, nil
		},
	})
	client.AddRoots(&mcp.Root{URI: "file://" + directory})
	command := exec.Command(binary, "serve", "--config", writeJSON(t, map[string]any{"mcpServers": servers}))
	command.Env = newIsolatedEnv(t)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: command}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return client, func(code string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": code}})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "failed: " + text
		}
		return text
	}
}

func TestEveryToolOfServerEverything(t *testing.T) {
	// By tool: its input, and a part of its value.
	calls := map[string][2]string{
		"echo":                           {`{message: "hello"}`, "Echo: hello"},
		"get-annotated-message":          {`{messageType: "success", includeImage: true}`, "completed successfully"},
		"get-env":                        {`{}`, "PATH"},
		"get-resource-links":             {`{count: 2}`, "demo://resource"},
		"get-resource-reference":         {`{resourceType: "Text", resourceId: 1}`, "plaintext resource"},
		"get-roots-list":                 {`{}`, "file:///project"},
		"get-structured-content":         {`{location: "Chicago"}`, "temperature"},
		"get-sum":                        {`{a: 2, b: 3}`, "is 5"},
		"get-tiny-image":                 {`{}`, "image"},
		"gzip-file-as-resource":          {`{name: "a.gz", data: "data:text/plain;base64,aGk="}`, "a.gz"},
		"simulate-research-query":        {`{topic: "python", ambiguous: true}`, "Research Report: python (snake)"},
		"toggle-simulated-logging":       {`{}`, "Started"},
		"toggle-subscriber-updates":      {`{}`, "Started"},
		"trigger-elicitation-request":    {`{}`, "Ada"},
		"trigger-long-running-operation": {`{duration: 0.2, steps: 2}`, "completed"},
		"trigger-sampling-request":       {`{prompt: "hello"}`, "the model's reply"},
		"trigger-url-elicitation":        {`{url: "https://example.com/", errorPath: true}`, "User completed"},
		"list_resources":                 {`{}`, "resourceTemplates"},
		"read_resource":                  {`{uri: "demo://resource/dynamic/text/1"}`, "plaintext resource"},
		"list_prompts":                   {`{}`, "simple-prompt"},
		"get_prompt":                     {`{name: "simple-prompt"}`, "simple prompt"},
	}
	entries := map[string]any{
		"stdio": map[string]any{"command": findNPMProgram(t, "mcp-server-everything")},
		"http":  map[string]any{"url": startEverythingServer(t)},
	}
	for transportName, entry := range entries {
		t.Run(transportName, func(t *testing.T) {
			_, execute := connectWithRoots(t, map[string]any{"e": entry}, "/project")
			names := slices.Sorted(maps.Keys(calls))
			for _, name := range names {
				text := execute(`return tools.e["` + name + `"](` + calls[name][0] + ")")
				if strings.HasPrefix(text, "failed: ") || !strings.Contains(text, calls[name][1]) {
					t.Errorf("%s: expected %q in:\n%s", name, calls[name][1], text)
				}
			}
			listed := strings.Fields(strings.ReplaceAll(execute(`return Object.keys(tools.e).join(" ")`), "-", "_"))
			if len(listed) != len(names) {
				t.Errorf("the server has the tools %q, and the test calls %q", listed, names)
			}
		})
	}
}

func TestFilesystemServerFollowsRoots(t *testing.T) {
	first := t.TempDir()
	second := filepath.Join(t.TempDir(), "my project #2")
	writeFiles(t, first, map[string]string{"a.txt": "in the first"})
	writeFiles(t, second, map[string]string{"a.txt": "in the second"})
	program := findNPMProgram(t, "mcp-server-filesystem")
	servers := map[string]any{"open": map[string]any{"command": program}, "fixed": map[string]any{"command": program, "args": []string{first}}}
	readFile := func(server, directory string) string {
		return "return tools." + server + ".read_text_file({path: '" + directory + "/a.txt'})"
	}

	client, execute := connectWithRoots(t, servers, first)
	assertContains(t, execute(readFile("open", first)), "in the first")
	assertContains(t, execute(readFile("open", second)), "Access denied")
	client.RemoveRoots("file://" + first)
	client.AddRoots(&mcp.Root{URI: "file://" + filepath.Dir(second)})
	assertContains(t, execute(readFile("open", second)), "in the second")
	assertContains(t, execute(readFile("open", first)), "Access denied")
	assertContains(t, execute(readFile("fixed", first)), "in the first")
	assertContains(t, execute(readFile("fixed", second)), "Access denied")

	writeFiles(t, second, map[string]string{"read.ts": readFile("open", second)})
	config := writeJSON(t, map[string]any{"mcpServers": servers})
	env := newIsolatedEnv(t)
	for range 2 { // with a cold and a warm tool cache
		assertContains(t, runCommand(t, second, env, binary, "run", "--config", config, "read.ts"), "in the second")
	}
}
