package bindings

import (
	"context"
	"errors"
	"sync"
)

// ErrCancelled is the error of an invocation that was cancelled before it had a result.
var ErrCancelled = errors.New("cancelled: the run ended first")

// ErrNotSent is wrapped by the error of an in-process call that failed before it could have an effect.
var ErrNotSent = errors.New("was not called")

// InProcess implements the parts of a [Source] that are the same wherever a call is a blocking Go function and the
// tool list is always current. A source embeds it, and adds Servers and a Start method that calls [InProcess.Go].
type InProcess struct {
	// MaxConcurrentCalls bounds the functions that run at once for one run; zero means 1. Further calls wait, in order.
	// The bound is for each run, so that a saved script never waits for a slot that its caller holds.
	MaxConcurrentCalls int

	goroutines sync.WaitGroup
	mu         sync.Mutex
	queues     map[string]*runQueue // by run id, while the run has a function running
}

// A runQueue holds the in-process calls of one run.
type runQueue struct {
	runningCount int
	waiting      []*inProcessCall
}

type inProcessCall struct {
	invocation *Invocation
	function   func(*Invocation) Result
	started    bool
	ended      bool
}

// IsCurrent implements Source.
func (*InProcess) IsCurrent(string) bool { return true }

// Await implements Source.
func (*InProcess) Await(context.Context, string) error { return nil }

// AwaitStartup implements Source.
func (*InProcess) AwaitStartup(context.Context) {}

// Status implements Source. There are no connections to describe.
func (*InProcess) Status() []Status { return nil }

// Close waits for the functions that are running, whose contexts end with their runs.
func (p *InProcess) Close() { p.goroutines.Wait() }

// Go calls function for each invocation on another goroutine, and passes its result to Done.
// Cancel ends an invocation at once, without waiting for its function to return.
func (p *InProcess) Go(function func(*Invocation) Result, invocations ...*Invocation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queues == nil {
		p.queues = map[string]*runQueue{}
	}
	for _, invocation := range invocations {
		call := &inProcessCall{invocation: invocation, function: function}
		invocation.Cancel = func() { p.complete(call, Result{Err: ErrCancelled}) }
		queue := p.queues[invocation.Run]
		if queue == nil {
			queue = &runQueue{}
			p.queues[invocation.Run] = queue
		}
		queue.waiting = append(queue.waiting, call)
		if queue.runningCount < max(p.MaxConcurrentCalls, 1) {
			queue.runningCount++
			p.goroutines.Go(func() { p.drainQueue(invocation.Run, queue) })
		}
	}
}

func (p *InProcess) drainQueue(runID string, queue *runQueue) {
	for {
		call := p.dequeue(runID, queue)
		if call == nil {
			return
		}
		p.complete(call, call.function(call.invocation))
	}
}

// dequeue marks the next call as started and returns it. When none is left it releases the slot and returns nil.
func (p *InProcess) dequeue(runID string, queue *runQueue) *inProcessCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(queue.waiting) > 0 {
		call := queue.waiting[0]
		queue.waiting[0] = nil
		queue.waiting = queue.waiting[1:]
		// The dispatcher cancels the calls of a run whose context has ended.
		if !call.ended && call.invocation.Context.Err() == nil {
			call.started = true
			return call
		}
	}
	queue.runningCount--
	if queue.runningCount == 0 {
		delete(p.queues, runID)
	}
	return nil
}

// complete passes the first result of a call to Done, and ignores a later one.
func (p *InProcess) complete(call *inProcessCall, result Result) {
	p.mu.Lock()
	alreadyEnded := call.ended
	call.ended = true
	result.Sent = call.started && !errors.Is(result.Err, ErrNotSent)
	p.mu.Unlock()
	if !alreadyEnded {
		call.invocation.Done(result)
	}
}
