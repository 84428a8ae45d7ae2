package blackbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestSharedStderrIsHiddenFromSeveralCallers(t *testing.T) {
	crash := codemode.Request{Caller: "alice", Code: "await tools.fx.crash({text: 'severance'})"}
	newFaultyHost := func() *codemode.Host {
		return newHost(t, codemode.Options{Servers: []codemode.Server{testserver.Config("fx", "-faults")}})
	}
	assertHidden := func(host *codemode.Host) {
		t.Helper()
		expect(t, host, crash, "error operator's log", "lacks standard error ends")
		if status := host.Status()[0]; status.Stderr != "" || strings.Contains(status.Err.Error(), "severance") {
			t.Errorf("the status is %+v", status)
		}
	}

	embedded := newFaultyHost()
	expect(t, embedded, crash, "error standard error ends")
	expect(t, embedded, codemode.Request{Caller: "bob", Code: "return tools.fx.echo({})"}, "json {}")
	assertHidden(embedded)

	served := newFaultyHost()
	if _, err := served.Handler(codemode.ServeOptions{Tokens: teamTokens}); err != nil {
		t.Fatal(err)
	}
	assertHidden(served)
}

func TestSessionToolsStayInTheirSession(t *testing.T) {
	server := testserver.Config("fx", "-faults")
	server.PerSession = true
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	runAs := func(session, code string) codemode.Request { return codemode.Request{Session: session, Code: code} }
	expect(t, host, runAs("b", "return tools.fx.echo({})"), "json {}")
	execute(t, host, runAs("a", "await tools.fx.learn({text: 'get_merger'})"))
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(execute(t, host, runAs("a", "return search('merger')")).Text(), "get_merger"); {
		if time.Now().After(deadline) {
			t.Fatal("the session does not find its own tool")
		}
	}
	expect(t, host, runAs("a", "return Object.keys(tools.fx)"), "has get_merger")
	for _, session := range []string{"b", "new"} {
		expect(t, host, runAs(session, "return [search('merger'), Object.keys(tools.fx)]"), "lacks get_merger")
		expect(t, host, runAs(session, "return tools.fx.get_merge({})"), "error does not exist", "lacks get_merger")
	}
}

func TestSessionIsToldOfASharedServerRestart(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: []codemode.Server{testserver.Config("fx", "-faults")}})
	count := func(session string) codemode.Request {
		return codemode.Request{Session: session, Code: "return tools.fx.counter({add: 1})"}
	}
	expect(t, host, count("a"), `json {"count":1}`, "lacks restarted")
	expect(t, host, codemode.Request{Session: "b", Code: "await tools.fx.crash({})"}, "error may have taken effect")
	expect(t, host, count("new"), `json {"count":1}`, "lacks restarted")
	expect(t, host, count("a"), `json {"count":2}`, `has Server "fx" has restarted`, "has exit status 3")
	expect(t, host, count("a"), `json {"count":3}`, "lacks restarted")
}
