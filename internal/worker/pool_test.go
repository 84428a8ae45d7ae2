package worker

import (
	"log/slog"
	"testing"

	"github.com/codemode/codemode/limits"
)

func TestWorkerServesOnlyOneCaller(t *testing.T) {
	pool, err := NewPool(limits.Default(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	callerByWorker := map[*process]string{}
	for _, caller := range []string{"alice", "bob", "", "alice", "bob", ""} {
		link, err := pool.AcquireLink(t.Context(), caller)
		if err != nil {
			t.Fatal(err)
		}
		if previous, isUsed := callerByWorker[link.process]; isUsed && previous != caller {
			t.Errorf("the caller %q got the worker of %q", caller, previous)
		}
		callerByWorker[link.process] = caller
		pool.releaseWorker(link.process)
	}
	if len(callerByWorker) != 3 {
		t.Errorf("%d workers were used, expected one for each of the 3 callers", len(callerByWorker))
	}
}
