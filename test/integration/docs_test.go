//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/interp"
)

func TestDocLinksResolve(t *testing.T) {
	forEachDocPage(t, func(t *testing.T, page docPage) {
		for _, link := range page.listLinks() {
			if strings.Contains(link, ":") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.path), file)
			}
			if _, err := os.Stat(filepath.Join("../..", target)); err != nil {
				t.Errorf("%s: there is no %s", link, target)
			} else if anchor != "" && !slices.Contains(readDocPage(t, target).listAnchors(), anchor) {
				t.Errorf("%s: %s has no such heading", link, target)
			}
		}
	})
}

// TestDocProseNamesRealFlags reads the command lines that stand in sentences and tables, placeholders and all.
func TestDocProseNamesRealFlags(t *testing.T) {
	commandLine := regexp.MustCompile("^`codemode ([a-z]+)")
	flag := regexp.MustCompile(`--[a-z-]+`)
	forEachDocPage(t, func(t *testing.T, page docPage) {
		for _, code := range docCode.FindAllString(page.prose, -1) {
			if match := commandLine.FindStringSubmatch(code); match != nil {
				known := flag.FindAllString(runCommand(t, "", nil, binary, match[1], "--help"), -1)
				for _, used := range flag.FindAllString(code, -1) {
					if !slices.Contains(known, used) {
						t.Errorf("%s: there is no %s", code, used)
					}
				}
			}
		}
	})
}

// TestDocExamples checks each example alone. TestDocCommands runs those in the shell.
func TestDocExamples(t *testing.T) {
	checks := map[string]func(*testing.T, docExample){
		"json": checkJSONExample, "jsonc": checkJSONExample, "toml": checkTOMLExample,
		"ts": checkScriptExample, "js": checkScriptExample, "go": checkGoExample,
	}
	forEachDocPage(t, func(t *testing.T, page docPage) {
		for _, example := range page.examples {
			t.Run(filepath.Base(example.location), func(t *testing.T) {
				if !slices.Contains([]string{"", "file", "parse", "exit", "output"}, example.directive) {
					t.Fatalf("unknown directive %q", example.directive)
				}
				if check := checks[example.language]; check != nil && example.directive != "output" {
					check(t, example)
				} else if slices.Contains([]string{"bash", "shell", "console", "typescript", "javascript"}, example.language) {
					t.Errorf("no test reads %s; write sh, ts or js", example.language)
				}
			})
		}
	})
}

func checkScriptExample(t *testing.T, example docExample) {
	if err := interp.CheckSyntax(example.text); err != nil {
		t.Error(err)
	}
}

func checkGoExample(t *testing.T, example docExample) {
	if regexp.MustCompile(`(?m)^package `).MatchString(example.text) {
		runCommand(t, createExternalModule(t, map[string]string{"main.go": example.text}), nil, "go", "vet", "-mod=mod", ".")
		return
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if !strings.Contains(words(readTextFile(t, "../../example_test.go")), words(example.text)) {
		t.Error("a fragment of Go must be an excerpt of example_test.go, which is compiled and run")
	}
}

func checkTOMLExample(t *testing.T, example docExample) {
	var value any
	if err := toml.Unmarshal([]byte(example.text), &value); err != nil {
		t.Fatal(err)
	}
	checkLaunchArguments(t, value)
}

var (
	configurationKeys = []string{"mcpServers", "openapi", "catalog", "limits", "permissions", "permission", "scripts", "history", "http"}
	variableReference = regexp.MustCompile(`(?:\$\{(?:env:)?|\{env:)([A-Z][A-Z0-9_]*)\}`)
)

// checkJSONExample takes the example for a client's configuration if it starts codemode,
// else for codemode's if it has one of its keys, else for plain data.
func checkJSONExample(t *testing.T, example docExample) {
	data := []byte(example.text)
	err := error(nil)
	if example.language == "jsonc" {
		data, err = hujson.Standardize(data)
	}
	var value any
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	top, _ := value.(map[string]any)
	if checkLaunchArguments(t, value) || !slices.ContainsFunc(configurationKeys, func(key string) bool { return top[key] != nil }) {
		return
	}
	for _, match := range variableReference.FindAllStringSubmatch(example.text, -1) {
		t.Setenv(match[1], "a-value-for-"+match[1]+"-that-is-long-enough-for-a-token")
	}
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{"config.json": example.text})
	loaded, err := config.Load(filepath.Join(directory, "config.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range loaded.Warnings {
		if top["mcpServers"] != nil || !strings.Contains(warning, "no server") { // an excerpt may leave the servers out
			t.Error(warning)
		}
	}
}

// checkLaunchArguments has codemode parse the arguments of each entry that starts it, and reports whether there is one.
func checkLaunchArguments(t *testing.T, value any) (found bool) {
	entry, _ := value.(map[string]any)
	var words []string
	for _, key := range []string{"command", "args"} {
		list, isList := entry[key].([]any)
		if !isList && entry[key] != nil {
			list = []any{entry[key]}
		}
		for _, word := range list {
			words = append(words, fmt.Sprint(word))
		}
	}
	if len(words) > 0 && filepath.Base(words[0]) == "codemode" && !slices.Contains(words, "demo-server") {
		runCommand(t, "", nil, binary, append(words[1:], "--help")...)
		return true
	}
	for _, child := range entry {
		found = checkLaunchArguments(t, child) || found
	}
	return found
}
