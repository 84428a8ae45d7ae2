package blackbox_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestDescriptionFollowsUseAfterRestart(t *testing.T) {
	options := codemode.Options{CacheDir: t.TempDir(), Servers: []codemode.Server{testserver.Config("fx"), testserver.Config("fy")}}
	for i := range 200 { // so that not every signature fits
		options.Tools = append(options.Tools, codemode.Func("go", fmt.Sprint("t", i), "", func(context.Context, struct{}) (int, error) { return 0, nil }))
	}
	describeTools := func(host *codemode.Host, caller string) string {
		t.Helper()
		text, err := host.Describe(t.Context(), caller, "")
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	first := newHost(t, options)
	initial := describeTools(first, "alice")
	expect(t, first, codemode.Request{Caller: "alice", Code: "tools.fy.tickets({first: 1, count: 1})"}, "has items")
	if text := describeTools(first, "alice"); text != initial {
		t.Errorf("the description changed without a change of tools:\n%s", text)
	}
	first.Close()

	second := newHost(t, options)
	_, section, _ := strings.Cut(describeTools(second, "alice"), "tools.fy")
	if !strings.Contains(section, "\n tickets({first: number") || !strings.Contains(section, "}): {items: ") {
		t.Errorf("the used tool lacks its signature or its result type:\n%s", section)
	}
	if text := describeTools(second, "bob"); text != initial {
		t.Errorf("the description of another caller changed:\n%s", text)
	}
	const code = "search('tickets').items[0].path"
	expect(t, second, codemode.Request{Caller: "alice", Code: code}, "text tools.fy.tickets")
	expect(t, second, codemode.Request{Caller: "bob", Code: code}, "text tools.fx.tickets")
}

func TestSearchTakesSeveralQueries(t *testing.T) {
	host := newHost(t, codemode.Options{})
	for _, arguments := range []string{
		`["tools.fx.paint", "tools.fx.echo"]`, `"tools.fx.paint", "tools.fx.echo"`, `"tools.fx.paint tools.fx.echo"`,
		`{query: ["paint a wall", "fx.echo"], limit: 1}`, `["paint a wall", "fx.echo"], {limit: 1}`,
		`(await tools.fx.echo({paths: ["fx.paint", "fx.echo"]})).paths`,
	} {
		expect(t, host, script("search("+arguments+").items.map(item => item.path)"), `json ["tools.fx.paint","tools.fx.echo"]`)
	}
	expect(t, host, script("search([{query: 'paint'}])"), "error string | string[]")
}
