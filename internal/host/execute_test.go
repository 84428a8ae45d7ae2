package host

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func TestMain(m *testing.M) {
	worker.Init()
	goleak.VerifyTestMain(m)
}

// A panickingObserver stands for a bug in the host's own code, in the middle of a run.
type panickingObserver struct {
	subscribers
	endedCount int
}

func (*panickingObserver) CallStarted(*run.Record, *run.Call) { panic("on purpose") }
func (o *panickingObserver) RunEnded(*run.Record)             { o.endedCount++ }

func TestPanicEndsRunAndReleasesSlot(t *testing.T) {
	noop := Function{Namespace: "go", Tool: catalog.Tool{Name: "noop"}, Call: func(context.Context, []byte) ([]byte, error) { return []byte("null"), nil }}
	h, err := New(Options{Tools: ToolSetOptions{Functions: []Function{noop}}, Limits: limits.Limits{Runs: 1}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close() // a worker that was left would show as a leak in TestMain
	var observer panickingObserver
	h.Subscribe(Subscriber{Observer: &observer, OnToolsChanged: func() {}, Close: func() {}})
	for _, step := range [][2]string{{"await tools.go.noop({})", "panic: on purpose"}, {"6 * 7", "42"}} {
		record, err := h.Execute(t.Context(), run.Request{Code: step[0]})
		if err != nil || !strings.Contains(record.Text(), step[1]) {
			t.Fatal(record, err)
		}
	}
	if observer.endedCount != 2 {
		t.Errorf("%d runs ended, expected 2", observer.endedCount)
	}
}
