package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/codemode/codemode/limits"
)

const (
	// The bounds on the ended runs that are kept for one caller.
	maxRetainedResults     = 256
	maxRetainedResultBytes = 64 << 20

	// minRetryDelay separates a client's retry from copies of one script that are sent to run in parallel.
	minRetryDelay = 200 * time.Millisecond

	maxMentionedRuns = 5 // in one result
)

// A runState is what the client knows of a run, and whether it still waits for it.
type runState struct {
	yielded     bool // the client has received the run's id
	lost        bool // the run's request was cancelled or disconnected before it had any response
	collected   bool // the client has received the result, or a later run has taken over
	mentioned   bool // another result of the session has reported the run's end or loss
	hasParallel bool // the session started the same script within minRetryDelay
	abandoned   bool // it is running, and no request has waited for it for half of limits.yield
	isSuspended bool // its latest response was a round of questions

	timer *time.Timer // calls markAbandoned, or removes an ended run
}

// A runTable holds the runs whose results may still be requested, by caller.
type runTable struct {
	limits  *limits.Limits
	running sync.WaitGroup

	mu        sync.Mutex
	byCaller  map[string][]*trackedRun // oldest first
	abandoned []*trackedRun            // oldest first
}

// getRun returns the run of caller with id, or nil.
func (t *runTable) getRun(caller, id string) *trackedRun {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.findRun(caller, id)
}

func (t *runTable) findRun(caller, id string) *trackedRun {
	for _, r := range t.byCaller[caller] {
		if r.id == id {
			return r
		}
	}
	return nil
}

// attachOrAdd makes w wait for an earlier run of the same script whose result the session has not received, or else
// adds r and makes w wait for that. lost is such a run that was stopped or has failed, which r replaces.
func (t *runTable) attachOrAdd(w *waiter, r *trackedRun) (lost *trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, earlier := range t.byCaller[r.caller] {
		isSameSession := earlier.session == r.session || earlier.oneOff && r.oneOff && earlier.lost
		if earlier.collected || !isSameSession || !earlier.arguments.equal(&r.arguments) {
			continue
		}
		earlier.stopIfCancelled()
		if earlier.needsRestart() {
			lost = earlier
			break
		}
		mayBeParallel := len(earlier.waiters) > 0 && !earlier.yielded && r.arguments.resume == ""
		if mayBeParallel && (earlier.hasParallel || r.started.Sub(earlier.started) < minRetryDelay) {
			earlier.hasParallel = true
			r.hasParallel = true
			continue
		}
		w.isRetry = true
		t.attachLocked(w, earlier)
		return nil
	}
	if lost != nil {
		lost.collected = true
	}
	if r.arguments.resume != "" {
		if resumed := t.findRun(r.caller, r.arguments.resume); resumed != nil && resumed.hasEnded() {
			resumed.collected = true
		}
	}
	t.byCaller[r.caller] = append(t.byCaller[r.caller], r)
	t.running.Add(1)
	t.attachLocked(w, r)
	return lost
}

// restoreLost marks an ended run as not collected: its result was discarded, or the run that took it over did not start.
func (t *runTable) restoreLost(lost *trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	lost.collected = false
	if t.findRun(lost.caller, lost.id) == nil {
		t.byCaller[lost.caller] = append(t.byCaller[lost.caller], lost)
	}
	t.updateUnattended(lost)
}

// stopIfCancelled marks r as lost if its only request has been cancelled, which that request may not have noticed yet.
// It requires runTable.mu.
func (r *trackedRun) stopIfCancelled() {
	if !r.yielded && len(r.waiters) == 1 && r.waiters[0].ctx.Err() != nil {
		r.lost = true
		r.stop(context.Cause(r.waiters[0].ctx))
	}
}

// needsRestart reports whether sending the script of r again must start a run, instead of collecting r.
// It requires runTable.mu.
func (r *trackedRun) needsRestart() bool {
	if !r.hasEnded() {
		return r.lost
	}
	return r.interrupted || r.result.isError && !r.yielded
}

func (t *runTable) attach(w *waiter, r *trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attachLocked(w, r)
}

func (t *runTable) attachLocked(w *waiter, r *trackedRun) {
	w.run = r
	r.isSuspended = false
	r.addWaiter(w)
	if !r.hasEnded() {
		t.clearAbandoned(r)
	}
}

// A responseKind says what a request that has stopped waiting has told its client.
type responseKind int

const (
	noResponse responseKind = iota
	resultResponse
	yieldResponse
	questionsResponse
)

// detach removes w from its run. It returns true if no client can know of the run any longer, so that it must stop.
func (t *runTable) detach(w *waiter, response responseKind) (isLost bool) {
	r := w.run
	t.mu.Lock()
	defer t.mu.Unlock()
	r.removeWaiter(w)
	switch response {
	case resultResponse:
		r.collected = true
	case yieldResponse:
		r.yielded = true
	case questionsResponse:
		r.isSuspended = true
	case noResponse:
		isLost = !r.yielded && !r.collected && len(r.waiters) == 0
		r.lost = r.lost || isLost
	}
	t.updateUnattended(r)
	return isLost
}

// endRun publishes the result of r.
func (t *runTable) endRun(r *trackedRun) {
	defer t.running.Done()
	t.mu.Lock()
	defer t.mu.Unlock()
	close(r.done)
	t.clearAbandoned(r)
	t.updateUnattended(r)
}

// updateUnattended removes r or starts its timer, if no request waits for it.
func (t *runTable) updateUnattended(r *trackedRun) {
	switch {
	case len(r.waiters) > 0:
	case !r.hasEnded():
		r.setTimer(t.limits.Yield/2, func() { t.markAbandoned(r) })
	case !r.yielded && (r.collected || !r.monitor.hasWrites()):
		t.removeLocked(r)
	default:
		r.setTimer(t.limits.SessionIdle, func() { t.remove(r) })
		t.evictResults(r.caller)
	}
}

// setTimer requires runTable.mu.
func (r *trackedRun) setTimer(delay time.Duration, expire func()) {
	r.stopTimer()
	r.timer = time.AfterFunc(delay, expire)
}

func (r *trackedRun) stopTimer() {
	if r.timer != nil {
		r.timer.Stop()
	}
}

func (t *runTable) clearAbandoned(r *trackedRun) {
	r.stopTimer()
	if r.abandoned {
		r.abandoned = false
		t.abandoned = slices.DeleteFunc(t.abandoned, func(other *trackedRun) bool { return other == r })
	}
}

// markAbandoned counts r among the runs that nobody waits for. If those occupy more than half of limits.runs, it stops
// the oldest of the caller that has the most.
func (t *runTable) markAbandoned(r *trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.abandoned || len(r.waiters) > 0 || r.hasEnded() {
		return
	}
	r.abandoned = true
	t.abandoned = append(t.abandoned, r)
	maxAbandoned := t.limits.Runs / 2
	if len(t.abandoned) <= maxAbandoned {
		return
	}
	countByCaller := map[string]int{}
	for _, other := range t.abandoned {
		countByCaller[other.caller]++
	}
	evicted := slices.MaxFunc(t.abandoned, func(a, b *trackedRun) int { return countByCaller[a.caller] - countByCaller[b.caller] })
	t.clearAbandoned(evicted)
	evicted.stop(fmt.Errorf("the run was stopped: no request was waiting for it, and at most %d such runs (half of limits.runs) may continue", maxAbandoned))
}

// evictResults removes ended runs of caller until the bounds hold: collected ones first, and then the oldest.
func (t *runTable) evictResults(caller string) {
	var collected, uncollected []*trackedRun
	totalBytes := 0
	for _, r := range t.byCaller[caller] {
		if !r.hasEnded() {
			continue
		}
		totalBytes += r.estimateSize()
		if r.collected {
			collected = append(collected, r)
		} else {
			uncollected = append(uncollected, r)
		}
	}
	ended := slices.Concat(collected, uncollected)
	for len(ended) > maxRetainedResults || len(ended) > 1 && totalBytes > maxRetainedResultBytes {
		totalBytes -= ended[0].estimateSize()
		t.removeLocked(ended[0])
		ended = ended[1:]
	}
}

// estimateSize returns the approximate number of bytes that an ended run retains.
func (r *trackedRun) estimateSize() int {
	size := len(r.arguments.code) + 2*maxRetainedInputSize*r.monitor.countWrites()
	for _, block := range r.result.content {
		size += len(block.Text) + len(block.Data)
	}
	return size
}

func (t *runTable) remove(r *trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removeLocked(r)
}

func (t *runTable) removeLocked(r *trackedRun) {
	r.stopTimer()
	t.byCaller[r.caller] = slices.DeleteFunc(t.byCaller[r.caller], func(other *trackedRun) bool { return other == r })
	if len(t.byCaller[r.caller]) == 0 {
		delete(t.byCaller, r.caller)
	}
}

// takeUnmentioned returns the other runs of w's session that have ended uncollected or are lost, each only once.
func (t *runTable) takeUnmentioned(w *waiter) (runs []*trackedRun) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byCaller[w.call.caller] {
		isUnknown := !r.collected && !r.mentioned && len(r.waiters) == 0 && (r.lost || r.hasEnded())
		if isUnknown && r != w.run && r.session == w.call.session && len(runs) < maxMentionedRuns {
			r.mentioned = true
			runs = append(runs, r)
		}
	}
	return runs
}

// stopRuns stops the runs for which matches returns true. matches may read a runState.
func (t *runTable) stopRuns(cause error, matches func(*trackedRun) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, runs := range t.byCaller {
		for _, r := range runs {
			if matches(r) {
				r.stop(cause)
			}
		}
	}
}
