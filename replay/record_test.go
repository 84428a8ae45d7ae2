package replay_test

import (
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

func TestFromRunRejectsCallDataOverLimit(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Result: 8 * limits.KiB}})
	result, err := host.Execute(t.Context(), codemode.Request{Code: "for (let i = 0; i < 20; i++) await tools.fx.echo({text: 'x'.repeat(1000)})"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = replay.FromRun(result, nil)
	for _, expected := range []string{result.ID, "fx.echo", "16384 bytes", "limits.result"} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error that contains %q", err, expected)
		}
	}
}
