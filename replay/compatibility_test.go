package replay_test

import (
	"testing"

	"github.com/codemode/codemode/replay/replaytest"
)

// TestReleasedFormatsReplay replays recordings that released versions wrote, one testdata directory per format version.
// Never regenerate or update these files.
func TestReleasedFormatsReplay(t *testing.T) {
	replaytest.Run(t, "testdata/format-1")
}
