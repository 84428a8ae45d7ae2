package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config/configtest"
	"github.com/codemode/codemode/internal/config/secrets"
	"github.com/codemode/codemode/limits"
)

func TestLoadReadsAllSections(t *testing.T) {
	root := configtest.Isolate(t)
	path := configtest.WriteFile(t, root+"/own/config.json", configtest.SampleFile)
	expected := &Config{
		Path: path,
		Servers: []upstream.Config{
			{Name: "browser", Command: root + "/home/browser", Dir: root + "/own/profile", PerSession: true, Idle: time.Minute, MaxInstances: 3, Secrets: []string{"ci-t0ken-12345"}},
			{Name: "tracker", URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer t0ken-12345"}, Secrets: []string{"t0ken-12345", "ci-t0ken-12345"}},
		},
		Budget: 3000, Pin: []string{"browser.open"},
		Limits:      limits.Limits{Timeout: 1500 * time.Millisecond, Memory: 256 * limits.MiB, Output: 4096, Runs: 2},
		Permissions: []policy.Rule{{Server: "browser", Action: "*", Effect: policy.Ask}, {Action: "browser_*", Effect: policy.Allow}, {Server: "browser", Action: "close", Effect: policy.Deny}},
		Scripts:     root + "/own/scripts", History: root + "/home/runs",
		HTTP:             HTTP{Tokens: map[string]string{"ci": "ci-t0ken-12345"}, CallerCount: 1, AllowedHosts: []string{"gateway"}, AllowedOrigins: []string{"https://example.com"}},
		tokenEnvironment: []string{"API_TOKEN"},
		positions:        map[string]string{"browser": path + ":4", "tracker": path + ":6"},
		filters:          []policy.Rule{{Server: "browser", Action: "close", Effect: policy.Deny}},
	}
	actual := configtest.Must(Load("../own/config.json"))
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual  %+v\nexpected %+v", actual, expected)
	}
	if secrets := actual.Secrets(); !slices.Equal(secrets, []string{"ci-t0ken-12345", "t0ken-12345"}) {
		t.Errorf("secrets: %q", secrets)
	}
}

func TestPathPrecedence(t *testing.T) {
	root := configtest.Isolate(t)
	for _, name := range []string{"config.json", "codemode/config.json", ".mcp.json"} {
		configtest.WriteFile(t, root+"/work/"+name, `{}`)
	}
	if _, err := Load(""); err == nil || !strings.Contains(err.Error(), root+"/home/.config/codemode/config.json") || !strings.Contains(err.Error(), "codemode import") {
		t.Errorf("with no file: %v", err)
	}
	defaultPath := configtest.WriteFile(t, DefaultPath(), `{}`)
	named := configtest.WriteFile(t, root+"/named", `{}`)
	given := configtest.WriteFile(t, root+"/given", `{}`)
	found := []string{configtest.Must(Load("")).Path}
	t.Setenv("CODEMODE_CONFIG", named)
	found = append(found, configtest.Must(Load("")).Path, configtest.Must(Load(given)).Path)
	if !slices.Equal(found, []string{defaultPath, named, given}) {
		t.Errorf("found %q", found)
	}
	for _, path := range []string{root + "/missing", root} {
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), "cannot read "+path+": ") {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, ".")
	}
	t.Setenv("CODEMODE_CONFIG", "")
	if _, err := Load(""); err == nil || CacheDir() != "" || StateDir() != "" {
		t.Error("a relative HOME was resolved against the working directory")
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("A", `a"\ ${B}`)
	t.Setenv("B", "b")
	t.Setenv("EMPTY", "")
	for text, expected := range map[string]string{
		"${B}/${env:B}/{env:B}":           "b/b/b",
		"${A}":                            `a"\ ${B}`,
		"${EMPTY:-x}${UNSET:-}${B:-x}":    "xb",
		"${UNSET:-${EMPTY:-http://h:1/}}": "http://h:1/",
		`{"key":"${B}"}`:                  `{"key":"b"}`,
		"$${B} $B ${1} ${B%x} {B} ${B":    "${B} $B ${1} ${B%x} {B} ${B",
	} {
		x := expander{file: new(File)}
		if actual := x.expand(text); actual != expected || x.failure != "" {
			t.Errorf("%s: %s %s", text, actual, x.failure)
		}
	}
}

func TestEnvFile(t *testing.T) {
	actual := parseEnvFile("# A=0\r\nexport B = b # note\nC=\"x\\ny \\\" # z\"\nD='1\n2'\nE=\nF=a#b=c\nnonsense\nG=\"open")
	if expected := (map[string]string{"B": "b", "C": "x\ny \" # z", "D": "1\n2", "E": "", "F": "a#b=c", "G": `"open`}); !maps.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}

func TestIsCodemode(t *testing.T) {
	for line, expected := range map[string]bool{
		"codemode serve": true,
		"/usr/local/bin/codemode --config x serve": true,
		"cmd /c codemode.exe serve":                true,
		"go run ./cmd/codemode serve":              true,
		"codemode demo-server shop":                false,
		"npx server-filesystem /src/codemode":      false,
		"codemode-mcp serve":                       false,
	} {
		words := strings.Fields(line)
		if actual := (&Entry{Command: words[0], Args: words[1:]}).IsCodemode(); actual != expected {
			t.Errorf("%s: %v", line, actual)
		}
	}
}

func TestSchemaMatchesTheLoader(t *testing.T) {
	resolved := configtest.LoadSchema(t, "../../config.schema.json")
	top := resolved.Schema()
	if err := configtest.ValidateJSON(resolved, []byte(configtest.SampleFile)); err != nil {
		t.Error(err)
	}
	var limitKeys []string
	for _, field := range new(limits.Limits).Fields() {
		limitKeys = append(limitKeys, field.Key)
	}
	entry := top.Defs["server"]
	for _, c := range []struct {
		schema *jsonschema.Schema
		keys   []string
		file   string // with %s for one member
	}{
		{top, topLevelKeys, `{%s}`},
		{top.Properties["catalog"], catalogKeys, `{"catalog": {%s}}`},
		{top.Properties["limits"], limitKeys, `{"limits": {%s}}`},
		{top.Properties["http"], httpKeys, `{"http": {%s}}`},
		{top.Defs["rules"].Items, ruleKeys, `{"permissions": [{"action": "*", "effect": "ask", %s}]}`},
		{entry, serverKeys, configtest.FormatServerFile(`"disabled": true, %s`)},
		{entry.Properties["oauth"].AnyOf[1], oauthKeys, configtest.FormatServerFile(`"url": "x", "oauth": {%s}`)},
		{entry.Properties["timeout"].AnyOf[1], timeoutKeys, configtest.FormatServerFile(`"url": "x", "timeout": {%s}`)},
	} {
		if listed := slices.Sorted(maps.Keys(c.schema.Properties)); !slices.Equal(listed, slices.Sorted(slices.Values(c.keys))) {
			t.Errorf("the schema lists %q, and the loader %q", listed, c.keys)
		}
		for _, key := range c.keys {
			accepted := 0
			samples := []string{`5000`, `-1`, `true`, `"sse"`, `"ask"`, `"session"`, `"1MB"`, `["x"]`, `[]`, `{}`}
			if key == "oidc" {
				samples = append(samples, `{"issuer": "https://x", "audience": "x"}`)
			}
			if key == "when" { // the schema cannot express the syntax of a condition
				samples = []string{`"input.a > 1"`, `""`, `true`}
			}
			for _, content := range samples {
				text := []byte(fmt.Sprintf(c.file, fmt.Sprintf("%q: %s", key, content)))
				if configtest.ValidateJSON(resolved, text) != nil {
					continue
				}
				accepted++
				if loaded, err := parseConfig("config.json", text); err != nil || strings.Contains(fmt.Sprint(loaded.Warnings), "not a") {
					t.Errorf("the schema accepts %s, but the loader does not: %v", text, err)
				}
			}
			if accepted == 0 {
				t.Errorf("no sample value is valid for %s", key)
			}
		}
	}
}

func FuzzEnvFileAndSecrets(f *testing.F) {
	f.Add("export A='b c' # d\nURL=a://b:c@d/e?key=f")
	f.Fuzz(func(_ *testing.T, text string) {
		parseEnvFile(text)
		new(secrets.Collector).Inspect("key", text)
	})
}
