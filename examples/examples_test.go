package examples_test

import (
	"testing"

	"github.com/codemode/codemode/replay/replaytest"
)

func TestRecordings(t *testing.T) { replaytest.Run(t, ".") }
