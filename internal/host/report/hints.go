package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/internal/typescript/shape"
	"github.com/codemode/codemode/run"
)

const (
	maxShapes     = 3
	maxShapeChars = 700
	maxSample     = 200 // of a result that is text
)

// formatHints says what to change in a script that failed.
func formatHints(r *run.Record, details Details) []string {
	failure := r.Outcome.Failure
	if missed := r.Outcome.Missed; failure.Kind == "ReferenceError" && len(missed) == 1 { // the tool that the script guessed at
		if paths := details.SuggestPaths(missed[0][0], missed[0][1]); len(paths) > 0 {
			return []string{"Did you mean " + strings.Join(paths, " or ") + "?"}
		}
	}
	if failure.Kind != "TypeError" && !strings.Contains(failure.Message, "JSON") || failure.Hint != "" && failure.Kind == "TypeError" {
		return nil
	}
	if unknownNames := formatUnknownNames(r, details, failure.UnknownMember()); len(unknownNames) > 0 {
		return unknownNames
	} else if failure.Kind == "ToolError" {
		return nil
	}
	return formatResultShapes(r)
}

// warnSuspiciousResult says what looks wrong in a script that did not fail.
func warnSuspiciousResult(r *run.Record, details Details) []string {
	notes := formatUnknownNames(r, details, "")
	if looksEmpty(r) {
		if found := formatResultShapes(r); len(found) > 0 && details.Retained.Calls {
			notes = append(append(notes, found...), "If the value is empty by mistake, session.last.calls[i].result holds the data.")
		}
	}
	return notes
}

// formatUnknownNames explains the names that the script read and that do not exist. member is what it then read from one.
func formatUnknownNames(r *run.Record, details Details, member string) (notes []string) {
	for _, missed := range r.Outcome.Missed {
		notes = append(notes, details.FormatNotFound(missed[0], cmp.Or(missed[1], member)))
	}
	return notes
}

// looksEmpty reports whether a script that called tools returned nothing but nulls and brackets,
// which is what a wrong guess at a field gives.
func looksEmpty(r *run.Record) bool {
	value := r.Outcome.Value
	return len(r.Calls) > 0 && !r.Outcome.IsText && len(bytes.Trim(value, "nul{}[],")) == 0 && string(value) != "[]" && strings.Contains(r.Code, "return ")
}

// formatResultShapes shows what the tools that the script used last really returned.
func formatResultShapes(r *run.Record) (notes []string) {
	var seen []string
	for _, call := range slices.Backward(r.Calls) {
		if call.Reply.Kind == run.ReplyError || call.Reply.Data == nil || len(seen) == maxShapes || slices.Contains(seen, call.Name()) {
			continue
		}
		seen = append(seen, call.Name())
		if data := call.Reply.JSON(); data[0] == '"' {
			sample := rawjson.AppendQuoted(nil, truncate.Text(rawjson.Text(data), maxSample))
			notes = append(notes, fmt.Sprintf("%s returned a string: %s", call.Name(), sample))
		} else if string(data) != "null" || r.Failed() {
			notes = append(notes, fmt.Sprintf("%s returned %s", call.Name(), shape.Infer(data).FormatTypeScript(maxShapeChars)))
		}
	}
	return notes
}
