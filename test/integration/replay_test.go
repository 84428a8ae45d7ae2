//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestRecordingsReplayWithoutServers records the examples against npm's filesystem and memory servers.
func TestRecordingsReplayWithoutServers(t *testing.T) {
	directory := t.TempDir()
	installed := t.TempDir()
	env := newIsolatedEnv(t)
	if err := os.CopyFS(directory, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"mcp-server-filesystem", "mcp-server-memory"} {
		if err := os.Symlink(findNPMProgram(t, name), filepath.Join(installed, name)); err != nil {
			t.Fatal(err)
		}
	}
	config := writeJSON(t, map[string]any{"mcpServers": map[string]any{
		"files": map[string]any{"command": filepath.Join(installed, "mcp-server-filesystem"), "args": []string{filepath.Join(directory, "project")}},
		"memory": map[string]any{
			"command": filepath.Join(installed, "mcp-server-memory"), "env": map[string]string{"MEMORY_FILE_PATH": filepath.Join(installed, "memory.jsonl")},
		},
	}})
	codemode := func(expected string, args ...string) {
		t.Helper()
		if got := runCommand(t, directory, env, binary, args...); !strings.Contains(got, expected) {
			t.Errorf("codemode %v lacks %q:\n%s", args, expected, got)
		}
	}
	codemode("@shop/payments owns billing", "run", "--config", config, "--record", "sync-owners.new.replay.json", "sync-owners.js")
	codemode("billing.md", "run", "--config", config, "--record", "stale-runbooks.new.replay.json", "stale-runbooks.ts")
	// The recordings that are checked in still fit these servers too.
	codemode("5 passed, 0 failed", "test", "--check-tools", "--config", config, "sync-owners.js", "stale-runbooks.ts")

	for _, path := range []string{installed, config, filepath.Join(directory, "project")} {
		if err := os.RemoveAll(path); err != nil {
			t.Fatal(err)
		}
	}
	env = append(env, "PATH=") // nor is there a Node.js
	codemode("2 passed, 0 failed", "test", "sync-owners.new.replay.json", "stale-runbooks.new.replay.json")
}
