package blackbox_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

const stillRunning = "is still running:"

var runIDPattern = regexp.MustCompile(`run_[a-z0-9]+`)

// callExecute returns all blocks of the result, joined by newlines, with the prefix "error: " for a tool error.
func callExecute(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta, arguments map[string]any) (string, error) {
	params := &mcp.CallToolParams{Name: "execute", Arguments: arguments, Meta: meta}
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	var blocks []string
	for _, content := range result.Content {
		if text, isText := content.(*mcp.TextContent); isText {
			blocks = append(blocks, text.Text)
		} else {
			blocks = append(blocks, "[media]")
		}
	}
	if result.IsError {
		return "error: " + strings.Join(blocks, "\n"), nil
	}
	return strings.Join(blocks, "\n"), nil
}

// A yieldClient calls execute in one named session.
type yieldClient struct {
	*testing.T
	session *mcp.ClientSession
}

func (c yieldClient) callOnce(name, value string) string {
	c.Helper()
	arguments := map[string]any{"code": "", "wait": nil, "cancel": "", "resume": nil} // as a model that fills in every argument sends them
	arguments[name] = value
	text, err := callExecute(c.Context(), c.session, mcp.Meta{run.SessionKey: "chat"}, arguments)
	if err != nil {
		c.Fatal(err)
	}
	return text
}

// callToEnd waits for as long as the run yields, and returns all responses.
func (c yieldClient) callToEnd(name, value string) (responses string) {
	c.Helper()
	text := c.callOnce(name, value)
	for strings.Contains(text, stillRunning) {
		responses += text + "\n"
		text = c.callOnce("wait", runIDPattern.FindString(text))
	}
	return responses + text
}

func forEachYieldingTransport(t *testing.T, test func(t *testing.T, connect func(codemode.Options, *mcp.ClientOptions) yieldClient)) {
	for _, transportName := range []string{"stdio", "http", "mounted"} {
		for _, era := range []string{legacyEra, modernEra} {
			t.Run(transportName+"/"+era, func(t *testing.T) {
				t.Parallel()
				test(t, func(options codemode.Options, clientOptions *mcp.ClientOptions) yieldClient {
					return yieldClient{t, connectClient(t, newServedHost(t, options).newTransport(t, transportName), era, clientOptions)}
				})
			})
		}
	}
}

func TestRunYieldsAndIsCollectedOrCancelled(t *testing.T) {
	forEachYieldingTransport(t, func(t *testing.T, connect func(codemode.Options, *mcp.ClientOptions) yieldClient) {
		mail, unblock := newBlockingMailServer(t)
		c := connect(codemode.Options{Tools: mail.listTools(), Limits: limits.Limits{Yield: 50 * time.Millisecond}}, nil)
		const code = `for (let i = 0; i < 999; i++) console.log("line number " + i);
			await tools.mail.send({to: "slow"});
			await tools.fx.raw({result: JSON.stringify({content: [{type: "audio", mimeType: "audio/wav", data: btoa("RIFF\0\0\0\0WAVEfmt ")}]})});
			return "finished"`
		yielded := c.callOnce("code", code)
		runID := runIDPattern.FindString(yielded)
		assertContains(t, yielded, `{"wait": "`+runID+`"}`, `{"cancel": "`+runID+`"}`)
		for !strings.Contains(yielded, "line number 998") {
			yielded = c.callOnce("wait", runID)
		}
		repeated := c.callOnce("code", code)
		assertContains(t, repeated, runID, "1 pending", "not started again")
		if strings.HasPrefix(repeated, "error") || strings.Contains(repeated, "line number") {
			t.Error(repeated)
		}

		other := runIDPattern.FindString(c.callOnce("code", `await tools.go.block({})`))
		assertContains(t, c.callToEnd("cancel", other), "the run was cancelled")

		unblock()
		for !strings.Contains(c.callToEnd("code", "return 1"), "Run "+runID+" has ended") {
			time.Sleep(10 * time.Millisecond)
		}
		assertContains(t, c.callOnce("wait", runID), "finished\nLogs:\nline number 0", "[media]")
		mail.assertSent(t, "slow")
		assertContains(t, c.callToEnd("code", code), "finished") // The result was delivered, so this is a new run.
		mail.assertSent(t, "slow slow")
		assertContains(t, c.callOnce("wait", "run_unknown"), "error: There is no run")
	})
}

func TestPromptStaysAnswerableAcrossYields(t *testing.T) {
	forEachYieldingTransport(t, func(t *testing.T, connect func(codemode.Options, *mcp.ClientOptions) yieldClient) {
		prompts := make(chan struct{}, 10)
		c := connect(codemode.Options{Limits: limits.Limits{Yield: 60 * time.Millisecond}}, &mcp.ClientOptions{
			ElicitationHandler: func(ctx context.Context, _ *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				prompts <- struct{}{}
				time.Sleep(200 * time.Millisecond)
				return &mcp.ElicitResult{Action: "accept"}, ctx.Err()
			},
		})
		runID := runIDPattern.FindString(c.callOnce("code", `await tools.fx.sleep({ms: 200}); await tools.fx.wipe({}); await tools.fx.wipe({}); return "wiped twice"`))
		time.Sleep(300 * time.Millisecond) // The first question arises while no request is open.
		assertContains(t, c.callToEnd("wait", runID), "wiped twice")
		if len(prompts) != 2 {
			t.Errorf("%d prompts, expected 2", len(prompts))
		}
	})
}

func TestCancelledRequestIsReportedAndResumed(t *testing.T) {
	forEachYieldingTransport(t, func(t *testing.T, connect func(codemode.Options, *mcp.ClientOptions) yieldClient) {
		mail, unblock := newBlockingMailServer(t)
		c := connect(codemode.Options{Tools: mail.listTools()}, nil)
		const code = `await tools.mail.send({to: "a"}); await tools.mail.put({to: "slow"}); await tools.mail.send({to: "z"}); return "done"`
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-mail.blocked
			cancel()
		}()
		_, _ = callExecute(ctx, c.session, mcp.Meta{run.SessionKey: "chat"}, map[string]any{"code": code})
		mention := ""
		for !strings.Contains(mention, "has stopped") {
			mention = c.callOnce("code", "return 1")
		}
		assertContains(t, mention, `mail.send({"to":"a"}) ok`, `"resume"`)
		unblock()
		assertContains(t, c.callOnce("code", code), "done", "1 call was reused", "sent this script before")
		mail.assertSent(t, "a slow slow z")
	})
}

func TestAbandonedRunsDoNotOccupyEveryWorker(t *testing.T) {
	s := newServedHost(t, codemode.Options{Limits: limits.Limits{Yield: 50 * time.Millisecond, Runs: 2}})
	c := yieldClient{t, connectClient(t, s.newTransport(t, "stdio"), legacyEra, nil)}
	oldest := runIDPattern.FindString(c.callOnce("code", `await tools.go.block({}); return 1`))
	c.callOnce("code", `await tools.go.block({}); return 2`)
	assertContains(t, c.callToEnd("code", "return 6 * 7"), "42")
	assertContains(t, c.callToEnd("wait", oldest), "error: ", "limits.runs")
}

func TestYieldedRunBelongsToItsCallerAndShowsInAPI(t *testing.T) {
	s := newServedHost(t, codemode.Options{Limits: limits.Limits{Yield: 50 * time.Millisecond}}).listen(t, codemode.ServeOptions{})
	ops := yieldClient{t, connectClient(t, s.newHTTPTransport("ops"), modernEra, nil)}
	docs := yieldClient{t, connectClient(t, s.newHTTPTransport("docs"), modernEra, nil)}
	runID := runIDPattern.FindString(ops.callOnce("code", `await tools.fx.counter({add: 1}); await tools.go.block({})`))
	receiveWithTimeout(t, s.blocked)
	ops.callOnce("wait", runID)
	assertContains(t, docs.callOnce("cancel", runID), "error: There is no run")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+runID, ""), `"yielded":true`)
	ops.callToEnd("cancel", runID)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+runID, ""), `"resumable":true`)
	body := `{"resume": "` + runID + `", "code": "return tools.fx.counter({add: 1})"}`
	assertContains(t, s.fetchBody(t, 200, "ops", "POST /api/runs", body), `"reused":true`, `"resumedFrom":"`+runID, `"value":{"count":1}`)
}

func TestHeartbeatIsSentDuringSilentCall(t *testing.T) {
	t.Parallel()
	s := newServedHost(t, codemode.Options{})
	messages := make(chan string, 100)
	session := connectClient(t, s.newTransport(t, "stdio"), legacyEra, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { messages <- r.Params.Message },
	})
	params := newExecuteParams(`await tools.go.block({})`)
	params.SetProgressToken("p")
	go func() { _, _ = session.CallTool(t.Context(), params) }()
	assertContains(t, receiveWithTimeout(t, messages), "elapsed")
}

func TestRunLostInRestartIsReportedAndResumed(t *testing.T) {
	mail := &mailServer{}
	directory := t.TempDir()
	start := func() (*servedHost, yieldClient) {
		s := newServedHost(t, codemode.Options{Tools: mail.listTools(), History: directory, Limits: limits.Limits{Yield: 50 * time.Millisecond}})
		return s, yieldClient{t, connectClient(t, s.newTransport(t, "stdio"), legacyEra, nil)}
	}
	const code = `await tools.mail.send({to: "a"}); await tools.go.block({})`
	first, c := start()
	assertContains(t, c.callToEnd("code", `return tools.mail.send({to: "delivered"})`), "1")
	runID := runIDPattern.FindString(c.callOnce("code", code))
	receiveWithTimeout(t, first.blocked)
	first.Close()

	_, c = start()
	assertContains(t, c.callToEnd("code", `return tools.mail.send({to: "delivered"})`), "Run "+runID, `mail.send({"to":"a"})`)
	assertContains(t, c.callToEnd("code", code), "1 call was reused", "write 2: go.block({})", "sent this script before")
	mail.assertSent(t, "a delivered delivered")
}

// A disconnectingTransport closes the connection of a request when disconnect ends, and never sends a cancellation.
type disconnectingTransport struct{ disconnect context.Context }

func (d disconnectingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return callerTransport("ops").RoundTrip(r.WithContext(d.disconnect))
}

func TestResultOfDisconnectedLegacyRequestIsKept(t *testing.T) {
	for name, options := range map[string]*mcp.ClientOptions{
		"direct path": nil,
		"SDK path":    {ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return nil, io.EOF }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mail, unblock := newBlockingMailServer(t)
			s := newServedHost(t, codemode.Options{Tools: mail.listTools()}).listen(t, codemode.ServeOptions{})
			ctx, disconnect := context.WithCancel(t.Context())
			transport := &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: disconnectingTransport{ctx}}, MaxRetries: -1}
			go func() {
				<-mail.blocked
				disconnect()
			}()
			const code = `await tools.mail.send({to: "slow"}); return "done"`
			_, _ = callExecute(ctx, connectClient(t, transport, legacyEra, options), mcp.Meta{run.SessionKey: "chat"}, map[string]any{"code": code})
			c := yieldClient{t, connectClient(t, s.newHTTPTransport("ops"), legacyEra, nil)}
			c.callOnce("code", `await tools.fx.sleep({ms: 500})`) // The server notices the closed connection meanwhile.
			unblock()
			for !strings.Contains(c.callOnce("code", "return 1"), "has ended") {
				time.Sleep(10 * time.Millisecond)
			}
			assertContains(t, c.callOnce("code", code), "done", "not started again")
			mail.assertSent(t, "slow")
		})
	}
}

func TestCancellationThatCrossesResultKeepsIt(t *testing.T) {
	mail := &mailServer{}
	s := newServedHost(t, codemode.Options{Tools: mail.listTools()}).listen(t, codemode.ServeOptions{})
	sessionID := s.initializeSession(t, "ops")
	post := func(status int, message string) string {
		return s.fetchBody(t, status, "ops", "POST /mcp", `{"jsonrpc":"2.0",`+message+`}`, "Mcp-Session-Id", sessionID)
	}
	const call = `"method":"tools/call","params":{"name":"execute","arguments":{"code":"return tools.mail.send({to: 'a'})"}}`
	post(200, `"id":1,`+call)
	post(202, `"method":"notifications/cancelled","params":{"requestId":1}`)
	assertContains(t, post(200, `"id":2,`+call), "not started again")
	mail.assertSent(t, "a")
}
