package catalog

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func newServer(name string, tools ...string) Server {
	server := Server{Name: name}
	for _, tool := range tools {
		server.Tools = append(server.Tools, Tool{Name: tool})
	}
	return server
}

func TestParseTool(t *testing.T) {
	got, err := ParseTool([]byte(`{"name":"t","description":5,"inputSchema":{"b":1,"a":2},"outputSchema":"x","annotations":{"title":"T","destructiveHint":"true"}}`))
	if expected := (Tool{Name: "t", Title: "T", InputSchema: []byte(`{"b":1,"a":2}`), Effect: Destructive, EffectOrigin: Declared}); err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, raw := range []string{``, `[]`, `{"name":1}`, `{"name":""}`} {
		_, err := ParseTool([]byte(raw))
		if err == nil {
			t.Errorf("%s was accepted", raw)
		}
	}
}

func TestPaths(t *testing.T) {
	c := New([]Server{newServer("my-server", "get-x", "get_x", "get.x", "get-y", "then", "raw", "2fa", "raw"), newServer("search", "web")})
	var got []string
	for _, e := range c.Entries() {
		got = append(got, e.Path)
	}
	expected := strings.Fields(`tools.my_server["2fa"] tools.my_server["get-x"] tools.my_server.get_y tools.my_server["get.x"]
		tools.my_server.get_x tools.my_server.raw tools.my_server.then_ tools.search_.web`)
	if !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
}

var unusualName = rapid.OneOf(
	rapid.StringMatching(`[ab][-_. ]?[ab]?_?`),
	rapid.SampledFrom(strings.Fields(`then then_ then- search $codemode constructor __proto__ --proto-- tools.a.b 天气 😀 "\ 1`)),
	rapid.StringN(1, 30, -1),
)

func TestToolPathsAreUnique(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var servers []Server
		tools := rapid.SliceOfNDistinct(unusualName, 0, 12, rapid.ID).Draw(t, "tools")
		for _, name := range rapid.SliceOfNDistinct(unusualName, 0, 8, rapid.ID).Draw(t, "servers") {
			servers = append(servers, newServer(name, tools...))
		}
		c := New(servers)
		if len(c.Entries()) != len(servers)*len(tools) {
			t.Fatal("the catalog has fewer entries than tools")
		}
		for _, e := range c.Entries() {
			namespace, tool, _ := SplitPath(e.Path)
			if c.Lookup(namespace, tool) != e || c.Lookup(e.Server, e.Name) != e || isReservedNamespace(namespace) || isReservedTool(tool) {
				t.Fatalf("%s does not resolve to %q of %q", e.Path, e.Name, e.Server)
			}
		}
	})
}

func FuzzSplitPath(f *testing.F) {
	for _, path := range []string{`tools.a.b`, `tools["a"]["b\"c"]`, `tools.a`, `tools.a["b`, `tools.a.b.c`} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if namespace, tool, ok := SplitPath(path); ok {
			if c := New([]Server{newServer(namespace, tool)}); c.Find(path) == nil || c.Find(c.Entries()[0].Path) == nil {
				t.Errorf("%q is not found", path)
			}
		}
	})
}

func TestNearest(t *testing.T) {
	c := New([]Server{newServer("fx", "paint", "echo", "get-weather"), newServer("github", "list_issues", "echo", "issue_read")})
	for misspelled, expected := range map[[2]string]string{
		{"fx", "pain"}:                   "tools.fx.paint",
		{"fxx", "echo"}:                  "tools.fx.echo",
		{"fx", "getWeather"}:             "tools.fx.get_weather",
		{"fx", "list_issues"}:            "tools.github.list_issues",
		{"tracker", "listIssues"}:        "tools.github.list_issues",
		{"github", "github_list_issues"}: "tools.github.list_issues",
		{"github_list_issues", ""}:       "tools.github.list_issues tools.github",
		{"paint", ""}:                    "tools.fx.paint",
		{"GitHub", ""}:                   "tools.github",
		{"gitub", "banana"}:              "tools.github",
		{"fx", "banana"}:                 "",
	} {
		if got := strings.Join(c.SuggestPaths(misspelled[0], misspelled[1]), " "); got != expected {
			t.Errorf("%q: got %q, expected %q", misspelled, got, expected)
		}
	}
}

func TestDiff(t *testing.T) {
	edited := newServer("a", "kept", "edited", "new")
	edited.Tools[1].InputSchema = []byte(`{"required":["x"]}`)
	before := New([]Server{newServer("a", "old", "edited", "kept"), {Name: "late", UnavailableReason: "starting"}, newServer("down", "x"), newServer("gone", "x", "y")})
	after := New([]Server{edited, newServer("late", "x", "y", "z"), {Name: "down", UnavailableReason: "exited"}})
	expected := "The tools have changed. Added: tools.a.new, tools.late (3 tools). Changed: tools.a.edited. Removed: tools.a.old, tools.gone (2 tools)."
	if got := Diff(before, after); got != expected {
		t.Errorf("got %s", got)
	}
	if got := Diff(New([]Server{newServer("a", "x", "y")}), New([]Server{newServer("a", "y", "x")})); got != "" {
		t.Errorf("reordered tools produced the diff %s", got)
	}
	newCatalog := func(schema string) *Catalog {
		return New([]Server{{Name: "a", Tools: []Tool{{Name: "x", InputSchema: []byte(schema), OutputSchema: []byte(schema)}}}})
	}
	if got := Diff(newCatalog(`{"type":"object","properties":{"a":{"minimum":1},"b":{}}}`), newCatalog(`{"properties":{"b":{},"a":{"minimum":1.0}},"type":"object"}`)); got != "" {
		t.Errorf("reordered keys produced the diff %s", got)
	}
	if Diff(newCatalog(`{"title":"","title":"","type":"object"}`), newCatalog(`{"title":"","title":"","type":"array"}`)) == "" {
		t.Error("a change after a duplicate key was not detected")
	}
	if got := Diff(New([]Server{newServer("s0")}), New(generateServers(1, 10_000))); len(got) > 400 || !strings.HasSuffix(got, " more.") {
		t.Errorf("got %s", got)
	}
}
