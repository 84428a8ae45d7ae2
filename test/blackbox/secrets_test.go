package blackbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/replay"
)

func TestNoWriteAcceptsMask(t *testing.T) {
	type textInput struct {
		Text string `json:"text"`
	}
	write := codemode.Func("go", "append", "Appends text.", func(context.Context, textInput) (string, error) { return "written", nil })
	// This host has no secret, like one that was restarted with another configuration.
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{write}})
	const text = "`TOKEN=" + redact.Mask + "`"
	for _, expression := range []string{
		text, "btoa(" + text + ")", "btoa('a' + " + text + ")", "btoa('ab' + " + text + ")", "encodeURIComponent(" + text + ")",
	} {
		expect(t, host, script("tools.go.append({text: "+expression+"})"), "error was not called", "error destroy the secret")
	}
	expect(t, host, script(`tools.go.append({text: 'const MASK = "[redacted]";'})`), "text written")
}

func TestResultSaysWhenSecretWasMasked(t *testing.T) {
	const secret = "ghp_aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z"
	server := testserver.Config("fx")
	server.Secrets = []string{secret}
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	const note = "A secret in a tool result was replaced"
	expect(t, host, script("await tools.fx.echo({text: '"+secret+"'}); return 1"), "has "+note)
	expect(t, host, script("atob((await tools.fx.echo({text: btoa('A="+secret+" B=2')})).text)"), "has "+note, "has B=2", "lacks ghp_")
	expect(t, host, script("tools.fx.echo({text: 'ghp_'})"), "lacks "+note)
}

func TestRecordingOfRandomValuesNeedsExplicitRequest(t *testing.T) {
	host := newHost(t, codemode.Options{})
	result := execute(t, host, script("crypto.getRandomValues(new Uint8Array(8)).length"))
	if _, err := host.Recording(t.Context(), result); !errors.Is(err, replay.ErrRandomValues) {
		t.Errorf("Recording returned %v", err)
	}
	if _, err := host.RecordingWithOptions(t.Context(), result, replay.Options{RevealRandomValues: true}); err != nil {
		t.Error(err)
	}
	if _, err := host.Recording(t.Context(), execute(t, host, script("[crypto.randomUUID(), Math.random()]"))); err != nil {
		t.Error(err)
	}

	result.Outcome.Trace.UsedRandomValues = false // as in a stored run with a 64-bit seed
	clear(result.Seed[8:])
	if _, err := host.Recording(t.Context(), result); !errors.Is(err, replay.ErrRandomValues) {
		t.Errorf("with a 64-bit seed, Recording returned %v", err)
	}
}

func TestRecordingOfSavedScriptWithRandomValuesNeedsExplicitRequest(t *testing.T) {
	directory := t.TempDir()
	err := os.WriteFile(filepath.Join(directory, "key.ts"), []byte("return crypto.getRandomValues(new Uint8Array(8)).join()"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	host := newHost(t, codemode.Options{Scripts: directory, AllowDestructive: true})
	result := expect(t, host, script("(await tools.scripts.key()).split(',').length"), "json 8")
	if _, err := host.Recording(t.Context(), result); !errors.Is(err, replay.ErrRandomValues) {
		t.Errorf("Recording returned %v", err)
	}
}

func TestPlainClientSecretDoesNotAlterData(t *testing.T) {
	server := testserver.Config("fx")
	server.OAuth.ClientSecret = "kubernetes"
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	expect(t, host, script("tools.fx.echo({tag: 'kubernetes', client_secret: 'kubernetes'})"), `json {"tag":"kubernetes","client_secret":"`+redact.Mask+`"}`)
}

func TestExportOfRandomValuesNeedsExplicitRequest(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	result := s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("crypto.getRandomValues(new Uint8Array(8)).length", "", true))
	if strings.Contains(strings.ToLower(result), "seed") {
		t.Error(result)
	}
	for _, route := range []string{"/recording", "/test"} {
		request := "GET /api/runs/" + getString(result, "id") + route
		assertContains(t, s.fetchBody(t, 409, "ops", request, ""), "revealRandomValues=true")
		s.fetchBody(t, 200, "ops", request+"?revealRandomValues=true", "")
	}
}
