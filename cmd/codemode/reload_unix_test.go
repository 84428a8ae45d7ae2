//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
)

// A serveProcess is codemode serve --http, with the callers alice and bob.
type serveProcess struct {
	t          *testing.T
	command    *exec.Cmd
	configPath string
	logLines   *bufio.Scanner
	url        string
}

const teamTokenMembers = `"http": {"tokens": {"alice": "${ALICE_TOKEN}", "bob": "${BOB_TOKEN}"}}`

func startServeProcess(t *testing.T, configMembers string, arguments ...string) *serveProcess {
	directory := t.TempDir()
	p := &serveProcess{t: t, configPath: filepath.Join(directory, "config.json")}
	p.writeConfig(configMembers)
	p.command = exec.Command("codemode", append([]string{"serve", "--http", "0", "--config", p.configPath}, arguments...)...)
	p.command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + directory, "GORACE=atexit_sleep_ms=0",
		"ALICE_TOKEN=token-of-alice", "BOB_TOKEN=token-of-bob", "ALICE_ACCOUNT=north", "BOB_ACCOUNT=south",
	}
	stderr, err := p.command.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.command.Process.Signal(syscall.SIGTERM)
		_, _ = io.Copy(io.Discard, stderr)
		if err := p.command.Wait(); err != nil {
			t.Error(err)
		}
	})
	p.logLines = bufio.NewScanner(stderr)
	p.url = regexp.MustCompile(`http://[^/]+`).FindString(p.waitForLogLine("listening"))
	return p
}

func (p *serveProcess) writeConfig(members string) {
	if err := os.WriteFile(p.configPath, []byte("{"+members+"}"), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p *serveProcess) waitForLogLine(text string) string {
	p.t.Helper()
	for p.logLines.Scan() {
		if strings.Contains(p.logLines.Text(), text) {
			return p.logLines.Text()
		}
	}
	p.t.Fatalf("the log ended without %q", text)
	return ""
}

// expectResponse runs code as caller, and checks that the response holds expected.
func (p *serveProcess) expectResponse(caller, code, expected string) {
	p.t.Helper()
	request, _ := http.NewRequest(http.MethodPost, p.url+"/api/runs", strings.NewReader(fmt.Sprintf(`{"code": %s}`, rawjson.AppendQuoted(nil, code))))
	request.Header.Set("Authorization", "Bearer token-of-"+caller)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), expected) {
		p.t.Errorf("%s as %s: expected %q in %s", code, caller, expected, body)
	}
}

func TestServeFollowsItsFile(t *testing.T) {
	const (
		servers   = `"mcpServers": {"fx": {"command": "testserver"}, "excluded": {"command": "testserver"}}, `
		increment = "return (await tools.fx.counter({add: 1})).count"
	)
	p := startServeProcess(t, servers+teamTokenMembers, "--exclude", "excluded", "--yield", "1234")
	p.expectResponse("bob", increment, `"value":1`)

	p.writeConfig(servers + `"http": `)
	if line := p.waitForLogLine("not reloaded"); !strings.Contains(line, "config.json:1") {
		t.Errorf("the error has no position: %s", line)
	}
	p.expectResponse("bob", increment, `"value":2`)

	p.writeConfig(servers + `"http": {"tokens": {"alice": "${ALICE_TOKEN}"}}, "limits": {"calls": 5}, "history": "runs"`)
	if line := p.waitForLogLine("restart"); !strings.Contains(line, `["limits.calls","history"]`) {
		t.Errorf("expected the keys limits.calls and history in %s", line)
	}
	p.waitForLogLine("reloaded the configuration")
	if err := p.command.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	p.waitForLogLine("reloaded the configuration")
	p.expectResponse("bob", increment, "send a valid token")
	p.expectResponse("alice", increment, `"value":3`)
	p.expectResponse("alice", "return Object.keys(tools)", `"value":["fx"]`)
}

func TestCallerVariablesReachOnlyTheirCaller(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/document" {
			fmt.Fprint(w, `{"openapi": "3.0.0", "paths": {"/me": {"get": {"operationId": "getAccount"}}}}`)
		} else {
			fmt.Fprintf(w, "%q", r.Header.Get("X-Account"))
		}
	}))
	defer api.Close()
	output := t.TempDir()
	p := startServeProcess(t, fmt.Sprintf(`
		"mcpServers": {
			"own": {"command": "sh", "args": ["-c", "env > %[1]s/$ACCOUNT; exec testserver"], "scope": "caller", "env": {"ACCOUNT": "${caller:ACCOUNT}"}},
			"shared": {"command": "testserver", "env": {"ACCOUNT": "${caller:ACCOUNT}"}}
		},
		"openapi": {"rest": {"document": "%[2]s/document", "baseUrl": "%[2]s", "scope": "caller", "headers": {"X-Account": "${caller:ACCOUNT:-default}"}}},
		"callers": {"alice": {"variables": {"ACCOUNT": "${ALICE_ACCOUNT}"}}, "carol": {"variables": {"ACCOUNT": "${BOB_ACCOUNT}"}}},
		%[3]s`, output, api.URL, teamTokenMembers))
	p.expectResponse("alice", "return tools.rest.getAccount({})", `"value":"north"`)
	p.expectResponse("alice", "return tools.own.echo({})", "succeeded")
	p.expectResponse("bob", "return tools.rest.getAccount({})", "has no variable ACCOUNT")
	p.expectResponse("bob", "return tools.own.echo({})", "has no variable ACCOUNT")
	p.expectResponse("alice", "return tools.shared.echo({})", "is only for a server or an API with")

	environment, err := os.ReadFile(filepath.Join(output, "north"))
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"south", "token-of-"} {
		if strings.Contains(string(environment), value) {
			t.Errorf("the server of alice inherited %q", value)
		}
	}
}
