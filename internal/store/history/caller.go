package history

import (
	"sync"
	"time"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// The limits on one caller's ended runs.
const (
	maxRuns  = 500
	maxBytes = 16 << 20

	// A run larger than largeRunBytes would evict many others. The latest one is stored in full and does not count
	// toward maxBytes. It is truncated when the next large run ends.
	largeRunBytes = maxBytes / 4

	// What remains of a truncated run.
	maxTruncatedCalls      = 500
	maxTruncatedValueBytes = 1 << 10 // a larger input or result is dropped
	maxTruncatedTextBytes  = 64 << 10
	maxTruncatedCodeBytes  = largeRunBytes / 4

	structOverheadBytes = 400 // the estimated size of the structs of one run, call or lookup
)

// A CallerHistory holds the runs, events and pending questions of one caller.
type CallerHistory struct {
	disk *diskStore

	mu             sync.Mutex
	entries        map[string]*entry // by run id
	endedRuns      []*entry          // oldest first
	totalBytes     int               // the sum of the sizes of endedRuns
	latestLargeRun *entry
	startWatchers  map[string]chan<- Summary // by run id; see WatchStart
	questions      []*pendingQuestion        // oldest first
	eventLog
}

func newCallerHistory(disk *diskStore) *CallerHistory {
	return &CallerHistory{disk: disk, entries: map[string]*entry{}, startWatchers: map[string]chan<- Summary{}}
}

// An entry is one run. While it is running, the host is still writing to its record.
type entry struct {
	id        string
	record    *run.Record // nil after eviction; events may still point to the entry
	calls     []trackedCall
	interrupt func()
	startSeq  int64 // the sequence number of its run.started event
	endSeq    int64 // the sequence number of its run.ended event, or 0 while it is running
	size      int   // its contribution to totalBytes
	truncated bool
	yieldedAt time.Time  // when an MCP client was first told that the run continues; zero if it was not
	omitted   callTotals // the calls that truncation removed
	processID string     // the processLock id of the process that was running it when its file was written

	openPromptCount int // see Store.MarkWaiting
}

func (e *entry) isRunning() bool { return e.endSeq == 0 }

// A trackedCall is a call with the sequence numbers of its events. endSeq is 0 while the call is in flight.
type trackedCall struct {
	*run.Call
	startSeq, endSeq int64
}

func (c trackedCall) isRunning() bool { return c.endSeq == 0 }

// callTotals is part of the file format.
type callTotals struct{ Calls, Bytes int }

// addEndedRun accounts for e, which has size bytes, and evicts the oldest runs until the limits hold.
func (h *CallerHistory) addEndedRun(e *entry, size int) {
	h.endedRuns = append(h.endedRuns, e)
	if size <= largeRunBytes {
		e.size = size
		h.totalBytes += size
	} else {
		h.replaceLatestLargeRun(e)
	}
	for len(h.endedRuns) > maxRuns || h.totalBytes > maxBytes {
		h.evictOldestRun()
	}
}

func (h *CallerHistory) replaceLatestLargeRun(e *entry) {
	if previous := h.latestLargeRun; previous != nil {
		previous.truncateRecord()
		previous.size = estimateSize(previous.record)
		h.totalBytes += previous.size
		h.disk.markDirty(h, previous)
	}
	h.latestLargeRun = e
}

func (h *CallerHistory) evictOldestRun() {
	oldest := h.endedRuns[0]
	h.endedRuns[0] = nil
	h.endedRuns = h.endedRuns[1:]
	h.totalBytes -= oldest.size
	if oldest == h.latestLargeRun {
		h.latestLargeRun = nil
	}
	delete(h.entries, oldest.id)
	h.lastDroppedSeq = max(h.lastDroppedSeq, oldest.endSeq)
	oldest.record = nil
	oldest.calls = nil
	h.disk.markDirty(h, oldest)
}

// truncateRecord replaces e.record with a smaller copy. The original is not modified, because it may have other readers.
func (e *entry) truncateRecord() {
	record := *e.record
	record.Code = truncate.Prefix(record.Code, maxTruncatedCodeBytes)
	record.Input = cloneIfSmall(record.Input)
	record.Calls = nil
	record.Lookups = nil
	record.Content = nil
	record.Outcome = run.Outcome{Failure: record.Outcome.Failure, Trace: run.Trace{Partial: true}}
	for _, block := range e.record.Content {
		if block.Type == "text" {
			record.Content = append(record.Content, run.Block{Type: "text", Text: truncate.Prefix(block.Text, maxTruncatedTextBytes)})
		}
	}
	var calls []trackedCall
	for _, call := range e.calls {
		if len(calls) == maxTruncatedCalls {
			e.omitted.Calls++
			e.omitted.Bytes += call.Size
			continue
		}
		copied := *call.Call
		copied.Input = cloneIfSmall(call.Input)
		copied.Reply.Data = cloneIfSmall(call.Reply.Data)
		copied.Reply.ErrorProperties = cloneIfSmall(call.Reply.ErrorProperties)
		call.Call = &copied
		calls = append(calls, call)
		record.Calls = append(record.Calls, call.Call)
	}
	e.record = &record
	e.calls = calls
	e.truncated = true
}

// cloneIfSmall returns nil if data exceeds maxTruncatedValueBytes. Otherwise it returns a copy, so that a larger
// backing array can be collected.
func cloneIfSmall(data []byte) []byte {
	if len(data) > maxTruncatedValueBytes {
		return nil
	}
	return append([]byte(nil), data...)
}

// estimateSize returns the approximate number of heap bytes that record retains.
func estimateSize(record *run.Record) int {
	outcome := &record.Outcome
	size := 2*structOverheadBytes + len(record.Session) + len(record.Code) + len(record.Input) + len(outcome.Value)
	size += 8*len(outcome.Trace.Order) + 32*len(outcome.Trace.Clock)
	for _, call := range record.Calls {
		size += structOverheadBytes + len(call.Namespace) + len(call.Tool) + len(call.Input)
		if call.Reply.Data != nil {
			size += max(call.Size, len(call.Reply.Data)+len(call.Reply.ErrorProperties)) // Reply.Data is a subslice of the server's whole result.
		}
	}
	for _, write := range record.UnknownWrites {
		size += len(write.Tool) + len(write.Preview)
	}
	for _, lookup := range record.Lookups {
		size += structOverheadBytes + len(lookup.Input) + len(lookup.Answer)
	}
	for _, block := range record.Content {
		size += len(block.Text) + len(block.Data)
	}
	for _, line := range outcome.Logs {
		size += len(line)
	}
	if failure := outcome.Failure; failure != nil {
		size += len(failure.Message)
	}
	return size
}
