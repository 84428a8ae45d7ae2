package report

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/run"
)

func TestAppendedNotesFitClientCap(t *testing.T) {
	note := strings.Repeat("- tools.tracker.update({\"id\": 1}) ok\n", 100)
	if content := AppendNote([]run.Block{{Type: "text", Text: "1"}}, note); content[1].Text != note {
		t.Errorf("a note beside a small value became %q", content[1].Text)
	}
	content := []run.Block{{Type: "text", Text: strings.Repeat("x", maxResultSize-minNotesSize)}}
	size := len(content[0].Text)
	for i := range 5 {
		content = AppendNote(content, note)
		size += measureEscaped(content[i+1].Text)
	}
	if size > 39_800 {
		t.Errorf("the result has %d bytes", size)
	}
}
