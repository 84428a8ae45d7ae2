//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeWorkloadFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "workloads.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadWorkloads(t *testing.T) {
	rows, err := loadWorkloads(writeWorkloadFile(t, "=== sum\nconst answer = 1 + 2;\n--- answer 3\n"))
	if err != nil || len(rows) != 1 || rows[0].name != "sum" || rows[0].script != "const answer = 1 + 2;" || rows[0].answer != 3 {
		t.Errorf("got %+v, %v", rows, err)
	}
}

func TestLoadWorkloadsRejectsInvalidChecks(t *testing.T) {
	for _, checks := range []string{"", "--- json 3\n", "--- answer three\n", "--- answer 3\n--- answer 3\n"} {
		_, err := loadWorkloads(writeWorkloadFile(t, "=== sum\nconst answer = 3;\n"+checks))
		if err == nil || !strings.Contains(err.Error(), `workload "sum"`) {
			t.Errorf("checks %q: got %v, expected an error that names the workload", checks, err)
		}
	}
}
