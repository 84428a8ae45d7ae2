package blackbox_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
)

func TestServeListsAndRunsOneTool(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, _ *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		session := connect(nil)
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "execute" {
			t.Fatal(list, err)
		}
		assertContains(t, list.Tools[0].Description, "fx")
		assertContains(t, callForText(t, session, newExecuteParams(`return await tools.fx.echo({z: 12345678901234567890n, a: 1})`)), `{"z":12345678901234567890,"a":1}`)
		assertContains(t, callForText(t, session, newExecuteParams(`throw new Error("no")`)), "error: Error: no")
		assertContains(t, callForText(t, session, newExecuteParams("//"+strings.Repeat("x", 2<<20))), "error: ", "limits.source")
		assertContains(t, callForText(t, session, &mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"script": "1"}}), "error: ", `"script"`, `{"code": `)

		named := newExecuteParams(`return (await tools.fx.meta({})).meta`)
		named.Meta = mcp.Meta{"ai.opencode/sessionID": "ses_named", "traceparent": "00-ab"}
		assertContains(t, callForText(t, session, named), `"ai.opencode/sessionID":"ses_named"`, `"traceparent":"00-ab"`)
	})
}

func TestServeIsolatesSessions(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, _ *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		one := connect(nil)
		other := connect(nil)
		set := callForText(t, one, newExecuteParams(`session.set("k", "mine")`))
		read := newExecuteParams(`return session.get("k") ?? "none"`)
		expected := "mine"
		if strings.HasSuffix(t.Name(), "http/"+modernEra) {
			expected = "none" // each request is a session of its own
			assertContains(t, set, "error: ", "names no session")
		}
		assertContains(t, callForText(t, one, read), expected)
		assertContains(t, callForText(t, other, read), "none")
	})
}

func TestServeStoresValuesOnlyForNamedSession(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	// A client that supports elicitation uses the multi-round path.
	elicitationOptions := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return nil, io.EOF }}
	for _, options := range []*mcp.ClientOptions{nil, elicitationOptions} {
		session := connectClient(t, s.newHTTPTransport("ops"), modernEra, options)
		set := newExecuteParams(`session.set("k", 1); return "kept"`)
		assertContains(t, callForText(t, session, set), "error: ", "names no session")
		set.Meta = mcp.Meta{"ai.opencode/sessionID": "named"}
		assertContains(t, callForText(t, session, set), "kept")
	}
}

func TestServeRunsConcurrentCallsAndCancelsThem(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, s *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		session := connect(nil)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for range 4 {
			go func() { _, _ = session.CallTool(ctx, newExecuteParams(`await tools.go.block({})`)) }()
		}
		for range 4 {
			receiveWithTimeout(t, s.blocked)
		}
		cancel()
		for range 4 {
			receiveWithTimeout(t, s.released)
		}
		assertContains(t, callForText(t, session, newExecuteParams(`return 6 * 7`)), "42")
	})
}

func TestServeReportsProgress(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, _ *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		reports := make(chan *mcp.ProgressNotificationParams, 100)
		session := connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { reports <- r.Params }})
		params := newExecuteParams(`await tools.fx.progress({count: 2}); await tools.fx.echo({}); return "done"`)
		params.SetProgressToken("p")
		assertContains(t, callForText(t, session, params), "done")
		last := -1.0
		for range 3 {
			report := receiveWithTimeout(t, reports)
			if report.ProgressToken != "p" || report.Progress <= last {
				t.Errorf("%+v after %v", report, last)
			}
			last = report.Progress
		}
	})
}

func TestServeSendsListChangedOnce(t *testing.T) {
	forEachTransportAndEra(t, func(t *testing.T, _ *servedHost, connect func(*mcp.ClientOptions) *mcp.ClientSession) {
		notifications := make(chan struct{}, 100)
		session := connect(&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notifications <- struct{}{} }})
		before, _ := session.ListTools(t.Context(), nil)
		callForText(t, session, newExecuteParams(`await Promise.all([1, 2, 3, 4, 5, 6].map(n => tools.fx.learn({text: "new" + n})))`))
		receiveWithTimeout(t, notifications)
		time.Sleep(400 * time.Millisecond)
		if after, _ := session.ListTools(t.Context(), nil); after.Tools[0].Description == before.Tools[0].Description {
			t.Error("the description did not change")
		}
		if len(notifications) > 1 { // a loaded machine may split the burst
			t.Errorf("%d more notifications", len(notifications))
		}
	})
}

func TestFirstRunReportsToolsChangedSinceToolsList(t *testing.T) {
	s := newServedHost(t, codemode.Options{})
	notifications := make(chan struct{}, 100)
	session := connectClient(t, s.newTransport(t, "http"), legacyEra,
		&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notifications <- struct{}{} }})
	if _, err := session.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	execute(t, s.Host, script("await tools.fx.learn({text: 'juggle'}); while (!Object.keys(tools.fx).includes('juggle')) await new Promise(r => setTimeout(r, 10))"))
	receiveWithTimeout(t, notifications)
	s.fetchBody(t, 200, "ops", "GET /api/description", "")
	result, err := session.CallTool(t.Context(), newExecuteParams("1"))
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, result.Content[len(result.Content)-1].(*mcp.TextContent).Text, "juggle")
}

func BenchmarkHTTPExecute(b *testing.B) {
	s := newServedHost(b, codemode.Options{}).listen(b, codemode.ServeOptions{})
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"execute","arguments":{"code":"return 1"},` +
		`"_meta":{"ai.opencode/sessionID":"s","io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	for name, contentType := range map[string]string{"direct": "application/json", "through the SDK": "application/json; charset=ascii"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				response := s.sendRequest(b, "ops", "POST /mcp", body, "Mcp-Protocol-Version", modernEra, "Mcp-Method", "tools/call", "Mcp-Name", "execute", "Content-Type", contentType)
				text, _ := io.ReadAll(response.Body)
				response.Body.Close()
				assertContains(b, string(text), `"text":"1"`)
			}
		})
	}
}
