// Package session keeps the state that outlives a run: a session's values, its last run, the tools that a
// person has allowed for it, and the catalog that its model knows.
//
// session.go is one session, values.go has the values that scripts set, lastrun.go has session.last,
// and store.go holds and bounds all sessions.
package session

import (
	"errors"
	"sync"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// entryOverhead counts against the limit for each key, so that empty values are not free.
const entryOverhead = 64

var errOneOff = errors.New("session.set cannot keep anything: this client names no session, so each run has a new one. Return the value instead")

// A Session is the state of one identity of one caller. It is safe for concurrent use.
type Session struct {
	limits *limits.Limits
	oneOff bool

	// Store.mu guards these.
	runCount           int
	lastUsed           time.Time
	countedLastRunSize limits.Size // its share of callerSessions.lastRunBytes

	mu           sync.Mutex
	values       Values
	size         limits.Size
	last         lastRun
	allowed      map[[2]string]string
	knownCatalog *catalog.Catalog
}

// Lookup answers the requests of the script global session.
func (s *Session) Lookup(request run.LookupRequest) ([]byte, error) {
	key, value := KeyAndValue(request.Input)
	s.mu.Lock()
	defer s.mu.Unlock()
	sizeWithoutKey := s.size
	if old, had := s.values[key]; had {
		sizeWithoutKey -= limits.Size(len(key) + len(old) + entryOverhead)
	}
	switch request.Op {
	case run.OpSessionLast:
		return s.last.marshal(), nil
	case run.OpSessionSet:
		size := sizeWithoutKey + limits.Size(len(key)+len(value)+entryOverhead)
		if s.oneOff {
			return nil, errOneOff
		}
		if size > s.limits.SessionState {
			return nil, s.limits.SessionStateError()
		}
		s.size = size
		if s.values == nil {
			s.values = Values{}
		}
	case run.OpSessionDelete:
		s.size = sizeWithoutKey
	}
	return s.values.Apply(request.Op, key, value), nil
}

// Allow lets the session use a tool from now on without asking. approver is not empty.
func (s *Session) Allow(server, tool, approver string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.allowed == nil {
		s.allowed = map[[2]string]string{}
	}
	s.allowed[[2]string{server, tool}] = approver
}

// GetApprover returns the approver that Allow got for the tool, or "" if it was not called.
func (s *Session) GetApprover(server, tool string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.allowed[[2]string{server, tool}]
}

// SwapCatalog records that the session's model knows current, and returns the catalog that it knew before, or nil.
func (s *Session) SwapCatalog(current *catalog.Catalog) *catalog.Catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.knownCatalog
	s.knownCatalog = current
	return previous
}
