package policy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
)

func matchesAction(action, server, tool string) bool {
	_, matched := policy.Compile([]policy.Rule{{Action: action, Effect: policy.Deny}}, []string{server}).Evaluate(server, tool)
	return matched
}

func TestActions(t *testing.T) {
	for _, c := range []struct {
		action, server, tool string
		expected             bool
	}{
		{"*", "fx", "paint", true},
		{"fx_paint", "fx", "paint", true},
		{"fx_pain", "fx", "paint", false},
		{"fx_pain?", "fx", "paint", true},
		{"fx_paint?", "fx", "paint", false},
		{"FX_paint", "fx", "paint", false},
		{"*_delete_*", "tracker", "delete_issue", true},
		{"tracker_delete_*", "tracker", "delete", false},
		{"tracker_delete_*", "tracker", "delete-issue", true},
		{"my server_get.x", "my server", "get.x", true},
		{"my_server_get_x", "my server", "get.x", true},
		{"my-server_get_x", "my-server", "get-x", true},
		{"fx_get-weather", "fx", "get_weather", false},
		{"caf__*", "café", "order", true},
		{"café_*", "café", "order", true},
		{"fx___go", "fx", "🚀go", true},
		{"fx__go", "fx", "🚀go", true},
		{"git_*", "git-lab", "push", true},
		{"git.*", "git-lab", "push", false},
		{"git.*", "git", "push", true},
		{"tools.git.*", "git", "push", true},
		{`fx['get-weather']`, "fx", "get-weather", true},
		{"tools.*", "tools", "push", true},
		{"tools.*", "git", "push", true},
		{"tools.git", "git", "push", true},
		{"tools.git", "git-lab", "push", false},
		{"tools.git_*", "git", "push", true},
		{"tools.git_push", "git", "push", true},
		{"tools.git_push", "git", "pull", false},
		{`tools["db.prod"]`, "db.prod", "drop", true},
		{`tools["my-db"].*`, "my-db", "drop", true},
		{`tools.fx["a\"b"]`, "fx", `a"b`, true},
		{"", "fx", "paint", false},
		{"bash", "fx", "bash", false},
		{strings.Repeat("*a", 50) + "b", "fx", strings.Repeat("a", 5000), false},
	} {
		if actual := matchesAction(c.action, c.server, c.tool); actual != c.expected {
			t.Errorf("%.40q on %s %.40s: %v", c.action, c.server, c.tool, actual)
		}
	}
}

func TestToolsWildcardDoesNotMatchOtherServers(t *testing.T) {
	for effect, servers := range map[policy.Effect][]string{policy.Deny: {"git", "tools"}, policy.Allow: {"git"}} {
		if _, matched := policy.Compile([]policy.Rule{{Action: "tools.*", Effect: effect}}, servers).Evaluate("git", "push"); matched {
			t.Errorf("%s matches git among %q", effect, servers)
		}
	}
}

func TestLastMatchWins(t *testing.T) {
	rules := []policy.Rule{
		{Action: "fx_*", Effect: policy.Deny},
		{Action: "fx_get_*", Effect: policy.Allow},
		{Action: "fx_get_key", Effect: policy.Ask},
		{Action: "fx.get_*", Effect: policy.Deny, Except: []string{"get_key", "get_time"}},
	}
	for tool, expected := range map[string]policy.Effect{"put": policy.Deny, "get_time": policy.Allow, "get_key": policy.Ask, "get_all": policy.Deny} {
		if actual, matched := policy.Compile(rules, nil).Evaluate("fx", tool); actual != expected || !matched {
			t.Errorf("%s: %s, %v", tool, actual, matched)
		}
	}
	if actual, matched := policy.Compile(rules, nil).Evaluate("other", "put"); actual != policy.Allow || matched {
		t.Errorf("with no rule: %s, %v", actual, matched)
	}
}

func TestPathsAndActionsAreRules(t *testing.T) {
	names := []string{"plain", "get-weather", "a.b", "12306", "two words", "search", "then", "constructor", "__proto__", "$codemode", "é", "why?", "tools.a.b"}
	var tools []catalog.Tool
	for _, name := range names {
		tools = append(tools, catalog.Tool{Name: name})
	}
	var servers []catalog.Server
	for _, name := range names {
		servers = append(servers, catalog.Server{Name: name, Tools: tools})
	}
	entries := catalog.New(servers).Entries()
	if len(entries) != len(names)*len(names) {
		t.Fatalf("%d entries", len(entries))
	}
	for _, entry := range entries {
		for _, action := range []string{entry.Path, policy.FormatAction(entry.Server, entry.Name)} {
			if !matchesAction(action, entry.Server, entry.Name) {
				t.Errorf("%s does not match %q of %q", action, entry.Name, entry.Server)
			}
		}
	}
}

func TestWildcardsAgreeWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		action := rapid.StringMatching(`[ab_*?]{0,7}`).Draw(t, "action")
		server := rapid.StringMatching(`[ab_]{1,3}`).Draw(t, "server")
		tool := rapid.StringMatching(`[ab_]{1,3}`).Draw(t, "tool")
		expected := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(action) + "$").MatchString(server + "_" + tool)
		if actual := matchesAction(action, server, tool); actual != expected {
			t.Fatalf("got %v", actual)
		}
		serverRules := policy.Compile([]policy.Rule{{Action: action}}, nil).RestrictToServer(server)
		if actual := slices.ContainsFunc(serverRules, func(rule policy.Rule) bool { return matchesAction("new."+rule.Action, "new", tool) }); actual != expected {
			t.Fatalf("as %v, got %v", serverRules, actual)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	var rules []policy.Rule
	for _, action := range []string{"github_delete_*", "*_drop_*", "files_write_file", "tracker_*", "browser.*"} {
		rules = append(rules, policy.Rule{Action: action, Effect: policy.Deny})
	}
	b.ReportAllocs()
	compiled := policy.Compile(rules, nil)
	for b.Loop() {
		compiled.Evaluate("github", "list_pull_requests")
	}
}
