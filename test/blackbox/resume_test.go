package blackbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
)

// A mailServer provides tools.mail.send, which records its input, and tools.mail.put, which is the same but idempotent.
type mailServer struct {
	mu        sync.Mutex
	sent      []string
	rejected  string        // the recipient for which the next call fails without effect
	unblocked chan struct{} // if not nil, a call for the recipient "slow" takes effect and then waits for this
	blocked   chan struct{} // receives a value when such a call waits
}

type mailInput struct {
	To string `json:"to"`
	ID string `json:"id,omitempty"`
}

func (m *mailServer) send(ctx context.Context, input mailInput) (int, error) {
	m.mu.Lock()
	if input.To == m.rejected {
		m.rejected = ""
		m.mu.Unlock()
		return 0, errors.New("mailbox unavailable")
	}
	m.sent = append(m.sent, input.To)
	count := len(m.sent)
	m.mu.Unlock()
	if input.To == "slow" && m.unblocked != nil {
		m.blocked <- struct{}{}
		select {
		case <-m.unblocked:
		case <-ctx.Done():
			<-m.unblocked
		}
	}
	return count, nil
}

func (m *mailServer) listTools() []codemode.Tool {
	put := codemode.Func("mail", "put", "Store a draft.", m.send)
	put.Idempotent = true
	return []codemode.Tool{codemode.Func("mail", "send", "Send a mail.", m.send), put}
}

func (m *mailServer) assertSent(t *testing.T, expected string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if got := strings.Join(slices.Sorted(slices.Values(m.sent)), " "); got != expected {
		t.Errorf("sent to %q, expected %q", got, expected)
	}
}

// newBlockingMailServer returns a server whose calls for the recipient "slow" wait until unblock is called.
func newBlockingMailServer(t *testing.T) (m *mailServer, unblock func()) {
	m = &mailServer{unblocked: make(chan struct{}), blocked: make(chan struct{}, 10)}
	unblock = sync.OnceFunc(func() { close(m.unblocked) })
	context.AfterFunc(t.Context(), unblock)
	return m, unblock
}

func newResumeRequest(earlier *codemode.Result, code string) codemode.Request {
	return codemode.Request{Code: code, Resume: earlier.ID}
}

func TestEditedScriptResumesRepeatedly(t *testing.T) {
	mail := &mailServer{}
	host := newHost(t, codemode.Options{Tools: mail.listTools()})
	const code = `for (let i = 0; i < 6; i++) {
		if (i === %d) null.x;
		await tools.mail.send({to: String(i), id: crypto.randomUUID() + Date.now() + Math.random()});
		await new Promise(r => setTimeout(r, 2));
	} return "done"`
	first := execute(t, host, script(fmt.Sprintf(code, 2)))
	assertContains(t, first.Text(), `"resume": "`+first.ID+`"`)
	expect(t, host, script(`return tools.fx.echo({})`), "json {}")
	broken := expect(t, host, newResumeRequest(first, "return ("), "error SyntaxError", "has did not match")
	second := expect(t, host, newResumeRequest(broken, fmt.Sprintf(code, 4)), "error TypeError", "has 2 calls were reused")
	if !second.Resumable || !second.Calls[0].Reused || second.Calls[0].Sent || second.Calls[2].Reused {
		t.Errorf("%+v", second)
	}
	// The id of any run names the latest state of the journal.
	expect(t, host, newResumeRequest(first, fmt.Sprintf(code, 9)), "text done", "has 4 calls were reused", "lacks did not match")
	expect(t, host, newResumeRequest(second, ""), "text done", "has 6 calls were reused")
	mail.assertSent(t, "0 1 2 3 4 5")
}

func TestResumeMatchesByToolInputAndOccurrence(t *testing.T) {
	for name, test := range map[string]struct{ rejected, first, second, sent, check string }{
		"identical calls":   {"", `await send("a"); await send("a")`, `return [await send("a"), await send("a"), await send("a")]`, "a a a", "json [1,2,3]"},
		"a failed call":     {"b", `await send("a"); await send("b")`, `await send("a"); await send("b")`, "a b", "has 1 call was reused"},
		"a failed raw call": {"a", `await tools.mail.send.raw({to: "a"})`, `return send("a")`, "a", "json 1"},
		"a failed call that was retried": {
			"a", `await send("a").catch(() => send("a"))`, `return send("a").catch(() => send("a"))`, "a", "json 1",
		},
		"another key order, and raw": {
			"", `await tools.mail.send({to: "a", id: "1"})`, `return (await tools.mail.send.raw({id: "1", to: "a"})).structuredContent`, "a", "json 1",
		},
		"a changed write": {"", `await send("a"); await send("b")`, `await send("a"); await send("c")`, "a b c", `has - mail.send({"to":"b"})`},
		"an inserted read and clock reading": {
			"", `await new Promise(r => setTimeout(r, 5)); await tools.mail.send({to: "a", id: "" + Date.now()})`,
			`console.log(Date.now()); await new Promise(r => setTimeout(r, 5)); await tools.fx.echo({}); await tools.mail.send({to: "a", id: "" + Date.now()})`, "a", "lacks did not match",
		},
		"a session value that the run changed": {
			"", `const n = session.get("n") ?? 0; session.set("n", n + 1); await send("n" + n)`,
			`const n = session.get("n") ?? 0; session.set("n", n + 2); await send("n" + n); return session.get("n")`, "n0", "json 2",
		},
		"session.last":   {"", `await send(session.last.value)`, `await send(session.last.value)`, "previous", "has 1 call was reused"},
		"a saved script": {"b", `await tools.scripts.all({to: ["a", "b"]})`, `await tools.scripts.all({to: ["a", "b"]})`, "a b", "has 1 call was reused"},
		"a saved script with a corrected input": {
			"x", `await tools.scripts.all({to: ["a", "x"]})`, `await tools.scripts.all({to: ["a", "b"]})`, "a b", "has 1 call was reused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mail := &mailServer{rejected: test.rejected}
			host := newHost(t, codemode.Options{Tools: mail.listTools(), Scripts: writeScripts(t, map[string]string{
				"all.js": "for (const to of input.to) await tools.mail.send({to, id: crypto.randomUUID()})",
			})})
			const prelude = "const send = to => tools.mail.send({to}); "
			execute(t, host, script(`return "previous"`))
			first := execute(t, host, script(prelude+test.first+"; null.x"))
			expect(t, host, newResumeRequest(first, prelude+test.second), test.check)
			mail.assertSent(t, test.sent)
		})
	}
}

func TestResumeRepeatsEventOrderAndSkipsElapsedTimers(t *testing.T) {
	mail := &mailServer{}
	host := newHost(t, codemode.Options{Tools: mail.listTools()})
	// Each id depends on the order in which the branches continue, which is not the order of their calls.
	const code = `await Promise.all([90, 10, 50, 0].map(async (ms, i) => {
		await tools.fx.sleep({ms});
		await new Promise(r => setTimeout(r, 60 - 20 * i));
		await tools.mail.send({to: String(i), id: crypto.randomUUID() + Date.now()});
	}));`
	first := execute(t, host, script(code+"null.x"))
	expect(t, host, newResumeRequest(first, code), "has 8 calls were reused")
	mail.assertSent(t, "0 1 2 3")
}

func TestWriteOfUnknownOutcomeNeedsDecision(t *testing.T) {
	for name, test := range map[string]struct {
		tool         string
		skip, resend []int
		sent         string
	}{
		"skip":       {"send", []int{2}, nil, "a slow z"},
		"resend":     {"send", nil, []int{2}, "a slow slow z"},
		"idempotent": {"put", nil, nil, "a slow slow z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mail, unblock := newBlockingMailServer(t)
			host := newHost(t, codemode.Options{Tools: mail.listTools()})
			// The retry loop must not get past the refusal.
			code := `for (const to of ["a", "slow", "z"]) for (;;) try { await tools.mail.` + test.tool + `({to}); break } catch {} return "done"`
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				<-mail.blocked
				cancel()
			}()
			first, err := host.Execute(ctx, script(code))
			if err != nil {
				t.Fatal(err)
			}
			unblock()
			request := newResumeRequest(first, code)
			if test.tool == "send" {
				expect(t, host, request, "error outcome is unknown", `has write 2: mail.send({"to":"slow"})`, `has "skip": [2]`, `has "resend": [2]`, "lacks before it was sent")
				expect(t, host, codemode.Request{Resume: first.ID, Skip: []int{7}}, "error no write number 7")
				expect(t, host, codemode.Request{Code: code, Skip: []int{2}}, "error only together with resume")
				mail.assertSent(t, "a slow")
			}
			request.Skip = test.skip
			request.Resend = test.resend
			expect(t, host, request, "text done")
			mail.assertSent(t, test.sent)
		})
	}
}

func TestResumeIsRefusedWithReason(t *testing.T) {
	mail, unblock := newBlockingMailServer(t)
	host := newHost(t, codemode.Options{Tools: mail.listTools(), Limits: limits.Limits{Result: 10_000}})
	const code = `await tools.mail.send({to: "a"}); null.x`
	first := execute(t, host, codemode.Request{Code: code, Caller: "ops"})
	expect(t, host, codemode.Request{Code: code, Caller: "docs", Resume: first.ID}, "error no journal")

	large := expect(t, host, script(`await tools.mail.send({to: "b"}); for (let i = 0; i < 9; i++) await tools.fx.echo({s: "x".repeat(3000)}); null.x`),
		"error cannot be resumed")
	expect(t, host, newResumeRequest(large, code), "error incomplete", "has limits.result")

	var running sync.WaitGroup
	running.Go(func() {
		execute(t, host, codemode.Request{ID: "run_slow", Code: `await tools.mail.send({to: "slow"})`})
	})
	receiveWithTimeout(t, mail.blocked)
	expect(t, host, codemode.Request{Code: code, Resume: "run_slow"}, "error still running")
	unblock()
	running.Wait()
	mail.assertSent(t, "a b slow")
}

func TestResumeInAnotherHostAppliesItsPermissions(t *testing.T) {
	mail := &mailServer{}
	options := codemode.Options{Tools: mail.listTools(), History: t.TempDir()}
	request := codemode.Request{Code: `await tools.fx.echo({}); await tools.mail.send({to: input.to}); null.x`, Input: []byte(`{"to":"a"}`)}
	first := execute(t, newHost(t, options), request)
	second := expect(t, newHost(t, options), newResumeRequest(first, ""), "error TypeError", "has 2 calls were reused")
	options.Permissions = []codemode.Rule{{Action: "fx_echo", Effect: "deny"}}
	expect(t, newHost(t, options), newResumeRequest(second, ""), "error echo", "has 0 calls were reused")
	mail.assertSent(t, "a")
}

func TestDamagedJournalIsRefused(t *testing.T) {
	mail := &mailServer{}
	directory := t.TempDir()
	host := newHost(t, codemode.Options{Tools: mail.listTools(), History: directory, Servers: []codemode.Server{testserver.Config("fx")}})
	first := execute(t, host, script(`await tools.mail.send({to: "a"}); await tools.mail.send({to: "b"}); null.x`))
	paths, _ := filepath.Glob(filepath.Join(directory, "journals", "*", "*.journal"))
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	for damaged, reason := range map[string]string{
		text[:strings.LastIndex(text, `{"call"`)]:            "incomplete",
		strings.Replace(text, "succeeded", "succeedeX", 1):   "checksum",
		strings.Replace(text, "journal 1 ", "journal 2 ", 1): "version 2",
		"":                      "header",
		text + `{"state":{"ent`: "2 calls were reused", // an append that a crash interrupted
	} {
		if err := os.WriteFile(paths[0], []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, host, newResumeRequest(first, ""), "error "+reason)
	}
	mail.assertSent(t, "a b")
}

func TestWriteIsNotSentIfItCannotBeJournalled(t *testing.T) {
	mail := &mailServer{}
	file := filepath.Join(writeScripts(t, map[string]string{"file": ""}), "file")
	host := newHost(t, codemode.Options{Tools: mail.listTools(), History: file})
	expect(t, host, script(`await tools.mail.send({to: "a"})`), "error journal cannot be written", "lacks resume")
	mail.assertSent(t, "")
}

func TestRepeatedResendRequestSendsOnce(t *testing.T) {
	host := newHost(t, codemode.Options{})
	first := expect(t, host, script(`await tools.fx.exit({})`), "error write 1: fx.exit({})")
	request := codemode.Request{Resume: first.ID, Resend: []int{1}}
	second := expect(t, host, request, "error may have taken effect")
	expect(t, host, request, "error outcome is unknown")
	expect(t, host, codemode.Request{Resume: second.ID, Resend: []int{1}}, "error may have taken effect", "lacks outcome is unknown")
}
