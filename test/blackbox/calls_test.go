package blackbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
)

func faulty() []codemode.Server { return []codemode.Server{testserver.Config("fx", "-faults")} }

func TestMetaHasSessionAndCallerKeysOnly(t *testing.T) {
	meta := `{"traceparent": "00-1", "progressToken": 7, "io.modelcontextprotocol/x": 1, "codemode/caller": "admin",
		"ai.opencode/sessionID": "other", "com.example/big": {"id": 9007199254740993}}`
	request := codemode.Request{Code: "return (await tools.fx.meta()).meta", Caller: "ci", Session: "s1", Meta: json.RawMessage(meta)}
	expect(t, newHost(t, codemode.Options{}), request,
		`text {"ai.opencode/sessionID":"s1","codemode/caller":"ci","traceparent":"00-1","com.example/big":{"id":9007199254740993}}`)
}

func TestCancelStopsScriptAndUpstreamCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop := codemode.Func("go", "cancel", "", func(context.Context, struct{}) (any, error) { cancel(); return nil, nil })
	host := newHost(t, codemode.Options{Servers: faulty(), Tools: []codemode.Tool{stop}})
	result, err := host.Execute(ctx, script("await tools.fx.echo({}); tools.fx.sleep({ms: 600000}); await tools.fx.echo({}); tools.go.cancel(); for (;;);"))
	if err != nil || !result.Failed() {
		t.Fatal(result, err)
	}
	expect(t, host, script("return (await tools.fx.about()).cancelled"), "json 1")
}

func TestProgressIsMonotonic(t *testing.T) {
	var steps []float64
	var messages []string
	request := script("await tools.fx.progress({count: 2})")
	request.Progress = func(done float64, message string) {
		steps = append(steps, done)
		messages = append(messages, message)
	}
	execute(t, newHost(t, codemode.Options{Servers: faulty()}), request)
	if got := fmt.Sprintf("%v %q", steps, messages); got != `[1 2 3] ["fx.progress 1/2 step 1" "fx.progress 2/2 step 2" "fx.progress done"]` {
		t.Error(got)
	}
}

func TestSlowOrBrokenServerDoesNotBlockOthers(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Grace: time.Millisecond}, Servers: []codemode.Server{
		testserver.Config("slow", "-delay", "1h"), testserver.Config("broken", "-fail", "no database"), testserver.Config("fx"),
	}})
	expect(t, host, script("tools.slow.echo({}); return (await tools.fx.echo({n: 1})).n"), "json 1", "has slow.echo({}) cancelled before it was sent")
	expect(t, host, script("await tools.broken.echo({})"), "error broken", "has no database")
}

func TestCallsToStartingServerKeepOrder(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: []codemode.Server{testserver.Config("fx", "-delay", "300ms")}})
	expect(t, host, script("return [1, 10, 100].map(async add => (await tools.fx.counter({add})).count)"), "json [1,11,111]")
}

func TestLargeResultExcludesTrailingMembers(t *testing.T) {
	const code = `const result = JSON.stringify({content: [{type: "text", text: "x".repeat(20000)}]}) + ',"_meta":{}'
		return [Object.keys(await tools.fx.raw.raw({result})), (await tools.fx.raw({result})).length]`
	expect(t, newHost(t, codemode.Options{}), script(code), `json [["content"],20000]`)
}

func TestToolErrorWithoutText(t *testing.T) {
	expect(t, newHost(t, codemode.Options{}), script(`await tools.fx.raw({result: '{"isError":true,"content":[]}'})`), "error with no text")
}

func TestDuplicateNotesCountOnce(t *testing.T) {
	const code = `for (let i = 0; i < 30; i++) await tools.fx.counter({["unknown" + i % 10]: 1})`
	expect(t, newHost(t, codemode.Options{}), script(code), "has And 2 more notes")
}

func TestCallIsNotCheckedAgainstCachedToolList(t *testing.T) {
	list := filepath.Join(t.TempDir(), "tools.json")
	options := codemode.Options{CacheDir: t.TempDir(), Servers: []codemode.Server{testserver.Config("fx", "-tools", list)}}
	for _, step := range [][3]string{
		{"old", `"inputSchema":{"required":["id"]}`, "error id"},
		{"old", `"inputSchema":{},"annotations":{"readOnlyHint":true}`, "text called old"},
		{"old", `"annotations":{"destructiveHint":true}`, "error permission"},
		{"gained", `"inputSchema":{},"annotations":{"readOnlyHint":true}`, "text called gained"},
	} {
		if err := os.WriteFile(list, []byte(`{"tools":[{"name":"`+step[0]+`",`+step[1]+`}]}`), 0o600); err != nil {
			t.Fatal(err)
		}
		host := newHost(t, options)
		expect(t, host, script("tools.fx."+step[0]+"()"), step[2])
		host.Close()
	}
}

func TestMaskedSecretIsNotWrittenBack(t *testing.T) {
	server := testserver.Config("fx", "-faults")
	server.Env["KEY"] = "k3y-0123456789"
	server.Secrets = []string{"k3y-0123456789"}
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}, AllowDestructive: true})
	expect(t, host, script("tools.fx.wipe({text: '[redacted]'})"), "text called wipe")
	expect(t, host, script("tools.fx.wipe({text: await tools.fx.env({text: 'KEY'})})"), "error destroy the secret", "lacks k3y")
	expect(t, host, script("tools.fx.echo({text: '"+redact.Mask+"'})"), "has not the secret")
}
