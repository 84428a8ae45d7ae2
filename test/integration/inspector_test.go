//go:build integration

package integration

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func findChromium(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// newInspectorConfig returns the configuration of a mock upstream, plus a server that fails to start.
func newInspectorConfig(t *testing.T) map[string]any {
	config := startMockUpstream(t).config()
	config["mcpServers"].(map[string]any)["broken"] = map[string]any{
		"command": "sh", "args": []string{"-c", "echo '<img src=x onerror=alert(1)> no licence' >&2; exit 3"},
	}
	return config
}

// extractAndRunTest extracts the archive of "Save as test", runs "codemode test" on it, and returns the text of its two files.
func extractAndRunTest(t *testing.T, archivePath string) (text string) {
	t.Helper()
	archive, err := zip.OpenReader(archivePath)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	directory := t.TempDir()
	if err := os.CopyFS(directory, archive); err != nil {
		t.Fatal(err)
	}
	if len(archive.File) != 2 {
		t.Fatalf("the archive has %d files, expected 2", len(archive.File))
	}
	runCommand(t, "", newIsolatedEnv(t), binary, "test", directory)
	for _, file := range archive.File {
		text += readTextFile(t, filepath.Join(directory, file.Name))
	}
	return text
}

// TestInspectorInChromium visits every view of the page. It leaves its screenshots in $CODEMODE_SCREENSHOTS, if that is set.
func TestInspectorInChromium(t *testing.T) {
	server := startReplica(t, newInspectorConfig(t), "viewer")
	archivePath := filepath.Join(t.TempDir(), "test.zip")
	script, _ := filepath.Abs("../../cmd/codemode/internal/demo/script.ts")
	output := runCommand(t, "", newIsolatedEnv(t), "node", "testdata/inspector/tour.mjs",
		findChromium(t), server.url, "token-of-viewer", script, archivePath, os.Getenv("CODEMODE_SCREENSHOTS"))
	assertContains(t, output, "all assertions passed")
	extractAndRunTest(t, archivePath)
}

// TestInspectorInteractions runs each test file in testdata/inspector. Each test there starts its own server.
func TestInspectorInteractions(t *testing.T) {
	const secret = "sk-inspector-secret"
	config := newInspectorConfig(t)
	config["mcpServers"].(map[string]any)["shop"].(map[string]any)["headers"] = map[string]string{"X-Api-Key": secret}
	archivePath := filepath.Join(t.TempDir(), "test.zip")
	env := append(newIsolatedEnv(t), "TEST_BINARY="+binary, "TEST_CHROMIUM="+findChromium(t), "TEST_CONFIG="+writeJSON(t, config),
		"TEST_SECRET="+secret, "TEST_ARCHIVE="+archivePath)
	for _, name := range []string{"questions", "runs", "resume", "connection", "catalog", "operator"} {
		t.Run(name, func(t *testing.T) {
			t.Log(runCommand(t, "", env, "node", "--test-reporter=spec", "testdata/inspector/"+name+".test.mjs"))
		})
	}
	t.Run("export", func(t *testing.T) {
		runCommand(t, "", env, "node", "--test-reporter=spec", "testdata/inspector/export.test.mjs")
		text := extractAndRunTest(t, archivePath)
		assertContains(t, text, `const key = "[redacted`)
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in:\n%s", text)
		}
	})
}
