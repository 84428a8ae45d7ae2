// Package configtest provides helpers for the tests of config and clients.
package configtest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/google/jsonschema-go/jsonschema"
)

// Must returns result, and panics if err is not nil.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// WriteFile writes text to path, creating parent directories, and returns path.
func WriteFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Isolate returns a temporary directory that contains the test's home and working directories.
// It clears the environment, except for a few test variables.
func Isolate(t testing.TB) (root string) {
	if runtime.GOOS == "windows" {
		t.Skip("the expected paths are Unix's")
	}
	root = Must(filepath.EvalSymlinks(t.TempDir()))
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", root+"/home")
	t.Setenv("XDG_CONFIG_HOME", root+"/home/.config")
	t.Setenv("API_TOKEN", "t0ken-12345")
	t.Setenv("CODEMODE_INPUT_SEARCH_KEY", "typed-in-42")
	t.Chdir(filepath.Dir(WriteFile(t, root+"/work/.keep", "")))
	return root
}

// LoadSchema reads and resolves the JSON Schema at path.
func LoadSchema(t *testing.T, path string) *jsonschema.Resolved {
	var schema jsonschema.Schema
	if err := jsonv1.Unmarshal(Must(os.ReadFile(path)), &schema); err != nil {
		t.Fatal(err)
	}
	return Must(schema.Resolve(nil))
}

// ValidateJSON validates data against schema.
func ValidateJSON(schema *jsonschema.Resolved, data []byte) error {
	var content any
	if err := jsonv1.Unmarshal(data, &content); err != nil {
		return err
	}
	return schema.Validate(content)
}

// FormatServerFile returns a configuration with one server, "s", on line 2, with the given JSON members.
func FormatServerFile(keys string) string { return "{\"mcpServers\": {\n\"s\": {" + keys + "}}}" }

// SampleFile is a configuration that uses every top-level section of codemode's format.
const SampleFile = `{
  "$schema": "config.schema.json",
  "mcpServers": {
    "browser": {"command": "~/browser", "cwd": "profile", "scope": "session", "idle": 60000, "maxInstances": 3,
      "permissions": [{"action": "*", "effect": "ask"}], "disabledTools": ["close"]},
    "tracker": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${API_TOKEN}"}}
  },
  "catalog": {"budget": 3000, "pin": ["browser.open"]},
  "limits": {"timeout": 1500, "memory": "256MiB", "output": 4096, "runs": 2},
  "permissions": [{"action": "browser_*", "effect": "allow"}],
  "scripts": "scripts",
  "history": "~/runs",
  "http": {"tokens": {"ci": "ci-${API_TOKEN}"}, "allowedHosts": ["gateway"], "allowedOrigins": ["https://example.com"]}
}`
