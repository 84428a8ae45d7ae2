package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/run"
)

// ErrRunning is returned by an operation that requires an ended run.
var ErrRunning = errors.New("the run has not ended")

// A SessionSummary aggregates the stored runs of one session.
type SessionSummary struct {
	ID           string    `json:"id"`
	RunCount     int       `json:"runs"`
	RunningCount int       `json:"running"`
	LastRun      time.Time `json:"lastRun"`
}

// A Page selects up to Limit items of a list that is sorted newest first. Cursor is 0 for the first page, and
// otherwise the nextCursor of the previous page. The last page has a nextCursor of 0.
type Page struct {
	Cursor int64
	Limit  int
}

func (p Page) isAfterCursor(e *entry) bool { return p.Cursor == 0 || e.startSeq < p.Cursor }

func (h *CallerHistory) listEntriesNewestFirst() []*entry {
	return slices.SortedFunc(maps.Values(h.entries), func(x, y *entry) int { return cmp.Compare(y.startSeq, x.startSeq) })
}

// A Filter selects runs. An empty field matches every run.
type Filter struct {
	Session string

	// Query holds words, each of which must occur, in any letter case, in the run's script, id, caller, session, status or error.
	Query string
}

// A searchableRun holds the parts of a run that a Filter reads. They do not change, so it needs no lock.
type searchableRun struct {
	Summary
	startSeq      int64
	code, failure string
}

func (r *searchableRun) containsAll(lowerCaseWords []string) bool {
	if len(lowerCaseWords) == 0 {
		return true
	}
	texts := []string{r.ID, r.Caller, r.Session, r.Status, r.code, r.failure}
	if r.Interrupted {
		texts = append(texts, "interrupted")
	}
	if r.Yielded {
		texts = append(texts, "yielded")
	}
	text := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(lowerCaseWords, func(word string) bool { return !strings.Contains(text, word) })
}

// ListRuns returns a page of the runs that filter matches.
func (h *CallerHistory) ListRuns(filter Filter, page Page) (runs []Summary, nextCursor int64) {
	return selectRuns(h.listSearchableRuns(filter.Session, page), filter.Query, page.Limit)
}

// selectRuns returns the first limit candidates that match query.
func selectRuns(candidates []searchableRun, query string, limit int) (runs []Summary, nextCursor int64) {
	words := strings.Fields(strings.ToLower(query))
	for _, candidate := range candidates {
		if !candidate.containsAll(words) {
			continue
		}
		if len(runs) == limit {
			return runs, nextCursor
		}
		runs = append(runs, candidate.Summary)
		nextCursor = candidate.startSeq
	}
	return runs, 0
}

// listSearchableRuns returns the runs of session, or of all sessions, that follow page.Cursor, newest first.
func (h *CallerHistory) listSearchableRuns(session string, page Page) (runs []searchableRun) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.listEntriesNewestFirst() {
		if !page.isAfterCursor(e) || session != "" && e.record.Session != session {
			continue
		}
		candidate := searchableRun{Summary: e.summarize(), startSeq: e.startSeq, code: e.record.Code}
		if !e.isRunning() && e.record.Failed() {
			candidate.failure = e.record.Outcome.Failure.Kind + ": " + e.record.Outcome.Failure.Message
		}
		runs = append(runs, candidate)
	}
	return runs
}

// ListSessions returns a page of sessions, sorted by the start of their latest run.
func (h *CallerHistory) ListSessions(page Page) (sessions []SessionSummary, nextCursor int64) {
	const onOtherPage = -1
	h.mu.Lock()
	defer h.mu.Unlock()
	indexByID := map[string]int{} // into sessions, or onOtherPage
	hasNextPage := false
	for _, e := range h.listEntriesNewestFirst() {
		id := e.record.Session
		if _, seen := indexByID[id]; !seen {
			indexByID[id] = onOtherPage
			if page.isAfterCursor(e) && len(sessions) < page.Limit {
				indexByID[id] = len(sessions)
				nextCursor = e.startSeq
				sessions = append(sessions, SessionSummary{ID: id, LastRun: e.record.Started})
			} else if page.isAfterCursor(e) {
				hasNextPage = true
			}
		}
		if index := indexByID[id]; index != onOtherPage {
			sessions[index].RunCount++
			if e.isRunning() {
				sessions[index].RunningCount++
			}
		}
	}
	if !hasNextPage {
		nextCursor = 0
	}
	return sessions, nextCursor
}

func (h *CallerHistory) snapshotRun(runID string) (entry, Summary, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	e := h.entries[runID]
	if e == nil {
		return entry{}, Summary{}, newNotFoundError("run", runID)
	}
	return e.takeSnapshot(), e.summarize(), nil
}

// GetRun returns a run. includeData adds its return value and the inputs and results of its calls.
func (h *CallerHistory) GetRun(runID string, includeData bool) (RunView, error) {
	snapshot, summary, err := h.snapshotRun(runID)
	if err != nil {
		return RunView{}, err
	}
	return snapshot.buildView(summary, includeData), nil
}

// GetCall returns one call of a run, with its input and result. callID starts at 1.
func (h *CallerHistory) GetCall(runID string, callID int) (CallView, error) {
	snapshot, _, err := h.snapshotRun(runID)
	if err != nil {
		return CallView{}, err
	}
	if callID < 1 || callID > len(snapshot.calls) {
		return CallView{}, NotFoundError(fmt.Sprintf("%s has no such call: it has %d, numbered from 1", runID, len(snapshot.calls)))
	}
	return snapshot.calls[callID-1].buildView(true), nil
}

// GetRecord returns the record of an ended run, or ErrRunning.
func (h *CallerHistory) GetRecord(runID string) (*run.Record, error) {
	snapshot, _, err := h.snapshotRun(runID)
	if err != nil {
		return nil, err
	}
	if snapshot.isRunning() {
		return nil, ErrRunning
	}
	return snapshot.record, nil
}

// WatchStart returns a channel that receives the summary of run runID when it starts.
// Call it before the run is submitted, and call stop when the channel is no longer needed.
func (h *CallerHistory) WatchStart(runID string) (started <-chan Summary, stop func()) {
	watcher := make(chan Summary, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.startWatchers[runID] = watcher
	return watcher, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.startWatchers, runID)
	}
}

// A Selector matches the run RunID or, if that is empty, all runs of Session.
type Selector struct{ RunID, Session string }

func (s Selector) matches(e *entry) bool {
	if s.RunID != "" {
		return e.id == s.RunID
	}
	return e.record.Session == s.Session
}

// InterruptRuns stops the running runs that selector matches, and returns their count.
func (h *CallerHistory) InterruptRuns(selector Selector) (int, error) {
	interrupts, err := h.findRunning(selector)
	for _, interrupt := range interrupts {
		interrupt()
	}
	return len(interrupts), err
}

// findRunning returns the interrupt function of each running run that selector matches.
// It returns a NotFoundError if selector matches no run, running or ended.
func (h *CallerHistory) findRunning(selector Selector) (interrupts []func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := false
	for _, e := range h.entries {
		if selector.matches(e) {
			found = true
			if e.isRunning() {
				interrupts = append(interrupts, e.interrupt)
			}
		}
	}
	switch {
	case found:
		return interrupts, nil
	case selector.RunID != "":
		return nil, newNotFoundError("run", selector.RunID)
	}
	return nil, newNotFoundError("session", selector.Session)
}

// WaitUntilIdle waits until no run that selector matches is running. idle is false if ctx is done first.
func (h *CallerHistory) WaitUntilIdle(ctx context.Context, selector Selector) (idle bool, err error) {
	if _, err := h.findRunning(selector); err != nil {
		return false, err
	}
	for {
		h.mu.Lock()
		runEnded := h.runEnded.subscribe()
		h.mu.Unlock()
		// An error now means that the runs have ended and were evicted.
		if running, _ := h.findRunning(selector); len(running) == 0 {
			return true, nil
		}
		select {
		case <-runEnded:
		case <-ctx.Done():
			return false, nil
		}
	}
}
