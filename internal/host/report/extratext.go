package report

import (
	"fmt"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

const (
	maxExtraTexts      = 3 // tools whose text is shown
	maxExtraTextLength = 1500
)

func hasExtraText(call *run.Call) bool { return call.Text != nil }

// formatExtraTexts shows the text that came beside structured content and that the script did not get, once for each tool.
func formatExtraTexts(r *run.Record, retained session.Retained) (notes []string) {
	var names []string
	omittedCount := 0
	for index, call := range r.Calls {
		if !hasExtraText(call) {
			continue
		}
		if len(names) == maxExtraTexts || slices.Contains(names, call.Name()) {
			omittedCount++
			continue
		}
		names = append(names, call.Name())
		text := rawjson.Text(call.Text)
		note := fmt.Sprintf("%s also returned text that is not in its value: %s", call.Name(), rawjson.AppendQuoted(nil, truncate.Prefix(text, maxExtraTextLength)))
		if len(text) > maxExtraTextLength && retained.Calls {
			note += fmt.Sprintf("\nsession.last.calls[%d].text holds all %d bytes, and .raw(input) gives a script the whole result.", index, len(text))
		} else if len(text) > maxExtraTextLength {
			note += fmt.Sprintf("\nIt has %d bytes; .raw(input) gives a script the whole result.", len(text))
		}
		notes = append(notes, note)
	}
	if omittedCount > 0 && retained.Calls {
		notes = append(notes, fmt.Sprintf("%d more calls returned such text, which is in session.last.calls[i].text.", omittedCount))
	} else if omittedCount > 0 {
		notes = append(notes, fmt.Sprintf("%d more calls returned such text, which .raw(input) gives a script.", omittedCount))
	}
	return notes
}
