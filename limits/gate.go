package limits

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// A Gate admits Limits.Runs concurrent runs in FIFO order, and queues up to Limits.Queue more.
// A named caller may use at most three quarters of each, so that it cannot starve other callers.
//
// The limiter for tool calls (bindings/internal/fairlimit) has a different policy and cannot replace it: that one
// never blocks, has no queue limit, and serves the key with the fewest slots instead of the oldest waiter.
type Gate struct {
	limits Limits
	global *slotQueue

	mu      sync.Mutex
	callers map[string]*slotQueue
}

// slotQueue is a semaphore with a bounded number of waiters.
type slotQueue struct {
	running    *semaphore.Weighted
	waiting    atomic.Int64
	maxRunning int
	maxWaiting int
	refCount   int // Enter calls that wait for or hold a slot; guarded by Gate.mu
}

// NewGate returns a Gate for l.Runs and l.Queue.
func NewGate(l Limits) *Gate {
	return &Gate{limits: l, global: newSlotQueue(l.Runs, l.Queue), callers: map[string]*slotQueue{}}
}

func newSlotQueue(runs, queue int) *slotQueue {
	return &slotQueue{running: semaphore.NewWeighted(int64(runs)), maxRunning: runs, maxWaiting: queue}
}

// Acquire blocks until a slot is free, and returns the function that releases it. It fails if the queue is full or ctx
// is cancelled. An empty caller has no per-caller limit.
func (g *Gate) Acquire(ctx context.Context, caller string) (release func(), err error) {
	if caller == "" {
		return g.acquireSlot(ctx, g.global)
	}
	callerQueue := g.addCallerRef(caller, 1)
	releaseCaller, err := g.acquireSlot(ctx, callerQueue)
	if err != nil {
		g.addCallerRef(caller, -1)
		return nil, err
	}
	releaseGlobal, err := g.acquireSlot(ctx, g.global)
	if err != nil {
		releaseCaller()
		g.addCallerRef(caller, -1)
		return nil, err
	}
	return func() {
		releaseGlobal()
		releaseCaller()
		g.addCallerRef(caller, -1)
	}, nil
}

// addCallerRef adds delta to the reference count of caller's queue, and returns the queue. It creates the queue on
// demand, and deletes it at zero.
func (g *Gate) addCallerRef(caller string, delta int) *slotQueue {
	g.mu.Lock()
	defer g.mu.Unlock()
	callerQueue := g.callers[caller]
	if callerQueue == nil {
		callerQueue = newSlotQueue(g.limits.Runs-g.limits.Runs/4, g.limits.Queue-g.limits.Queue/4)
		g.callers[caller] = callerQueue
	}
	callerQueue.refCount += delta
	if callerQueue.refCount == 0 {
		delete(g.callers, caller)
	}
	return callerQueue
}

// acquireSlot takes a slot of queue, and waits for one if the number of waiters allows.
func (g *Gate) acquireSlot(ctx context.Context, queue *slotQueue) (release func(), err error) {
	release = func() { queue.running.Release(1) }
	acquired := queue.running.TryAcquire(1)
	if acquired {
		return release, nil
	}
	waiterCount := queue.waiting.Add(1)
	defer queue.waiting.Add(-1)
	if waiterCount > int64(queue.maxWaiting) {
		return nil, withCallerShare(g.limits.QueueError(), queue.maxWaiting)
	}
	if err := queue.running.Acquire(ctx, 1); err != nil {
		if limit, ok := errors.AsType[*Error](context.Cause(ctx)); ok && limit.Key == "timeout" {
			return nil, withCallerShare(g.limits.RunsError(), queue.maxRunning)
		}
		return nil, context.Cause(ctx)
	}
	return release, nil
}

// withCallerShare makes err report bound, if that is a caller's share and not the whole limit.
func withCallerShare(err *Error, bound int) *Error {
	if err.Value != bound {
		err.Value = fmt.Sprintf("%d, one caller's share of %v", bound, err.Value)
	}
	return err
}
