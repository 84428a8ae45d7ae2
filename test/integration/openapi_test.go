//go:build integration

package integration

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/search"
)

// loadRealAPI returns the tools of $CODEMODE_TEST_DATA/openapi/NAME, or skips the test. It sends no call.
func loadRealAPI(t *testing.T, name string) *catalog.Catalog {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("CODEMODE_TEST_DATA"), "openapi", name, "openapi.*"))
	if len(paths) == 0 {
		t.Skip("CODEMODE_TEST_DATA has no OpenAPI document " + name)
	}
	document := readTextFile(t, paths[0])
	if reader, err := gzip.NewReader(strings.NewReader(document)); err == nil {
		data, _ := io.ReadAll(reader) // A truncated document fails to load.
		document = string(data)
	}
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{"document": document})
	source := openapi.New(openapi.Config{Name: name, Document: filepath.Join(directory, "document"), BaseURL: "http://127.0.0.1"}, openapi.Options{})
	defer source.Close()
	if err := source.Await(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	if warnings := source.Status()[0].Warnings; warnings != nil {
		t.Errorf("%s has warnings: %q", name, warnings)
	}
	return catalog.New(source.Servers())
}

func TestTypesOfRealAPIs(t *testing.T) {
	for _, name := range []string{"petstore", "gitea", "slack", "kubernetes", "stripe", "github", "cloudflare"} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			writeFiles(t, directory, map[string]string{"tools.d.ts": loadRealAPI(t, name).FormatDeclarations(nil)})
			runCommand(t, directory, nil, findNPMProgram(t, "tsc"), "--strict", "--noEmit", "--target", "es2022", "tools.d.ts")
		})
	}
}

func TestSearchInRealAPIs(t *testing.T) {
	catalogs := map[string]*catalog.Catalog{}
	indexes := map[string]*search.Index{}
	hitCount := 0
	queryCount := 0
	for line := range strings.Lines(readTextFile(t, "testdata/openapi_queries.txt")) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		if strings.HasPrefix(line, "#") {
			continue
		}
		name := fields[0]
		if catalogs[name] == nil {
			catalogs[name] = loadRealAPI(t, name)
			indexes[name] = search.New(catalogs[name])
		}
		isExpected := func(e *catalog.Entry) bool { return slices.Contains(strings.Split(fields[2], ";"), e.Endpoint) }
		result, err := indexes[name].Search(search.Query{Query: fields[1], Limit: 5}, nil)
		if err != nil || !slices.ContainsFunc(catalogs[name].Entries(), isExpected) {
			t.Errorf("%s: the search failed (%v), or the document has no such endpoint", line, err)
		}
		queryCount++
		if slices.ContainsFunc(result.Items, func(item search.Item) bool { return isExpected(catalogs[name].Find(item.Path)) }) {
			hitCount++
		} else {
			t.Logf("%s: missed %q", name, fields[1])
		}
	}
	t.Logf("Hit@5 is %d of %d", hitCount, queryCount)
	if hitCount*10 < queryCount*8 {
		t.Error("expected a Hit@5 of at least 0.8")
	}
}
