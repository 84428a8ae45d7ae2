package upstream

import (
	"errors"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
)

const (
	// rootsRequestTimeout is how long calls wait for the roots/list of a server that is known to send one by itself.
	rootsRequestTimeout = 1500 * time.Millisecond
	rootsPollInterval   = 5 * time.Millisecond
	// rootsSettleTime lets a server apply the roots. It does so asynchronously, and the protocol has no acknowledgement.
	rootsSettleTime = 50 * time.Millisecond
)

// rootsState is what a connection's server knows of instance.roots.
type rootsState struct {
	hasAnswered bool
	answered    string // the last answer to roots/list
	applied     string // calls with these roots need not wait
	isSyncing   bool
}

// sendWaitingCalls sends the waiting calls of i, unless it is starting or its server has yet to apply its roots.
func (s *server) sendWaitingCalls(i *instance) {
	c := i.connection
	if c == nil || c.roots.isSyncing {
		return
	}
	if c.roots.applied != i.roots {
		c.startRootsSync()
		return
	}
	waiting := i.waitingCalls
	i.waitingCalls = nil
	for _, call := range waiting {
		switch {
		case call.completed:
		case s.usesRoots && call.hasUnknownRoots(): // The server asked for roots while it started.
			s.routeCall(call)
		default:
			c.sendCall(call)
		}
	}
}

// startRootsSync tells the server that its roots have changed, and holds calls back until it has applied them.
func (c *connection) startRootsSync() {
	s := c.server
	i := c.owner
	roots := i.roots
	c.roots.isSyncing = true
	isChange := c.roots.hasAnswered && c.roots.answered != roots
	if isChange {
		const method = "notifications/roots/list_changed"
		c.sendOneWay(method, `"method":%q`, method)
	}
	var timeout time.Duration
	if s.asksRootsAtStartup {
		timeout = rootsRequestTimeout
	}
	s.pool.tasks.Go(func() {
		hasAsked := c.awaitRootsApplied(roots, timeout)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		c.roots.isSyncing = false
		c.roots.applied = roots
		if isChange && !hasAsked && !c.hasCalls && !i.detached {
			s.replaceInstance(i, errors.New("it reads its roots only at startup"))
		} else {
			s.sendWaitingCalls(i)
		}
	})
}

// awaitRootsApplied waits up to timeout until the server has been given roots, and then while it applies them.
// A ping shows that the server has processed the messages before it; its result does not matter.
func (c *connection) awaitRootsApplied(roots string, timeout time.Duration) (hasAsked bool) {
	_ = c.sendPing(c.ctx)
	for deadline := time.Now().Add(timeout); !c.hasAnsweredRoots(roots); {
		if time.Now().After(deadline) || !sleep.For(c.ctx, rootsPollInterval) {
			return false
		}
	}
	for range 2 {
		err := c.sendPing(c.ctx)
		sleep.For(c.ctx, rootsSettleTime/2)
		if errors.Is(err, errPingTimeout) {
			break
		}
	}
	return true
}

// hasAnsweredRoots acquires server.mu.
func (c *connection) hasAnsweredRoots(roots string) bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.roots.hasAnswered && c.roots.answered == roots
}

// replaceInstance stops i, and routes its waiting calls to a new instance.
func (s *server) replaceInstance(i *instance, reason error) {
	waiting := i.waitingCalls
	i.waitingCalls = nil
	s.stopInstance(i, reason)
	for _, call := range waiting {
		if !call.completed {
			s.routeCall(call)
		}
	}
}
