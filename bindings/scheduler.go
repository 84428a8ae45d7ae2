package bindings

import (
	"sync"
	"time"
)

// A scheduler bounds and orders the calls that a run, with its saved scripts, has in flight. Its zero value is ready.
//
// A call joins its lane when it has been checked, which is in the script's order, and keeps that position while it
// waits for approval. It starts when it is approved, is first in the lane, and the lane is below its limit.
type scheduler struct {
	mu           sync.Mutex
	lanes        map[laneKey]*lane
	queuedCount  int           // calls in all lanes that have not started
	queuedSince  time.Time     // when queuedCount became positive
	queuedBefore time.Duration // the time with a positive queuedCount before that
}

// A laneKey identifies the calls that share a concurrency limit: the reads of a server, or its writes to one resource.
type laneKey struct {
	server   string
	isWrite  bool
	resource string
}

type lane struct {
	key          laneKey
	limit        int
	runningCount int
	queue        []*callState
}

// A laneTicket is the state of a call in its lane. scheduler.mu guards it.
type laneTicket struct {
	lane     *lane // nil if the call has no limit
	ready    bool
	running  bool
	released bool
}

// enqueue adds call to the end of a lane that runs at most limit calls at once.
func (s *scheduler) enqueue(call *callState, key laneKey, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call.ticket.released {
		return
	}
	if s.lanes == nil {
		s.lanes = map[laneKey]*lane{}
	}
	l := s.lanes[key]
	if l == nil {
		l = &lane{key: key, limit: limit}
		s.lanes[key] = l
	}
	l.queue = append(l.queue, call)
	call.ticket.lane = l
	s.addQueued(1)
}

// markReady says that call may start, and returns the calls that start now.
func (s *scheduler) markReady(call *callState) []*callState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call.ticket.released {
		return nil
	}
	call.ticket.ready = true
	return s.advanceLane(call.ticket.lane)
}

// release removes a call that has ended from its lane, and returns the calls that start now.
func (s *scheduler) release(call *callState) []*callState {
	s.mu.Lock()
	defer s.mu.Unlock()
	ticket := &call.ticket
	ticket.released = true
	switch {
	case ticket.lane == nil:
		return nil
	case ticket.running:
		ticket.lane.runningCount--
	default:
		s.addQueued(-1) // advanceLane drops it when it is first
	}
	return s.advanceLane(ticket.lane)
}

// advanceLane requires s.mu.
func (s *scheduler) advanceLane(l *lane) (started []*callState) {
	for len(l.queue) > 0 {
		call := l.queue[0]
		if !call.ticket.released {
			if !call.ticket.ready || l.runningCount >= l.limit {
				break
			}
			call.ticket.running = true
			l.runningCount++
			s.addQueued(-1)
			started = append(started, call)
		}
		l.queue[0] = nil
		l.queue = l.queue[1:]
	}
	if len(l.queue) == 0 && l.runningCount == 0 {
		delete(s.lanes, l.key)
	}
	return started
}

// addQueued requires s.mu.
func (s *scheduler) addQueued(delta int) {
	if s.queuedCount == 0 {
		s.queuedSince = time.Now()
	}
	s.queuedCount += delta
	if s.queuedCount == 0 {
		s.queuedBefore += time.Since(s.queuedSince)
	}
}

// getQueuedTime returns for how long, in total, some call has waited in a lane.
func (s *scheduler) getQueuedTime() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queuedCount > 0 {
		return s.queuedBefore + time.Since(s.queuedSince)
	}
	return s.queuedBefore
}
