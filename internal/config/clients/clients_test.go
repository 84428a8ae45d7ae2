package clients

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/configtest"
)

// summarizeConfig formats the servers of c, the effect of its rules on sample tools, and its warnings.
func summarizeConfig(c *config.Config) string {
	var text strings.Builder
	var names []string
	durations := json.WithMarshalers(json.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(d.String()) }))
	for _, server := range c.Servers {
		names = append(names, server.Name)
		server.Secrets = configtest.ListSecretValues(server.Secrets)
		fmt.Fprintf(&text, "%s\n", configtest.Must(json.Marshal(server, json.OmitZeroStructFields(true), json.Deterministic(true), durations)))
	}
	for _, server := range c.Servers {
		for _, tool := range []string{"status", "push", "commit", "directory"} {
			if effect, matched := policy.Compile(c.Permissions, names).Evaluate(server.Name, tool); matched {
				fmt.Fprintf(&text, "%s.%s %s\n", server.Name, tool, effect)
			}
		}
	}
	return text.String() + strings.Join(c.Warnings, "\n")
}

func convertToCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func newUTF16Encoder(order unicode.Endianness) func(string) string {
	return func(text string) string {
		return configtest.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(convertToCRLF(text)))
	}
}

var fileEncodings = map[string]func(string) string{
	"clean":            strings.Clone,
	"CRLF":             convertToCRLF,
	"byte-order mark":  func(text string) string { return "\uFEFF" + convertToCRLF(text) },
	"UTF-16 LE":        newUTF16Encoder(unicode.LittleEndian),
	"UTF-16 BE":        newUTF16Encoder(unicode.BigEndian),
	"no final newline": strings.TrimSpace,
	"tabs":             func(text string) string { return strings.ReplaceAll(text, "  ", "\t") },
}

// forEachClientFile extracts testdata/clients.txtar through encode, and calls test for each file with an expected summary.
func forEachClientFile(t *testing.T, encode func(string) string, test func(t *testing.T, path, expected string)) {
	archive := configtest.Must(txtar.ParseFile("testdata/clients.txtar"))
	root := configtest.Isolate(t)
	for _, file := range archive.Files {
		configtest.WriteFile(t, filepath.Join(root, file.Name), encode(strings.NewReplacer("PLUGIN_ROOT", "PLUGIN_ROOT", "ROOT", root).Replace(string(file.Data))))
	}
	for _, file := range archive.Files {
		if name, isExpectation := strings.CutSuffix(file.Name, ".expected"); isExpectation {
			t.Run(name, func(t *testing.T) {
				test(t, filepath.Join(root, name), strings.ReplaceAll(string(file.Data), "ROOT", root))
			})
		}
	}
}

func TestLoadClientFiles(t *testing.T) {
	for name, encode := range fileEncodings {
		t.Run(name, func(t *testing.T) {
			forEachClientFile(t, encode, func(t *testing.T, path, expected string) {
				if actual := summarizeConfig(configtest.Must(Load(path))); actual != expected {
					t.Errorf("actual\n%s\nexpected\n%s", actual, expected)
				}
			})
		})
	}
}

func TestImportPreservesSemantics(t *testing.T) {
	schema := configtest.LoadSchema(t, "../../../config.schema.json")
	forEachClientFile(t, strings.Clone, func(t *testing.T, path, expected string) {
		own := filepath.Join(t.TempDir(), "new", "config.json")
		client := configtest.Must(os.ReadFile(path))
		imported := configtest.Must(Import(own, path))
		first := configtest.Must(os.ReadFile(own))
		if actual := summarizeConfig(configtest.Must(config.Load(own))); actual != expected {
			t.Errorf("actual\n%s\nexpected\n%s\nfrom\n%s", actual, expected, first)
		}
		if err := configtest.ValidateJSON(schema, first); err != nil {
			t.Error(err)
		}
		for _, secret := range []string{"t0ken-12345", "typed-in-42", "from-a-file", "s3cr3t"} {
			if bytes.Contains(first, []byte(secret)) {
				t.Errorf("a variable was expanded:\n%s", first)
			}
		}
		again := configtest.Must(Import(own, path))
		if !bytes.Equal(configtest.Must(os.ReadFile(own)), first) || !bytes.Equal(configtest.Must(os.ReadFile(path)), client) || len(again.Warnings) != len(imported.Warnings) {
			t.Errorf("a second import changed a file or warned %q", again.Warnings)
		}

		entry := imported.FormatClientEntry(`C:\bin\codemode.exe`)
		if filepath.Ext(path) != ".toml" {
			entry = "{" + entry + "}"
		}
		f := configtest.Must(parseFile(path, []byte(entry)))
		f.readServers()
		if entries := f.Entries; f.format != imported.source.file.format || len(entries) != 1 || !entries[0].IsCodemode() || entries[0].Args[2] != own {
			t.Errorf("the entry for the client is %s", entry)
		}
	})
}

func TestImportPreservesExistingEntries(t *testing.T) {
	root := configtest.Isolate(t)
	client := configtest.WriteFile(t, root+"/client.json", `{"mcpServers": {
		"git": {"command": "other"}, "git_2": {"command": "second"}, "tuned": {"command": "tuned"}},
		"permissions": [{"action": "git_push", "effect": "deny"}]}`)
	own := configtest.WriteFile(t, config.DefaultPath(), convertToCRLF("// mine\n{\n\t\"mcpServers\": {\n\t\t\"tuned\": {\"command\": \"tuned\", \"idle\": 5},\n\t\t\"git\": {\"command\": \"git\"}, // the first\n\t},\n} // end\n"))
	expected := convertToCRLF(`// mine
{
	"mcpServers": {
		"tuned": {"command": "tuned", "idle": 5},
		"git": {"command": "git"}, // the first
		"git_3": {
			"command": "other",
			"permissions": [
				{
					"action": "push",
					"effect": "deny"
				}
			]
		},
		"git_2": {
			"command": "second"
		}
	},
} // end
`)
	for range 2 {
		imported := configtest.Must(Import("", client))
		if actual := string(configtest.Must(os.ReadFile(own))); actual != expected {
			t.Fatalf("actual\n%s", actual)
		}
		if len(imported.Warnings) != 1 || !strings.Contains(imported.Warnings[0], "mcpServers.tuned has different settings") {
			t.Errorf("warnings: %q", imported.Warnings)
		}
	}
}

func TestImportRejectsInvalidDestination(t *testing.T) {
	root := configtest.Isolate(t)
	client := configtest.WriteFile(t, root+"/client.json", `{"mcpServers": {"a": {"command": "a"}}}`)
	for _, path := range []string{client, configtest.WriteFile(t, root+"/code.json", `{"servers": {}}`), configtest.WriteFile(t, root+"/broken.json", `{"mcpServers": {`), configtest.WriteFile(t, root+"/list.json", `{"mcpServers": []}`)} {
		before := configtest.Must(os.ReadFile(path))
		if _, err := Import(path, client); err == nil || !bytes.Equal(configtest.Must(os.ReadFile(path)), before) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestImportPreservesPasswordInputsAndPathRules(t *testing.T) {
	root := configtest.Isolate(t)
	t.Setenv("CODEMODE_INPUT_DB", "swordfish")
	configtest.Must(Import("", configtest.WriteFile(t, root+"/code.json", `{"inputs": [{"id": "db", "password": true}], "servers": {"db": {"command": "x", "args": ["${input:db}"]}}}`)))
	configtest.Must(Import("", configtest.WriteFile(t, root+"/client.json", `{"mcpServers": {"gh": {"command": "x"}, "search": {"command": "y"}}, "permissions": [
		{"action": "tools.gh", "effect": "ask"}, {"action": "tools.gh.push", "effect": "deny"}, {"action": "tools.search_['commit']", "effect": "deny"}]}`)))
	actual := summarizeConfig(configtest.Must(Load("")))
	for _, expected := range []string{`"Secrets":["swordfish"]`, "gh.status ask\ngh.push deny\n", "directory ask\nsearch.commit deny\n"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("%q is not in\n%s", expected, actual)
		}
	}
}
