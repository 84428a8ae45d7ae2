package upstream

import (
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxTrackedSessions is the capacity of server.usedInstances.
const maxTrackedSessions = 10_000

// An instanceRecord is what a session remembers of the instance that it last used. It outlives the instance.
type instanceRecord struct {
	closeReason string // empty while the instance runs
	isStateless bool   // the server keeps no state for a connection
}

// recordInstanceUse remembers that the session of call may have state in its instance.
func (s *server) recordInstanceUse(call *callState) {
	if s.usedInstances == nil {
		s.usedInstances, _ = simplelru.NewLRU[string, *instanceRecord](maxTrackedSessions, nil) // it fails only for a size of zero
	}
	s.usedInstances.Add(call.Session, call.instance.record)
}

// reportLostState adds a notice to call, once, if its session last used another instance.
func (s *server) reportLostState(call *callState) {
	if s.usedInstances == nil {
		return
	}
	previous, found := s.usedInstances.Peek(call.Session)
	if !found || previous == call.instance.record {
		return
	}
	s.usedInstances.Remove(call.Session)
	switch {
	case previous.isStateless:
	case s.PerSession:
		call.addNotice(fmt.Sprintf("This session's instance of server %q was closed (%s), so its earlier state is gone. This call ran on a new one.", s.Name, previous.closeReason))
	case previous.closeReason == "":
		call.addNotice(fmt.Sprintf("Because of its roots, this session now uses another instance of server %q, which lacks the state that the earlier one kept in memory.", s.Name))
	default:
		call.addNotice(fmt.Sprintf("Server %q has restarted since this session last used it (%s), so any state that it kept in memory is gone.", s.Name, previous.closeReason))
	}
}
