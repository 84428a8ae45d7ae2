package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/configtest"
	"github.com/codemode/codemode/internal/config/document"
)

// exampleFormat is a fictional client with its own variable syntax, time unit, exclusions, base directory and rules.
var exampleFormat = format{
	detect: func(d *document.Document) matchLevel {
		if filepath.Base(filepath.Dir(d.Path)) == ".example" {
			return matchByPath
		}
		return noMatch
	},
	readServers: func(f *file) { f.AddEntries(f.ReadMembers(f.Root.Get("context_servers"))) },
	readServerKey: func(f *file, e *config.Entry, member *document.Value) bool {
		if member.Key != "timeout" {
			return false
		}
		e.Timeout.Execution = f.ReadMilliseconds(member, time.Second)
		return true
	},
	listExcludedServers: func(f *file) []string { return f.ReadScalars(f.Root.Get("mcp").Get("excluded")) },
	translateVariables:  func(text string) string { return regexp.MustCompile(`%(\w+)%`).ReplaceAllString(text, "$${$1}") },
	getBaseDirectory:    func(f *file) string { return filepath.Join(filepath.Dir(f.Path), "servers") },
	readRules: func(f *file) {
		for _, action := range f.ReadScalars(f.Root.Get("blocked")) {
			f.AddRules([]config.Rule{{Action: action, Effect: policy.Deny}})
		}
	},
}

func TestAdditionalFormat(t *testing.T) {
	original := formats
	t.Cleanup(func() { formats = original })
	formats = append(slices.Clone(formats), &exampleFormat)

	root := configtest.Isolate(t)
	// VS Code's format also matches this file, by content. "history" is not codemode's setting here.
	clientPath := configtest.WriteFile(t, root+"/.example/settings.json", `{
		"context_servers": {
			"git": {"command": "git", "cwd": "git", "env": {"TOKEN": "%API_TOKEN%"}, "timeout": 60},
			"off": {"command": "off"}
		},
		"mcp": {"excluded": ["off"]}, "blocked": ["git_push"], "history": 100}`)
	expected := `{"Name":"git","Command":"git","Env":{"TOKEN":"t0ken-12345"},"Dir":"` + root +
		`/.example/servers/git","ExecutionTimeout":"1m0s","Secrets":["t0ken-12345"]}` + "\ngit.push deny\n"
	imported := configtest.Must(Import("", clientPath))
	for _, path := range []string{clientPath, imported.Path} {
		if actual := summarizeConfig(configtest.Must(Load(path))); actual != expected {
			t.Errorf("%s: actual\n%s\nexpected\n%s", path, actual, expected)
		}
	}
}

// A tie would make the selected format depend on the order of the init functions.
func TestFormatDetectionIsUnambiguous(t *testing.T) {
	forEachClientFile(t, strings.Clone, func(t *testing.T, path, _ string) {
		f := configtest.Must(parseFile(path, configtest.Must(document.ReadFile(path))))
		for _, other := range formats {
			if level := other.detect(f.Document); other != f.format && level != noMatch && level == f.format.detect(f.Document) {
				t.Errorf("two formats match at level %d", level)
			}
		}
	})
}
