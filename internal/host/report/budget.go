package report

import (
	"slices"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Codex and Gemini CLI cut a tool's result at about 40,000 bytes, which breaks its JSON. A client may measure the text
// blocks as JSON strings, so these sizes are those after escaping.
const (
	maxResultSize = 39_400 // of all text blocks, which leaves room for the client's own framing
	maxLogsSize   = 12_000
	minNotesSize  = 2_000
	longNotesSize = 8_000 // for a list of calls, or the text beside a tool's value
)

// hasResultBudget reports whether the whole result must fit maxResultSize. A user who raises a limit lifts that bound.
func hasResultBudget(l *limits.Limits) bool {
	defaults := limits.Default()
	return l.Output <= defaults.Output && l.Logs <= defaults.Logs
}

// measureEscaped returns the length of text as the content of a JSON string.
func measureEscaped[T string | []byte](text T) int {
	size := len(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
			size++
		case c < ' ':
			size += len(`u0000`)
		}
	}
	return size
}

// getValueBudget returns the escaped size that the logs and the notes leave for the value or the error.
func getValueBudget(r *run.Record) int {
	logsSize := 0
	for _, line := range r.Outcome.Logs {
		logsSize += measureEscaped(line) + len(`\n`)
	}
	notesSize := minNotesSize
	if r.Failed() || slices.ContainsFunc(r.Calls, func(call *run.Call) bool { return call.Cancelled || hasExtraText(call) }) {
		notesSize = longNotesSize
	}
	return maxResultSize - min(logsSize, maxLogsSize) - notesSize
}

// isValueTooLarge reports whether the model gets only a part of the value.
func isValueTooLarge(value []byte, r *run.Record, l *limits.Limits) bool {
	return len(value) > int(l.Output) || hasResultBudget(l) && measureEscaped(value) > getValueBudget(r)
}

// fitToBudget returns the result of truncateTo for limit, or for a lower one if its escaped size would exceed budget.
func fitToBudget(limit, budget int, truncateTo func(limit int) string) (text string, usedLimit int) {
	for {
		text = truncateTo(limit)
		size := measureEscaped(text)
		if size <= budget || limit == 0 {
			return text, limit
		}
		limit = min(limit, len(text)) * budget / size
	}
}

func fitText(text string, budget int) string {
	fitted, _ := fitToBudget(budget, budget, func(limit int) string { return truncate.Text(text, limit) })
	return fitted
}

// fitResult truncates the error, the logs and the notes to maxResultSize in all. A value already fits its budget.
func fitResult(r *run.Record, first, logs, notes string) (fittedFirst, fittedLogs, fittedNotes string) {
	if r.Failed() {
		first = fitText(first, getValueBudget(r))
	}
	logs = fitText(logs, maxLogsSize)
	return first, logs, fitText(notes, max(maxResultSize-measureEscaped(first)-measureEscaped(logs), minNotesSize))
}

// AppendNote returns content with one more text block. Unless content already exceeds maxResultSize, the note takes at
// most half of the remaining size, so that later notes fit too.
func AppendNote(content []run.Block, note string) []run.Block {
	const minNoteSize = 200
	remainingSize := maxResultSize
	for _, block := range content {
		remainingSize -= measureEscaped(block.Text)
	}
	if remainingSize >= -minNoteSize {
		note = fitText(note, max(remainingSize/2, minNoteSize))
	}
	return append(slices.Clip(content), run.Block{Type: "text", Text: note})
}
