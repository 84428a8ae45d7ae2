package journal

import (
	"slices"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/timeline"
	"github.com/codemode/codemode/run"
)

// maxUnjournalledInputSize bounds the part of an input that is kept, for reports, once a journal is incomplete.
const maxUnjournalledInputSize = 256

// A Scope is the part of a journal that belongs to one script: the run's own, or a saved script. It implements
// bindings.Journal.
//
// The call of a saved script is not an entry. The script runs again, with its earlier seed and timeline, and its own
// calls are reused, so that permissions apply to each of them.
type Scope struct {
	journal *Journal
	index   int
	record  *scopeRecord

	// Journal.mu guards these.
	earlierTimeline timeline.Timeline
	hasFailed       bool
	isEntered       bool // this run has started the script
	isNew           bool // no earlier run had it
}

// GetSeed returns the seed of the script's random values.
func (s *Scope) GetSeed() run.Seed { return s.record.Seed }

// EncodeEarlierTimeline returns the timeline that the script must follow, or nil.
func (s *Scope) EncodeEarlierTimeline() []byte { return s.earlierTimeline.Encode() }

// AppendTimeline adds a copy of stream to the timeline of this run.
func (s *Scope) AppendTimeline(stream []byte) {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.appendTimelineLocked(slices.Clone(stream))
}

func (s *Scope) appendTimelineLocked(stream []byte) {
	s.journal.add(record{Timeline: &timelineRecord{Scope: s.index, Stream: stream}})
}

// EnterSavedScript returns the scope for a call of the saved script name.
func (s *Scope) EnterSavedScript(name string, input []byte) *Scope {
	j := s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	child := j.earlier.takeScope(s.index, name, input)
	if child == nil {
		if j.incomplete != "" {
			input = nil
		}
		j.add(record{Scope: &scopeRecord{Parent: s.index, Name: name, Input: input, Seed: run.NewSeed()}})
		child = j.scopes[len(j.scopes)-1]
		child.isNew = true
	}
	child.isEntered = true
	return child
}

// MarkFailed records that a saved script ended with an error of its own.
func (s *Scope) MarkFailed() {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.journal.add(record{FailedScope: s.index})
}

// AddCall implements bindings.Journal.
func (s *Scope) AddCall(tool *catalog.Entry, input []byte) (match bindings.JournalMatch) {
	j := s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	isSavedScript := tool.Server == j.store.savedScriptServer
	if tool.IsWrite() || isSavedScript {
		s.appendTimelineLocked([]byte(timeline.WriteMark))
	}
	if isSavedScript {
		return match
	}
	match.Entry = j.earlier.takeEntry(s, tool, input)
	if match.Entry == 0 {
		if j.incomplete != "" {
			input = slices.Clone(input[:min(len(input), maxUnjournalledInputSize)])
		}
		j.add(record{Call: &callRecord{
			Scope: s.index, Server: tool.Server, Tool: tool.Name, Path: tool.Path, Input: input,
			IsWrite: tool.IsWrite(), IsIdempotent: tool.Idempotent,
		}})
		match.Entry = len(j.entries)
	}
	e := &j.entries[match.Entry-1]
	e.isMatched = true
	switch {
	case e.state == stateSucceeded:
		j.earlier.reusedCount++
		match.Result = &bindings.Result{Raw: e.result.Raw, Value: e.result.Value, Media: e.result.Media}
	case e.state == stateUnknown && !tool.Idempotent:
		e.IsIdempotent = false // The server may have withdrawn the declaration.
		match.IsBlocked = true
		j.halt()
	}
	return match
}

// BeginWrites implements bindings.Journal.
func (s *Scope) BeginWrites(entries []int) error {
	j := s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.haltTimer != nil {
		return bindings.ErrJournalHalted
	}
	for _, number := range entries {
		j.add(record{State: &stateRecord{Entry: number, State: stateUnknown}})
		j.entries[number-1].isInFlight = true
		j.inFlightWriteCount++
	}
	return j.save(true)
}

// EndCall implements bindings.Journal.
func (s *Scope) EndCall(number int, call *run.Call, result *bindings.Result) {
	j := s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	e := &j.entries[number-1]
	switch {
	case result != nil:
		j.add(record{State: &stateRecord{Entry: number, State: stateSucceeded, Raw: result.Raw, Value: result.Value, Media: result.Media}})
	case call.OutcomeUnknown: // BeginWrites has recorded that
	case !call.Cancelled:
		j.add(record{State: &stateRecord{Entry: number, State: stateFailed}})
	case e.isInFlight:
		j.add(record{State: &stateRecord{Entry: number, State: stateNotSent}})
	}
	if !e.isInFlight {
		return
	}
	e.isInFlight = false
	j.inFlightWriteCount--
	_ = j.save(false) // If this fails, the next save has the record, and until then the outcome counts as unknown.
	if j.haltTimer != nil {
		j.halt()
	}
}
