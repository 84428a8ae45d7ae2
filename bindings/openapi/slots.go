package openapi

import (
	"context"
	"sync"

	"github.com/codemode/codemode/bindings/internal/fairlimit"
)

// A slotPool applies limits.callsPerServer to the calls of all runs.
type slotPool struct {
	mu      sync.Mutex
	limiter *fairlimit.Limiter[chan struct{}] // a ticket's channel is closed when it gets a slot
}

func newSlotPool(size int) *slotPool { return &slotPool{limiter: fairlimit.New[chan struct{}](size)} }

// acquire waits until a call of the run has a slot, or ctx ends. The caller must call release in both cases.
func (p *slotPool) acquire(ctx context.Context, runID string) (release func()) {
	ticket := &fairlimit.Ticket[chan struct{}]{Key: runID, Value: make(chan struct{})}
	p.mu.Lock()
	admitted := p.limiter.Acquire(ticket)
	p.mu.Unlock()
	if !admitted {
		select {
		case <-ticket.Value:
		case <-ctx.Done():
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.limiter.Release(ticket)
		for next := p.limiter.AdmitNext(); next != nil; next = p.limiter.AdmitNext() {
			close(next.Value)
		}
	}
}

func (p *slotPool) countInUse() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limiter.InUse()
}
