package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
	"github.com/codemode/codemode/run"
)

// idleTimeout is how long an evictable worker stays idle before it is terminated.
const idleTimeout = 20 * time.Second

// SandboxWarning is the warning that a pool logs once, with the cause, if its workers are not fully sandboxed.
const SandboxWarning = "the system does not fully confine workers"

var errNoInit = errors.New("codemode: call codemode.Init() first thing in main (or TestMain): " +
	"scripts run in copies of this program, and Init is where a copy becomes a worker")

// A Pool keeps one worker warm and starts more on demand. It does not limit the number of busy workers.
// A worker serves only the caller that first acquired it.
type Pool struct {
	limits   limits.Limits
	log      *slog.Logger
	warnOnce sync.Once
	pending  sync.WaitGroup // the goroutines that start and end workers

	mu            sync.Mutex
	idle          []*process // the most recently used last, since its memory is warm
	waiters       []*waiter
	startingCount int
	evictionTimer *time.Timer // nil when no worker is evictable
	closed        bool
}

// A waiter receives a new worker or one that its caller has released, whichever is available first.
type waiter struct {
	caller string
	result chan startResult
}

type startResult struct {
	process *process
	err     error
}

// NewPool returns at once, while its first worker starts. The limits must have their defaults filled in.
func NewPool(l limits.Limits, log *slog.Logger) (*Pool, error) {
	if !initialized.Load() {
		return nil, errNoInit
	}
	p := &Pool{limits: l, log: log}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startNeededWorkers()
	return p, nil
}

// AcquireLink takes a worker for one run of caller. Call Run or Abandon on the result.
func (p *Pool) AcquireLink(ctx context.Context, caller string) (*Link, error) {
	p.mu.Lock()
	if worker := p.takeIdleWorker(caller); worker != nil {
		p.mu.Unlock()
		return &Link{pool: p, process: worker}, nil
	}
	if len(p.idle) >= p.limits.Runs { // the workers of other callers must not accumulate
		p.terminateOldestIdleWorker()
	}
	w := &waiter{caller: caller, result: make(chan startResult, 1)}
	p.waiters = append(p.waiters, w)
	p.startNeededWorkers()
	p.mu.Unlock()
	select {
	case result := <-w.result:
		return &Link{pool: p, process: result.process}, result.err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.waiters, w); i >= 0 {
		p.waiters = slices.Delete(p.waiters, i, i+1)
	} else if result := <-w.result; result.process != nil {
		p.deliverWorker(result)
	}
	return nil, context.Cause(ctx)
}

// takeIdleWorker returns the most recently used worker that can serve caller, or nil.
func (p *Pool) takeIdleWorker(caller string) *process {
	for i := len(p.idle) - 1; i >= 0; i-- {
		worker := p.idle[i]
		if !worker.canServe(caller) {
			continue
		}
		p.idle = slices.Delete(p.idle, i, i+1)
		if !worker.hasExited() {
			worker.assignCaller(caller)
			return worker
		}
		p.pending.Go(worker.terminate)
	}
	return nil
}

func (p *Pool) terminateOldestIdleWorker() {
	p.pending.Go(p.idle[0].terminate)
	p.idle = slices.Delete(p.idle, 0, 1)
}

// NewPlayer returns a replay.Player that runs in this pool's workers for caller, until ctx is cancelled.
func (p *Pool) NewPlayer(ctx context.Context, caller string) replay.Player {
	return func(job interp.Job, recording []byte) (run.Outcome, []byte) {
		link, err := p.AcquireLink(ctx, caller)
		if err != nil {
			return run.Outcome{Failure: run.NewFailure(err)}, nil
		}
		return link.Run(ctx, Task{Job: job, Recording: recording})
	}
}

// startNeededWorkers starts one worker per waiter, or one to keep warm. At most runtime.NumCPU() start
// concurrently, because more would only delay the first.
func (p *Pool) startNeededWorkers() {
	neededCount := len(p.waiters)
	if len(p.idle) == 0 {
		neededCount = max(neededCount, 1)
	}
	for !p.closed && p.startingCount < min(neededCount, runtime.NumCPU()) {
		p.startingCount++
		p.pending.Go(p.startWorker)
	}
}

func (p *Pool) startWorker() {
	worker, sandboxErr, err := startProcess(&p.limits)
	if err != nil {
		err = fmt.Errorf("a worker process did not start: %w", err)
	} else if sandboxErr != nil {
		p.warnOnce.Do(func() { p.log.Warn(SandboxWarning, "cause", sandboxErr) })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startingCount--
	p.deliverWorker(startResult{worker, err})
	if len(p.waiters) > 0 {
		p.startNeededWorkers()
	}
}

// deliverWorker passes result to the first waiter that it can serve. With no such waiter, it adds the worker to the idle list.
func (p *Pool) deliverWorker(result startResult) {
	index := slices.IndexFunc(p.waiters, func(w *waiter) bool { return result.process == nil || result.process.canServe(w.caller) })
	switch {
	case index >= 0:
		w := p.waiters[index]
		p.waiters = slices.Delete(p.waiters, index, index+1)
		if result.process != nil {
			result.process.assignCaller(w.caller)
		}
		w.result <- result
	case result.process == nil:
	case p.closed:
		p.pending.Go(result.process.terminate)
	default:
		result.process.idleSince = time.Now()
		p.idle = append(p.idle, result.process)
		if p.hasEvictableWorker() && p.evictionTimer == nil {
			p.evictionTimer = time.AfterFunc(idleTimeout, p.evictIdleWorkers)
		}
	}
}

func (p *Pool) releaseWorker(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deliverWorker(startResult{process: worker})
}

// replaceWorker terminates worker, unless it is nil, and ensures that a warm worker exists.
func (p *Pool) replaceWorker(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if worker != nil {
		p.pending.Go(worker.terminate)
	}
	p.startNeededWorkers()
}

// hasEvictableWorker reports whether the longest-idle worker is surplus or has a large heap.
func (p *Pool) hasEvictableWorker() bool {
	return len(p.idle) > 1 || len(p.idle) == 1 && p.idle[0].largeHeap
}

func (p *Pool) evictIdleWorkers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.hasEvictableWorker() && time.Since(p.idle[0].idleSince) >= idleTimeout {
		p.terminateOldestIdleWorker()
	}
	p.startNeededWorkers()
	p.evictionTimer = nil
	if p.hasEvictableWorker() {
		p.evictionTimer = time.AfterFunc(idleTimeout/4, p.evictIdleWorkers)
	}
}

// Close ends every worker. Each run must have returned.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, worker := range p.idle {
		p.pending.Go(worker.terminate)
	}
	p.idle = nil
	if p.evictionTimer != nil {
		p.evictionTimer.Stop()
	}
	p.mu.Unlock()
	p.pending.Wait()
}
