package session

import (
	"sync"
	"time"

	"github.com/codemode/codemode/internal/lru"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// maxLastRunsPerCaller bounds the total size of one caller's last runs, in units of Limits.SessionState.
// They are stored without a request for it, so many short sessions must not add up.
const maxLastRunsPerCaller = 4

// A Store holds the sessions of every caller, separately for each caller.
type Store struct {
	limits *limits.Limits

	mu      sync.Mutex
	callers map[string]*callerSessions
	sweeper *time.Timer // nil while there is no session
}

type callerSessions struct {
	sessions     *lru.Table[string, *Session]
	lastRunBytes limits.Size
}

// NewStore returns an empty store.
func NewStore(l *limits.Limits) *Store {
	return &Store{limits: l, callers: map[string]*callerSessions{}}
}

// Acquire returns the session of a request, which is not evicted until release is called.
// A one-off request gets a session that is not stored.
func (st *Store) Acquire(request *run.Request) (s *Session, release func()) {
	if request.OneOff {
		return &Session{limits: st.limits, oneOff: true}, func() {}
	}
	id := request.Session
	st.mu.Lock()
	defer st.mu.Unlock()
	caller := st.callers[request.Caller]
	if caller == nil {
		caller = &callerSessions{sessions: lru.New[string](func(s *Session) bool { return s.runCount > 0 })}
		st.callers[request.Caller] = caller
	}
	st.evictSessions(caller)
	s, found := caller.sessions.Get(id)
	if !found {
		s = &Session{limits: st.limits}
		caller.sessions.Add(id, s)
	}
	s.runCount++
	if st.sweeper == nil {
		st.sweeper = time.AfterFunc(st.limits.SessionIdle, st.sweep)
	}
	return s, func() { st.releaseSession(caller, id, s) }
}

func (st *Store) releaseSession(caller *callerSessions, id string, s *Session) {
	st.mu.Lock()
	defer st.mu.Unlock()
	s.runCount--
	s.lastUsed = time.Now()
	caller.sessions.Get(id) // marks it as recently used
	size := s.getLastRunSize()
	caller.lastRunBytes += size - s.countedLastRunSize
	s.countedLastRunSize = size
	st.evictSessions(caller)
	st.evictLastRuns(caller)
}

// evictSessions removes the idle sessions that exceed limits.sessionIdle or limits.sessions, oldest first.
func (st *Store) evictSessions(caller *callerSessions) {
	for {
		id, s, found := caller.sessions.FindOldestIdle()
		if !found || caller.sessions.Len() <= st.limits.Sessions && time.Since(s.lastUsed) < st.limits.SessionIdle {
			return
		}
		caller.sessions.Remove(id)
		caller.lastRunBytes -= s.countedLastRunSize
	}
}

// evictLastRuns clears session.last in the oldest sessions of a caller that exceeds maxLastRunsPerCaller.
func (st *Store) evictLastRuns(caller *callerSessions) {
	maxBytes := maxLastRunsPerCaller * st.limits.SessionState
	if caller.lastRunBytes <= maxBytes {
		return
	}
	// Clearing down to three quarters of the bound keeps this scan rare.
	for _, s := range caller.sessions.Values() {
		if caller.lastRunBytes <= maxBytes*3/4 {
			return
		}
		s.clearLastRun()
		caller.lastRunBytes -= s.countedLastRunSize
		s.countedLastRunSize = 0
	}
}

func (st *Store) sweep() {
	st.mu.Lock()
	defer st.mu.Unlock()
	for name, caller := range st.callers {
		st.evictSessions(caller)
		if caller.sessions.Len() == 0 {
			delete(st.callers, name)
		}
	}
	st.sweeper = nil
	if len(st.callers) > 0 {
		st.sweeper = time.AfterFunc(st.limits.SessionIdle/4, st.sweep)
	}
}

// Close removes every session.
func (st *Store) Close() {
	st.mu.Lock()
	defer st.mu.Unlock()
	clear(st.callers)
	if st.sweeper != nil {
		st.sweeper.Stop()
	}
}
