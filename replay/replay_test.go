package replay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

const sleepHelper = "const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));"

func TestUnchangedScriptReplays(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Grace: 20 * time.Millisecond, Logs: 300}})
	p := newReplayer(t)
	result := func(json string) string { return "tools.fx.raw({result: String.raw`" + json + "`})" }
	for _, code := range []string{
		"return 'text'", "return '[1]'", "", "throw new RangeError('no')", "throw {code: 1}", "return (", "return fx.echo()", "await new Promise(() => {})",
		"return [input, new Date(0).getHours(), new Date().toString(), Math.random()]",
		"return [await tools.fx['get-weather'](), await tools.fx.get_weather(), await tools['tools.fx.delete'].raw()]",
		"return [tools.nope, tools.fx.nope, 'echo' in tools.fx, Object.keys(tools), Object.keys(await tools.fx)]",
		"await tools.fx.paint({colour: 'blue'})", "await tools.fx.nope()", "await tools.fx.echo(1)",
		"return [search({query: 'paint a wall'}), tools.search('counter'), search('counter')]", "search({limit: 'x'})",
		"return tools.fx.echo({id: 9007199254740993n, odd: '\\ud800 \\u2028 <&>\\0', '': [], __proto__: null})",
		"return " + result(`{"content":[{"type":"text","text":"[\"\ud800\"]"}]}`),
		"return " + result(`{"content":[{"type":"text","text":"{ \"a\" : 1.0,\n \"a\": 2 }"}]}`),
		"return " + result(`{"structuredContent":{"a":tru}}`) + ".catch(e => e.name)",
		"return " + result(`{"content":[],"isError":true}`),
		"let v = 1; for (let i = 0; i < 200; i++) v = [v]; return tools.fx.echo({v})",
		"for (let i = 0; i < 100; i++) console.log('line', i)",
		"tools.go.work({ms: 60000}); return 1",
		"await Promise.all([tools.go.work({fail: true}), tools.go.work({ms: 60000}), tools.go.work()])",
		"session.set('a', 1); session.set('b', {c: 2}); session.set('d', 3); return tools.fx.echo({n: 1})",
	} {
		p.assertVerdict(recordRun(t, host, codemode.Request{Code: code, Input: json.RawMessage(`{"n": 12345678901234567890}`)}), code)
	}
}

func TestRunsThatExceededLimitsReplay(t *testing.T) {
	t.Parallel()
	host := newHost(t, codemode.Options{Limits: limits.Limits{Timeout: time.Second, Calls: 50, SessionState: 100}})
	p := newReplayer(t)
	for _, code := range []string{
		"await tools.go.work({ms: 60000})", sleepHelper + "await sleep(60000)", sleepHelper + "for (;;) await sleep(30)",
		"try { session.set('a', 'x'.repeat(200)) } catch (e) { return [e.message, session.keys()] }",
		"for (let n = 0; n < 99; n++) tools.fx.echo({n})",
	} {
		result, err := host.Execute(t.Context(), codemode.Request{Code: code})
		if err != nil {
			t.Fatal(err)
		} else if result.Outcome.Trace.Partial {
			continue // on a busy machine the worker was killed before it could answer
		}
		data, err := replay.FromRun(result, nil)
		p.assertVerdict(string(data), code)
		if err != nil || !strings.Contains(string(data), "(limits.") {
			t.Errorf("%s: %v\n%s", code, err, data)
		}
	}
}

func TestFromRunRejectsInterruptedRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	host := newHost(t, codemode.Options{BeforeCall: func(context.Context, codemode.Call) error { cancel(); return nil }})
	result, err := host.Execute(ctx, codemode.Request{Code: "await tools.go.work({ms: 60000})"})
	if err == nil {
		_, err = replay.FromRun(result, nil)
	}
	if err == nil || !strings.Contains(err.Error(), "interrupted or killed") {
		t.Errorf("got %v", err)
	}
}

func TestEditedScripts(t *testing.T) {
	host := newHost(t, codemode.Options{})
	p := newReplayer(t)
	const a, b = "tools.fx.echo({n: 1, tags: ['x'], k: 2})", "tools.fx['get-weather']()"
	text := recordRun(t, host, codemode.Request{Code: "const a = await " + a + "; await " + b + "; console.log('done'); return {n: a.n, list: [1, 2, 3]}"})
	const end = ";console.log('done'); return {list: [1, 2, 3], n: 1}"
	for code, expectedParts := range map[string][]string{
		"await " + b + "; await " + a + end: nil,
		"await Promise.all([tools.fx.get_weather({}), tools.fx.echo({k: 2.0, tags: ['x'], n: 1})])" + end:                 nil,
		sleepHelper + "await sleep(3600e3); await Promise.race([" + a + ", sleep(5000).then(() => x)]); await " + b + end: nil,

		a + ";" + b + "; console.log('done'); return {list: [1, 9, 2, 3], n: '1', more: null}": {
			"value.list[1]\n    + 9\n  value.n\n    - 1\n    + \"1\"\n  value.more\n    + null",
		},
		a + ";" + b + "; return {n: 1, list: [1, 2, 3]}": {"logs[0]\n    - \"done\""},
		a + ";" + b + ";\nnull.x":                        {"The script failed", "TypeError", "at line 2"},
		a + end:                                          {"no longer makes", "calls[1], fx.get-weather({})"},
		b + ";\ntry { await tools.fx.echo({n: 1, tags: ['y'], k: 2}) } catch {}" + end: {
			"line 2: fx.echo(", "was not recorded", "calls[0]", "input.tags[0]\n    - \"x\"\n    + \"y\"",
		},
		a + ";" + b + ";" + a + ".catch(() => {})" + end:        {"more often"},
		a + "; tools.fx.get_wether()" + end:                     {"- \"fx.get-weather\"\n    + \"fx.get_wether\""},
		a + "; tools.fx.get_weather.raw()" + end:                {"raw\n    - false\n    + true"},
		a + ";" + b + "; try { search('echo') } catch {}" + end: {`search({"query":"echo"}) was not recorded`},
	} {
		p.assertVerdict(text, code, expectedParts...)
	}
}

func TestEditedTimersAndClock(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Grace: time.Millisecond}})
	p := newReplayer(t)
	script := func(before, pause, timeout string) string {
		return sleepHelper + before + `const start = Date.now(), answers = [];
			for (let n = 0; n < 3; n++) { answers.push(await tools.go.work()); ` + pause + ` }
			answers.push(await Promise.race([tools.go.work({ms: 60000}), sleep(` + timeout + `).then(() => 'late')]));
			return [answers, start]`
	}
	text := recordRun(t, host, codemode.Request{Code: script("", "await sleep(5)", "10")})
	p.assertVerdict(text, script("", "await sleep(60000)", "10"))
	p.assertVerdict(text, script("", "", "20000"))
	p.assertVerdict(text, script("Date.now(); setTimeout(() => { throw 1 }, 30000);", "Date.now(); await sleep(5)", "10"))
	p.assertVerdict(text, "for (let n = 0; n < 3; n++) await tools.go.work(); await tools.go.work({ms: 60000})", "never settled", "calls[3]")
}

func TestSessionState(t *testing.T) {
	host := newHost(t, codemode.Options{})
	p := newReplayer(t)
	recordRun(t, host, codemode.Request{Code: "session.set('n', 1); session.set('other', 2); return tools.fx.echo({n: 7})"})
	const code = "session.set('n', session.get('n') + 1); return [session.get('n'), session.keys(), session.last.calls[0].result.n]"
	text := recordRun(t, host, codemode.Request{Code: code})
	if !strings.Contains(text, `"values": {"n": 1}`) || strings.Contains(text, "lookups") {
		t.Error(text)
	}
	p.assertVerdict(text, code)
	p.assertVerdict(text, "session.set('t', session.last.value.n); const t = session.get('t'); session.delete('t'); return [session.get('n') * 2, session.keys(), t]")
	p.assertVerdict(text, "try { session.get('other') } catch {}\n"+code, `session.get("other") cannot be answered`)
}

func TestSessionChangedByAnotherRun(t *testing.T) {
	var host *codemode.Host
	host = newHost(t, codemode.Options{Tools: []codemode.Tool{codemode.Func("go", "modifySession", "", func(ctx context.Context, _ struct{}) (bool, error) {
		_, err := host.Execute(ctx, codemode.Request{Code: "session.set('n', 5)"})
		return true, err
	})}})
	const code = "const before = session.get('n'); await tools.go.modifySession(); return [before, session.get('n'), session.get('n')]"
	text := recordRun(t, host, codemode.Request{Code: code})
	newReplayer(t).assertVerdict(text, code)
	if !strings.Contains(text, "[null, 5, 5]") {
		t.Error(text)
	}
}

func TestManuallyWrittenRecordings(t *testing.T) {
	p := newReplayer(t)
	recording := func(calls, value string) string {
		return `{"calls": [` + calls + `], "expect": {"value": ` + value + `}}`
	}
	const race = sleepHelper + "return Promise.race([tools.a.slow(), tools.a.fast(), sleep(input ?? 1000).then(() => 'late')])"
	p.assertVerdict(recording(`{"tool": "a.slow", "result": 1}, {"tool": "tools.a.fast", "result": 2}`, "1"), race)
	p.assertVerdict(recording(`{"tool": "a.slow", "result": 1, "ms": 20}, {"tool": "a.fast", "result": 2, "ms": 10}`, "2"), race)
	p.assertVerdict(recording(`{"tool": "a.slow", "cancelled": true}, {"tool": "a.fast", "result": 2, "ms": 2000}`, `"late"`), race)
	p.assertVerdict(recording(`{"tool": "a.b-c", "error": "down"}`, `["down", ["a"], ["b-c"]]`),
		"return [await tools.a.b_c().catch(e => e.message), Object.keys(tools), Object.keys(tools.a).map(n => n.replace('_', '-'))]")
	p.assertVerdict(recording("", `"2026-01-01T00:01:00.000Z"`), sleepHelper+"await sleep(60000); return new Date().toISOString()")
	p.assertVerdict(recording("", "true"), "const end = Date.now() + 5000; while (Date.now() < end); return true")
	p.assertVerdict("\uFEFF// A note.\r\n"+`{"calls": [], /* why */ "zone": "-03:30", "clock": [{"time": "2030-05-01T12:00:00Z"}], "expect": {"value": [8, 31,],},} // end`,
		sleepHelper+"Date.now(); await sleep(60000); return [new Date().getHours(), new Date().getMinutes()]")
	p.assertVerdict(`{"calls": [], "expect": {"error": {"message": "no"}}}`, "\n\nthrow new TypeError('no')")
	p.assertVerdict(`{"calls": [], "expect": {"error": {"kind": "Error", "message": "no"}}}`, "throw new TypeError('no')", "error.kind")
	p.assertVerdict(`{"calls": [], "expect": {"error": {"message": "no"}}}`, "return 1", "error\n    - \"no\"\n  value\n    + 1")
	p.assertVerdict(recording("", "9007199254740993"), "return 9007199254740992n", "- 9007199254740993")
	p.assertVerdict(recording("", `"a\nb\nc"`), `return "a\nB\nc"`, "value, line 2\n    - \"b\"\n    + \"B\"")
	p.assertVerdict(recording("", `"`+strings.Repeat("é", 500)+"old"+strings.Repeat("x", 500)+`"`), "return 'é'.repeat(500) + 'new' + 'x'.repeat(500)", "éoldx", "énewx")
	p.assertVerdict(recording("", `"[redacted]"`), "return 'anything'", "The outcome changed")
	p.assertVerdict(`{"calls": []}`, "return 1", "--update")
}

func TestUpdatedPreservesOtherMembers(t *testing.T) {
	p := newReplayer(t)
	const calls = "  // Why.\r\n  \"calls\": [ {\"tool\": \"a.b\", \"result\": 1}, ]\r\n}"
	for before, after := range map[string]string{
		"{\r\n" + calls: "{\r\n  \"expect\": {\"value\": 2, \"logs\": []},\r\n" + calls,
		"{ \"expect\": {\"value\": 1},\r\n" + calls: "{ \"expect\": {\"value\": 2},\r\n" + calls,
	} {
		recording, verdict := p.replayScript(before, "return await tools.a.b() + 1")
		if updated, err := recording.Updated(verdict, nil); string(updated) != after {
			t.Errorf("got %q, %v", updated, err)
		}
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	const token, pin = `s3cr"et/token`, "73519046"
	leak := codemode.Func("go", "leak", "Uses "+token, func(context.Context, struct{}) (string, error) { return token, nil })
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{leak}}, token, pin, "calls")
	p := newReplayer(t)
	const declaration = "const token = '" + token + "';"
	assertNoSecret := func(text string) {
		t.Helper()
		if strings.Contains(text, "s3cr") || strings.Contains(text, pin) || strings.Contains(text, "czNjciJl") {
			t.Errorf("a secret is in %s", text)
		}
	}
	for _, code := range []string{
		declaration + "return tools.fx.echo({auth: 'Bearer ' + token, again: token + token})",
		declaration + "console.log(token); await tools.fx.echo({[token]: " + pin + "}); throw new Error('refused ' + encodeURIComponent(token))",
		declaration + "session.set(token, token); return [session.get(token), search({query: token}).remaining, tools[token]]",
		"return [input.token.length, await tools.fx.delete({basic: btoa(input.token)})]",
		"const token = await tools.go.leak(); await tools.fx.echo({token}); return token.toUpperCase().length",
	} {
		text := recordRun(t, host, codemode.Request{Code: code, Input: json.RawMessage(`{"token": "s3cr\"et/token"}`)})
		assertNoSecret(text)
		p.assertVerdict(text, code)
	}

	text := recordRun(t, host, codemode.Request{Code: declaration + "await tools.fx.echo({auth: 'Bearer ' + token}); return 1"})
	p.assertVerdict(text, declaration+"await tools.fx.echo({auth: 'Basic ' + token}); return 1", "was not recorded")
	edited := declaration + "await tools.fx.echo({auth: 'Bearer ' + token}); return {token}"
	recording, verdict := p.replayScript(text, edited)
	updated, err := recording.Updated(verdict, nil)
	if err != nil {
		t.Fatal(err)
	}
	assertNoSecret(string(updated) + verdict.String())
	p.assertVerdict(string(updated), edited)
}

func TestTruncatedSecretIsRedacted(t *testing.T) {
	var token string
	for i := range 100 {
		token += fmt.Sprintf("Zq%02d", i)
	}
	host := newHost(t, codemode.Options{Limits: limits.Limits{Logs: 400}}, token)
	p := newReplayer(t)
	declaration := "const token = '" + token + "';"
	for _, code := range []string{"console.log('is', token)", "throw new Error('x'.repeat(5000) + token.repeat(9))"} {
		text := recordRun(t, host, codemode.Request{Code: declaration + code})
		p.assertVerdict(text, declaration+code)
		if strings.Contains(text, "Zq") {
			t.Errorf("a part of the secret is in %s", text)
		}
	}
	const call = "await tools.fx.echo({token});"
	text := recordRun(t, host, codemode.Request{Code: declaration + call + "return 'a'"})
	for _, edited := range []string{"return {token}", "return 'a' + token", "tools.fx.echo({again: token})", "null.x"} {
		if _, verdict := p.replayScript(text, declaration+call+edited); verdict.String() == "" || strings.Contains(verdict.String(), "Zq") {
			t.Errorf("%s gave %q", edited, verdict)
		}
	}
}

func TestMultilineSecretIsRedactedInDiff(t *testing.T) {
	const recording = `{"redacted": true, "calls": [{"tool": "a.b", "input": {"key": "[redacted]"}, "result": 1}], "expect": {"value": "x\ny"}}`
	_, verdict := newReplayer(t).replayScript(recording, `const key = 'Zq-first\nZq-second'; await tools.a.b({key}); return key`)
	if actual := verdict.String(); !strings.Contains(actual, "value, line 2") || strings.Contains(actual, "Zq") {
		t.Error(actual)
	}
}

func TestRecordingFailsIfRedactionChangesOutcome(t *testing.T) {
	const dsn = "postgres://app:hunter22@db/main"
	host := newHost(t, codemode.Options{}, dsn)
	for _, code := range []string{
		"return new URL(input.dsn).host",
		"if (input.dsn.includes('@')) throw new Error('no'); return 1",
		"throw new RangeError(new URL(input.dsn).host)",
	} {
		result, err := host.Execute(t.Context(), codemode.Request{Code: code, Input: json.RawMessage(`{"dsn": "` + dsn + `"}`)})
		if err == nil {
			_, err = host.Recording(t.Context(), result)
		}
		if err == nil || !strings.Contains(err.Error(), "cannot be recorded: without the secrets") {
			t.Errorf("%s: got %v", code, err)
		}
	}
}
