package replay

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
)

// Updated returns the file with "expect" replaced by the outcome in v, and all other text unchanged.
// It redacts secrets and the texts that the recording's masks matched.
func (r *Recording) Updated(v *Verdict, secrets []string) ([]byte, error) {
	d := &recorder{redactor: redact.New(slices.Concat(secrets, v.report.MaskedTexts)...).Strict()}
	if v.hasSyntaxError() {
		return nil, errors.New("the script does not parse, which is no outcome to expect:\n" + d.redactText(v.outcome.Failure.String()))
	}
	expect := d.buildExpectedOutcome(&v.outcome)
	if r.file.Expect != nil && r.file.Expect.Logs == nil {
		expect.Logs = nil
	}
	text, err := formatJSON(expect, 1)
	if err != nil {
		return nil, err
	}
	updated := r.replaceMember("expect", text)
	if d.Redacted && !r.file.Redacted {
		r, err = Parse(updated)
		if err != nil {
			return nil, err
		}
		return r.replaceMember("redacted", []byte("true")), nil
	}
	return updated, nil
}

// replaceMember returns the source with the top-level member name set to text. A new member is inserted first.
func (r *Recording) replaceMember(name string, text []byte) []byte {
	open := rawjson.SkipSpace(r.standardJSON, 0)
	start := open + 1
	end := open + 1
	rawjson.WalkObject(r.standardJSON, open, func(key []byte, at int) int {
		next := rawjson.SkipValue(r.standardJSON, at)
		if string(key) == name {
			start = at
			end = next
		}
		return next
	})
	if start == end {
		text = fmt.Appendf(nil, "\n  %q: %s,", name, text)
	}
	if bytes.Contains(r.source, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(r.source[:start], text, r.source[end:])
}

// Remask adjusts a new recording so that it replays after redaction. Call inputs and outcomes that the
// script derived from a secret are replaced by the values that it derives from redact.Mask.
// That also applies if code itself was redacted.
func Remask(data []byte, code string, secrets []string, play Player) ([]byte, error) {
	r, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("the run cannot be recorded: %w", err)
	} else if !r.file.Redacted && !strings.Contains(code, redact.Mask) {
		return data, nil
	}
	v := r.replay(code, play, modeAdopt)
	d := &recorder{r.file, redact.New(secrets...).Strict()}
	if v.Calls != "" {
		return nil, errors.New("the run cannot be recorded: without the secrets that it read, the script makes other calls\n" + d.redactText(v.Calls))
	}
	expect := d.buildExpectedOutcome(&v.outcome)
	if kind := expect.describeOutcomeKind(); kind != d.Expect.describeOutcomeKind() {
		return nil, fmt.Errorf("the run cannot be recorded: without the secrets that it read, the script ends with %s, not %s", kind, d.Expect.describeOutcomeKind())
	}
	for index, input := range v.report.AdoptedInputs {
		d.Calls[index].Input = d.redactJSON(input)
	}
	d.Expect = expect
	return d.marshal()
}

// describeOutcomeKind describes the outcome without the value or message, which may derive from a secret.
func (e *expectedOutcome) describeOutcomeKind() string {
	if e.Error != nil {
		return "a failure (" + e.Error.Kind + ")"
	}
	return "a value"
}
