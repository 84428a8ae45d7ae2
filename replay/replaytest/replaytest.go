// Package replaytest runs recordings as the subtests of a Go test:
//
//	func TestScripts(t *testing.T) { replaytest.Run(t, "scripts") }
//
// It needs no TestMain, configuration, server or network.
package replaytest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/testrunner"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/replay"
)

// Scripts run in copies of the test binary, and this is where a copy becomes a worker.
func init() { worker.Init() }

// Run replays every recording under the paths as a parallel subtest, named by its path without ".replay.json".
// Finding none fails the test.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	recordings, err := testrunner.FindRecordings(paths...)
	if err != nil {
		t.Fatal(err)
	}
	replayer := new(testrunner.Replayer)
	t.Cleanup(replayer.Close)
	for _, path := range recordings {
		t.Run(filepath.ToSlash(strings.TrimSuffix(path, replay.Suffix)), func(t *testing.T) {
			t.Parallel()
			if result := testrunner.RunTest(t.Context(), path, replayer.Check); !result.OK() {
				t.Errorf("%s\n%s", path, truncate.SanitizeForTerminal(result.Message))
			}
		})
	}
}
