package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/timeline"
	"github.com/codemode/codemode/run"
)

var errInvalidRecord = errors.New("its journal is damaged: a record refers to a call or script that it lacks")

// earlierRuns indexes what the earlier runs of a journal did. A nil *earlierRuns matches nothing.
type earlierRuns struct {
	journal  *Journal
	isEdited bool // this run's script or input differs from that of an earlier run

	entriesByKey map[matchKey][]int // entry numbers, in order of occurrence
	scopesByKey  map[matchKey][]*Scope
	failedScopes map[matchKey][]*Scope // the key has no input
	lookups      map[string][]byte
	attempts     []*attemptRecord
	reusedCount  int
}

// A matchKey is what must be equal for two calls to match.
type matchKey struct {
	scope        int // anyScope in the second index of writes
	server, tool string
	input        [sha256.Size]byte
}

const anyScope = -1

// hashInput ignores key order and the notation of strings and numbers.
func hashInput(input []byte) [sha256.Size]byte { return sha256.Sum256(rawjson.ComparisonKey(input)) }

// load applies the records of earlier runs to an empty journal. It fails if they are incomplete or inconsistent.
func (j *Journal) load(records []record) error {
	earlier := &earlierRuns{journal: j, lookups: map[string][]byte{}}
	streams := map[int][]byte{} // of the current attempt, by scope
	for _, r := range records {
		if r.Incomplete != "" {
			return errors.New("its journal is incomplete, because " + r.Incomplete)
		}
		if !j.isValidRecord(r) {
			return errInvalidRecord
		}
		j.apply(r)
		switch {
		case r.Attempt != nil:
			earlier.attempts = append(earlier.attempts, r.Attempt)
			if err := j.mergeTimelines(streams); err != nil {
				return err
			}
		case r.Timeline != nil:
			streams[r.Timeline.Scope] = append(streams[r.Timeline.Scope], r.Timeline.Stream...)
		case r.State != nil:
			j.entries[r.State.Entry-1].result = r.State
		case r.Lookup != nil:
			earlier.lookups[r.Lookup.Key] = r.Lookup.Answer
		}
	}
	if j.attempt == nil || len(j.scopes) == 0 {
		return errInvalidRecord
	}
	j.earlier = earlier
	return j.mergeTimelines(streams)
}

func (j *Journal) isValidRecord(r record) bool {
	isScope := func(index int) bool { return index >= 0 && index < len(j.scopes) }
	if r.State != nil {
		hasResult := len(r.State.Raw)+len(r.State.Value) > 0
		return r.State.Entry >= 1 && r.State.Entry <= len(j.entries) && hasResult == (r.State.State == stateSucceeded)
	}
	return (r.Timeline == nil || isScope(r.Timeline.Scope)) && (r.Call == nil || isScope(r.Call.Scope)) && (r.FailedScope == 0 || isScope(r.FailedScope))
}

// mergeTimelines moves the streams of one attempt into the timelines of their scopes.
func (j *Journal) mergeTimelines(streams map[int][]byte) error {
	for index, stream := range streams {
		decoded, err := timeline.Decode(stream)
		if err != nil {
			return fmt.Errorf("its journal is incomplete, because %w", err)
		}
		scope := j.scopes[index]
		scope.earlierTimeline = scope.earlierTimeline.Merge(decoded)
	}
	clear(streams)
	return nil
}

// decideWrites applies Request.Skip and Request.Resend. A write whose outcome is known keeps it.
func (j *Journal) decideWrites(request *run.Request) error {
	skip := request.Skip
	resend := request.Resend
	for _, number := range slices.Concat(skip, resend) {
		if number < 1 || number > len(j.entries) || !j.entries[number-1].IsWrite {
			return fmt.Errorf("it has no write number %d to skip or resend", number)
		}
		if slices.Contains(skip, number) && slices.Contains(resend, number) {
			return fmt.Errorf("write %d is in both skip and resend", number)
		}
	}
	for _, number := range slices.Concat(skip, resend) {
		e := &j.entries[number-1]
		if e.state != stateUnknown {
			continue
		}
		// If a run after request.Resume has resent the write, this is a repeat of that run's request, and no new decision.
		isResendUsed := e.sendCount > 1 && e.sentByRun > slices.Index(j.runIDs, request.Resume)
		if slices.Contains(skip, number) {
			e.result = &stateRecord{Entry: number, State: stateSucceeded, Value: []byte("null")}
			j.add(record{State: e.result})
		} else if !isResendUsed {
			j.add(record{State: &stateRecord{Entry: number, State: stateNotSent}})
		}
	}
	return nil
}

// buildIndexes must follow load and the attemptRecord of this run.
func (e *earlierRuns) buildIndexes() {
	j := e.journal
	e.isEdited = slices.ContainsFunc(e.attempts, func(a *attemptRecord) bool {
		return a.Code != j.attempt.Code || !bytes.Equal(a.Input, j.attempt.Input)
	})
	e.entriesByKey = map[matchKey][]int{}
	for index, current := range j.entries {
		key := matchKey{current.Scope, current.Server, current.Tool, hashInput(current.Input)}
		// A failed call that the script then retried must not be sent again: the retry stands for it.
		queue := e.entriesByKey[key]
		for len(queue) > 0 && j.entries[queue[len(queue)-1]-1].wasFailedBefore(index) {
			queue = queue[:len(queue)-1]
		}
		e.entriesByKey[key] = append(queue, index+1)
		if current.mayHaveWritten() {
			key.scope = anyScope
			e.entriesByKey[key] = append(e.entriesByKey[key], index+1)
		}
	}
	e.scopesByKey = map[matchKey][]*Scope{}
	e.failedScopes = map[matchKey][]*Scope{}
	for _, scope := range j.scopes[1:] {
		key := matchKey{scope: scope.record.Parent, tool: scope.record.Name}
		if scope.hasFailed {
			e.failedScopes[key] = append(e.failedScopes[key], scope)
		}
		key.input = hashInput(scope.record.Input)
		e.scopesByKey[key] = append(e.scopesByKey[key], scope)
	}
}

// wasFailedBefore reports whether the call had failed before the script made the one at index.
func (e *entry) wasFailedBefore(index int) bool {
	return e.state == stateFailed && e.endedAfter <= index
}

func (e *entry) mayHaveWritten() bool {
	return e.IsWrite && (e.state == stateSucceeded || e.state == stateUnknown)
}

// takeEntry returns the number of the first unmatched entry for a call in scope, or 0.
func (e *earlierRuns) takeEntry(scope *Scope, tool *catalog.Entry, input []byte) int {
	if e == nil {
		return 0
	}
	key := matchKey{scope.index, tool.Server, tool.Name, hashInput(input)}
	if queue := e.trimMatched(key); len(queue) > 0 {
		return queue[0]
	}
	// An edit may have moved a write into or out of a saved script, or changed the input of that script.
	key.scope = anyScope
	for _, number := range e.trimMatched(key) {
		candidate := &e.journal.entries[number-1]
		owner := e.journal.scopes[candidate.Scope]
		if !candidate.isMatched && (!owner.isEntered || owner.index == 0 && scope.isNew && e.isEdited) {
			return number
		}
	}
	return 0
}

func (e *earlierRuns) trimMatched(key matchKey) []int {
	queue, found := e.entriesByKey[key]
	for len(queue) > 0 && e.journal.entries[queue[0]-1].isMatched {
		queue = queue[1:]
	}
	if found {
		e.entriesByKey[key] = queue
	}
	return queue
}

// takeScope returns the scope of an earlier call of a saved script with the same input. If there is none and the
// script was edited, it returns that of a call that failed, since the edit may have corrected its input.
func (e *earlierRuns) takeScope(parent int, name string, input []byte) *Scope {
	if e == nil {
		return nil
	}
	scope := takeFirstUnentered(e.scopesByKey, matchKey{scope: parent, tool: name, input: hashInput(input)})
	if scope == nil && e.isEdited {
		return takeFirstUnentered(e.failedScopes, matchKey{scope: parent, tool: name})
	}
	return scope
}

func takeFirstUnentered(scopesByKey map[matchKey][]*Scope, key matchKey) *Scope {
	for len(scopesByKey[key]) > 0 {
		scope := scopesByKey[key][0]
		scopesByKey[key] = scopesByKey[key][1:]
		if !scope.isEntered {
			return scope
		}
	}
	return nil
}
