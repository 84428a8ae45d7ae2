package history

import (
	"cmp"
	"slices"
)

// AllCallers reads across the histories of all callers. Only an operator's request may use it.
type AllCallers []*CallerHistory

// ListCallers returns the histories of all callers.
func (s *Store) ListCallers() (all AllCallers) {
	for _, h := range s.callers.Range {
		all = append(all, h.(*CallerHistory))
	}
	return all
}

// FindOwner returns the history that has the run runID or the pending permission request questionID, or nil.
func (all AllCallers) FindOwner(runID, questionID string) *CallerHistory {
	for _, h := range all {
		if h.hasItem(runID, questionID) {
			return h
		}
	}
	return nil
}

func (h *CallerHistory) hasItem(runID, questionID string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.entries[runID] != nil || slices.ContainsFunc(h.questions, func(q *pendingQuestion) bool { return q.ID == questionID && q.IsPermission() })
}

// IsPermission reports whether q is a permission request, and not a server's question.
func (q *Question) IsPermission() bool { return q.Kind == kindPermission }

// LastSeq returns a number that increases with every change to a run or question.
func (all AllCallers) LastSeq() (sum int64) {
	for _, h := range all {
		sum += h.LastSeq()
	}
	return sum
}

// ListQuestions is CallerHistory.ListQuestions across callers.
func (all AllCallers) ListQuestions(session string) (questions []Question) {
	for _, h := range all {
		questions = append(questions, h.ListQuestions(session)...)
	}
	slices.SortFunc(questions, func(a, b Question) int { return cmp.Or(a.Asked.Compare(b.Asked), cmp.Compare(a.ID, b.ID)) })
	return questions
}

// ListRuns is CallerHistory.ListRuns across callers. Sequence numbers are per caller, so its cursor is a start time.
func (all AllCallers) ListRuns(filter Filter, page Page) (runs []Summary, nextCursor int64) {
	var candidates []searchableRun
	for _, h := range all {
		candidates = append(candidates, h.listSearchableRuns(filter.Session, Page{})...)
	}
	slices.SortFunc(candidates, func(a, b searchableRun) int {
		return cmp.Or(cmp.Compare(b.Started.UnixNano(), a.Started.UnixNano()), cmp.Compare(b.ID, a.ID))
	})
	for i := range candidates {
		candidates[i].startSeq = candidates[i].Started.UnixNano()
		if i > 0 { // Runs can share a start time, and a cursor must separate them.
			candidates[i].startSeq = min(candidates[i].startSeq, candidates[i-1].startSeq-1)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(r searchableRun) bool { return page.Cursor != 0 && r.startSeq >= page.Cursor })
	return selectRuns(candidates, filter.Query, page.Limit)
}
