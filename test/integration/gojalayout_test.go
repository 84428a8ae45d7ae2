//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMismatchedGojaLayoutFailsAtStartup simulates another version of goja by shifting the fields of one mirror type.
func TestMismatchedGojaLayoutFailsAtStartup(t *testing.T) {
	const declaration = "importedString struct {\n"
	layoutPath, err := filepath.Abs("../../interp/internal/gojaunsafe/layout.go")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(layoutPath)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(source), declaration) {
		t.Fatalf("%s does not contain %q", layoutPath, declaration)
	}
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{
		"layout.go":   strings.Replace(string(source), declaration, declaration+"_ uint64\n", 1),
		"config.json": "{}",
		"script.js":   "return new Date(0)",
	})
	overlay := writeJSON(t, map[string]any{"Replace": map[string]string{layoutPath: filepath.Join(directory, "layout.go")}})
	mismatchedBinary := filepath.Join(directory, "codemode")
	runCommand(t, "", nil, "go", "build", "-overlay", overlay, "-o", mismatchedBinary, "../../cmd/codemode")
	requiredVersion := strings.TrimSpace(runCommand(t, "", nil, "go", "list", "-m", "-f", "{{.Version}}", "github.com/dop251/goja"))

	command := exec.CommandContext(t.Context(), mismatchedBinary, "run", "--config", "config.json", "script.js")
	command.Dir = directory
	command.Env = newIsolatedEnv(t)
	output, err := command.CombinedOutput()
	if err == nil {
		t.Fatalf("the command succeeded, expected a failure:\n%s", output)
	}
	for _, expected := range []string{"codemode requires " + requiredVersion, "goja.importedString", "field s has offset 0, expected 8"} {
		if !strings.Contains(string(output), expected) {
			t.Errorf("expected %q in:\n%s", expected, output)
		}
	}
	// A worker that crashes reports the same error, so exclude that case.
	for _, unexpected := range []string{"panic", "goroutine ", "worker", "InternalError"} {
		if strings.Contains(string(output), unexpected) {
			t.Errorf("expected an error from codemode.New, but found %q in:\n%s", unexpected, output)
		}
	}
}
