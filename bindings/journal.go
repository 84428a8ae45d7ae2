package bindings

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/run"
)

// ErrJournalHalted is the error of Journal.BeginWrites in a run that is about to stop.
var ErrJournalHalted = errors.New("the journal has halted the run")

// A Journal records the calls of a script, and knows those of the runs that it resumes. It is safe for concurrent use.
type Journal interface {
	// AddCall records a call that has passed its checks, or finds it in an earlier run.
	AddCall(tool *catalog.Entry, input []byte) JournalMatch

	// BeginWrites records that the writes with these entries are about to be sent. After an error they must not be.
	BeginWrites(entries []int) error

	// EndCall records the end of a call that was not reused. result is nil unless the tool succeeded.
	EndCall(entry int, call *run.Call, result *Result)
}

// A JournalMatch is what a Journal knows of a call.
type JournalMatch struct {
	Entry     int     // identifies the call in the journal; 0 if the journal does not record it
	Result    *Result // set if the call succeeded in an earlier run
	IsBlocked bool    // it must not be sent, and the journal stops the run
}

// matchInJournal adds call to the journal. It returns true if the call must not go to its source.
func (d *Dispatcher) matchInJournal(call *callState) (isHandled bool) {
	if d.options.Journal == nil {
		return false
	}
	if d.ctx.Err() != nil { // Finish ends the call.
		return true
	}
	match := d.options.Journal.AddCall(call.tool, call.input)
	d.mu.Lock()
	call.isReused = match.Result != nil
	if !call.isReused && !match.IsBlocked {
		call.journalEntry = match.Entry
	}
	d.mu.Unlock()
	if match.Result == nil {
		return match.IsBlocked
	}
	if bytes.Contains(match.Result.Raw, []byte(redact.Mask)) {
		d.addNote(maskedResultNote)
	}
	d.complete(call, call.tool, *match.Result)
	return true
}

// journalWrites records the writes of a batch before they are sent, and returns the calls that may start.
func (d *Dispatcher) journalWrites(batch []*callState) []*callState {
	isJournalledWrite := func(call *callState) bool { return call.journalEntry != 0 && call.tool.IsWrite() }
	var entries []int
	for _, call := range batch {
		if isJournalledWrite(call) {
			entries = append(entries, call.journalEntry)
		}
	}
	if entries == nil {
		return batch
	}
	err := d.options.Journal.BeginWrites(entries)
	if err == nil {
		return batch
	}
	for _, call := range batch {
		if !isJournalledWrite(call) {
			continue
		}
		d.mu.Lock()
		call.isStarted = false
		d.mu.Unlock()
		if !errors.Is(err, ErrJournalHalted) { // Otherwise Finish cancels it.
			d.reject(call, call.tool, fmt.Errorf("%s was not called: its journal cannot be written: %w", call.tool.Path, err))
		}
	}
	return slices.DeleteFunc(batch, isJournalledWrite)
}

// journalResult records the end of call, which had result.
func (d *Dispatcher) journalResult(call *callState, entry int, result Result) {
	if entry == 0 {
		return
	}
	if call.hasSucceeded(result) {
		d.options.Journal.EndCall(entry, &call.Call, &Result{Raw: result.Raw, Value: result.Value, Media: result.Media})
	} else {
		d.options.Journal.EndCall(entry, &call.Call, nil)
	}
}
