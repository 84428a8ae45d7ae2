// Package journal records the calls of a run, so that a later run can resume it without repeating a write.
//
// A journal is an append-only list of records. A run that resumes it appends to the same list, so each of its runs
// names the same, latest state.
//
//	store.go      Store, which opens journals and bounds the ended ones in memory
//	journal.go    Journal: the state of one, and how records change it
//	record.go     the records
//	scope.go      Scope, the journal as one script's dispatcher uses it
//	earlier.go    matching of calls and saved scripts with those of earlier runs
//	summary.go    what the result of a run says of its journal
//	directory.go  persistence, with prune.go for its bounds and undelivered.go for the runs that a client has lost
package journal

import (
	"fmt"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/run"
)

// A Journal is open for one run and its saved scripts. It is safe for concurrent use.
type Journal struct {
	store         *Store
	caller        string
	markerSession *string       // the session of the marker that is not yet written; see undelivered.go
	source        *endedJournal // what it was loaded from, if that was in memory

	mu         sync.Mutex
	records    []record // those that file lacks
	file       *file    // nil until the first write, and without a directory
	size       int
	incomplete string // the reason
	runIDs     []string
	attempt    *attemptRecord // the latest
	scopes     []*Scope
	entries    []entry // entry n is at index n-1
	hasWrites  bool    // some write may have been sent

	earlier     *earlierRuns    // nil unless this run resumes others
	sessionKeys map[string]bool // by lookup key: true if this run has changed the value, false if it has only read it

	inFlightWriteCount int
	stopRun            func(error)
	haltTimer          *time.Timer // set once the script has made a write of unknown outcome
}

// An entry is one call.
type entry struct {
	*callRecord
	state      callState
	result     *stateRecord // set only for the calls that succeeded in earlier runs
	endedAfter int          // the number of entries when its state last changed
	sendCount  int          // of a write
	sentByRun  int          // the index in runIDs of the run that last sent it
	isInFlight bool
	isMatched  bool // this run has made the call
}

// add applies a record and queues it for saving. It requires j.mu.
func (j *Journal) add(r record) {
	j.apply(r)
	if j.incomplete != "" {
		return
	}
	j.records = append(j.records, r)
	if maxSize := 2 * j.store.limits.Result; j.size > int(maxSize) {
		j.incomplete = fmt.Sprintf("the data of its calls exceeded %v (2 × limits.result)", maxSize)
		j.records = []record{{Incomplete: j.incomplete}}
	}
}

func (j *Journal) apply(r record) {
	j.size += r.estimateSize()
	switch {
	case r.Attempt != nil:
		j.attempt = r.Attempt
		j.runIDs = append(j.runIDs, r.Attempt.RunID)
	case r.Scope != nil:
		j.scopes = append(j.scopes, &Scope{journal: j, index: len(j.scopes), record: r.Scope})
	case r.Call != nil:
		j.entries = append(j.entries, entry{callRecord: r.Call, state: stateNotSent})
	case r.State != nil:
		e := &j.entries[r.State.Entry-1]
		e.state = r.State.State
		e.endedAfter = len(j.entries)
		if e.state == stateUnknown {
			e.sendCount++
			e.sentByRun = len(j.runIDs) - 1
		}
		j.hasWrites = j.hasWrites || e.mayHaveWritten()
	case r.FailedScope > 0:
		j.scopes[r.FailedScope].hasFailed = true
	}
}

// save appends the queued records to the journal's file, which it creates if necessary. It requires j.mu.
func (j *Journal) save(durable bool) error {
	if j.file == nil {
		storage := j.store.directory.Load()
		if storage == nil {
			return nil
		}
		created, err := storage.create(j.caller, j.runIDs)
		if err != nil {
			return err
		}
		j.file = created
	}
	if len(j.records) == 0 {
		return nil
	}
	if err := j.file.appendRecords(j.records, durable); err != nil {
		return err
	}
	j.records = nil
	if j.markerSession != nil { // The marker comes last, so that it never names an empty file.
		if err := j.store.directory.Load().addMarker(j.caller, *j.markerSession, j.attempt.Code, j.attempt.RunID); err != nil {
			return err
		}
		j.markerSession = nil
	}
	return nil
}

// GetScript returns the script and input of the run. They are those of the earlier run if the request had none.
func (j *Journal) GetScript() (code string, input []byte) { return j.attempt.Code, j.attempt.Input }

// GetRootScope returns the scope of the run's own script, or nil if j is nil.
func (j *Journal) GetRootScope() *Scope {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.scopes[0]
}

// halt stops the run, once the writes in flight have ended or limits.grace has passed. It requires j.mu.
func (j *Journal) halt() {
	if j.haltTimer == nil {
		j.haltTimer = time.AfterFunc(j.store.limits.Grace, func() { j.stopRun(ErrUnknownOutcome) })
	}
	if j.inFlightWriteCount == 0 {
		j.stopRun(ErrUnknownOutcome)
	}
}

// ReadSession answers a session lookup through read. A value that an earlier run of the journal read keeps that
// value, until this run changes it.
func (j *Journal) ReadSession(request run.LookupRequest, read func(run.LookupRequest) ([]byte, error)) ([]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sessionKeys == nil {
		j.sessionKeys = map[string]bool{}
	}
	name, _ := session.KeyAndValue(request.Input)
	if request.Op == run.OpSessionSet || request.Op == run.OpSessionDelete {
		answer, err := read(request)
		if err == nil {
			j.sessionKeys[string(run.OpSessionGet)+" "+name] = true
			j.sessionKeys[string(run.OpSessionKeys)+" "] = true
		}
		return answer, err
	}
	key := string(request.Op) + " " + name
	isChanged, isKnown := j.sessionKeys[key]
	if j.earlier != nil && !isChanged && j.earlier.lookups[key] != nil {
		return j.earlier.lookups[key], nil
	}
	answer, err := read(request)
	if err == nil && !isKnown && j.incomplete == "" {
		j.sessionKeys[key] = false
		j.add(record{Lookup: &lookupRecord{Key: key, Answer: answer}})
	}
	return answer, err
}
