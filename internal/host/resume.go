package host

import (
	"errors"
	"fmt"
	"strings"

	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/internal/store/journal"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// SetHistoryDirectory makes the host keep journals below directory, unless it has Options.History or an earlier directory.
func (h *Host) SetHistoryDirectory(directory string) { h.journals.SetDirectory(directory) }

// MarkDelivered records that a client has the result of a run with Request.TracksDelivery.
func (h *Host) MarkDelivered(caller, runID string) (undo func()) {
	return h.journals.MarkDelivered(caller, runID)
}

// recoverLostRuns makes request resume a lost run of the same script, and returns the notes on the session's lost runs.
func (h *Host) recoverLostRuns(request *run.Request) (notes []string) {
	if !request.TracksDelivery {
		return nil
	}
	repeatedID, others := h.journals.FindLostRuns(request)
	if repeatedID != "" {
		request.Resume = repeatedID
		notes = append(notes, report.FormatImplicitResume(repeatedID))
	}
	for _, lost := range others {
		notes = append(notes, report.FormatLostRun(lost.ID, "\n"+strings.Join(report.FormatWrites(lost.Writes, false), "\n")))
	}
	return notes
}

// openJournal opens the journal for request, and completes the request with the script and input that it resumes.
// The text of its error is for a model.
func (h *Host) openJournal(request *run.Request, stopRun func(error)) (*journal.Journal, error) {
	opened, err := h.journals.Open(request, stopRun)
	if errors.Is(err, journal.ErrNotFound) && h.isRunning(request.Caller, request.Resume) {
		err = journal.ErrRunning
	}
	switch {
	case err == nil:
		request.Code, request.Input = opened.GetScript()
		return opened, nil
	case request.Resume == "":
		return nil, fmt.Errorf("the script was not run: %w", err)
	case errors.Is(err, journal.ErrRunning):
		return nil, fmt.Errorf("the script was not run: run %.100q cannot be resumed: %w. Wait for it or cancel it first", request.Resume, err)
	}
	h.journals.MarkDelivered(request.Caller, request.Resume) // Otherwise its script would be refused each time.
	return nil, fmt.Errorf("the script was not run: run %.100q cannot be resumed: %w. "+
		"Without resume, every call is sent again, so first check which writes took effect", request.Resume, err)
}

func (h *Host) isRunning(caller, runID string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	e := h.running[runID]
	return e != nil && e.record.Caller == caller
}

// failWithResumeError makes err the outcome of the run.
func (e *execution) failWithResumeError(err error) {
	e.record.Outcome = run.Outcome{
		Failure: &run.Failure{Kind: report.ResumeErrorKind, Message: err.Error()}, Logs: e.record.Outcome.Logs, Trace: run.Trace{Partial: true},
	}
	e.record.Interrupted = false
}

// closeJournal ends the journal of a run whose script has ended, and returns the notes for its result.
func (e *execution) closeJournal() []string {
	record := e.record
	summary := e.scope.journal.Close(record.Failed())
	if summary.IsHalted {
		e.failWithResumeError(journal.ErrUnknownOutcome)
	}
	record.Resumable = record.Failed() && summary.HasWrites && summary.Incomplete == ""
	if record.Resumable {
		record.UnknownWrites = describeUnknownWrites(summary.UnknownWrites)
	}
	return report.FormatJournalNotes(record, summary, e.request.FormatResumeHint)
}

func describeUnknownWrites(writes []journal.Write) (described []run.UnknownWrite) {
	const maxPreviewLength = 400
	for _, write := range writes {
		described = append(described, run.UnknownWrite{
			Number: write.Number, Tool: strings.TrimPrefix(write.Path, "tools."), Preview: truncate.Fields(write.Input, maxPreviewLength),
		})
	}
	return described
}
