package replay

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A Player sends job and message to a worker, which passes them to Play under the job's limits.
type Player func(job interp.Job, message []byte) (outcome run.Outcome, report []byte)

// A Verdict is the result of a replay. Calls and Outcome are empty if that part matches the recording.
type Verdict struct {
	Calls   string // the call mismatch, which Updated cannot fix
	Outcome string // how the outcome changed

	IsFirst bool // the recording expects no outcome yet

	code    string
	outcome run.Outcome
	report  report
}

// hasSyntaxError reports whether the script failed to parse, as opposed to throwing a SyntaxError at run time.
func (v *Verdict) hasSyntaxError() bool {
	if f := v.outcome.Failure; f == nil || f.Kind != "SyntaxError" {
		return false
	}
	return interp.CheckSyntax(v.code) != nil
}

// String returns all mismatches, or "" if the replay passed.
func (v *Verdict) String() string { return strings.TrimSpace(v.Outcome + "\n" + v.Calls) }

// isTimeout reports whether the expected outcome is the timeout error of l.
func (e *expectedOutcome) isTimeout(l *limits.Limits) bool {
	return e != nil && e.Error != nil && e.Error.Message == l.TimeoutError().Error()
}

// Replay runs the script against the recording.
func (r *Recording) Replay(code string, play Player) *Verdict {
	return r.replay(code, play, modeStrict)
}

func (r *Recording) replay(code string, play Player, mode byte) *Verdict {
	message := append(make([]byte, 0, len(r.standardJSON)), mode, '{')
	for key, value := range rawjson.Members(r.standardJSON) {
		if string(key) != "tools" && (string(key) != "expect" || r.file.Expect.isTimeout(&r.limits)) { // the worker reads "expect" only to reproduce a timeout
			message = append(rawjson.AppendCompact(append(rawjson.AppendQuoted(message, key), ':'), value), ',')
		}
	}
	signatures := map[string]tool{} // the worker needs only the tool paths, not the schemas
	for name, described := range r.file.Tools {
		signatures[name] = tool{Signature: described.Signature}
	}
	tools, _ := json.Marshal(signatures, getLenientOptions()) // encoding strings cannot fail
	message = append(append(append(message, `"tools":`...), tools...), '}')

	v := &Verdict{IsFirst: r.file.Expect == nil, code: code}
	var encoded []byte
	v.outcome, encoded = play(r.buildJob(code), message)
	if json.Unmarshal(encoded, &v.report, getLenientOptions()) != nil {
		v.Calls = "The replay did not finish: " + cmp.Or(v.outcome.Failure, &run.Failure{}).Message
		return v
	}
	m := &matcher{matchesMasks: r.file.Redacted, maskedTexts: v.report.MaskedTexts}
	v.Calls = v.report.Mismatch
	if v.Calls == "" {
		v.Calls = r.describeUnusedCalls(v.report.UnusedCalls)
		v.Outcome = r.file.Expect.compare(&v.outcome, m)
	}
	v.report.MaskedTexts = m.maskedTexts
	if r.file.Redacted {
		redactor := redact.New(appendSecretLines(m.maskedTexts)...).Strict()
		v.Calls = redactor.Text(v.Calls)
		v.Outcome = redactor.Text(v.Outcome)
	}
	return v
}

// appendSecretLines returns secrets plus each line of every multi-line secret, because a diff prints lines separately.
func appendSecretLines(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, text := range secrets {
		if strings.Contains(text, "\n") {
			all = append(all, strings.Split(text, "\n")...)
		}
	}
	return all
}

func (r *Recording) describeUnusedCalls(indexes []int) string {
	if len(indexes) == 0 {
		return ""
	}
	lines := []string{"Recorded calls that the script no longer makes:"}
	for _, i := range indexes[:min(len(indexes), maxReportedDifferences)] {
		lines = append(lines, fmt.Sprintf("calls[%d], %s", i, r.file.Calls[i].String()))
	}
	if more := len(indexes) - maxReportedDifferences; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n  ")
}

// compare describes how actual differs from e, or returns "". The position of an error is ignored.
func (e *expectedOutcome) compare(actual *run.Outcome, m *matcher) string {
	d := &diff{matcher: m}
	switch f := actual.Failure; {
	case e == nil:
		return `The recording has no "expect". To fill it in: codemode test --update`
	case f != nil && e.Error == nil:
		return "The script failed, where a value is expected:\n  " + strings.ReplaceAll(f.String(), "\n", "\n  ")
	case f != nil:
		d.compare("error.kind", newStringValue(cmp.Or(e.Error.Kind, f.Kind)), newStringValue(f.Kind))
		d.compare("error.message", newStringValue(e.Error.Message), newStringValue(matchStoredWording(e.Error.Message, f.Message)))
		if d.count > 0 && f.Line > 0 {
			d.lines = append(d.lines, fmt.Sprintf("at line %d: %s", f.Line, f.Source))
		}
	case e.Error != nil:
		d.addDifference("error", newStringValue(e.Error.Message), nil)
		d.addDifference("value", nil, &value{raw: actual.JSON()})
	case !bytes.Equal(rawjson.AppendCompact(nil, e.Value), actual.JSON()):
		d.compare("value", parseValue(e.Value), parseValue(actual.JSON()))
	}
	if e.Logs != nil {
		d.compareItems(newStringValues(e.Logs), newStringValues(actual.Logs), func(i int) string { return fmt.Sprintf("logs[%d]", i) })
	}
	if d.count == 0 {
		return ""
	}
	return d.formatWithHeading("The outcome changed (- expected, + got):")
}

// matchStoredWording returns expected if it is the same error as actual in the wording of recordings that do not tell
// null from undefined, or a missing tool from a missing method. Otherwise it returns actual.
func matchStoredWording(expected, actual string) string {
	if read, ok := strings.CutSuffix(expected, " of undefined or null"); ok && (actual == read+" of undefined" || actual == read+" of null") {
		return expected
	}
	if name, ok := strings.CutPrefix(expected, "The value has no method "); ok && strings.HasSuffix(actual, "."+strings.Trim(name, "'")+" is not an available tool") {
		return expected
	}
	return actual
}
