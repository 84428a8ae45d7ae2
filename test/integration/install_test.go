//go:build integration

package integration

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestInstall installs the last commit, not the work tree, and then removes the clone that it came from.
func TestInstall(t *testing.T) {
	installers := map[string]func(t *testing.T, clone, commit string) (program string){"archive": unpackArchive, "go install": goInstall}
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			root, _ := filepath.Abs("../..")
			clone := filepath.Join(t.TempDir(), "clone")
			runCommand(t, "", nil, "git", "clone", "--quiet", "--no-tags", "file://"+root, clone)
			commit := strings.TrimSpace(runCommand(t, clone, nil, "git", "rev-parse", "--short", "HEAD"))
			program := install(t, clone, commit)
			if err := os.RemoveAll(clone); err != nil {
				t.Fatal(err)
			}

			empty := t.TempDir()
			env := append(newIsolatedEnv(t), "PATH=") // no Go and no Node.js
			assertContains(t, runCommand(t, empty, env, program, "--version"), commit)
			assertContains(t, runCommand(t, empty, env, program, "demo"), "stayed out of its context")
			checkServes(t, empty, env, program)
			if left, _ := os.ReadDir(empty); len(left) > 0 {
				t.Errorf("left %v in the working directory", left)
			}
		})
	}
}

func unpackArchive(t *testing.T, clone, commit string) string {
	runCommand(t, clone, nil, "make", "dist", "PLATFORMS=linux/"+runtime.GOARCH)
	name := "codemode_" + commit + "_linux_" + runtime.GOARCH
	target := t.TempDir()
	archive := filepath.Join(clone, "dist", name+".tar.gz")
	assertContains(t, readTextFile(t, filepath.Join(clone, "dist", "checksums.txt")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(readTextFile(t, archive))), name))
	runCommand(t, target, nil, "tar", "-xzf", archive)

	program := filepath.Join(target, name, "codemode")
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program needs a dynamic linker")
	}
	return program
}

func goInstall(t *testing.T, clone, _ string) string {
	target := t.TempDir()
	// -buildvcs=auto is Go's default, which a machine's GOFLAGS may have changed.
	runCommand(t, clone, append(os.Environ(), "GOBIN="+target), "go", "install", "-buildvcs=auto", "./cmd/codemode")
	return filepath.Join(target, "codemode")
}

func checkServes(t *testing.T, dir string, env []string, program string) {
	config := writeJSON(t, map[string]any{"mcpServers": map[string]any{
		"metrics": map[string]any{"command": program, "args": []string{"demo-server", "metrics"}},
	}})
	cmd := exec.Command(program, "serve", "--config", config)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	const script = `const hours: unknown[] = (await tools.metrics.error_rates({service: "billing"})).hours; return hours.length / 24;`
	if days, err := executeScript(t.Context(), session, "installed", script); days != "7" {
		t.Errorf("got %q, %v; expected the 7 days of a week", days, err)
	}
}

func TestExternalModuleEmbedsHost(t *testing.T) {
	module := createExternalModule(t, map[string]string{"main.go": readTextFile(t, "testdata/embedder/main.go")})
	if got := runCommand(t, module, nil, "go", "run", "-mod=mod", "."); got != "[2,4,6]\n" {
		t.Errorf("got %q", got)
	}
}

func TestMissingInitReturnsError(t *testing.T) {
	source := strings.Replace(readTextFile(t, "testdata/embedder/main.go"), "\tcodemode.Init()\n", "", 1)
	cmd := exec.CommandContext(t.Context(), "go", "run", "-mod=mod", ".")
	cmd.Dir = createExternalModule(t, map[string]string{"main.go": source})
	output, err := cmd.CombinedOutput()
	if err == nil {
		t.Error("the program did not fail")
	}
	assertContains(t, string(output), "call codemode.Init() first thing in main")
}

// createExternalModule returns the directory of a new Go module that holds the files and depends on the work tree.
func createExternalModule(t *testing.T, files map[string]string) string {
	const ours = "github.com/codemode/codemode"
	root, _ := filepath.Abs("../..")
	module := t.TempDir()
	writeFiles(t, module, files)
	writeFiles(t, module, map[string]string{"go.sum": readTextFile(t, "../../go.sum")})
	runCommand(t, module, nil, "go", "mod", "init", "example.com/outside")
	runCommand(t, module, nil, "go", "mod", "edit", "-require="+ours+"@v0.0.0", "-replace="+ours+"="+root)
	return module
}

// TestBashCompletes types into a real interactive shell. Control-A then puts echo before the completed line.
func TestBashCompletes(t *testing.T) {
	const keys = "source /usr/share/bash-completion/bash_completion\n" +
		"source <(codemode completion bash)\n" +
		"codemode cata\t--bud\t\x01echo \n" +
		"codemode run repo\t\x01echo \n"
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{"report.ts": "return 1"})
	env := append(newIsolatedEnv(t), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "KEYS="+keys)
	got := runCommand(t, directory, env, "sh", "-c", `printf %s "$KEYS" | setsid --wait bash --norc -i`)
	assertContains(t, got, "codemode catalog --budget\n", "codemode run report.ts\n")
}
