package history

import (
	"bytes"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

var echoTool = &catalog.Entry{Tool: catalog.Tool{Name: "echo", InputSchema: []byte(`{"type":"object"}`)}, Server: "fx", Path: "tools.fx.echo"}

// startRun reports a run with callCount completed calls to s, as a host does, and leaves the run running.
func startRun(s *Store, caller, id string, callCount int, result []byte) *run.Record {
	record := &run.Record{ID: id, Caller: caller, Session: "s", Code: "script", Started: time.Now(), Limits: new(limits.Default())}
	s.RunStarted(record, func() {})
	for i := range callCount {
		call := &run.Call{ID: i + 1, Namespace: "fx", Tool: "echo", Input: []byte(`{}`), Started: record.Started}
		record.Calls = append(record.Calls, call)
		s.CallStarted(record, call)
		call.Entry = echoTool
		call.Ended = record.Started
		call.Reply = run.Reply{Data: result}
		call.Size = len(result)
		s.CallEnded(record, call)
	}
	return record
}

// completeRun is startRun followed by a successful end.
func completeRun(s *Store, caller, id string, callCount int, result []byte) *run.Record {
	record := startRun(s, caller, id, callCount, result)
	record.Ended = time.Now()
	record.Outcome.Value = []byte("1")
	s.RunEnded(record)
	return record
}

func readAllEvents(h *CallerHistory, afterSeq int64) (all []Event) {
	cursor := h.NewEventCursor(afterSeq, "")
	for {
		batch, _ := cursor.ReadBatch()
		if batch == nil {
			return all
		}
		all = append(all, batch...)
	}
}

func TestEvictionIsPerCaller(t *testing.T) {
	var s Store
	completeRun(&s, "idle", "q", 1, []byte("1"))
	running := startRun(&s, "busy", "running", 1, []byte("1"))
	for i := range 20 * maxRuns {
		completeRun(&s, "busy", fmt.Sprint(i), 1, []byte("1"))
	}
	busy := s.ForCaller("busy")
	if runs, _ := busy.ListRuns(Filter{}, Page{Limit: 1000}); len(runs) != maxRuns+1 || runs[maxRuns].ID != running.ID {
		t.Errorf("got %d runs, the oldest %v; expected %d, the oldest still running", len(runs), runs[len(runs)-1], maxRuns+1)
	}
	if events := readAllEvents(busy, 0); events[0].Type != gapEventType || len(events) != 1+4*maxRuns || len(busy.events) > maxEvents {
		t.Errorf("got %d events, the first %v; expected a gap and %d events", len(events), events[0], 4*maxRuns)
	}
	if events := readAllEvents(s.ForCaller("idle"), 0); len(events) != 4 || events[3].Run.Status != statusSucceeded {
		t.Errorf("the idle caller's events = %v, expected the 4 of its run", events)
	}
	if events := readAllEvents(s.ForCaller("idle"), 99); len(events) != 5 || events[0].Type != gapEventType {
		t.Errorf("events after a sequence number from before a restart = %v, expected a gap and 4 events", events)
	}
}

func TestTotalBytesAreLimited(t *testing.T) {
	var s Store
	h := s.ForCaller("")
	megabyte := bytes.Repeat([]byte("1"), 1<<20)
	completeRun(&s, "", "small", 1, []byte("1"))
	original := completeRun(&s, "", "large", 2*maxTruncatedCalls, megabyte)
	if stored, _ := h.GetRecord("large"); len(stored.Calls) != 2*maxTruncatedCalls || stored.Calls[0].Reply.Data == nil {
		t.Error("the latest large run was truncated")
	}
	completeRun(&s, "", "larger", 30, megabyte)
	view, _ := h.GetRun("large", true)
	if !view.Truncated || len(view.Calls) != maxTruncatedCalls || view.Calls[0].Result != nil || view.ToolBytes != 2*maxTruncatedCalls<<20 {
		t.Errorf("the previous large run was not truncated correctly: %+v", view.Summary)
	}
	if original.Calls[0].Reply.Data == nil {
		t.Error("truncation modified the original record")
	}
	if _, err := h.GetRun("small", true); err != nil {
		t.Error("large runs evicted a small one")
	}
	for i := range 100 {
		completeRun(&s, "", fmt.Sprint(i), 1, megabyte)
	}
	if runs, _ := h.ListRuns(Filter{}, Page{Limit: 1000}); len(runs) != 15 {
		t.Errorf("%d runs of 1 MiB are stored, expected 15", len(runs))
	}
}

func TestWatchStartMatchesByRunID(t *testing.T) {
	var s Store
	h := s.ForCaller("")
	started, stop := h.WatchStart("watched")
	defer stop()
	_, stopUnused := h.WatchStart("never started")
	stopUnused()
	startRun(&s, "", "same code and session", 0, nil)
	completeRun(&s, "", "watched", 1, []byte("1"))
	if summary := <-started; summary.ID != "watched" || summary.Status != statusRunning {
		t.Errorf("summary = %+v, expected the start of the watched run", summary)
	}
	if len(h.startWatchers) != 0 {
		t.Errorf("leaked watchers: %v", h.startWatchers)
	}
}

// With the race detector, this test shows that readers access no field that a host is still writing.
func TestReadsConcurrentWithRuns(t *testing.T) {
	const runCount, callCount = 4, 300
	s, _ := Open(t.TempDir(), slog.Default())
	defer s.Close()
	var hosts sync.WaitGroup
	for i := range runCount {
		hosts.Go(func() { completeRun(s, "", fmt.Sprint(i), callCount, []byte("1")) })
	}
	defer hosts.Wait()
	h := s.ForCaller("")
	cursor := h.NewEventCursor(0, "")
	for seq := int64(0); seq < runCount*(2+2*callCount); {
		events, more := cursor.ReadBatch()
		for _, event := range events {
			seq++
			if event.Seq != seq {
				t.Fatalf("Seq = %d, expected %d", event.Seq, seq)
			}
		}
		if events == nil {
			<-more
		} else if _, err := h.GetRun(events[0].RunID, true); err != nil {
			t.Fatal(err)
		}
	}
}

func BenchmarkObserveCall(b *testing.B) {
	var s Store
	record := startRun(&s, "", "id", 0, nil)
	call := &run.Call{ID: 1}
	b.ReportAllocs()
	for b.Loop() {
		s.CallStarted(record, call)
		s.CallEnded(record, call)
	}
}
