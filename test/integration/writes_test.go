//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var allowAllRules = []any{map[string]string{"action": "*", "effect": "allow"}}

func TestConcurrentEditsAllApplyOnFilesystemServer(t *testing.T) {
	directory := t.TempDir()
	var lines strings.Builder
	for i := range 20 {
		fmt.Fprintf(&lines, "key%d=old\n", i)
	}
	writeFiles(t, directory, map[string]string{"a.txt": lines.String()})
	server := map[string]any{"command": findNPMProgram(t, "mcp-server-filesystem"), "args": []string{directory}}
	client := startStdioClient(t, newIsolatedEnv(t), writeJSON(t, map[string]any{"mcpServers": map[string]any{"fs": server}, "permissions": allowAllRules}), nil)
	path := filepath.Join(directory, "a.txt")
	edit := fmt.Sprintf("const edit = i => ({path: %q, edits: [{oldText: `key${i}=old`, newText: `key${i}=new`}]});\n", path)

	assertContains(t, callExecute(t, client, "code", edit+"await tools.fs.edit_file({...edit(0), dry_run: true})"), "was not called", "dryRun")
	assertContains(t, readTextFile(t, path), "key0=old")
	callExecute(t, client, "code", edit+"await Promise.all(Array.from({length: 20}, (_, i) => tools.fs.edit_file(edit(i))))")
	if count := strings.Count(readTextFile(t, path), "=new"); count != 20 {
		t.Errorf("%d of 20 edits applied", count)
	}
}

func TestConcurrentNavigationsAllSucceedOnPlaywrightServer(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(100 * time.Millisecond) // long enough for another navigation to abort this one
		fmt.Fprint(w, "<html><title>page</title></html>")
	}))
	defer pages.Close()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	server := map[string]any{
		"command": findNPMProgram(t, "playwright-mcp"),
		"args":    []string{"--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--output-dir", t.TempDir()},
	}
	config := map[string]any{"mcpServers": map[string]any{"browser": server}, "permissions": allowAllRules, "limits": map[string]int{"yield": 300_000}}
	code := fmt.Sprintf(`const results = await Promise.allSettled([1, 2, 3, 4, 5, 6].map(n => tools.browser.browser_navigate({url: "%s/" + n})));
		return results.filter(result => result.status === "fulfilled").length + " navigations"`, pages.URL)
	assertContains(t, callExecute(t, startStdioClient(t, newIsolatedEnv(t), writeJSON(t, config), nil), "code", code), "6 navigations")
}
