package replay_test

import (
	"testing"
	"time"

	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

func TestRecordingOfTwoMinuteTimeoutKeepsThatLimit(t *testing.T) {
	earlier := limits.Limits{Timeout: 2 * time.Minute}
	recording, err := replay.Parse([]byte(`{"version": 1, "calls": [], "expect": {"error": {"kind": "LimitError", "message": "` + earlier.TimeoutError().Error() + `"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := recording.Limits().Timeout; got != earlier.Timeout {
		t.Errorf("limits.timeout is %v, expected %v", got, earlier.Timeout)
	}
}
