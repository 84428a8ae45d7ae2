package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

const (
	// MaxSize is the maximum size of a recording file. It fits the indented form of the largest run record.
	MaxSize = limits.GiB

	// maxMillis keeps sums of times far from overflow. It is the longest delay of a timer.
	maxMillis = 1 << 31

	// maxDepth is the depth of nesting that the JSON library reads.
	maxDepth = 10_000

	// maxLimitValue bounds a recorded limit, so that a value in milliseconds fits a time.Duration.
	maxLimitValue = 1 << 42
)

// A Recording is a file that has been read and checked.
type Recording struct {
	file         recordingFile
	source       []byte // the file's text
	standardJSON []byte // source, with comments and trailing commas replaced by spaces
	seed         run.Seed
	limits       limits.Limits
}

// Parse reads a recording, which may have comments and trailing commas.
func Parse(data []byte) (*Recording, error) {
	source, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	r := &Recording{source: source}
	r.standardJSON, err = standardizeJSON(source)
	if err != nil {
		return nil, err
	}
	// A later version may differ in any other field, so this one is read first.
	if found := rawjson.Get(r.standardJSON, "version"); found != nil {
		if number, err := strconv.ParseFloat(string(found), 64); err == nil && number > version {
			return nil, fmt.Errorf("it has version %s, and this codemode reads version %d: upgrade codemode", found, version)
		} else if number != version {
			return nil, fmt.Errorf("version is %s, expected %d", truncate.Text(string(found), 100), version)
		}
	}
	if err := json.Unmarshal(r.standardJSON, &r.file, getLenientOptions(), json.RejectUnknownMembers(true)); err != nil {
		return nil, r.describeDecodeError(err)
	}
	return r, cmp.Or(r.file.checkCalls(), r.file.checkExpectation(), r.file.checkEvents(), r.readSettings())
}

func standardizeJSON(source []byte) ([]byte, error) {
	if rawjson.Valid(source) {
		return source, nil
	} else if len(bytes.TrimSpace(source)) == 0 {
		return nil, errors.New("the file is empty")
	} else if line := bytes.Index(source, []byte("\n<<<<<<< ")); line >= 0 {
		return nil, fmt.Errorf("line %d starts a merge conflict", textfile.LineAt(source, line+1))
	}
	tree, err := textfile.ParseJSON(bytes.Clone(source), maxDepth)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	tree.Standardize()
	return tree.Pack(), nil
}

// describeDecodeError rewrites a JSON decoding error with a line number, a JSON path and JSON type names.
func (r *Recording) describeDecodeError(err error) error {
	var semanticErr *json.SemanticError
	if !errors.As(err, &semanticErr) || semanticErr.GoType == nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	line := textfile.LineAt(r.standardJSON, rawjson.SkipSpace(r.standardJSON, int(semanticErr.ByteOffset)))
	location := fmt.Sprintf("line %d: %s", line, cmp.Or(formatPointer(semanticErr.JSONPointer), "a recording"))
	if !errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%s must be %s", location, describeJSONType(semanticErr.GoType))
	}
	var known []string
	for field := range semanticErr.GoType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	if near := fuzzy.Suggest(semanticErr.JSONPointer.LastToken(), known, 1); len(near) > 0 {
		return fmt.Errorf("%s is not a field; did you mean %q?", location, near[0])
	}
	return fmt.Errorf("%s is not a field; the fields there are %s", location, strings.Join(known, ", "))
}

func formatPointer(pointer jsontext.Pointer) (path string) {
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path += "[" + token + "]"
		} else {
			path += "." + token
		}
	}
	return truncate.Text(strings.TrimPrefix(path, "."), 200)
}

func describeJSONType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return `a time such as "2026-03-02T09:00:00Z"`
	case kind == reflect.Struct || kind == reflect.Map:
		return "an object"
	case kind == reflect.Slice:
		return "an array"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Float64:
		return "a number"
	}
	return "an integer, without a decimal point or quotes"
}

func (d *recordingFile) checkCalls() error {
	if d.Calls == nil {
		return errors.New(`the recording has no "calls"; write "calls": [] for a script that makes none`)
	}
	for i, c := range d.Calls {
		outcomeCount := 0
		for _, has := range []bool{c.Result != nil, c.Error != nil, c.Text != nil, c.Malformed != nil, c.Cancelled} {
			if has {
				outcomeCount++
			}
		}
		switch server, tool := splitToolName(c.Tool); {
		case server == "" || tool == "":
			return fmt.Errorf(`calls[%d].tool must be a name such as "server.tool"`, i)
		case outcomeCount != 1:
			return fmt.Errorf(`calls[%d] must have exactly one of "result", "error", "cancelled", "text" and "malformed"`, i)
		case c.ErrorProperties != nil && (c.Error == nil || c.ErrorProperties.Kind() != '{'):
			return fmt.Errorf(`calls[%d].errorProperties must be an object beside "error"`, i)
		case c.Text != nil && c.Text.Kind() != '"':
			return fmt.Errorf("calls[%d].text must be a string", i)
		case c.Cancelled && c.Step != 0:
			return fmt.Errorf(`calls[%d] was cancelled, so it can have no "step"`, i)
		}
	}
	return nil
}

func (d *recordingFile) checkExpectation() error {
	if e := d.Expect; e != nil && (e.Value == nil) == (e.Error == nil) {
		return errors.New(`expect must have exactly one of "value" and "error"`)
	}
	return nil
}

func (d *recordingFile) checkEvents() error {
	taken := map[int]bool{}
	check := func(list string, i, step int, times ...millis) error {
		if step < 0 || step > 0 && taken[step] {
			return fmt.Errorf("%s[%d].step must be a positive number that no other call or timer has", list, i)
		} else if slices.Min(times) < 0 || slices.Max(times) > maxMillis {
			return fmt.Errorf("%s[%d] has a time that is not between 0 and %d ms", list, i, int64(maxMillis))
		}
		taken[step] = true
		return nil
	}
	for i, c := range d.Calls {
		if err := check("calls", i, c.Step, c.Duration, c.At); err != nil {
			return err
		}
	}
	for i, t := range d.Timers {
		if err := check("timers", i, cmp.Or(t.Step, -1), t.Delay, t.At); err != nil {
			return err
		}
	}
	for i, r := range d.Clock {
		if r.Time.IsZero() {
			return fmt.Errorf(`clock[%d] has no "time"`, i)
		} else if r.Step < 0 || i > 0 && r.Step < d.Clock[i-1].Step {
			return fmt.Errorf("clock[%d].step must not be less than the one before it", i)
		}
	}
	for i, l := range d.Lookups {
		if !slices.Contains(listLookupOps(), l.Op) {
			return fmt.Errorf("lookups[%d].ask must be one of %q", i, listLookupOps())
		} else if l.Input == nil || (l.Answer == nil) == (l.Error == "") {
			return fmt.Errorf(`lookups[%d] must have "input", and exactly one of "answer" and "error"`, i)
		}
	}
	return nil
}

func (r *Recording) readSettings() (err error) {
	r.seed, err = run.ParseSeed(cmp.Or(r.file.Seed, "0"))
	if err != nil {
		return err
	}
	if parseFixedZone(r.file.Zone) == nil {
		if _, err := time.LoadLocation(r.file.Zone); err != nil || r.file.Zone == "Local" {
			return fmt.Errorf(`zone %q is neither a name such as "Europe/Paris" nor an offset such as "+01:00"`, r.file.Zone)
		}
	}
	r.limits = limits.Default()
	// A recording omits default limits, and an earlier default timeout was 2 minutes.
	if earlier := (limits.Limits{Timeout: 2 * time.Minute}); r.file.Expect.isTimeout(&earlier) {
		r.limits.Timeout = earlier.Timeout
	}
	fields := getRecordedLimitFields(&r.limits)
	for key, value := range r.file.Limits {
		field, known := fields[key]
		if !known {
			return fmt.Errorf("limits.%s is not one of %s", key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if value < 1 || value > maxLimitValue {
			return fmt.Errorf("limits.%s is out of range: %d is not between 1 and %d", key, value, int64(maxLimitValue))
		}
		field.setValue(value)
	}
	return nil
}

// parseFixedZone returns the zone for a UTC offset such as +05:30, or nil if name is not an offset.
func parseFixedZone(name string) *time.Location {
	at, err := time.Parse("-07:00", name)
	if err != nil {
		return nil
	}
	_, offset := at.Zone()
	return time.FixedZone(name, offset)
}

// buildJob returns a job for code with the recorded input, seed, time zone and limits.
func (r *Recording) buildJob(code string) interp.Job {
	job := interp.Job{Code: code, Input: rawjson.AppendCompact(nil, r.file.Input), Seed: r.seed, Zone: cmp.Or(r.file.Zone, "UTC"), Limits: &r.limits}
	if parseFixedZone(r.file.Zone) != nil {
		job.Zone = "UTC" // Play sets it
	}
	return job
}

// Limits returns the limits of the recorded run.
func (r *Recording) Limits() limits.Limits { return r.limits }

// ExpectsValue reports whether the expected outcome is a value, not a failure.
func (r *Recording) ExpectsValue() bool { return r.file.Expect != nil && r.file.Expect.Error == nil }

// ExpectedFailure returns the kind and message of the failure that is expected, or "" if none is.
func (r *Recording) ExpectedFailure() string {
	if r.file.Expect == nil || r.ExpectsValue() {
		return ""
	}
	return r.file.Expect.Error.Kind + ": " + r.file.Expect.Error.Message
}
