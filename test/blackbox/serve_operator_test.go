package blackbox_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/rawjson"
)

// newTeamHost serves a host on which fx.counter needs approval, and the caller ops has opsRoles.
func newTeamHost(t *testing.T, options codemode.Options, history string, opsRoles ...string) *servedHost {
	options.Permissions = append(options.Permissions, codemode.Rule{Action: "fx_counter", Effect: policy.Ask})
	options.Callers = map[string]codemode.Caller{"ops": {Roles: opsRoles}}
	return newServedHost(t, options).listen(t, codemode.ServeOptions{History: history})
}

// startWaitingRun starts a run of caller in the session "shared", and returns when it has a pending question.
func (s *servedHost) startWaitingRun(t *testing.T, caller, code string) (runID, questionID string) {
	t.Helper()
	readEvent := s.openEventStream(t, caller, "")
	runID = getString(s.fetchBody(t, 202, caller, "POST /api/runs", encodeRunBody(code, "shared", false)), "id")
	return runID, getString(readEvent("question.asked"), "question", "id")
}

func listItems(page string) (items []string) {
	for item := range rawjson.Elements([]byte(getMember(page, "items"))) {
		items = append(items, string(item))
	}
	return items
}

func assertLacks(t *testing.T, label, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q: %.500s", label, part, text)
		}
	}
}

// The routes come from the OpenAPI document, so a new route fails this test until it has an expected status.
func TestEveryRouteIsolatesCallers(t *testing.T) {
	const private = "merger-with-acme"
	s := newTeamHost(t, codemode.Options{}, t.TempDir(), "admin")
	endedID := getString(s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody("return tools.fx.echo({text: '"+private+"'})", "shared", true)), "id")
	waitingID, questionID := s.startWaitingRun(t, "docs", "await tools.fx.echo({text: '"+private+"'}); return tools.fx.counter({add: 1})")

	statusByRoute := map[string]int{
		"POST /api/runs": 200, "GET /api/runs": 200, "GET /api/sessions": 200, "GET /api/activity": 200, "GET /api/questions": 200, "GET /api/usage": 200,
		"GET /api/servers": 200, "GET /api/search": 200, "GET /api/description": 200, "GET /api/openapi.json": 200, "GET /api/events": 200,
	}
	bodyByRoute := map[string]string{"POST /api/runs": encodeRunBody("return 1", "own", true), "POST /api/questions/{question}": `{"decision":"always"}`}
	for _, pattern := range slices.Sorted(maps.Keys(listDocumentedRoutes(t))) {
		status := statusByRoute[pattern]
		if strings.Contains(pattern, "{") {
			status = http.StatusNotFound
		}
		for _, runID := range []string{endedID, waitingID} {
			route := strings.NewReplacer("{run}", runID, "{call}", "1", "{session}", "shared", "{question}", questionID).Replace(pattern)
			s.fetchBody(t, 401, "", route, bodyByRoute[pattern])
			s.fetchBody(t, 403, "ops", route+"?caller=docs", bodyByRoute[pattern])
			if pattern == "GET /api/events" {
				continue
			}
			body := s.fetchBody(t, status, "ops", route, bodyByRoute[pattern])
			assertLacks(t, route, body, private, `"docs"`)
			if status == http.StatusOK {
				assertLacks(t, route, body, endedID, waitingID, questionID, `"shared"`)
			}
		}
	}
	readEvent := s.openEventStream(t, "ops", "?after=0")
	for range 4 { // the two runs above
		if event := readEvent(""); getString(event, "session") != "own" {
			t.Errorf("an event of another caller: %s", event)
		}
	}
	assertLacks(t, "/metrics", s.fetchBody(t, 200, "ops", "GET /metrics", ""), private, "docs", "shared")

	sessionID := s.initializeSession(t, "docs")
	for _, method := range []string{"GET", "POST", "DELETE"} {
		s.fetchBody(t, 404, "ops", method+" /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "Mcp-Session-Id", sessionID)
	}
	assertContains(t, s.fetchBody(t, 200, "docs", "GET /api/runs/"+waitingID, ""), `"status":"waiting"`)
}

// An operator reads other callers' runs, but its scripts get none of their state.
func TestScriptStateIsolatesCallers(t *testing.T) {
	const private = "merger_with_acme"
	s := newTeamHost(t, codemode.Options{}, t.TempDir(), policy.OperatorRole)
	runAs := func(caller, code string) string {
		return s.fetchBody(t, 200, caller, "POST /api/runs", encodeRunBody(code, "shared", true))
	}
	failedID, questionID := s.startWaitingRun(t, "docs", "await tools.fx.counter({add: 1}); throw new Error('"+private+"')")
	s.fetchBody(t, 200, "docs", "POST /api/questions/"+questionID, `{"decision":"always"}`)
	s.fetchBody(t, 200, "docs", "GET /api/runs/"+failedID+"/wait", "")
	runAs("docs", "globalThis.left = Object.prototype.left = '"+private+"'; session.set('key', left); return tools.fx.echo({"+private+": 1})")

	const probe = "return [session.get('key'), session.last, globalThis.left, ({}).left, search('echo')]"
	assertContains(t, getMember(runAs("docs", probe), "value"), private)
	probed := runAs("ops", probe)
	assertContains(t, probed, `"status":"succeeded"`)
	assertLacks(t, "session values, globals and result types", probed, private)
	assertLacks(t, "the description", s.fetchBody(t, 200, "ops", "GET /api/description?session=shared", ""), private)

	resumed := s.fetchBody(t, 200, "ops", "POST /api/runs", fmt.Sprintf(`{"resume":%q,"session":"shared"}`, failedID))
	assertContains(t, resumed, `"status":"failed"`, `"callCount":0`)
	assertLacks(t, "the journal", resumed, private)

	s.startWaitingRun(t, "ops", "return tools.fx.counter({add: 1})") // "always" was for the other caller's session
}

func TestOperatorReadsAllRunsAndAnswersApprovals(t *testing.T) {
	s := newTeamHost(t, codemode.Options{}, "", policy.OperatorRole)
	var runIDs []string
	for i := range 5 {
		caller := []string{"docs", "ops"}[i%2]
		runIDs = append(runIDs, getString(s.fetchBody(t, 200, caller, "POST /api/runs", encodeRunBody("return tools.fx.echo({})", "s", true)), "id"))
	}
	var listedIDs []string
	for cursor := ""; cursor != "null"; {
		page := s.fetchBody(t, 200, "ops", "GET /api/runs?limit=2&cursor="+cursor, "")
		for _, item := range listItems(page) {
			listedIDs = slices.Insert(listedIDs, 0, getString(item, "id"))
		}
		cursor = getString(page, "next")
	}
	if !slices.Equal(listedIDs, runIDs) {
		t.Errorf("listed %v, expected %v", listedIDs, runIDs)
	}
	for _, query := range []string{"caller=docs", "query=docs"} {
		if items := listItems(s.fetchBody(t, 200, "ops", "GET /api/runs?"+query, "")); len(items) != 3 {
			t.Errorf("%s lists %d runs, expected 3", query, len(items))
		}
	}
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/runs/"+runIDs[0], ""), `"caller":"docs"`)
	s.fetchBody(t, 404, "docs", "GET /api/runs/"+runIDs[1], "")
	s.fetchBody(t, 400, "ops", "POST /api/runs?caller=docs", encodeRunBody("return 1", "s", true))

	runID, questionID := s.startWaitingRun(t, "docs", "return tools.fx.counter({add: 1})")
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/activity", ""), questionID, `"operator":true`)
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/questions", ""), questionID, `"caller":"docs"`)
	s.fetchBody(t, 200, "ops", "POST /api/questions/"+questionID, `{"decision":"once"}`)
	s.fetchBody(t, 200, "ops", "GET /api/runs/"+runID+"/wait", "")
	assertContains(t, s.fetchBody(t, 200, "docs", "GET /api/runs/"+runID, ""), `"status":"succeeded"`)
}

func TestOperatorCannotAnswerAnotherCallersElicitation(t *testing.T) {
	s := newTeamHost(t, codemode.Options{AllowDestructive: true}, "", policy.OperatorRole)
	_, questionID := s.startWaitingRun(t, "docs", "return tools.fx.ask({})")
	assertLacks(t, "the questions", s.fetchBody(t, 200, "ops", "GET /api/questions?caller=docs", ""), questionID)
	s.fetchBody(t, 404, "ops", "POST /api/questions/"+questionID, `{"action":"decline"}`)
	s.fetchBody(t, 403, "ops", "POST /api/questions/"+questionID+"?caller=docs", `{"action":"decline"}`)
	s.fetchBody(t, 200, "docs", "POST /api/questions/"+questionID, `{"action":"decline"}`)
}

func TestOnlyOperatorReadsStandardError(t *testing.T) {
	s := newTeamHost(t, codemode.Options{AllowDestructive: true}, "", policy.OperatorRole)
	s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody("await tools.fx.crash({text: 'severance'})", "s", true))
	assertContains(t, s.fetchBody(t, 200, "ops", "GET /api/servers", ""), `"stderr"`)
	assertLacks(t, "the servers", s.fetchBody(t, 200, "docs", "GET /api/servers", ""), `"stderr"`)
}

func TestUsageSurvivesRestart(t *testing.T) {
	history := t.TempDir()
	for range 2 {
		s := newTeamHost(t, codemode.Options{}, history)
		s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody("await tools.fx.echo({text: 'x'.repeat(4000)})", "s", true))
		s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("throw 1", "s", true))
		s.stopServing()
		s.Close()
	}
	s := newTeamHost(t, codemode.Options{}, history, policy.OperatorRole)
	sumCounts := func(caller, query string, path ...string) (sum int) {
		for _, item := range listItems(s.fetchBody(t, 200, caller, "GET /api/usage"+query, "")) {
			var count int
			_, _ = fmt.Sscan(getMember(item, path...), &count) // An absent count is 0.
			sum += count
		}
		return sum
	}
	actual := []int{
		sumCounts("ops", "", "runs"), sumCounts("ops", "", "failures"), sumCounts("ops", "?caller=docs", "calls", "fx.echo"),
		sumCounts("docs", "", "runs"), sumCounts("docs", "", "failures"),
	}
	if expected := []int{4, 2, 2, 2, 0}; !slices.Equal(actual, expected) {
		t.Errorf("the counts are %v, expected %v", actual, expected)
	}
	if tokens := sumCounts("docs", "", "savedTokens"); tokens < 1900 || tokens > 4200 {
		t.Errorf("%d tokens are saved by two results of 4 to 8 KB", tokens)
	}
	s.fetchBody(t, 400, "ops", "GET /api/usage?days=31", "")
}

func TestOperatorStreamEndsWithTheRole(t *testing.T) {
	s := newTeamHost(t, codemode.Options{}, "", policy.OperatorRole)
	stream := s.sendRequest(t, "ops", "GET /api/events?caller=docs", "")
	defer stream.Body.Close()
	if err := s.Reload(codemode.Options{}); err != nil {
		t.Fatal(err)
	}
	s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody("return 1", "s", true))
	events, _ := io.ReadAll(stream.Body)
	assertLacks(t, "the stream", string(events), "run.started")
	s.fetchBody(t, 403, "ops", "GET /api/events?caller=docs", "")
}
