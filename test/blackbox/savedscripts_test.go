package blackbox_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/limits"
)

func writeScripts(t *testing.T, files map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, code := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

func TestSavedScriptsAreTools(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	host := newHost(t, codemode.Options{Scripts: writeScripts(t, map[string]string{
		"double-it.ts": "// Double a number through the echo tool.\ninterface Input { n: number }\n" +
			"export default async ({ n }: Input) => (await tools.fx.echo({ n: n * 2 })).n",
		"double-it.js": "return 'built'",
		"same.js":      "\uFEFFreturn input.value",
		"noisy.ts":     "console.log('halfway'); Promise.reject(new Error('unseen')); return null",
		"large.ts":     "return 'x'.repeat(100_000)",
		"fails.ts":     "await tools.fx.counter({ add: 1 })\nconsole.log('counted')\nnull.x",
		"broken.ts":    "return (",
		"latin.ts":     "return 'caf\xe9'",
		"forever.ts":   "return tools.scripts.forever()",
		"remember.ts":  "session.set('seen', session.get('seen') + 1)",
		"draw.ts": "await tools.fx.raw({ result: JSON.stringify({ content: [{ type: 'image', mimeType: 'image/png', data: '" +
			base64.StdEncoding.EncodeToString(picture.Bytes()) + "' }] }) }); return 'drawn'",
		"tools.d.ts": "", ".hidden.ts": "", "same.replay.json": "",
	})})
	for code, checks := range map[string][]string{
		"return tools.scripts.double_it({ n: 4 })":             {"json 8"},
		"return tools.scripts.double_it({ n: 'four' })":        {"error was not called", "has n: number"},
		"return search({ query: 'double a number' }).items[0]": {"has tools.scripts.double_it", "has through the echo tool", "has n: number"},
		"return Object.keys(tools.scripts).join()":             {"text broken,double_it,draw,fails,forever,large,latin,noisy,remember,same"},

		"return typeof await tools.scripts.same({ value: '[1]' })":                    {"text string"},
		"return String(await tools.scripts.same({ value: 9007199254740993n }))":       {"text 9007199254740993"},
		"return (await tools.scripts.large()).length":                                 {"json 100000", "lacks truncated"},
		"session.set('seen', 1); await tools.scripts.remember(); session.get('seen')": {"json 2"},

		"return [await tools.scripts.noisy()]": {"json [null]", "has tools.scripts.noisy", "has halfway", "has unseen"},
		"return tools.scripts.draw()":          {"text drawn", "has [image]"},
		"\n\n\n\nawait tools.scripts.fails()":  {"error TypeError", "has line 3", "has line 5", "has counted", `has fx.counter({"add":1}) ok`},
		"await tools.scripts.broken()":         {"error SyntaxError"},
		"await tools.scripts.latin()":          {"error save the file as UTF-8"},
		"await tools.scripts.forever()":        {"error call one another"},
	} {
		expect(t, host, script(code), checks...)
	}
}

func TestSavedScriptsObeyCallerPermissionsAndLimits(t *testing.T) {
	host := newHost(t, codemode.Options{
		Scripts: writeScripts(t, map[string]string{
			"remove.ts": "return tools.fx.delete()",
			"count.ts":  "return tools.fx.counter({ add: 1 })",
			"thrice.ts": "for (const n of [1, 2, 3]) await tools.fx.echo({ n })",
			"secret.ts": "return 1",
		}),
		Permissions: []codemode.Rule{
			{Action: "fx_delete", Effect: policy.Deny}, {Action: "fx_counter", Effect: policy.Ask}, {Action: "scripts_secret", Effect: policy.Deny},
		},
		Limits: limits.Limits{Calls: 6, Runs: 1},
	})
	expect(t, host, script("await tools.scripts.remove()"), "error deny")
	expect(t, host, script("await tools.scripts.secret()"), "error deny")
	expect(t, host, script("await tools.scripts.thrice()"), "json null")
	expect(t, host, script("await tools.scripts.thrice(); await tools.scripts.thrice()"), "error limits.calls")

	var asked string
	ask := func(_ context.Context, question codemode.Question) (codemode.Answer, error) {
		asked = question.Tool
		return codemode.Answer{Decision: "once"}, nil
	}
	expect(t, host, codemode.Request{Code: "return tools.scripts.count()", Ask: ask}, `json {"count":1}`)
	if asked != "counter" {
		t.Errorf("the caller was asked about %q", asked)
	}
}

func TestSavedScriptSharesCallerTimeout(t *testing.T) {
	host := newHost(t, codemode.Options{
		Scripts: writeScripts(t, map[string]string{"spin.ts": "for (;;) {}"}), Limits: limits.Limits{Timeout: 500 * time.Millisecond},
	})
	expect(t, host, script("await tools.scripts.spin()"), "error limits.timeout")
}

func TestSavedScriptsReloadOnChange(t *testing.T) {
	directory := writeScripts(t, map[string]string{"edited.ts": "return 1", "removed.ts": "return 2"})
	host := newHost(t, codemode.Options{Scripts: directory})
	expect(t, host, script("return tools.scripts.edited()"), "json 1")
	for _, err := range []error{
		os.WriteFile(filepath.Join(directory, "edited.ts"), []byte("return 3"), 0o600),
		os.WriteFile(filepath.Join(directory, "added.ts"), []byte("return 4"), 0o600),
		os.Remove(filepath.Join(directory, "removed.ts")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	expect(t, host, script("return tools.scripts.edited()"), "json 3")
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		if names := execute(t, host, script("return Object.keys(tools.scripts).join()")).Content[0].Text; names == "added,edited" {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the scripts are still %s", names)
		}
	}
	expect(t, host, script("return tools.scripts.added()"), "json 4")
}

func TestMissingScriptDirectory(t *testing.T) {
	if _, err := codemode.New(codemode.Options{Scripts: filepath.Join(t.TempDir(), "absent")}); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v", err)
	}
}
