package blackbox_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/rawjson"
)

func TestAPIStartsAndListsRunsAndReplaysEvents(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	first := s.fetchBody(t, 200, "ops", "POST /api/runs", `{"code": "console.log('hi'); return tools.fx.echo(input)", "input": {"z": 12345678901234567890, "a": 1}, "session": "a/b"}`)
	id := getString(first, "id")
	assertContains(t, first, `"value":{"z":12345678901234567890,"a":1}`, `"logs":["hi"]`, `"tool":"fx.echo"`)
	if again := s.fetchBody(t, 200, "ops", "GET /api/runs/"+id, ""); again != first {
		t.Errorf("read back as %s, was %s", again, first)
	}
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/calls/1", ""), `"result":{"z":12345678901234567890`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/sessions/a%2Fb/wait", ""), `"idle":true`)
	for i := range 4 {
		assertContains(t, s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("missing()", fmt.Sprint(i/2), true)), `"status":"failed"`, `"kind":"ReferenceError"`)
	}
	for list, expected := range map[string]int{"runs": 5, "sessions": 3} {
		seen := map[string]int{}
		for cursor := ""; cursor != "null"; {
			page := s.fetchBody(t, 200, "ops", "GET /api/"+list+"?limit=2&cursor="+cursor, "")
			for item := range rawjson.Elements([]byte(getMember(page, "items"))) {
				seen[getString(string(item), "id")]++
				if seen[getString(string(item), "id")] > 1 {
					t.Fatalf("%s twice", item)
				}
			}
			cursor = getString(page, "next")
		}
		if len(seen) != expected {
			t.Errorf("%s: %v", list, seen)
		}
	}
	readEvent := s.openEventStream(t, "ops", "?after=1")
	for seq, kind := range []string{"call.started", "call.ended", "run.ended", "run.started"} {
		assertContains(t, readEvent(""), fmt.Sprintf(`{"seq":%d,"type":%q`, seq+2, kind))
	}
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/servers", ""), `"state":"connected"`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/search?query=paint", ""), "tools.fx.paint")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/description", ""), "fx")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /metrics", ""), `codemode_runs_total{status="failed"} 4`, `codemode_call_duration_seconds_count{server="fx"} 1`, `codemode_servers{state="connected"} 1`)
	for body, cause := range map[string]string{`{"script":"1"}`: "script", `{}`: "code", `{"code":1}`: "code", `return 1`: "JSON"} {
		assertContains(t, s.fetchBody(t, 400, "ops", "POST /api/runs", body), cause)
	}
	s.fetchBody(t, 400, "ops", "GET /api/runs?cursor=x", "")
}

func TestAPIAnswersQuestionsAndInterruptsRuns(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	readEvent := s.openEventStream(t, "ops", "")
	result := make(chan string, 1)
	session := connectClient(t, s.newHTTPTransport("ops"), modernEra, nil)
	go func() {
		result <- callForText(t, session, newExecuteParams(`return [await tools.fx.wipe({id: 7}), await tools.fx.ask({text: "Which?"})]`))
	}()
	answer := "POST /api/questions/" + getString(readEvent("question.asked"), "question", "id")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/questions", ""), `"tool":"wipe"`, `"input":{"id":7}`)
	s.fetchBody(t, 400, "ops", answer, `{"decision":"yes"}`)
	s.fetchBody(t, 200, "ops", answer, `{"decision":"once"}`)
	s.fetchBody(t, 404, "ops", answer, `{"decision":"reject"}`)
	answer = "POST /api/questions/" + getString(readEvent("question.asked"), "question", "id")
	s.fetchBody(t, 400, "ops", answer, `{"decision":"once"}`)
	s.fetchBody(t, 200, "ops", answer, `{"action":"accept","content":{"name":"x"}}`)
	assertContains(t, receiveWithTimeout(t, result), "called wipe", `"name":"x"`)

	id := getString(s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody(`await tools.go.block({})`, "slow", false)), "id")
	receiveWithTimeout(t, s.blocked)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/sessions/slow/wait?timeout=1", ""), `"idle":false`)
	s.fetchBody(t, 409, "ops", "GET /api/runs/"+id+"/recording", "")
	assertContains(t, s.fetchBody(t, 200, "ops", "POST /api/runs/"+id+"/interrupt", ""), `"interrupted":1`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/wait", ""), `"idle":true`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id, ""), "interrupted", `"status":"cancelled"`)
}

func TestAPIReportsNotFoundAndUnavailable(t *testing.T) {
	options := codemode.Options{ToolsFor: func(s codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
		return strings.TrimPrefix(s.Caller, "ops"), func(context.Context) (codemode.ToolSet, error) { return codemode.ToolSet{}, io.EOF }
	}}
	s := newServedHost(t, options).listen(t, codemode.ServeOptions{})
	s.fetchBody(t, 503, "docs", "GET /api/search?query=paint", "")
	s.fetchBody(t, 503, "docs", "GET /api/description", "")
	s.fetchBody(t, 400, "ops", "GET /api/search?namespace=absent", "")
	id := getString(s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("1", "", true)), "id")
	for route, expectedMessage := range map[string]string{
		"GET /api/runs/gone": `no run \"gone\"`, "GET /api/runs/gone/calls/1": "no run", "GET /api/runs/" + id + "/calls/1": "no such call",
		"GET /api/runs/gone/wait": "no run", "GET /api/sessions/gone/wait": "no session", "POST /api/questions/gone": "no question",
	} {
		assertContains(t, s.fetchBody(t, 404, "ops", route, `{"decision":"once"}`), expectedMessage)
	}
	s.Close()
	s.fetchBody(t, 503, "ops", "GET /api/runs/"+id+"/recording", "")
}
