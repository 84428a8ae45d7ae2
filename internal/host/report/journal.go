package report

import (
	"fmt"
	"strings"

	"github.com/codemode/codemode/internal/store/journal"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

const (
	// ResumeErrorKind is the run.Failure.Kind of a run that its journal has refused or stopped.
	ResumeErrorKind = "ResumeError"

	maxListedWrites = 20

	// A write of unknown outcome must be recognizable, so more of its input is shown.
	maxUnknownInputChars = 400
)

// FormatJournalNotes says how to resume a run that failed after a write, and what a resumed run has reused.
// formatHint is run.Request.FormatResumeHint.
func FormatJournalNotes(r *run.Record, summary journal.Summary, formatHint func(runID string, unknownWrites []int) string) (notes []string) {
	if r.Resumable {
		var numbers []int
		for _, write := range summary.UnknownWrites[:min(len(summary.UnknownWrites), maxListedWrites)] {
			numbers = append(numbers, write.Number)
		}
		if numbers != nil {
			notes = append(notes, "These writes were sent and got no answer. Check whether each took effect, for example by reading what it would have changed:")
			notes = append(notes, FormatWrites(summary.UnknownWrites, true)...)
		}
		if formatHint == nil {
			formatHint = formatExecuteHint
		}
		notes = append(notes, formatHint(r.ID, numbers))
	} else if r.Failed() && summary.HasWrites {
		notes = append(notes, fmt.Sprintf("Run %s cannot be resumed, because %s. Running the script again would repeat its writes.", r.ID, summary.Incomplete))
	}
	if !summary.IsResumed {
		return notes
	}
	if summary.ReusedCount == 1 {
		notes = append(notes, fmt.Sprintf("Resumed %s: 1 call was reused from its journal and not sent again.", r.ResumedFrom))
	} else {
		notes = append(notes, fmt.Sprintf("Resumed %s: %d calls were reused from its journal and not sent again.", r.ResumedFrom, summary.ReusedCount))
	}
	if len(summary.UnmatchedWrites) > 0 {
		notes = append(notes, "Earlier writes that this script did not match, and that were not undone:")
		notes = append(notes, FormatWrites(summary.UnmatchedWrites, false)...)
	}
	return notes
}

func formatExecuteHint(runID string, unknownWrites []int) string {
	hint := fmt.Sprintf(`To continue %s without repeating its writes, call execute with {"code": <the whole script, corrected if needed>, "resume": %[1]q}. `+
		"Calls that succeeded are then answered from its journal.", runID)
	if unknownWrites == nil {
		return hint
	}
	return hint + fmt.Sprintf(` Add "skip": [%d] for a write that took effect (the script gets null for it), or "resend": [%[1]d] for one that did not.`, unknownWrites[0])
}

// FormatWrites gives a line to each write. With isUnknown set, the lines have the numbers for skip and resend.
func FormatWrites(writes []journal.Write, isUnknown bool) (lines []string) {
	for _, write := range writes[:min(len(writes), maxListedWrites)] {
		name := strings.TrimPrefix(write.Path, "tools.")
		if isUnknown {
			lines = append(lines, fmt.Sprintf("- write %d: %s(%s)", write.Number, name, truncate.Text(string(write.Input), maxUnknownInputChars)))
		} else {
			lines = append(lines, fmt.Sprintf("- %s(%s)", name, truncate.Text(string(write.Input), maxInputChars)))
		}
	}
	if len(writes) > maxListedWrites {
		lines = append(lines, fmt.Sprintf("- and %d more", len(writes)-maxListedWrites))
	}
	return lines
}

// FormatImplicitResume explains why a request that named no run has resumed lostID.
func FormatImplicitResume(lostID string) string {
	return "You had sent this script before, as run " + lostID + ", and did not receive its result. It therefore counts as a request to resume that run."
}

// FormatLostRun tells a session of a stopped run whose result it has not received. Each line of writeList starts with a newline.
func FormatLostRun(lostID, writeList string) string {
	return fmt.Sprintf("Run %s, an earlier script of this session, has stopped, and you have not received its result. Its writes:%s\n"+
		`To continue it without repeating them, call execute with {"code": <that script>, "resume": %[1]q}.`, lostID, writeList)
}
