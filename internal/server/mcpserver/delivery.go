package mcpserver

import "sync"

// A delivery is the sending of the result of a run that made a write. A nil *delivery does nothing.
type delivery struct {
	server *Server
	run    *trackedRun

	mu          sync.Mutex
	isSettled   bool   // markSent has no further effect
	undoMarking func() // the result of Options.OnDelivered
}

// trackDelivery returns the delivery of the result for w, or nil.
//
// A crash can fall between the call of OnDelivered and the response, in either order. A session that the client names
// can tell a retry from a new script, so there the call comes last.
func (s *Server) trackDelivery(w *waiter) *delivery {
	if !w.run.monitor.hasWrites() {
		return nil
	}
	d := &delivery{server: s, run: w.run}
	if w.call.session == w.call.sessionID {
		d.markSent()
	}
	return d
}

// markSent must be called when the transport has taken the result.
func (d *delivery) markSent() {
	if d == nil || d.server.OnDelivered == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.isSettled {
		d.isSettled = true
		d.undoMarking = d.server.OnDelivered(d.run.caller, d.run.id)
	}
}

// markIgnored records that the client's cancellation has crossed the result, which the client therefore discards.
func (d *delivery) markIgnored() {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isSettled = true
	if d.undoMarking != nil {
		d.undoMarking()
	}
	d.server.runs.restoreLost(d.run)
}
