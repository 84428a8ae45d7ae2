package history

import (
	"slices"
	"sort"
	"time"
)

const (
	maxEvents      = 1 << 14 // per caller; at this count the older half is dropped
	eventBatchSize = 256     // the most events that are rendered while the lock is held
)

type eventKind uint8

const (
	runStarted eventKind = iota
	callStarted
	callEnded
	runEnded
	questionAsked
	questionClosed
	runYielded
)

// eventTypes holds the Event.Type of each eventKind.
var eventTypes = [...]string{"run.started", "call.started", "call.ended", "run.ended", "question.asked", "question.closed", "run.yielded"}

// gapEventType is the Event.Type that tells a reader that it has missed events.
const gapEventType = "gap"

// An event is the stored form of an Event. Either entry or question is set.
type event struct {
	seq      int64
	entry    *entry
	question *Question
	callID   int32
	kind     eventKind
}

// An eventLog holds the events of a CallerHistory, whose mutex guards it.
type eventLog struct {
	events         []event
	lastSeq        int64
	lastDroppedSeq int64 // every event with a higher sequence number is still stored

	eventAdded, runEnded broadcast
}

// A broadcast wakes all the goroutines that are waiting for it. It allocates only if there is one.
// Its owner's mutex guards it.
type broadcast struct{ channel chan struct{} }

// subscribe returns a channel that the next notifyAll closes.
func (b *broadcast) subscribe() <-chan struct{} {
	if b.channel == nil {
		b.channel = make(chan struct{})
	}
	return b.channel
}

func (b *broadcast) notifyAll() {
	if b.channel != nil {
		close(b.channel)
		b.channel = nil
	}
}

// An Event reports the start or end of a run, call or question, or a gap in the event log.
type Event struct {
	Seq      int64     `json:"seq"`
	Type     string    `json:"type"`
	Time     time.Time `json:"time,omitzero"`
	Session  string    `json:"session,omitzero"`
	RunID    string    `json:"runId,omitzero"`
	Run      *Summary  `json:"run,omitzero"`
	Call     *CallView `json:"call,omitzero"`
	Question *Question `json:"question,omitzero"`
}

// appendEvent adds e to the log, marks its run as dirty, and returns its sequence number. h.mu must be held.
func (h *CallerHistory) appendEvent(e event) int64 {
	if len(h.events) >= maxEvents {
		h.lastDroppedSeq = max(h.lastDroppedSeq, h.events[maxEvents/2-1].seq)
		h.events = slices.Delete(h.events, 0, maxEvents/2)
	}
	h.lastSeq++
	e.seq = h.lastSeq
	h.events = append(h.events, e)
	h.eventAdded.notifyAll()
	if e.kind == runEnded {
		h.runEnded.notifyAll()
	}
	h.disk.markDirty(h, e.entry)
	return e.seq
}

// LastSeq returns the highest sequence number that was issued. It increases with every change to a run or question.
func (h *CallerHistory) LastSeq() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lastSeq
}

// An EventCursor reads a caller's events in order.
type EventCursor struct {
	history        *CallerHistory
	session        string
	afterSeq       int64
	reportedGapSeq int64 // the reader knows that events up to this sequence number were dropped
}

// NewEventCursor returns a cursor over the events after afterSeq. A non-empty session limits it to that session.
func (h *CallerHistory) NewEventCursor(afterSeq int64, session string) *EventCursor {
	return &EventCursor{history: h, session: session, afterSeq: afterSeq, reportedGapSeq: afterSeq}
}

// ReadBatch returns up to eventBatchSize unread events, and a channel that is closed when more are available.
func (c *EventCursor) ReadBatch() (events []Event, more <-chan struct{}) {
	h := c.history
	h.mu.Lock()
	defer h.mu.Unlock()
	// A sequence number beyond lastSeq was issued before a restart that lost the history.
	restarted := c.afterSeq > h.lastSeq
	if restarted {
		c.afterSeq = 0
	}
	if restarted || max(c.afterSeq, c.reportedGapSeq) < h.lastDroppedSeq {
		c.reportedGapSeq = h.lastDroppedSeq
		events = append(events, Event{Seq: c.afterSeq, Type: gapEventType})
	}
	firstUnread := sort.Search(len(h.events), func(i int) bool { return h.events[i].seq > c.afterSeq })
	for _, stored := range h.events[firstUnread:] {
		if len(events) == eventBatchSize {
			ready := make(chan struct{})
			close(ready)
			return events, ready
		}
		c.afterSeq = stored.seq
		if rendered, ok := renderEvent(stored); ok && (c.session == "" || rendered.Session == c.session) {
			events = append(events, rendered)
		}
	}
	return events, h.eventAdded.subscribe()
}

// renderEvent returns e with the state that its run or call had at the time. ok is false if that run was evicted or
// that call was removed by truncation.
func renderEvent(e event) (rendered Event, ok bool) {
	rendered = Event{Seq: e.seq, Type: eventTypes[e.kind]}
	if question := e.question; question != nil {
		rendered.Time = question.Asked
		rendered.Session = question.Session
		rendered.RunID = question.RunID
		rendered.Question = question
		if e.kind == questionClosed {
			rendered.Time = question.Closed
		}
		return rendered, true
	}
	record := e.entry.record
	if record == nil || int(e.callID) > len(e.entry.calls) {
		return rendered, false
	}
	rendered.Session = record.Session
	rendered.RunID = record.ID
	switch e.kind {
	case runStarted:
		rendered.Run = new(e.entry.summarizeStart())
		rendered.Time = record.Started
	case runYielded:
		rendered.Run = new(e.entry.summarizeStart())
		rendered.Run.Yielded = true
		rendered.Time = e.entry.yieldedAt
	case runEnded:
		rendered.Run = new(e.entry.summarize())
		rendered.Time = record.Ended
	case callStarted:
		rendered.Call = new(e.entry.calls[e.callID-1].copyStartFields().buildView(false))
		rendered.Time = rendered.Call.Started
	default:
		rendered.Call = new(e.entry.calls[e.callID-1].buildView(false))
		rendered.Time = rendered.Call.Ended
	}
	return rendered, true
}
