package replay

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Options select what a recording may hold.
type Options struct {
	Secrets []string // the values to redact

	// RevealRandomValues allows a recording of a script that called crypto.getRandomValues.
	// Whoever reads it can compute those bytes, and any key or password made from them.
	RevealRandomValues bool
}

// ErrRandomValues is the error for a script that called crypto.getRandomValues, unless Options.RevealRandomValues is set.
var ErrRandomValues = errors.New("the script called crypto.getRandomValues, and a recording would reveal those bytes " +
	"and any key or password made from them")

// FromRun returns the recording of a finished run, with the given secrets redacted.
func FromRun(r *run.Record, secrets []string) ([]byte, error) {
	return FromRunWithOptions(r, Options{Secrets: secrets})
}

// FromRunWithOptions returns the recording of a finished run.
func FromRunWithOptions(r *run.Record, options Options) ([]byte, error) {
	data, err := buildRecording(r, options)
	if err != nil {
		return nil, fmt.Errorf("run %s cannot be recorded: %w", r.ID, err)
	}
	return data, nil
}

func buildRecording(r *run.Record, options Options) ([]byte, error) {
	if err := checkRecordComplete(r); err != nil {
		return nil, err
	}
	if usedRandomValues(r) && !options.RevealRandomValues {
		return nil, ErrRandomValues
	}
	d := &recorder{redactor: redact.New(options.Secrets...).Strict()}
	d.Version = version
	d.Input = d.redactJSON(r.Input)
	d.Expect = d.buildExpectedOutcome(&r.Outcome)
	d.Zone = getRecordedZone(r)
	d.addCalls(r.Calls)
	d.addLookups(r.Lookups)
	d.addLimits(r.Limits)
	if err := d.addTrace(&r.Outcome.Trace); err != nil {
		return nil, err
	}
	if r.Outcome.Trace.UsedRandom {
		d.Seed = hex.EncodeToString(r.Seed[:])
	}
	return d.marshal()
}

// usedRandomValues reports whether the run called crypto.getRandomValues.
// A stored run with a 64-bit seed has no trace of that, so its script is searched.
func usedRandomValues(r *run.Record) bool {
	trace := &r.Outcome.Trace
	hasShortSeed := [24]byte(r.Seed[8:]) == [24]byte{}
	return trace.UsedRandomValues || hasShortSeed && trace.UsedRandom && strings.Contains(r.Code, "getRandomValues")
}

var errIncompleteTrace = errors.New("the trace is incomplete: call or lookup data exceeded the size that limits.result allows, " +
	"the script had too many clock reads or timers, or the history truncated the record")

// checkRecordComplete returns an error if r lacks data that a replay needs.
func checkRecordComplete(r *run.Record) error {
	trace := &r.Outcome.Trace
	if r.Ended.IsZero() {
		return errors.New("the run has not ended")
	}
	if trace.Partial && r.Failed() && len(trace.Order)+len(trace.Clock) == 0 {
		return fmt.Errorf("the run was interrupted or killed, so its event order is unknown: %s", r.Outcome.Failure.Message)
	}
	for _, c := range r.Calls {
		if c.Input == nil || c.Reply.Data == nil && c.Reply.Kind != run.ReplyError {
			runLimits := cmp.Or(r.Limits, new(limits.Default()))
			return fmt.Errorf("the record lacks the data of call %d, %s; a run retains at most %d bytes of call data (2 × limits.result), and the history may truncate it",
				c.ID, c.Name(), int64(2*runLimits.Result))
		}
	}
	if trace.Partial {
		return errIncompleteTrace
	}
	return nil
}

// A recorder builds a recordingFile. It redacts each value separately, because a secret may equal a field name of the format.
type recorder struct {
	recordingFile
	redactor *redact.Redactor
}

func (d *recorder) redactJSON(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	redacted := d.redactor.JSON(data)
	d.Redacted = d.Redacted || !bytes.Equal(redacted, data)
	return redacted
}

func (d *recorder) redactText(text string) string {
	redacted := d.redactor.Text(text)
	d.Redacted = d.Redacted || redacted != text
	return redacted
}

func (d *recorder) buildExpectedOutcome(outcome *run.Outcome) *expectedOutcome {
	e := &expectedOutcome{Logs: []string{}}
	if f := outcome.Failure; f != nil {
		e.Error = &expectedError{d.redactText(f.Kind), d.redactText(f.Message)}
	} else {
		e.Value = d.redactJSON(outcome.JSON())
	}
	for _, line := range outcome.Logs {
		e.Logs = append(e.Logs, d.redactText(line))
	}
	return e
}

// getRecordedZone returns the run's time zone name, or its UTC offset if the zone is the machine-dependent "Local".
func getRecordedZone(r *run.Record) string {
	if r.Zone == "Local" {
		return r.Started.Local().Format("-07:00")
	}
	return r.Zone
}

func (d *recorder) addCalls(calls []*run.Call) {
	// A call that ended before its server started has no catalog entry, but another call with the same path may have one.
	entries := map[[2]string]*catalog.Entry{}
	for _, c := range calls {
		path := [2]string{c.Namespace, c.Tool}
		entries[path] = cmp.Or(entries[path], c.Entry)
	}
	for _, c := range calls {
		recorded := call{Tool: joinToolName(c.Namespace, c.Tool), Raw: c.Raw, Input: d.redactJSON(c.Input), Cancelled: c.Cancelled}
		if entry := entries[[2]string{c.Namespace, c.Tool}]; entry != nil {
			recorded.Tool = joinToolName(entry.Server, entry.Name)
			d.addTool(recorded.Tool, entry)
		}
		if !c.Cancelled {
			recorded.Duration = toMillis(c.Ended.Sub(c.Started).Truncate(time.Millisecond))
			d.setReply(&recorded, c.Reply)
		}
		d.Calls = append(d.Calls, recorded)
	}
}

func (d *recorder) setReply(c *call, reply run.Reply) {
	switch {
	case reply.Kind == run.ReplyError:
		c.Error = new(d.redactText(string(reply.Data)))
		c.ErrorProperties = d.redactJSON(reply.ErrorProperties)
	case !rawjson.Valid(reply.Data):
		c.Malformed = new(d.redactText(string(reply.Data)))
	case reply.Kind == run.ReplyText && hasUnpairedSurrogate(reply.Data):
		c.Text = d.redactJSON(reply.Data)
	default:
		c.Result = d.redactJSON(reply.JSON())
	}
}

// hasUnpairedSurrogate reports whether quoted may contain JSON with an unpaired surrogate, which Go cannot unquote losslessly.
func hasUnpairedSurrogate(quoted []byte) bool {
	content, exact := rawjson.AppendUnquoted(nil, quoted)
	return !exact && rawjson.StartsContainer(content)
}

func (d *recorder) addTool(name string, entry *catalog.Entry) {
	if _, added := d.Tools[name]; added {
		return
	} else if d.Tools == nil {
		d.Tools = map[string]tool{}
	}
	schema := func(data []byte) []byte {
		if !rawjson.Valid(data) {
			return nil
		}
		return d.redactor.JSON(data)
	}
	d.Tools[name] = tool{d.redactor.Text(entry.Signature(nil)), schema(entry.InputSchema), schema(entry.OutputSchema)}
}

func (d *recorder) addLookups(lookups []run.Lookup) {
	var all []lookup
	for _, l := range lookups {
		all = append(all, lookup{l.Op, d.redactJSON(l.Input), d.redactJSON(l.Answer), d.redactText(l.Error)})
	}
	var explained bool
	d.Session, explained = inferInitialSession(all)
	d.Lookups = deduplicateLookups(slices.DeleteFunc(all, func(l lookup) bool { return explained && isSessionOp(l.Op) }))
}

func (d *recorder) addLimits(l *limits.Limits) {
	if l == nil {
		return
	}
	defaults := getRecordedLimitFields(new(limits.Default()))
	for key, b := range getRecordedLimitFields(l) {
		if b.getValue() == defaults[key].getValue() {
			continue
		} else if d.Limits == nil {
			d.Limits = map[string]int64{}
		}
		d.Limits[key] = b.getValue()
	}
}

func (d *recorder) addTrace(trace *run.Trace) error {
	// Times are stored relative to the first event loop turn.
	at := map[int]millis{}
	var origin time.Duration
	for _, turn := range trace.Turns {
		if turn.Step == 0 {
			origin = turn.Elapsed
		}
		at[turn.Step] = toMillis(turn.Elapsed - origin)
	}
	for i, id := range trace.Order {
		switch step := i + 1; {
		case id > 0 && id <= len(d.Calls):
			d.Calls[id-1].Step = step
			d.Calls[id-1].At = at[step]
		case id < 0 && len(d.Timers) < len(trace.Delays):
			d.Timers = append(d.Timers, timer{toMillis(trace.Delays[len(d.Timers)]), step, at[step]})
		default:
			return errIncompleteTrace
		}
	}
	for _, r := range trace.Clock {
		entry := clockReading{Time: r.At, Step: r.Step}
		if r.Times > 1 {
			entry.Count = r.Times
		}
		d.Clock = append(d.Clock, entry)
	}
	return nil
}
