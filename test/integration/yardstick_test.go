//go:build integration

package integration

import (
	"path/filepath"
	"testing"
)

// TestYardstick tests the binary as a black box, over MCP. It is not parallel, because contain has deadlines.
func TestYardstick(t *testing.T) {
	yardstick := filepath.Join(t.TempDir(), "yardstick")
	runCommand(t, "", nil, "go", "build", "-o", yardstick, "../../bench/yardstick")
	files, _ := filepath.Glob("../../testdata/cases/*.txt")

	// Each exits with 1 unless something passed and nothing failed.
	t.Run("cases", func(t *testing.T) {
		t.Log(runCommand(t, "", nil, yardstick, append([]string{"cases", "-codemode", binary}, files...)...))
	})
	t.Run("contain", func(t *testing.T) {
		t.Log(runCommand(t, "", nil, yardstick, "contain", "-codemode", binary))
	})
}
