//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestSessionScopedBrowsers drives Chromium through @playwright/mcp, behind npx, from three sessions with maxInstances 2.
func TestSessionScopedBrowsers(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := r.URL.Query().Get("login"); name != "" {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: name})
		}
		fmt.Fprintf(w, "<html><title>page of %s</title></html>", html.EscapeString(r.URL.Query().Get("login")))
	}))
	defer pages.Close()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	findNPMProgram(t, "playwright-mcp")
	output := t.TempDir()
	config := writeJSON(t, map[string]any{"mcpServers": map[string]any{"browser": map[string]any{
		"command": "npx", "scope": "session", "maxInstances": 2,
		"args": []string{"--offline", "playwright-mcp", "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--output-dir", output},
	}}, "permissions": []any{map[string]string{"action": "browser_*", "effect": "allow"}}})
	host := exec.Command(binary, "serve", "--config", config)
	mark := "BROWSER_TEST=" + output
	host.Env = append(newIsolatedEnv(t), mark)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: host}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	execute := func(sessionID, code string) string {
		t.Helper()
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "execute", Arguments: map[string]string{"code": code}, Meta: mcp.Meta{"ai.opencode/sessionID": sessionID},
		})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		for _, block := range result.Content {
			if block, ok := block.(*mcp.TextContent); ok {
				fmt.Fprintln(&text, block.Text)
			}
		}
		if result.IsError {
			t.Fatal(text.String())
		}
		return text.String()
	}
	visit := func(sessionID, query string) string {
		return execute(sessionID, fmt.Sprintf(`await tools.browser.browser_navigate({url: "%s/?%s"}); return "done"`, pages.URL, query))
	}
	const look = `return tools.browser.browser_evaluate({function: "() => document.title + ', cookies [' + document.cookie + ']'"})`

	visit("a", "login=a")
	visit("b", "login=b")
	assertContains(t, execute("a", look), "page of a, cookies [user=a]")
	assertContains(t, execute("b", look), "page of b, cookies [user=b]")
	visit("c", "")
	assertContains(t, execute("c", look), "cookies []")
	assertContains(t, execute("b", look), "page of b, cookies [user=b]")
	assertContains(t, visit("a", ""), "state is gone")
	assertContains(t, execute("a", look), "cookies []")

	// Chromium is in a process group of its own, so all that codemode started is found by a variable.
	assertContains(t, strings.Join(findProcessesByEnv(mark), "\n"), "chromium", "playwright-mcp")
	_ = host.Process.Kill()
	for deadline := time.Now().Add(20 * time.Second); len(findProcessesByEnv(mark)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("these outlived codemode: %q", findProcessesByEnv(mark))
		}
	}
}

// findProcessesByEnv returns the command lines of the processes that have this entry in their environment.
func findProcessesByEnv(entry string) (commands []string) {
	directories, _ := filepath.Glob("/proc/[0-9]*")
	for _, directory := range directories {
		if env, _ := os.ReadFile(directory + "/environ"); bytes.Contains(env, []byte(entry)) {
			command, _ := os.ReadFile(directory + "/cmdline")
			commands = append(commands, string(command))
		}
	}
	return commands
}
