//go:build integration

// Package integration tests the built binary against real servers, clients and a browser.
// "make integration" installs the npm packages and runs it. CONTRIBUTING.md lists what it needs.
package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode/internal/testutil/testserver"
)

// binary is the path of codemode, built for this run.
var binary string

func TestMain(m *testing.M) {
	testserver.Main()
	const built = "INTEGRATION_BINARY" // for a test that runs itself again, in a namespace
	binary = os.Getenv(built)
	if binary != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "codemode-integration")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "codemode")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/codemode").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	_ = os.Setenv(built, binary)
	m.Run()
}

// findNPMProgram returns the path of a program that package.json installs.
func findNPMProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("node_modules", ".bin", name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v; run make integration", err)
	}
	return path
}

// newIsolatedEnv returns the environment with a new home directory, so that no cache or login is shared.
func newIsolatedEnv(t testing.TB) []string {
	home := t.TempDir()
	env := append(os.Environ(), "HOME="+home, "CODEMODE_CONFIG=")
	for _, kind := range []string{"CONFIG", "CACHE", "STATE", "DATA"} {
		env = append(env, "XDG_"+kind+"_HOME="+filepath.Join(home, kind))
	}
	return env
}

// writeJSON writes the value to a new file and returns its path.
func writeJSON(t testing.TB, value any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	data, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// runCommand runs a program to its end and returns its standard output. An empty dir or nil env is the test's own.
func runCommand(t testing.TB, dir string, env []string, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute) // some compile the whole project
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &stderr
	cmd.WaitDelay = 10 * time.Second
	if dir != "" && env != nil {
		cmd.Env = append(env[:len(env):len(env)], "PWD="+dir)
	}
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

// writeFiles writes the files, by name, to the directory.
func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// readTextFile returns the contents of a file.
func readTextFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// assertContains checks that text contains each of parts.
func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

// startEverythingServer starts server-everything on a free loopback port, and returns its URL.
func startEverythingServer(t *testing.T) string {
	t.Helper()
	cmd := exec.Command("node", "--import", "./testdata/loopback.mjs", findNPMProgram(t, "mcp-server-everything"), "streamableHttp")
	stdout, err := cmd.StdoutPipe()
	err = errors.Join(err, cmd.Start())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "loopback "); ok {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return "http://" + address + "/mcp"
		}
	}
	t.Fatal("server-everything exited before it listened")
	return ""
}
