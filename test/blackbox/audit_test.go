package blackbox_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/run"
)

// readAuditLines returns the lines of the log, each of which must be JSON of version 1.
func readAuditLines(t *testing.T, path string) (lines []string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	for line := range strings.Lines(string(data)) {
		if !json.Valid([]byte(line)) || getMember(line, "version") != "1" {
			t.Errorf("the line %q is not of version 1", line)
		}
		lines = append(lines, line)
	}
	return lines
}

// summarizeAuditLines returns "event tool outcome ruleEffect decision approver" for each line, without the absent members.
func summarizeAuditLines(lines []string) (summaries []string) {
	for _, line := range lines {
		members := []string{getString(line, "event"), getString(line, "tool"), getString(line, "outcome"), getString(line, "rule", "effect"), getString(line, "decision"), getString(line, "approver")}
		summaries = append(summaries, strings.Join(strings.Fields(strings.Join(members, " ")), " "))
	}
	return summaries
}

func TestAuditLogHasEachCallAndDecision(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "audit.jsonl")
	host := newHost(t, codemode.Options{
		Audit: path, Servers: []codemode.Server{testserver.Config("fx", "-faults"), testserver.Config("hidden")},
		Scripts: writeScripts(t, map[string]string{"inner.ts": "return tools.fx.echo({})"}),
		Permissions: []codemode.Rule{
			{Action: "fx_delete", Effect: policy.Deny}, {Action: "fx_paint", Effect: policy.Ask}, {Action: "hidden_*", Effect: policy.Deny},
			{Action: "fx_counter", Effect: policy.Deny, When: "input.add > 100"},
		},
	})
	if err := host.Await(t.Context(), "hidden"); err != nil {
		t.Fatal(err)
	}
	const paint = "await tools.fx.paint({colour: 'red'});"
	for _, c := range []struct {
		code     string
		decision run.Decision
		expected []string
	}{
		{code: "await tools.fx.echo({})", expected: []string{"call echo succeeded"}},
		{code: "await tools.fx.error({})", expected: []string{"call error failed"}},
		{code: `await tools.fx.raw.raw({result: '{"content":[],"isError":true}'})`, expected: []string{"call raw failed"}},
		{code: "await tools.fx.sleep({})", expected: []string{"call sleep not-sent"}},
		{code: "await tools.fx.counter({add: 1})", expected: []string{"call counter sending", "result counter succeeded"}},
		{code: "await tools.fx.counter({add: 101})", expected: []string{"call counter denied deny"}},
		{code: "await tools.fx.delete({})", expected: []string{"decision delete denied deny"}},
		{code: "await tools.fx.counter({add: 1}); await tools.fx.delete({})", expected: []string{"decision delete denied deny"}},
		{code: "await tools.hidden.echo({})", expected: []string{"decision * denied deny"}},
		{code: "await tools.fx.misspelled({})"},
		{code: paint, expected: []string{"decision paint unanswered ask", "call paint unanswered ask"}},
		{paint, run.Reject, []string{"decision paint rejected ask reject dana", "call paint rejected ask reject dana"}},
		{paint + paint, run.ForRun, []string{
			"decision paint approved ask run dana", "call paint sending ask run dana", "result paint succeeded ask run dana",
			"call paint sending ask run dana", "result paint succeeded ask run dana",
		}},
		{paint, run.Always, []string{"decision paint approved ask always dana", "call paint sending ask always dana", "result paint succeeded ask always dana"}},
		{code: paint, expected: []string{"call paint sending ask always dana", "result paint succeeded ask always dana"}},
		{code: "await tools.scripts.inner()", expected: []string{"call inner sending", "call echo succeeded", "result inner succeeded"}},
		{code: "await tools.fx.exit({})", expected: []string{"call exit sending", "result exit unknown"}},
	} {
		request := codemode.Request{Code: c.code, Caller: "bob", Session: "s\n1"}
		if c.decision != "" {
			request.Ask = func(context.Context, run.Question) (run.Answer, error) {
				return run.Answer{Decision: c.decision, Approver: "dana"}, nil
			}
		}
		previousCount := len(readAuditLines(t, path))
		result := execute(t, host, request)
		lines := readAuditLines(t, path)[previousCount:]
		if actual := summarizeAuditLines(lines); !slices.Equal(actual, c.expected) {
			t.Errorf("%s\nlogged %q, expected %q", c.code, actual, c.expected)
		}
		for _, line := range lines {
			assertContains(t, line, `"caller":"bob"`, `"session":"s\n1"`, result.ID, `"time":"20`)
			assertLacks(t, "the line", line, "colour")
		}
	}
	assertContains(t, strings.Join(readAuditLines(t, path), ""), `"effect":"additive"`, `"server":"fx"`,
		fmt.Sprintf(`"inputHash":"sha256:%x"`, sha256.Sum256([]byte(`{"colour":"red"}`))))
}

func TestWriteIsAuditedBeforeItIsSent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	var seenByTool [][]string
	write := codemode.Func("go", "write", "Write.", func(context.Context, struct{}) (bool, error) {
		seenByTool = append(seenByTool, summarizeAuditLines(readAuditLines(t, path)))
		return true, nil
	})
	host := newHost(t, codemode.Options{Audit: path, Tools: []codemode.Tool{write}})
	expect(t, host, script("return tools.go.write({})"), "json true")

	// A directory in place of the file makes each append fail.
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		t.Fatal(err)
	}
	expect(t, host, script("return tools.go.write({})"), "error audit log cannot be written")
	expect(t, host, script("return tools.fx.echo({})"), "json {}")
	if _, err := codemode.New(codemode.Options{Audit: path}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("New returned %v", err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect(t, host, script("return tools.go.write({})"), "json true")
	if actual, expected := fmt.Sprint(seenByTool), "[[call write sending] [call write sending]]"; actual != expected {
		t.Errorf("the tool saw %s, expected %s", actual, expected)
	}
}

func TestHostsShareAnAuditLogWithAnIncompleteLine(t *testing.T) {
	path := writeAPIFile(t, t.TempDir(), "audit.jsonl", `{"version":1}`)
	hosts := []*codemode.Host{newHost(t, codemode.Options{Audit: path}), newHost(t, codemode.Options{Audit: path})}
	var runs sync.WaitGroup
	for _, host := range hosts {
		runs.Go(func() {
			_, _ = host.Execute(t.Context(), script("await Promise.all(Array.from({length: 100}, (_, n) => tools.fx.echo({n})))"))
		})
	}
	runs.Wait()
	if count := len(readAuditLines(t, path)); count != 201 {
		t.Errorf("%d lines, expected 201", count)
	}
}

func TestAuditLogNamesTheOperatorWhoApproved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	s := newTeamHost(t, codemode.Options{Audit: path}, "", policy.OperatorRole)
	runID, questionID := s.startWaitingRun(t, "docs", "return tools.fx.counter({add: 1})")
	s.fetchBody(t, 200, "ops", "POST /api/questions/"+questionID, `{"decision":"once"}`)
	s.fetchBody(t, 200, "docs", "GET /api/runs/"+runID+"/wait", "")
	for _, line := range readAuditLines(t, path) {
		assertContains(t, line, `"caller":"docs"`, `"approver":"caller:ops"`)
	}
}
