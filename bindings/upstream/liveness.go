package upstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/bindings/internal/transport"
)

const (
	maxQuietTime = 3 * time.Second // Status pings a server that has sent nothing for longer
	pingTimeout  = 2 * time.Second
)

var errPingTimeout = fmt.Errorf("no response to a ping within %v", pingTimeout)

// livenessState is what a connection knows of whether its server responds.
type livenessState struct {
	lastMessageAt time.Time
	isSuspect     bool          // a call was aborted after lastMessageAt
	pingEnded     chan struct{} // closed when the ping in flight has ended; nil if there is none
	pingErr       error         // of a ping after lastMessageAt
}

func (l *livenessState) recordMessage() {
	l.lastMessageAt = time.Now()
	l.isSuspect = false
	l.pingErr = nil
}

// checkLiveness pings each connected instance that may have stopped responding, and waits up to pingTimeout.
// It does not wait for one that failed its last ping.
func (p *Pool) checkLiveness() {
	var pings []<-chan struct{}
	for _, s := range p.servers {
		s.mu.Lock()
		for _, i := range s.listInstances() {
			c := i.connection
			if c == nil || !c.liveness.isSuspect && time.Since(c.liveness.lastMessageAt) < maxQuietTime {
				continue
			}
			ended := c.startPing()
			if c.liveness.pingErr == nil {
				pings = append(pings, ended)
			}
		}
		s.mu.Unlock()
	}
	for _, ended := range pings {
		<-ended
	}
}

// startPing sends a ping unless one is in flight, and returns a channel that is closed when it has ended.
func (c *connection) startPing() <-chan struct{} {
	if c.liveness.pingEnded != nil {
		return c.liveness.pingEnded
	}
	s := c.server
	ended := make(chan struct{})
	c.liveness.pingEnded = ended
	startTime := time.Now()
	s.pool.tasks.Go(func() {
		defer close(ended)
		err := c.sendPing(c.ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		c.liveness.pingEnded = nil
		if err == nil || isRejection(err) || errors.As(err, new(*ratelimit.Error)) {
			c.liveness.recordMessage()
			if s.requestFailure != nil && errors.Is(s.requestFailure, transport.ErrUnreachable) {
				s.requestFailure = nil
			}
		} else if c.liveness.lastMessageAt.Before(startTime) {
			c.liveness.pingErr = fmt.Errorf("it has stopped responding: %w", err)
		}
	})
	return ended
}

// sendPing waits up to pingTimeout for the response to a request without effect. The modern protocol has no ping.
func (c *connection) sendPing(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, pingTimeout, errPingTimeout)
	defer cancel()
	method := "ping"
	if c.isModern() {
		method = methodDiscover
	}
	_, err := c.callMethod(ctx, method, nil, nil)
	return err
}
