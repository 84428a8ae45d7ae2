package setup

import (
	"context"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/clients"
	"github.com/codemode/codemode/internal/config/configtest"
	"github.com/codemode/codemode/internal/config/document"
)

// These tests cover the edits. cmd/codemode/testdata/setup.txtar starts real servers.

// checkByName gives a server the state that its name spells.
func checkByName(_ context.Context, _ *config.Config, servers []upstream.Config) (statuses []bindings.Status) {
	for _, server := range servers {
		state := map[string]bindings.State{"good": bindings.Connected, "login": bindings.NeedsLogin, "bad": bindings.Failed}[server.Name]
		statuses = append(statuses, bindings.Status{Name: server.Name, State: state})
	}
	return statuses
}

func runSetup(t *testing.T, check CheckFunc) *Plan {
	return configtest.Must(configtest.Must(NewPlan(Options{Program: "/bin/codemode"})).Apply(t.Context(), check))
}

func runUndo(t *testing.T) {
	for _, restoration := range configtest.Must(PlanUndo(nil)) {
		if err := restoration.Apply(); err != nil {
			t.Fatal(err)
		}
	}
}

func readText(path string) string { return string(configtest.Must(os.ReadFile(path))) }

func listServers(path string) string {
	var names []string
	source := configtest.Must(clients.ReadSource(path))
	for _, server := range source.ListServers() {
		names = append(names, server.Name)
	}
	if source.GetLauncherCommand() != nil {
		names = append(names, "+launcher")
	}
	return strings.Join(names, " ")
}

const servers = "{\n    \"bad\": {\"command\": \"b\"},\n    // comment\n    \"good\": {\"command\": \"g\"}\n  }"

var clientFiles = map[string]string{
	".claude.json":                      "{\n  \"mcpServers\": " + servers + "\n}\n",
	".copilot/mcp-config.json":          "{\n  \"mcpServers\": " + servers + "\n}\n",
	".gemini/settings.json":             "{\n  \"mcpServers\": " + servers + ",\n  \"theme\": \"dark\"\n}",
	".codeium/windsurf/mcp_config.json": "{\n  \"mcpServers\": " + servers + ",\n}\n",
	".config/opencode/opencode.jsonc":   "{\"mcp\": {\"servers\": " + servers + "}}",
	".codex/config.toml":                "model = 'm'\n[mcp_servers.bad]\ncommand = 'b'\n# comment\n[mcp_servers.good]\ncommand = 'g'\n[mcp_servers.good.env]\nA = 'b'\n",
}

var encodings = map[string]func(string) string{
	"UTF-8": strings.Clone,
	"BOM":   func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16": func(text string) string {
		return configtest.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text))
	},
}

func TestSetupAndUndo(t *testing.T) {
	for name, text := range clientFiles {
		for encoding, encode := range encodings {
			t.Run(name+"/"+encoding, func(t *testing.T) {
				path := configtest.WriteFile(t, configtest.Isolate(t)+"/home/"+name, encode(text))
				if err := os.Chmod(path, 0o640); err != nil {
					t.Fatal(err)
				}
				backupPath := runSetup(t, checkByName).Clients[0].BackupPath
				changed := readText(path)
				decoded := string(configtest.Must(document.ReadFile(path)))
				if listServers(path) != "bad +launcher" || !strings.Contains(decoded, " comment") || readText(backupPath) != encode(text) {
					t.Fatalf("after setup:\n%s", decoded)
				}
				if changed != encode(strings.ReplaceAll(decoded, "\r", "")) || configtest.Must(os.Stat(path)).Mode().Perm() != 0o640 {
					t.Errorf("the encoding or the mode changed: %q", changed)
				}
				own := readText(config.DefaultPath())
				if strings.Contains(own, "bad") || runSetup(t, checkByName).HasChanges() || readText(path) != changed || readText(config.DefaultPath()) != own {
					t.Errorf("after a second run:\n%s\n%s", readText(path), own)
				}
				runUndo(t)
				if readText(path) != encode(text) {
					t.Errorf("after undo: %q", readText(path))
				}

				runSetup(t, checkByName)
				configtest.WriteFile(t, path, strings.Replace(decoded, " comment", " later edit", 1))
				runUndo(t)
				if listServers(path) != "bad good" || !strings.Contains(readText(path), " later edit") {
					t.Errorf("after an edit and undo:\n%s", readText(path))
				}
			})
		}
	}
}

func TestServerMovesAfterLogin(t *testing.T) {
	const text = `{"mcpServers": {"good": {"command": "g"}, "login": {"url": "https://example.com/mcp"}}}`
	path := configtest.WriteFile(t, configtest.Isolate(t)+"/home/.cursor/mcp.json", text)
	client := runSetup(t, checkByName).Clients[0]
	if !strings.Contains(client.Servers[1].KeepReason, "`codemode login login`") || !strings.HasSuffix(client.Launcher, "--exclude login") {
		t.Errorf("reason %q, launcher %q", client.Servers[1].KeepReason, client.Launcher)
	}
	runSetup(t, func(context.Context, *config.Config, []upstream.Config) []bindings.Status {
		return []bindings.Status{{Name: "login", State: bindings.Connected}}
	})
	if listServers(path) != "+launcher" || strings.Contains(readText(path), "--exclude") {
		t.Errorf("after the login: %s", readText(path))
	}
	runUndo(t)
	if readText(path) != text {
		t.Errorf("after undo: %s", readText(path))
	}
}

func TestEditDuringCheckIsPreserved(t *testing.T) {
	path := configtest.WriteFile(t, configtest.Isolate(t)+"/home/.claude.json", `{"mcpServers": {"good": {"command": "g"}}}`)
	runSetup(t, func(ctx context.Context, c *config.Config, servers []upstream.Config) []bindings.Status {
		configtest.WriteFile(t, path, `{"numStartups": 2, "mcpServers": {"good": {"command": "g"}, "new": {"command": "n"}}}`)
		return checkByName(ctx, c, servers)
	})
	if listServers(path) != "new +launcher" || !strings.Contains(readText(path), "numStartups") {
		t.Errorf("after setup: %s", readText(path))
	}
}

func TestClientThatCannotUseCodemodeIsUnchanged(t *testing.T) {
	for _, test := range [][3]string{
		{".gemini/settings.json", `{"mcpServers": {"good": {"command": "g"}}, "mcp": {"allowed": ["good"]}}`, "would block"},
		{".config/opencode/opencode.json", `{"mcp": {"good": {"command": ["g"]}}, "permission": {"*": "deny", "good_*": "allow"}}`, "would block"},
		{".cursor/mcp.json", `{"mcpServers": {"good": {"command": "g"}, "cm": {"command": "codemode", "args": ["serve", "--config", "/other.json"]}}}`, "serves /other.json"},
		{".cursor/mcp.json", `{"mcpServers": {`, "ends too soon"},
	} {
		path := configtest.WriteFile(t, configtest.Isolate(t)+"/home/"+test[0], test[1])
		err := runSetup(t, checkByName).Clients[0].Err
		if _, statErr := os.Stat(config.DefaultPath()); err == nil || !strings.Contains(err.Error(), test[2]) || readText(path) != test[1] || statErr == nil {
			t.Errorf("%s: %v", test[0], err)
		}
	}
}

func TestExistingLauncherKeepsItsSettings(t *testing.T) {
	path := configtest.WriteFile(t, configtest.Isolate(t)+"/home/.gemini/settings.json", `{"mcpServers": {
		"cm": {"command": "$HOME/codemode", "args": ["serve", "--inspect", "7777"], "timeout": 30000, "trust": true},
		"good": {"command": "g"}}}`)
	runSetup(t, checkByName)
	const expected = `"cm": {"command": "$HOME/codemode", "args": ["serve", "--inspect", "7777", "--yield", "25000"], "timeout": 30000, "trust": true, `
	if text := readText(path); !strings.Contains(text, expected) || runSetup(t, checkByName).HasChanges() {
		t.Errorf("after setup: %s", text)
	}
	runUndo(t)
	if actual := listServers(path); actual != "good +launcher" {
		t.Errorf("after undo: %s", actual)
	}
}
