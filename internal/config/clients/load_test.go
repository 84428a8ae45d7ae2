package clients

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config/configtest"
)

func TestErrors(t *testing.T) {
	root := configtest.Isolate(t)
	for text, expected := range map[string]string{
		" \n":                    `: the file is empty`,
		`[]`:                     `:1: the file must be an object`,
		"{\n\"a\": 1\n\"b\": 2}": `:3:1: invalid character '"' after object value`,
		"{\n\"a\": {":            `the file ends too soon`,
		"{\n\"a\": \"caf\xe9\"}": `:2: the text is not UTF-8`,
		strings.Repeat("[", 1e6): `:1: the text nests deeper than 1000 levels`,
		configtest.FormatServerFile(`"command": "C:\Users\SECRET"`):  `:2:18: this string has a line break or a bad escape`,
		configtest.FormatServerFile(`"env": {"K": SECRET}`):          `:2:20: expected a string in straight double quotes`,
		configtest.FormatServerFile(`"comand": "x"`):                 `:2: mcpServers.s.comand is not a known key. Did you mean "command"?`,
		configtest.FormatServerFile(`"url": "x", "disable": true`):   `Did you mean "disabled"?`,
		configtest.FormatServerFile(`"url": "x", "max_instances":1`): `Did you mean "maxInstances"?`,
		configtest.FormatServerFile(``):                              `:2: mcpServers.s needs a "command" or a "url"`,
		configtest.FormatServerFile(`"command": "x", "url": "y"`):    `has both`,
		configtest.FormatServerFile(`"args": "--key SECRET"`):        `:2: mcpServers.s.args must be a list`,
		configtest.FormatServerFile(`"args": [["SECRET"]]`):          `:2: an item of mcpServers.s.args must be a string`,
		configtest.FormatServerFile(`"scope": "user"`):               `scope must be "shared", "session" or "caller"`,
		configtest.FormatServerFile(`"type": "htpp"`):                `Did you mean "http"?`,
		configtest.FormatServerFile(`"idle": "5m"`):                  `idle must be a number of milliseconds`,
		configtest.FormatServerFile(`"timeout": {"start": 1}`):       `Did you mean "startup"?`,
		`{"mcpServers": {"s": "SECRET"}}`:                            `mcpServers.s must be an object`,
		`{"mcpservers": {}}`:                                         `Did you mean "mcpServers"?`,
		`{"permissionss": []}`:                                       `Did you mean "permissions"?`,
		`{"budget": 1}`:                                              `budget belongs under "catalog"`,
		`{"limits": {}, "limits": {}}`:                               `limits is a duplicate key`,
		`{"limits": {"timout": 1}}`:                                  `limits.timout is not a known key. Did you mean "timeout"?`,
		`{"limits": {"runs": 0}}`:                                    `limits.runs must be an integer`,
		`{"limits": {"memory": "lots"}}`:                             `limits.memory must be a number of bytes`,
		`{"catalog": {"budget": 5}}`:                                 `:1: catalog.budget is 5, but`,
		`{"catalog": {"zzz": 1}}`:                                    `The keys are budget, pin`,
		`{"permissions": [{"action": "a_b"}]}`:                       `needs an "action" and an "effect"`,
		`{"permissions": {"a_b": "deny"}}`:                           `permissions must be a list`,
		`{"permission": {"a_b": "denny"}}`:                           `must be "allow", "ask-writes", "ask" or "deny". Did you mean "deny"?`,
		`{"scripts": "${UNSET}/x"}`:                                  `scripts cannot be used: the environment variable UNSET is not set`,

		`{"http": {"tokens": {"a": "SECRET", "b": "SECRET"}}}`:         `http.tokens.b duplicates another caller's token`,
		"[mcp_servers.s]\ncommand = 'x'\n\nargs = 'SECRET'":            `:4: mcp_servers.s.args must be a list`,
		"[mcp_servers.s]\nurl = 'x'\nbearer_token_env_var = 'SECRET-'": `:3: mcp_servers.s.bearer_token_env_var must be the name of`,
		"[mcp_servers.s]\nenv = { K = 1SECRET }":                       `:2:`,
		"[mcp_servers.s]\n[mcp_servers.s]":                             `already`,
	} {
		path := configtest.WriteFile(t, root+"/config", text)
		_, err := Load(path)
		if message := fmt.Sprint(err); !strings.HasPrefix(message, path) || !strings.Contains(message, expected) || strings.Contains(message, "SECRET") {
			t.Errorf("%.80s\n actual %v\nexpected %s", text, err, expected)
		}
	}
}

func TestWarnings(t *testing.T) {
	root := configtest.Isolate(t)
	for text, expected := range map[string]string{
		`{"files": {"command": "x"}}`:                                               `lists no servers`,
		configtest.FormatServerFile(`"command": "x", "description2": "y"`):          `:2: mcpServers.s.description2 is not a known key, and is ignored`,
		`{"mcpServers": {"s": {"command": "x"}, "s": {"command": "y"}}}`:            `mcpServers.s is ignored: a later duplicate`,
		`{"mcpServers": {}, "limits": {}, "scriptsFolder": "x"}`:                    `Did you mean "scripts"?`,
		`{"mcpServers": {}, "http": {"tokens": {"ci": "${UNSET}"}}}`:                `http.tokens.ci is ignored: the environment variable UNSET is not set`,
		`{"mcpServers": {}, "permissions": [{"action": "gh_*", "effect": "deny"}]}`: `matches no server's tools: "gh_*"`,

		`{"mcpServers": {"github": {"command": "x"}}, "permissions": [{"action": "tools.githb.*", "effect": "deny"}]}`: `matches no server's tools: "tools.githb.*"`,
		`{"mcp": {"github": {"command": ["x"]}}, "permission": {"todo_*": "ask", "tools.githb": "deny"}}`:              `matches no server's tools: "tools.githb"`,

		`{"mcpServers": {}, "scripts": "x", "permissions": [{"action": "scripts_*", "effect": "ask"}, {"action": "gh_*", "effect": "deny"}]}`: `"gh_*"`,
	} {
		c := configtest.Must(Load(configtest.WriteFile(t, root+"/config.json", text)))
		if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], expected) || len(c.HTTP.Tokens) > 0 {
			t.Errorf("%s: %q", text, c.Warnings)
		}
	}
}

func TestUnusableServers(t *testing.T) {
	root := configtest.Isolate(t)
	t.Setenv("EMPTY", "")
	for keys, expected := range map[string]string{
		`"url": "https://x", "headers": {"A": "Bearer ${UNSET}"}`: "variable UNSET is not set",
		`"command": "x", "env": {"UNSET": "${UNSET}"}`:            "variable UNSET is not set",
		`"command": "x", "args": ["{env:EMPTY}"]`:                 "variable EMPTY is empty",
		`"command": "x", "args": ["${input:api-key}"]`:            "CODEMODE_INPUT_API_KEY is not set",
		`"command": "x", "args": ["{file:gone}"]`:                 "cannot read " + root + "/gone",
		`"command": "x", "envFile": "gone"`:                       "cannot read " + root + "/gone",
		`"command": "${config:python.path}"`:                      "only VS Code can expand",
		`"command": "x", "sandboxEnabled": true`:                  "sandbox",
		`"type": "ws", "url": "wss://x"`:                          "transport ws",
		`"url": "example.com/${API_TOKEN}"`:                       "starts with http://",
	} {
		path := configtest.WriteFile(t, root+"/config.json", `{"mcpServers": {"good": {"command": "x"},`+"\n"+`"s": {`+keys+`}}}`)
		servers := configtest.Must(Load(path)).Servers
		if actual := servers[1].Unusable; servers[0].Unusable != "" || !strings.Contains(actual, expected) || !strings.Contains(actual, path+":2") || strings.Contains(actual, "t0ken") {
			t.Errorf("%s: %s", keys, actual)
		}
	}
}

func TestClaudeRules(t *testing.T) {
	text := `{"mcpServers": {"git": {"command": "x"}}, "permissions": {"deny": ["mcp__git__push", "Bash(rm *)", "Read(./.env)", "WebFetch"], "allow": ["mcp__git"]}}`
	expected := []policy.Rule{{Action: "git.*", Effect: policy.Allow}, {Action: "git.push", Effect: policy.Deny}}
	if actual := configtest.Must(Load(configtest.WriteFile(t, t.TempDir()+"/settings.json", text))).Permissions; !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %v", actual)
	}
}

func TestServerRulesApplyToOneServer(t *testing.T) {
	const own = `{"command": "x", "enabledTools": ["status"], "permissions": [{"action": "*", "effect": "allow"}]}`
	actual := summarizeConfig(configtest.Must(Load(configtest.WriteFile(t, configtest.Isolate(t)+"/config.json",
		`{"mcpServers": {"db": `+own+`, "db.prod": {"command": "x"}, "my_db": `+own+`, "my-db": {"command": "x"}}}`))))
	const expected = "}\ndb.status allow\ndb.push deny\ndb.commit deny\ndb.directory deny\nmy_db.status allow\nmy_db.push deny\nmy_db.commit deny\nmy_db.directory deny\n"
	if !strings.HasSuffix(actual, expected) {
		t.Errorf("actual\n%s", actual)
	}
}

func FuzzLoad(f *testing.F) {
	configtest.Isolate(f)
	f.Add(configtest.SampleFile, false)
	f.Add(`{"mcp": {"servers": {"s": {"command": ["x", "--token=${A:-abcdef}", "a://b:c@d/e?key=f"]}}}, "permission": {"*": {"*": "ask"}}}`, false)
	f.Add("[mcp_servers.s]\ncommand = 'x'\nenv = { A = 'b c=d;e' }\n[[a.b]]", true)
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		if strings.Contains(strings.ToLower(text), "file") { // Generated input must not open files.
			t.Skip()
		}
		path := map[bool]string{false: "config.json", true: "config.toml"}[isTOML]
		_, err := parseConfig(path, []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	b.Setenv("API_TOKEN", "t0ken-12345")
	var servers []string
	for i := range 127 {
		servers = append(servers, fmt.Sprintf(`"s%d": {"command": "npx", "args": ["-y", "@example/server", "/srv/data"], "env": {"TOKEN": "${API_TOKEN}"}}`, i))
	}
	for name, text := range map[string]string{"small": configtest.SampleFile, "127 servers": `{"mcpServers": {` + strings.Join(servers, ",\n") + `}}`} {
		b.Run(name, func(b *testing.B) {
			path := configtest.WriteFile(b, b.TempDir()+"/config.json", text)
			b.ReportAllocs()
			for b.Loop() {
				configtest.Must(Load(path))
			}
		})
	}
}
