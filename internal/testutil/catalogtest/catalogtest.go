// Package catalogtest gives tests the real catalogs in the directory that CODEMODE_TEST_DATA names.
// They are other people's data, so they are not in the repository, and a test is skipped without them.
package catalogtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
)

// Path returns the path of a file or directory in the test data.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("CODEMODE_TEST_DATA")
	if dir == "" {
		t.Skip("CODEMODE_TEST_DATA is not set")
	}
	return filepath.Join(dir, name)
}

// Load reads a directory of the test data that holds a tools/list result for each server.
func Load(t testing.TB, name string) *catalog.Catalog {
	t.Helper()
	dir := Path(t, name)
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if files == nil {
		t.Skipf("no catalogs in %s", dir)
	}
	var servers []catalog.Server
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		server := catalog.Server{Name: strings.TrimSuffix(filepath.Base(file), ".json")}
		for raw := range rawjson.Elements(rawjson.Get(data, "tools")) {
			tool, err := catalog.ParseTool(raw)
			if err != nil {
				t.Fatal(err)
			}
			server.Tools = append(server.Tools, tool)
		}
		servers = append(servers, server)
	}
	return catalog.New(servers)
}
