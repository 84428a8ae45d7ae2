package clients

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/configtest"
)

// summarizeEffects returns the names of the servers of c, and the effects of its rules.
func summarizeEffects(c *config.Config) string {
	var text strings.Builder
	for _, server := range c.Servers {
		text.WriteString(server.Name + "\n")
	}
	for line := range strings.Lines(summarizeConfig(c)) {
		if !strings.HasPrefix(line, "{") {
			text.WriteString(line)
		}
	}
	return text.String()
}

// Each testdata/restrictions/*.txtar has a client's files. The files named by its "import" are imported in order, and
// "expected" is the summary of the result.
func TestImportKeepsRestrictions(t *testing.T) {
	for _, path := range configtest.Must(filepath.Glob("testdata/restrictions/*.txtar")) {
		archive := configtest.Must(txtar.ParseFile(path))
		for encoding, encode := range fileEncodings {
			t.Run(filepath.Base(path)+"/"+encoding, func(t *testing.T) {
				root := configtest.Isolate(t)
				texts := map[string]string{}
				for _, file := range archive.Files {
					texts[file.Name] = strings.ReplaceAll(string(file.Data), "ROOT", root)
					configtest.WriteFile(t, filepath.Join(root, file.Name), encode(texts[file.Name]))
				}
				importAll := func() []byte {
					for _, name := range strings.Fields(texts["import"]) {
						configtest.Must(Import("", filepath.Join(root, name)))
					}
					return configtest.Must(os.ReadFile(config.DefaultPath()))
				}
				first := importAll()
				if actual := summarizeEffects(configtest.Must(Load(""))); actual != texts["expected"] {
					t.Errorf("actual\n%s\nexpected\n%s\nfrom\n%s", actual, texts["expected"], first)
				}
				if second := importAll(); !bytes.Equal(first, second) {
					t.Errorf("a second import changed\n%s\nto\n%s", first, second)
				}
			})
		}
	}
}

func TestImportedTimeoutRaisesRunTimeout(t *testing.T) {
	for _, own := range []string{`{}`, `{"limits": {"timeout": 1000}}`} {
		root := configtest.Isolate(t)
		configtest.WriteFile(t, config.DefaultPath(), own)
		configtest.Must(Import("", configtest.WriteFile(t, root+"/cline_mcp_settings.json", `{"mcpServers": {"s": {"command": "s", "timeout": 3600}}}`)))
		if timeout := configtest.Must(Load("")).Limits.Timeout; timeout != 3610*time.Second {
			t.Errorf("%s: limits.timeout is %v", own, timeout)
		}
	}
}

func TestEntryExcludesServerThatClientDisabled(t *testing.T) {
	root := configtest.Isolate(t)
	configtest.Must(Import("", configtest.WriteFile(t, root+"/a.json", `{"mcpServers": {"s": {"command": "s"}}}`)))
	imported := configtest.Must(Import("", configtest.WriteFile(t, root+"/b.json", `{"mcpServers": {"s": {"command": "s", "disabled": true}}}`)))
	if entry := imported.FormatClientEntry("codemode"); !strings.Contains(entry, `"--exclude", "s"`) {
		t.Errorf("the entry is %s", entry)
	}
	c := configtest.Must(Load(""))
	c.ExcludeServers([]string{"s"})
	if len(c.Servers) != 0 {
		t.Errorf("the servers are %v", c.Servers)
	}
}

func TestEntryPassesVariablesOn(t *testing.T) {
	const server = `{"s": {"command": "s", "env": {"TOKEN": "${env:API_TOKEN}"}}}`
	for _, test := range [][3]string{
		{"home/.gemini/settings.json", `{"mcpServers": {"s": {"command": "s", "args": ["$API_TOKEN"]}}}`, `"API_TOKEN": "${API_TOKEN:-}"`},
		{"home/.cursor/mcp.json", `{"mcpServers": ` + server + `}`, `"API_TOKEN": "${env:API_TOKEN}"`},
		{"app/.vscode/mcp.json", `{"inputs": [{"id": "key"}], "servers": {"s": {"command": "s", "args": ["${input:key}"]}}}`, `"CODEMODE_INPUT_KEY": "${input:key}"`},
		{"home/.codex/config.toml", "[mcp_servers.s]\ncommand = 's'\nenv_vars = ['A', {name = 'B', source = 'local'}]", `env_vars = ["A", "B"`},
	} {
		imported := configtest.Must(Import("", configtest.WriteFile(t, filepath.Join(configtest.Isolate(t), test[0]), test[1])))
		if entry := imported.FormatClientEntry("codemode"); !strings.Contains(entry, test[2]) {
			t.Errorf("%s: the entry is %s", test[0], entry)
		}
	}
}

func TestFindUserFiles(t *testing.T) {
	root := configtest.Isolate(t)
	t.Setenv("CODEX_HOME", root+"/codex")
	expected := []string{root + "/codex/config.toml", root + "/home/.claude.json", root + "/home/.config/opencode/opencode.jsonc", root + "/home/.gemini/settings.json"}
	for _, path := range append([]string{root + "/work/.mcp.json", root + "/home/.codex/config.toml"}, expected...) {
		configtest.WriteFile(t, path, "")
	}
	if actual := slices.Sorted(slices.Values(FindUserFiles())); !slices.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}
