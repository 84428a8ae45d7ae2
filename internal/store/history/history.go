// Package history stores each caller's recent runs, their events, and the questions that are waiting for an answer.
//
// Every tool call of every run is recorded here, so recording only takes a lock and appends pointers.
// Data is copied or encoded when it is read.
//
//	history.go      Store, the run.Observer that records runs
//	caller.go       CallerHistory: one caller's runs, and their eviction
//	query.go        listing, reading, interrupting and waiting for runs
//	operator.go     listing across callers
//	views.go        the JSON representations of runs and calls
//	events.go       the event log and its cursors
//	questions.go    pending questions and their answers
//	disk.go         persistence in a directory
//	file.go         the file format of one run
//	processlock.go  detection of the other live processes that share the directory
package history

import (
	"fmt"
	"sync"
	"time"

	"github.com/codemode/codemode/run"
)

// A NotFoundError reports an id that does not exist, was evicted, or belongs to another caller.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

func newNotFoundError(kind, id string) error {
	return NotFoundError(fmt.Sprintf("there is no %s %.100q in this caller's history", kind, id))
}

// A Store records runs as a run.Observer. The zero value stores them in memory only.
type Store struct {
	callers sync.Map   // caller name to *CallerHistory
	disk    *diskStore // nil without a history directory
}

// ForCaller returns the history of caller. All reads go through it, which isolates callers from each other.
func (s *Store) ForCaller(caller string) *CallerHistory {
	h, found := s.callers.Load(caller)
	if !found {
		h, _ = s.callers.LoadOrStore(caller, newCallerHistory(s.disk))
	}
	return h.(*CallerHistory)
}

// RunStarted implements run.Observer.
func (s *Store) RunStarted(record *run.Record, interrupt func()) {
	h := s.ForCaller(record.Caller)
	e := &entry{id: record.ID, record: record, interrupt: interrupt}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries[record.ID] = e
	e.startSeq = h.appendEvent(event{kind: runStarted, entry: e})
	if watcher := h.startWatchers[record.ID]; watcher != nil {
		delete(h.startWatchers, record.ID)
		watcher <- e.summarizeStart()
	}
}

// MarkYielded records that the request of a running run has yielded.
func (s *Store) MarkYielded(caller, runID string) {
	h := s.ForCaller(caller)
	h.mu.Lock()
	defer h.mu.Unlock()
	if e := h.entries[runID]; e != nil && e.isRunning() && e.yieldedAt.IsZero() {
		e.yieldedAt = time.Now()
		h.appendEvent(event{kind: runYielded, entry: e})
	}
}

// CallStarted implements run.Observer.
func (s *Store) CallStarted(record *run.Record, call *run.Call) {
	h := s.ForCaller(record.Caller)
	h.mu.Lock()
	defer h.mu.Unlock()
	e := h.entries[record.ID]
	for len(e.calls) < call.ID {
		e.calls = append(e.calls, trackedCall{})
	}
	seq := h.appendEvent(event{kind: callStarted, entry: e, callID: int32(call.ID)})
	e.calls[call.ID-1] = trackedCall{Call: call, startSeq: seq}
}

// CallEnded implements run.Observer.
func (s *Store) CallEnded(record *run.Record, call *run.Call) {
	h := s.ForCaller(record.Caller)
	h.mu.Lock()
	defer h.mu.Unlock()
	if e := h.entries[record.ID]; e != nil && e.isRunning() && call.ID <= len(e.calls) {
		e.calls[call.ID-1].endSeq = h.appendEvent(event{kind: callEnded, entry: e, callID: int32(call.ID)})
	}
}

// RunEnded implements run.Observer.
func (s *Store) RunEnded(record *run.Record) {
	h := s.ForCaller(record.Caller)
	size := estimateSize(record)
	h.mu.Lock()
	defer h.mu.Unlock()
	e := h.entries[record.ID]
	// The calls of an ended record are copies. The in-flight ones would keep the host's execution state reachable.
	for i, call := range record.Calls {
		e.calls[i].Call = call
	}
	e.interrupt = nil
	e.endSeq = h.appendEvent(event{kind: runEnded, entry: e})
	h.addEndedRun(e, size)
}
