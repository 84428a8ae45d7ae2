package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

func TestProgressExtendsTheExecutionTimeout(t *testing.T) {
	t.Parallel()
	config := serveHTTP(t, &mockServer{handlers: map[string]func(*mockRequest){"tools/call": func(r *mockRequest) {
		token := rawjson.Get(rawjson.Get(r.params, "_meta"), "progressToken")
		for step := range 60 {
			writeEventStream(r.writer, `data: {"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`+"\n\n", token, step)
			time.Sleep(50 * time.Millisecond)
		}
		writeEventStream(r.writer, `data: {"jsonrpc":"2.0","id":%s,"result":{"structuredContent":1}}`+"\n\n", r.id)
	}}})
	config.ExecutionTimeout = 2 * time.Second
	assertEqual(t, callTool(t, newPool(t, upstream.Options{}, config), "t", "{}"), "1")
}

func TestExpiredToolListIsFetchedAgain(t *testing.T) {
	t.Parallel()
	pool := (&mockServer{isModern: true, handlers: map[string]func(*mockRequest){"tools/list": func(r *mockRequest) {
		if r.count == 1 {
			r.sendResult(`{"tools":[{"name":"old"}],"ttlMs":100}`)
		} else {
			r.sendResult(`{"tools":[{"name":"new"}],"ttlMs":3600000}`)
		}
	}}}).newPool(t)
	pool.AwaitStartup(t.Context())
	waitUntil(t, "the list has expired", func() bool { return !pool.IsCurrent("fx") })
	assertEqual(t, listToolNames(pool), "old")
	assertEqual(t, awaitServer(t, pool), nil)
	waitUntil(t, "the list is current", func() bool { return pool.IsCurrent("fx") })
	assertEqual(t, listToolNames(pool), "new")
}

func TestEmptyCursor(t *testing.T) {
	t.Parallel()
	const first = `{"tools":[{"name":"a"}],"nextCursor":""}`
	for expected, respond := range map[string]func(*mockRequest){
		"a b": func(r *mockRequest) { r.sendResult(`{"tools":[{"name":"b"}]}`) },
		"a":   func(r *mockRequest) { r.sendResult(first) },
		"a ":  func(r *mockRequest) { r.sendError(`{"code":-32602,"message":"Invalid cursor"}`) },
	} {
		pool := (&mockServer{handlers: map[string]func(*mockRequest){"tools/list": func(r *mockRequest) {
			if r.hasText(`"cursor":""`) {
				respond(r)
			} else {
				r.sendResult(first)
			}
		}}}).newPool(t)
		assertEqual(t, awaitServer(t, pool), nil)
		assertEqual(t, listToolNames(pool), strings.TrimSpace(expected))
	}
}

func TestAppOnlyToolsAreHidden(t *testing.T) {
	t.Parallel()
	pool := (&mockServer{handlers: map[string]func(*mockRequest){"tools/list": func(r *mockRequest) {
		r.sendResult(`{"tools":[{"name":"app","_meta":{"ui":{"visibility":["app"]}}},{"name":"both","_meta":{"ui":{"visibility":["app","model"]}}},
			{"name":"widget","_meta":{"openai/visibility":"private"}},{"name":"plain","_meta":{"ui":{"resourceUri":"ui://a"}}}]}`)
	}}}).newPool(t)
	assertEqual(t, awaitServer(t, pool), nil)
	assertEqual(t, listToolNames(pool), "both plain")
}

func TestLegacyTask(t *testing.T) {
	t.Parallel()
	server := &mockServer{handlers: map[string]func(*mockRequest){
		"tools/list": func(r *mockRequest) { r.sendResult(`{"tools":[{"name":"t","execution":{"taskSupport":"required"}}]}`) },
		"tools/call": func(r *mockRequest) {
			assertEqual(t, r.hasText(`"task":{}`), true)
			r.sendResult(`{"task":{"taskId":"task %d","status":"working"}}`, r.count)
		},
		"tasks/result": func(r *mockRequest) {
			switch {
			case r.hasText("task 2"):
				<-r.Context().Done()
			case r.count == 1:
				writeEventStream(r.writer, ": a proxy ends the stream\n\n")
			default:
				r.sendResult(`{"structuredContent":"report"}`)
			}
		},
	}}
	pool := server.newPool(t)
	assertEqual(t, callTool(t, pool, "t", "{}"), `"report"`)
	cancelled := newCall("t", "{}").start(pool)
	waitUntil(t, "the second task is awaited", func() bool { return server.countRequests("tasks/result") == 3 })
	cancelled.Cancel()
	result := cancelled.awaitResult(t)
	assertEqual(t, result.Sent && !result.Rejected, true)
	waitUntil(t, "the task is cancelled", func() bool { return server.countRequests("tasks/cancel") == 1 })
	assertEqual(t, server.countRequests("tools/call"), 2)
}

func TestModernTask(t *testing.T) {
	t.Parallel()
	var answer atomic.Pointer[[]byte]
	server := &mockServer{isModern: true, handlers: map[string]func(*mockRequest){
		"tools/call": func(r *mockRequest) {
			assertEqual(t, r.hasText("io.modelcontextprotocol/tasks"), true)
			r.sendResult(`{"resultType":"task","taskId":"task%d","status":"working"}`, r.count)
		},
		"tasks/get": func(r *mockRequest) {
			switch {
			case r.Header.Get("Mcp-Name") == "task2":
				r.sendResult(`{"status":"failed","error":{"code":-32603,"message":"disk full"}}`)
			case r.count <= 2:
				r.sendResult(`{"status":"input_required","pollIntervalMs":1,"inputRequests":{"q":{"method":"elicitation/create","params":{"message":"who?"}}}}`)
			default:
				r.sendResult(`{"status":"completed","result":{"structuredContent":%s}}`, *answer.Load())
			}
		},
		"tasks/update": func(r *mockRequest) {
			answer.Store(new(rawjson.Get(r.params, "inputResponses")))
			r.sendResult("{}")
		},
	}}
	pool := server.newPool(t)
	assertContains(t, newCall("t", "{}").withPrompter("a").start(pool).awaitValue(t), "a heard who?")
	assertEqual(t, server.countRequests("tasks/update"), 1)
	assertContains(t, newCall("t", "{}").start(pool).awaitResult(t).Err, "disk full")
}

func TestURLElicitationRequired(t *testing.T) {
	t.Parallel()
	pageURL := "https://example.com/connect?state=" + strings.Repeat("x", 2000)
	var isConnected atomic.Bool
	pool := (&mockServer{handlers: map[string]func(*mockRequest){"tools/call": func(r *mockRequest) {
		if isConnected.Load() {
			r.sendResult(`{"structuredContent":"served"}`)
			return
		}
		r.sendError(fmt.Sprintf(`{"code":-32042,"message":"Authorize first","data":{"elicitations":[{"mode":"url","elicitationId":"1","message":"Connect","url":%q}]}}`, pageURL))
		isConnected.Store(r.count == 3) // the user finishes after the first resend
	}}}).newPool(t)
	unasked := newCall("t", "{}").start(pool).awaitResult(t)
	assertContains(t, unasked.Err, "Authorize first", pageURL)
	assertEqual(t, unasked.Rejected, true)

	promptCount := 0
	call := newCall("t", "{}")
	call.Elicit = func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
		promptCount++
		assertEqual(t, rawjson.Text(rawjson.Get(params, "url")), pageURL)
		return []byte(`{"action":"accept"}`), nil
	}
	assertEqual(t, call.start(pool).awaitValue(t), `"served"`)
	assertEqual(t, promptCount, 1)
}

func TestModernServerGetsRootsAndSampling(t *testing.T) {
	t.Parallel()
	pool := (&mockServer{isModern: true, handlers: map[string]func(*mockRequest){"tools/call": func(r *mockRequest) {
		if responses := rawjson.Get(r.params, "inputResponses"); responses != nil {
			r.sendResult(`{"structuredContent":%s}`, responses)
		} else {
			r.sendResult(`{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"},"s":{"method":"sampling/createMessage","params":{"maxTokens":1}}}}`)
		}
	}}}).newPool(t)
	assertContains(t, newCall("t", "{}").start(pool).awaitResult(t).Err, "does not support sampling")
	call := newCall("t", "{}")
	call.ListRoots = func(context.Context) ([]run.Root, error) { return []run.Root{{URI: "file:///a"}}, nil }
	call.Sample = func(_ context.Context, params json.RawMessage) (json.RawMessage, error) { return params, nil }
	assertEqual(t, call.start(pool).awaitValue(t), `{"r":{"roots":[{"uri":"file:///a"}]},"s":{"maxTokens":1}}`)
}
