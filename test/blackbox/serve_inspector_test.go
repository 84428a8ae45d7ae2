package blackbox_test

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay/replaytest"
)

func TestAPIFiltersRunsByWords(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	longID := getString(s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(strings.Repeat("// filler\n", 59)+"return 'Größe'", "first", true)), "id")
	failedID := getString(s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("missing()", "second", true)), "id")
	for query, expectedID := range map[string]string{
		"GRÖßE": longID, "größe  first succeeded": longID, longID: longID, "referenceerror": failedID, "failed": failedID, "größe second": "",
	} {
		page := s.fetchBody(t, 200, "ops", "GET /api/runs?limit=1&query="+url.QueryEscape(query), "")
		if expectedID == "" {
			assertContains(t, page, `"items":[]`)
		}
		assertContains(t, page, expectedID, `"next":null`)
	}
	assertContains(t, s.fetchBody(t, 200, "docs", "GET /api/runs?query=filler", ""), `"items":[]`)
	assertContains(t, s.fetchBody(t, 400, "ops", "GET /api/runs?query="+strings.Repeat("a", 1025), ""), "1024 bytes")
}

func TestAPIMarksOnlyCancelledRunsAsInterrupted(t *testing.T) {
	s := newServedHost(t, codemode.Options{Limits: limits.Limits{CPU: 200 * time.Millisecond}}).listen(t, codemode.ServeOptions{})
	s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(`throw new Error("the run was interrupted")`, "", true))
	s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(`for (;;) {}`, "", true))
	id := getString(s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody(`await tools.go.block({})`, "", false)), "id")
	receiveWithTimeout(t, s.blocked)
	s.fetchBody(t, 200, "ops", "POST /api/runs/"+id+"/interrupt", "")
	s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/wait", "")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id, ""), `"status":"failed"`, `"interrupted":true`)
	if runs := s.fetchBody(t, 200, "ops", "GET /api/runs", ""); strings.Count(runs, `"interrupted":true`) != 1 {
		t.Errorf("expected one interrupted run in %s", runs)
	}
}

func TestAPIRejectsInvalidFormAndKeepsQuestionPending(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	readEvent := s.openEventStream(t, "ops", "")
	s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody(`return tools.fx.ask({text: "Who?"})`, "", false))
	id := getString(readEvent("question.asked"), "question", "id")
	assertContains(t, s.fetchBody(t, 400, "ops", "POST /api/questions/"+id, `{"action":"accept","content":{"name":1}}`), "name", "string")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/activity", ""), id)
	assertContains(t, s.fetchBody(t, 200, "docs", "GET /api/activity", ""), `"questions":[]`)
	s.fetchBody(t, 200, "ops", "POST /api/questions/"+id, `{"action":"decline"}`)
}

func TestAPIExportsTestWithoutSecrets(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	secret := teamTokens["docs"]
	for name, code := range map[string]string{
		"input":         `return tools.fx.echo({key: %q})`,
		"derived value": `return tools.fx.echo({length: %q.length})`,
		"comment":       `return 1 // %s`,
	} {
		t.Run(name, func(t *testing.T) {
			id := getString(s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(fmt.Sprintf(code, secret), "", true)), "id")
			body := s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/test", "")
			archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
			if err != nil {
				t.Fatal(err)
			}
			for suffix, route := range map[string]string{".ts": "/script", ".replay.json": "/recording"} {
				content, err := fs.ReadFile(archive, id+suffix)
				if err != nil || strings.Contains(string(content), secret) || string(content) != s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+route, "") {
					t.Errorf("%s: got %s, %v; expected the response of %s, without the secret", suffix, content, err, route)
				}
			}
			directory := t.TempDir()
			if err := os.CopyFS(directory, archive); err != nil {
				t.Fatal(err)
			}
			replaytest.Run(t, directory)
		})
	}
}

func TestAPIDecidesGroupedCalls(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	readEvent := s.openEventStream(t, "ops", "")
	const code = `await tools.fx.echo({}); await Promise.allSettled([1, 2, 3].map((id) => tools.fx.wipe({id})));
		await tools.fx.wipe({id: 4}); return tools.fx.wipe({id: 5})`
	id := getString(s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody(code, "", false)), "id")
	for _, step := range []struct{ expectedInputs, answer string }{
		{`[{"id":1},{"id":2},{"id":3}]`, `{"decision":"once"}`},
		{`[{"id":2},{"id":3}]`, `{"decision":"reject","all":true}`},
		{`[{"id":4}]`, `{"decision":"run"}`},
	} {
		questionID := getString(readEvent("question.asked"), "question", "id")
		assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/questions", ""), `"inputs":`+step.expectedInputs, `"reason":"it is declared destructive"`)
		s.fetchBody(t, 200, "ops", "POST /api/questions/"+questionID, step.answer)
	}
	assertContains(t, readEvent("run.ended"), `"status":"succeeded"`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/calls/2", ""), `"status":"succeeded"`, `"effect":"destructive"`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/calls/4", ""), `"status":"failed"`, `"notSent":true`)
}

func TestAPIShowsRunWaitingForItsClient(t *testing.T) {
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{})
	asked := make(chan struct{})
	answer := make(chan *mcp.ElicitResult)
	session := connectClient(t, s.newHTTPTransport("ops"), modernEra, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			close(asked)
			return <-answer, nil
		},
	})
	result := make(chan string, 1)
	go func() {
		result <- callForText(t, session, newExecuteParams(`await tools.fx.wipe({}); await tools.go.block({})`))
	}()
	receiveWithTimeout(t, asked)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs", ""), `"status":"waiting"`)
	answer <- &mcp.ElicitResult{Action: "accept"}
	receiveWithTimeout(t, s.blocked)
	runs := s.fetchBody(t, 200, "ops", "GET /api/runs", "")
	assertContains(t, runs, `"status":"running"`)
	s.fetchBody(t, 200, "ops", "POST /api/runs/"+regexp.MustCompile(`run_\w+`).FindString(runs)+"/interrupt", "")
	assertContains(t, receiveWithTimeout(t, result), "interrupted")
}
