package journal

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// The bounds on one caller's ended journals in memory. Those of runs that failed after a write are bounded separately
// from the rest, by 2 × limits.result, so that other runs do not evict them.
const (
	maxJournalsInMemory = 200
	maxOtherBytes       = 4 << 20
	maxResumableAge     = 24 * time.Hour

	sweepInterval = 10 * time.Minute
)

// The reasons why a run cannot be resumed, and why a resumed run stops.
var (
	ErrNotFound = errors.New("this caller has no journal of that run. The id is wrong, the run made no write, " +
		`its journal has expired, or codemode has restarted without "history" in its configuration`)
	ErrRunning        = errors.New("it is still running, or another run is resuming it")
	ErrUnknownOutcome = errors.New("the script repeats a write whose outcome is unknown, so the run stopped before sending it")

	errDecisionWithoutResume = errors.New("skip and resend apply only together with resume")
)

// A Store opens journals, and keeps the ended ones: in its directory if it has one and they have a write, and
// otherwise in memory.
type Store struct {
	limits            *limits.Limits
	log               *slog.Logger
	savedScriptServer string
	directory         atomic.Pointer[directory]

	mu       sync.Mutex
	byCaller map[string]*callerJournals
	sweeper  *time.Timer // nil while there is no journal in memory
}

type callerJournals struct{ resumable, other journalList }

// A journalList holds ended journals, oldest first.
type journalList struct {
	journals []*endedJournal
	size     int
}

type endedJournal struct {
	runIDs  []string
	records []record
	size    int
	ended   time.Time
	isOpen  bool // a run is resuming it
}

// NewStore returns a store without a directory. savedScriptServer names the server of the saved scripts, if there is one.
func NewStore(l *limits.Limits, log *slog.Logger, savedScriptServer string) *Store {
	return &Store{limits: l, log: log, savedScriptServer: savedScriptServer, byCaller: map[string]*callerJournals{}}
}

// SetDirectory makes the store persist journals below historyDirectory, unless that is empty or it has a directory.
func (s *Store) SetDirectory(historyDirectory string) {
	if historyDirectory != "" {
		s.directory.CompareAndSwap(nil, newDirectory(historyDirectory))
	}
}

// Open returns a new journal for request, or that of request.Resume. request.ID must be set. stopRun must not block.
// The caller must call Journal.Close.
func (s *Store) Open(request *run.Request, stopRun func(error)) (*Journal, error) {
	j := &Journal{store: s, caller: request.Caller, stopRun: stopRun}
	if request.TracksDelivery && s.directory.Load() != nil {
		j.markerSession = new(getDurableSession(request))
	}
	attempt := &attemptRecord{RunID: request.ID, Code: request.Code, Input: request.Input}
	if request.Resume != "" {
		if err := j.resume(request, attempt); err != nil {
			j.release()
			return nil, err
		}
	} else if len(request.Skip)+len(request.Resend) > 0 {
		return nil, errDecisionWithoutResume
	} else {
		j.records = make([]record, 0, 8)
		j.add(record{Attempt: attempt})
		j.add(record{Scope: &scopeRecord{Seed: run.NewSeed()}})
	}
	j.scopes[0].isEntered = true
	return j, nil
}

func (j *Journal) resume(request *run.Request, attempt *attemptRecord) error {
	records, err := j.acquireRecords(request.Resume)
	if err != nil {
		return err
	}
	if err := j.load(records); err != nil {
		return err
	}
	attempt.Code = cmp.Or(attempt.Code, j.attempt.Code)
	if len(attempt.Input) == 0 {
		attempt.Input = j.attempt.Input
	}
	j.add(record{Attempt: attempt})
	if err := j.decideWrites(request); err != nil {
		return err
	}
	j.earlier.buildIndexes()
	if j.file == nil {
		return nil
	}
	if err := errors.Join(j.file.addRunID(request.ID), j.save(false)); err != nil {
		return fmt.Errorf("its journal cannot be written: %w", err)
	}
	j.store.MarkDelivered(j.caller, j.runIDs[:len(j.runIDs)-1]...)
	return nil
}

// acquireRecords returns the records of the journal that has runID, and excludes other runs from it until release.
func (j *Journal) acquireRecords(runID string) (records []record, err error) {
	s := j.store
	s.mu.Lock()
	ended := s.byCaller[j.caller].find(runID)
	isAcquired := ended != nil && !ended.isOpen
	if isAcquired {
		ended.isOpen = true
	}
	s.mu.Unlock()
	storage := s.directory.Load()
	switch {
	case isAcquired:
		j.source = ended
		j.records = slices.Clip(ended.records)
		return ended.records, nil
	case ended != nil:
		return nil, ErrRunning
	case storage == nil:
		return nil, ErrNotFound
	}
	j.file, records, err = storage.open(j.caller, runID)
	return records, err
}

// release lets other runs resume the journal as it was last saved.
func (j *Journal) release() {
	if j.file != nil {
		j.file.close()
	}
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	if j.source != nil {
		j.source.isOpen = false
	}
}

// Close ends the run of the journal, all of whose calls must have ended. It does nothing if j is nil.
func (j *Journal) Close(failed bool) Summary {
	if j == nil {
		return Summary{}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.haltTimer != nil {
		j.haltTimer.Stop()
		failed = true
	}
	summary := j.summarize()
	var ended *endedJournal
	if j.file != nil {
		if err := j.save(false); err != nil {
			j.store.log.Warn("the end of a journal was not saved", "run", j.attempt.RunID, "error", err)
		}
		if !failed {
			j.file.expireEarly()
		}
		j.file.close()
	} else if failed || j.hasWrites || len(j.scopes) > 1 {
		ended = &endedJournal{runIDs: j.runIDs, records: j.records, size: j.size, ended: time.Now()}
		if j.incomplete != "" {
			ended.size = recordOverhead
		}
	}
	if ended != nil || j.source != nil {
		j.store.replace(j.caller, j.source, ended, failed && summary.HasWrites)
	}
	return summary
}

// replace removes previous and adds ended. Either may be nil.
func (s *Store) replace(caller string, previous, ended *endedJournal, isResumable bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	journals := s.byCaller[caller]
	if journals == nil {
		journals = &callerJournals{}
		s.byCaller[caller] = journals
	}
	if previous != nil {
		isPrevious := func(other *endedJournal) bool { return other == previous }
		journals.resumable.removeIf(isPrevious)
		journals.other.removeIf(isPrevious)
	}
	switch {
	case ended == nil:
	case isResumable:
		journals.resumable.add(ended, 2*int(s.limits.Result))
	default:
		journals.other.add(ended, maxOtherBytes)
	}
	if s.sweeper == nil {
		s.sweeper = time.AfterFunc(sweepInterval, s.sweep)
	}
}

// add evicts the oldest journals until the bounds hold.
func (l *journalList) add(ended *endedJournal, maxBytes int) {
	if ended.size > maxBytes {
		ended.records = []record{{Incomplete: fmt.Sprintf("the journal of a run that did not fail after a write is kept only up to %v", limits.Size(maxBytes))}}
		ended.size = recordOverhead
	}
	l.journals = append(l.journals, ended)
	l.size += ended.size
	for len(l.journals) > maxJournalsInMemory || l.size > maxBytes {
		l.size -= l.journals[0].size
		l.journals[0] = nil
		l.journals = l.journals[1:]
	}
}

func (c *callerJournals) find(runID string) *endedJournal {
	if c == nil {
		return nil
	}
	for _, ended := range slices.Concat(c.resumable.journals, c.other.journals) {
		if slices.Contains(ended.runIDs, runID) {
			return ended
		}
	}
	return nil
}

func (l *journalList) removeIf(matches func(*endedJournal) bool) {
	l.journals = slices.DeleteFunc(l.journals, matches)
	l.size = 0
	for _, ended := range l.journals {
		l.size += ended.size
	}
}

func (s *Store) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for caller, journals := range s.byCaller {
		journals.resumable.removeIf(func(ended *endedJournal) bool { return time.Since(ended.ended) > maxResumableAge })
		journals.other.removeIf(func(ended *endedJournal) bool { return time.Since(ended.ended) > s.limits.SessionIdle })
		if len(journals.resumable.journals)+len(journals.other.journals) == 0 {
			delete(s.byCaller, caller)
		}
	}
	s.sweeper = nil
	if len(s.byCaller) > 0 {
		s.sweeper = time.AfterFunc(sweepInterval, s.sweep)
	}
}

// Close removes the journals in memory.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.byCaller)
	if s.sweeper != nil {
		s.sweeper.Stop()
	}
}
