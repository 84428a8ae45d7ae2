// Package report writes what a model reads of a run: its value or error, then logs, notes and media.
//
// report.go lays the blocks out, hints.go finds what to change after a wrong guess,
// calls.go lists the calls that were made, and journal.go says how to resume.
// budget.go fits the whole result within what clients accept.
package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Details are what the result of a run needs beside its record.
type Details struct {
	Limits         *limits.Limits
	Retained       session.Retained
	Notes          []string
	Media          []run.Block
	ShownValue     []byte                              // if not nil, the value without the data of the media blocks in it
	FormatNotFound func(namespace, tool string) string // explains a name that does not exist
	SuggestPaths   func(namespace, tool string) []string

	ForScript bool // another script gets the whole value, so there is nothing to say of it
}

// RefersToLastRun reports whether the model will lack data that the run had.
func RefersToLastRun(r *run.Record, l *limits.Limits) bool {
	return r.Failed() || isValueTooLarge(r.Outcome.Value, r, l) || looksEmpty(r) || slices.ContainsFunc(r.Calls, hasExtraText)
}

// FormatContent returns the blocks of the run's result.
func FormatContent(r *run.Record, details Details) []run.Block {
	var first string
	var notes []string
	if r.Failed() {
		first = strings.Join(append([]string{r.Outcome.Failure.String()}, formatHints(r, details)...), "\n")
		notes = formatCalls(r, details.Retained)
	} else {
		first, notes = formatValue(r, details)
		if details.ForScript {
			notes = nil
		}
		notes = slices.Concat(notes, warnSuspiciousResult(r, details), formatUnfinishedCalls(r))
	}
	notes = slices.Concat(notes, formatExtraTexts(r, details.Retained), r.Outcome.Warnings, details.Notes)

	logsText := strings.Join(r.Outcome.Logs, "\n")
	notesText := strings.Join(notes, "\n")
	if hasResultBudget(details.Limits) {
		first, logsText, notesText = fitResult(r, first, logsText, notesText)
	}
	content := []run.Block{{Type: "text", Text: first}}
	if len(r.Outcome.Logs) > 0 {
		content = append(content, run.Block{Type: "text", Text: "Logs:\n" + logsText})
	}
	if len(notes) > 0 {
		content = append(content, run.Block{Type: "text", Text: notesText})
	}
	return fitImages(append(content, details.Media...))
}

func formatValue(r *run.Record, details Details) (text string, notes []string) {
	whole := r.Outcome.Value
	if details.ShownValue != nil {
		whole = details.ShownValue
	}
	if !isValueTooLarge(whole, r, details.Limits) {
		return string(whole), nil
	}
	budget := math.MaxInt
	if hasResultBudget(details.Limits) {
		budget = getValueBudget(r)
	}
	data := getValueAsJSON(whole, r.Outcome.IsText)
	var cuts []string
	text, limit := fitToBudget(min(int(details.Limits.Output), budget), budget, func(limit int) string {
		if data == nil {
			return truncate.Text(string(whole), limit)
		}
		var cut []byte
		cut, cuts = truncate.JSON(data, limit)
		return string(cut)
	})
	if data != nil && len(cuts) == 0 {
		return text, nil // only its white space was too much
	}
	from := limits.Size(len(whole)).String()
	to := limits.Size(limit).String()
	if from == to { // once they are rounded
		from = fmt.Sprint(len(whole))
		to = fmt.Sprintf("%d bytes", limit)
	}
	note := fmt.Sprintf("The value was truncated from %s to %s (limits.output)", from, to)
	if len(cuts) > 0 {
		note += ": " + strings.Join(cuts, "; ")
	}
	if details.Retained.Value {
		return text, []string{note + ". session.last.value holds all of it, so the next script can filter it without calling again."}
	}
	return text, []string{note + ". Return less."}
}

// getValueAsJSON returns the value if it is JSON, as a script's own JSON.stringify is too.
func getValueAsJSON(value []byte, isText bool) []byte {
	if !isText {
		return value
	} else if rawjson.StartsContainer(value) && rawjson.Valid(value) {
		return rawjson.AppendCompact(nil, value)
	}
	return nil
}
