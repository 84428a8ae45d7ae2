package prune

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDirectoryAppliesPolicy(t *testing.T) {
	for expected, policy := range map[string]Policy{
		"a.x b.x c.y ": {},
		"a.x b.x ":     {MaxFiles: 2},
		"a.x ":         {MaxAge: 30 * time.Minute},
		"a.x c.y ":     {MaxAge: 30 * time.Minute, Extension: ".x"},
	} {
		directory := t.TempDir()
		for ageHours, name := range []string{"a.x", "b.x", "c.y"} {
			path := filepath.Join(directory, name)
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(ageHours)*time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		Directory(directory, policy)
		entries, _ := os.ReadDir(directory)
		actual := ""
		for _, entry := range entries {
			actual += entry.Name() + " "
		}
		if actual != expected {
			t.Errorf("%+v kept %q, expected %q", policy, actual, expected)
		}
	}
}
