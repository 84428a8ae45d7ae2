package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// maxIdleTimers limits consecutive timer events with no call between them. In virtual time,
// limits.timeout would never stop a script that waits indefinitely on an interval.
const maxIdleTimers = 1_000_000

var errNotRecorded = errors.New("the script asked for something that was not recorded")

// Replay modes, sent as the first byte of Play's message.
const (
	modeStrict = 's'
	modeAdopt  = 'a' // an unmatched call replaces the input of the recorded call with the same index
)

// A report is the data that Play returns in addition to the script's outcome.
type report struct {
	Mismatch      string         // description of the first unrecorded call or lookup
	UnusedCalls   []int          // indexes of recorded calls that the script did not make
	AdoptedInputs map[int][]byte // inputs, by the index of their call
	MaskedTexts   []string
}

// Play is the worker side of a Player: it runs job against the recording in message, and returns the outcome
// and the encoded report. It may set time.Local, so call it only in a worker process.
func Play(runner *interp.Runner, job interp.Job, message []byte) (run.Outcome, []byte) {
	w := &world{limits: job.Limits, runner: runner, adoptsInputs: message[0] == modeAdopt}
	if err := json.Unmarshal(message[1:], &w.recordingFile, getLenientOptions()); err != nil {
		return run.Outcome{Failure: run.NewFailure(err)}, nil
	}
	if zone := parseFixedZone(w.Zone); zone != nil {
		time.Local = zone
	}
	if w.Expect.isTimeout(w.limits) { // the recorded run may have timed out while computing
		defer time.AfterFunc(w.limits.Timeout+time.Second, func() { runner.Stop(w.limits.TimeoutError()) }).Stop()
	}
	w.buildIndexes()
	outcome := runner.Run(job, w)
	outcome.Trace = run.Trace{}
	for i, used := range w.isCallUsed {
		if !used {
			w.report.UnusedCalls = append(w.report.UnusedCalls, i)
		}
	}
	w.report.MaskedTexts = slices.Compact(slices.Sorted(slices.Values(w.maskedTexts)))
	encoded, _ := json.Marshal(&w.report, getLenientOptions()) // encoding a report cannot fail
	return outcome, encoded
}

// A world implements interp.World from a recording.
type world struct {
	recordingFile
	matcher
	limits       *limits.Limits
	runner       *interp.Runner
	adoptsInputs bool
	report       report

	names             *nameResolver
	callIndexesByKey  map[string][]int // by getCallKey, in recorded order
	maskedCallIndexes []int            // unused calls whose input contains redact.Mask
	isCallUsed        []bool
	answers           map[string][]*lookup
	maskedLookups     []maskedLookup
	store             *sessionStore

	schedule       *schedule
	clock          *clock
	unsettledCalls []string // calls in flight that never settle
	idleTimerCount int
}

func (w *world) buildIndexes() {
	w.matchesMasks = w.Redacted
	w.store = newSessionStore(w.Session)
	w.schedule = newSchedule(&w.recordingFile)
	w.clock = newClock(&w.recordingFile, w.schedule)
	w.isCallUsed = make([]bool, len(w.Calls))
	w.callIndexesByKey = map[string][]int{}
	w.answers = map[string][]*lookup{}
	w.names = newNameResolver(&w.recordingFile)
	for i := range w.Calls {
		c := &w.Calls[i]
		c.Tool = joinToolName(splitToolName(c.Tool))
		if c.Input == nil {
			c.Input = []byte("{}")
		}
		id := getCallKey(c.Tool, c.Raw, parseValue(c.Input))
		w.callIndexesByKey[id] = append(w.callIndexesByKey[id], i)
		if w.matchesMasks && containsMask(id) {
			w.maskedCallIndexes = append(w.maskedCallIndexes, i)
		}
	}
	for i, l := range w.Lookups {
		input := parseValue(l.Input)
		id := string(l.Op) + input.getComparisonKey()
		if w.matchesMasks && w.answers[id] == nil && containsMask(id) {
			w.maskedLookups = append(w.maskedLookups, maskedLookup{l.Op, input, id})
		}
		w.answers[id] = append(w.answers[id], &w.Lookups[i])
	}
}

func getCallKey(tool string, raw bool, input *value) string {
	return tool + "\x00" + string(rawjson.Bool(raw)) + input.getComparisonKey()
}

func (w *world) Start(from run.Call, findLine func() int) error {
	c := call{Tool: w.names.resolveName(from.Namespace, from.Tool), Raw: from.Raw, Input: []byte(from.Input)}
	index := w.findUnusedCall(&c)
	if same := from.ID - 1; index < 0 && w.adoptsInputs && same < len(w.Calls) && !w.isCallUsed[same] && w.Calls[same].Tool == c.Tool {
		index = same
		if w.report.AdoptedInputs == nil {
			w.report.AdoptedInputs = map[int][]byte{}
		}
		w.report.AdoptedInputs[index] = c.Input
	}
	if index < 0 {
		return w.abortWithMismatch(fmt.Sprintf("line %d: %s", findLine(), w.describeCallMismatch(&c)))
	}
	w.isCallUsed[index] = true
	if w.Calls[index].Cancelled {
		w.unsettledCalls = append(w.unsettledCalls, fmt.Sprintf("calls[%d], %s", index, c.String()))
	} else {
		w.schedule.addCall(from.ID, index, &w.Calls[index])
	}
	return nil
}

// findUnusedCall returns the index of the first unused recorded call that matches c, or -1.
func (w *world) findUnusedCall(c *call) int {
	input := parseValue(c.Input)
	id := getCallKey(c.Tool, c.Raw, input)
	for len(w.callIndexesByKey[id]) > 0 {
		index := w.callIndexesByKey[id][0]
		w.callIndexesByKey[id] = w.callIndexesByKey[id][1:]
		if !w.isCallUsed[index] {
			return index
		}
	}
	for len(w.maskedCallIndexes) > 0 && w.isCallUsed[w.maskedCallIndexes[0]] {
		w.maskedCallIndexes = w.maskedCallIndexes[1:]
	}
	for _, index := range w.maskedCallIndexes {
		if recorded := &w.Calls[index]; !w.isCallUsed[index] && recorded.Tool == c.Tool && recorded.Raw == c.Raw && w.equal(parseValue(recorded.Input), input) {
			return index
		}
	}
	return -1
}

// abortWithMismatch stops the run and fails the test, even if the script catches the returned error.
func (w *world) abortWithMismatch(explanation string) error {
	if w.report.Mismatch == "" {
		w.report.Mismatch = explanation
	}
	w.runner.Stop(errNotRecorded)
	return errNotRecorded
}

func (w *world) Next(timer *interp.Timer) (interp.Event, error) {
	s := w.schedule
	stuck := timer == nil && len(s.pendingCalls) == 0
	// Worker startup counts towards limits.timeout, so the recorded script had less than the full timeout.
	if w.Expect.isTimeout(w.limits) && (stuck || len(s.steps) == 0 && len(s.pendingCalls) == 0 && timer.Due > w.limits.Timeout/2) {
		return interp.Event{}, w.limits.TimeoutError()
	} else if stuck {
		return interp.Event{}, w.abortWithMismatch("The script waits for a call that never settled in the recorded run: " + w.unsettledCalls[0])
	}
	settled := s.takeNextEvent(timer)
	if settled != nil {
		w.idleTimerCount = 0
		w.clock.unrecordedReadCount = 0
		return interp.Event{Call: settled.id, Reply: settled.toReply()}, nil
	}
	w.idleTimerCount++
	w.clock.unrecordedReadCount = 0
	if w.idleTimerCount > maxIdleTimers {
		return interp.Event{}, w.limits.TimeoutError()
	}
	return interp.Event{}, nil
}

func (w *world) Now() time.Time { return w.clock.readTime() }

func (w *world) Elapsed() time.Duration { return w.schedule.now }

func (c *call) String() string {
	name := c.Tool
	if c.Raw {
		name += ".raw"
	}
	return name + "(" + cmp.Or(abbreviateJSON(c.Input), "{}") + ")"
}

// describeCallMismatch says how a call differs from the nearest recorded one, preferring those that are not made yet.
func (w *world) describeCallMismatch(c *call) string {
	heading := c.String() + " was not recorded."
	var names []string
	for _, recorded := range w.Calls {
		names = append(names, recorded.Tool)
	}
	tool := c.Tool
	if unusedIndex := slices.Index(w.isCallUsed, false); !slices.Contains(names, tool) {
		if near := fuzzy.Suggest(tool, slices.Compact(slices.Sorted(slices.Values(names))), 1); len(near) > 0 {
			tool = near[0]
		} else if unusedIndex >= 0 {
			tool = names[unusedIndex]
		}
	}
	best := map[bool]*diff{}
	indexes := map[bool]int{} // by whether the call is made
	repeats := 0
	for i, recorded := range w.Calls {
		if recorded.Tool != tool {
			continue
		}
		d := &diff{matcher: &w.matcher}
		d.compare("tool", newStringValue(recorded.Tool), newStringValue(c.Tool))
		d.compare("raw", parseValue(rawjson.Bool(recorded.Raw)), parseValue(rawjson.Bool(c.Raw)))
		d.compare("input", parseValue(recorded.Input), parseValue(c.Input))
		if d.count == 0 {
			repeats++
		} else if used := w.isCallUsed[i]; pickSmallerDiff(best[used], d) == d {
			best[used] = d
			indexes[used] = i
		}
	}
	if repeats > 0 {
		return fmt.Sprintf("%s is made more often than it was recorded (%d×).", c.String(), repeats)
	}
	for _, used := range []bool{false, true} {
		if d := best[used]; d != nil {
			return d.formatWithHeading(fmt.Sprintf("%s The nearest recorded call, calls[%d], differs (- recorded, + now):", heading, indexes[used]))
		}
	}
	return heading
}
