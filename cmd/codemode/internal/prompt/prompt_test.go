package prompt

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/run"
)

func TestPermission(t *testing.T) {
	var output strings.Builder
	ask := newPrompter(strings.NewReader("o\r\nAlways\n\n"), &output).ask
	for _, expected := range []run.Decision{run.Once, run.Always, run.Reject, run.Reject} {
		if actual, err := ask(t.Context(), run.Question{Server: "files", Tool: "delete\x1b[2K", Input: []byte(`{"path":"a"}`)}); err != nil || actual.Decision != expected {
			t.Errorf("got %v, %v; expected %v", actual.Decision, err, expected)
		}
	}
	if !strings.Contains(output.String(), `{"path":"a"}`) || strings.Contains(output.String(), "\x1b") {
		t.Errorf("showed %q", output.String())
	}
}

func TestElicitation(t *testing.T) {
	form := `{"message":"Where?","requestedSchema":{"properties":{"zip":{"type":"string"},"floor":{"type":"integer"},"note":{"type":"string"}}}}`
	actual, err := newPrompter(strings.NewReader("y\n123\n4\n\n"), &strings.Builder{}).ask(t.Context(), run.Question{Elicitation: []byte(form)})
	if expected := `{"action":"accept","content":{"floor":4,"zip":"123"}}`; err != nil || string(actual.Elicitation) != expected {
		t.Errorf("got %s, %v", actual.Elicitation, err)
	}
}

func TestInvisibleCharactersAreEscaped(t *testing.T) {
	var output strings.Builder
	q := run.Question{Server: "files", Tool: "read\n", Input: []byte("\"é\u200b\U000e0041\ufe00\u3164\"")}
	if _, err := newPrompter(strings.NewReader("\n"), &output).ask(t.Context(), q); err != nil ||
		!strings.Contains(output.String(), `files.read\u000a with this input?`+"\n\n"+`"é\u200b\udb40\udc41\ufe00\u3164"`) {
		t.Errorf("showed %q, %v", output.String(), err)
	}
}
