package worker

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A Task is a job and its environment: Peer for a live run, or Recording for a replay.
type Task struct {
	interp.Job        // Job.Limits is ignored; the pool's limits apply
	Catalog    uint64 // catalog ID; changes whenever the Peer's tools change
	Peer       Peer
	Recording  []byte
	Timeline   []byte            // of the run that a live run resumes; see package timeline
	OnLog      func(line string) // may be nil

	// GetGracePause returns the total time so far that does not count against limits.grace, such as the wait for an approval.
	GetGracePause func() time.Duration
}

func (t *Task) reportLog(line []byte) {
	if t.OnLog != nil {
		t.OnLog(string(line))
	}
}

func (t *Task) reportTimeline(stream []byte) {
	if len(stream) > 0 {
		t.Peer.AppendTimeline(stream)
	}
}

// A Peer is the host's side of a live run. Its methods are called from the goroutine that calls Run.
type Peer interface {
	// Call starts a tool call, which may be buffered until Flush. The reply must be passed to Link.Reply.
	Call(run.Call)
	Flush()
	// AppendTimeline receives the next part of the run's timeline, before any call that follows it.
	AppendTimeline(stream []byte)
	Lookup(run.LookupRequest) ([]byte, error)
}

// A Link is one run in a worker.
type Link struct {
	pool *Pool

	mu          sync.Mutex
	process     *process // nil after the run has ended, when the worker may belong to another Link
	scriptTimer *time.Timer
	killTimer   *time.Timer
	pong        chan struct{} // closed by the next kindPong; nil if nobody waits for one
	cause       error         // why the host stopped the run
}

// Run runs task and returns the worker to the pool. Cancelling ctx stops the script, with the context's cause
// as its failure. report is set only if task has a Recording.
func (l *Link) Run(ctx context.Context, task Task) (outcome run.Outcome, report []byte) {
	p := l.process
	var numbers [8]byte
	binary.LittleEndian.PutUint64(numbers[:], task.Catalog)
	p.sendFrame(kindJob, 0, []byte(task.Code), numbers[:], task.Seed[:], []byte(task.Zone), task.Input, task.Recording, task.Timeline)
	defer context.AfterFunc(ctx, func() { l.stopRun(context.Cause(ctx)) })()

	last, logs, err := l.serveFrames(p, &task)
	if err == nil {
		err = jsonv1.Unmarshal(last.readPart(), &outcome)
		report = last.readPart()
		task.reportTimeline(last.readPart())
		outcome.Value = last.getLastPart()
	}
	cause := l.detachProcess()
	switch {
	case err != nil:
		p.terminate()
		if errors.Is(err, errFrameTooLarge) {
			cause = l.pool.limits.MemoryError()
		} else if cause == nil {
			cause = p.exitError(&l.pool.limits)
		}
		l.pool.replaceWorker(nil)
		return run.Outcome{Failure: run.NewFailure(cause), Logs: logs, Trace: run.Trace{Partial: true}}, nil
	case cause != nil || last.id == mustReplace:
		l.pool.replaceWorker(p)
	default:
		p.largeHeap = last.id == largeHeap
		l.pool.releaseWorker(p)
	}
	return outcome, report
}

// Abandon terminates the worker unless Run has released it. Defer it, so that a panic does not leak the worker.
func (l *Link) Abandon() {
	if p := l.process; p != nil { // only this goroutine changes it
		_ = l.detachProcess()
		l.pool.replaceWorker(p)
	}
}

// serveFrames handles the worker's frames until kindOutcome or a read error. logs is used only if no outcome arrives.
func (l *Link) serveFrames(p *process, task *Task) (outcome frame, logs []string, err error) {
	peer := task.Peer
	for unflushed := false; ; {
		f, err := readFrame(p.in, l.pool.limits.Memory)
		isCall := err == nil && (f.kind == kindCall || f.kind == kindRawCall)
		if isCall {
			task.reportTimeline(f.readPart())
			peer.Call(run.Call{ID: f.id, Raw: f.kind == kindRawCall, Namespace: string(f.readPart()), Tool: string(f.readPart()), Input: f.getLastPart()})
		}
		unflushed = unflushed || isCall
		if unflushed && (!isCall || p.in.Buffered() == 0) {
			peer.Flush()
			unflushed = false
		}
		switch {
		case err != nil || f.kind == kindOutcome:
			return f, logs, err
		case f.kind == kindLookup:
			if answer, err := peer.Lookup(run.LookupRequest{Op: run.Op(f.readPart()), Input: f.getLastPart()}); err != nil {
				p.sendFrame(kindLookupError, 0, []byte(err.Error()))
			} else {
				p.sendFrame(kindLookupResult, 0, answer)
			}
		case f.kind == kindSetTimer:
			l.scheduleTimer(f.id, time.Duration(f.readUint64()), func() time.Duration { return 0 })
		case f.kind == kindSetGraceTimer:
			l.scheduleTimer(f.id, time.Duration(f.readUint64()), task.GetGracePause)
		case f.kind == kindPong:
			l.receivePong()
		case f.kind == kindTailLog:
			task.reportLog(f.data)
		case f.kind == kindLog:
			logs = append(logs, string(f.data))
			task.reportLog(f.data)
		}
	}
}

// Reply queues the reply to a call, until Flush. It does not block, and does nothing once the run has ended.
func (l *Link) Reply(call int, reply run.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.process == nil {
		return
	}
	if reply.Kind == run.ReplyError {
		l.process.queueFrame(kind(reply.Kind), call, reply.Data, reply.ErrorProperties)
	} else {
		l.process.queueFrame(kind(reply.Kind), call, reply.Data)
	}
	// Replies that a busy script has not read count against limits.memory.
	if backlog, _ := l.process.outbox.Backlog(); limits.Size(backlog) > l.pool.limits.Memory && l.cause == nil {
		l.cause = l.pool.limits.MemoryError()
		l.process.kill()
	}
}

// WaitUntilIdle returns when the script waits for an event and the peer has all its calls so far, or when ctx ends.
func (l *Link) WaitUntilIdle(ctx context.Context) {
	l.mu.Lock()
	if l.process == nil {
		l.mu.Unlock()
		return
	}
	if l.pong == nil {
		l.pong = make(chan struct{})
		l.process.sendFrame(kindPing, 0, nil)
	}
	pong := l.pong
	l.mu.Unlock()
	select {
	case <-pong:
	case <-ctx.Done():
	}
}

func (l *Link) receivePong() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pong != nil {
		close(l.pong)
		l.pong = nil
	}
}

// Flush sends the queued replies.
func (l *Link) Flush() {
	l.mu.Lock()
	p := l.process
	l.mu.Unlock()
	if p != nil {
		p.outbox.Flush()
	}
}

// scheduleTimer sends kindTimerFired for timer once the delay has elapsed, extended by any increase of paused().
func (l *Link) scheduleTimer(timer int, after time.Duration, paused func() time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.scriptTimer != nil {
		l.scriptTimer.Stop()
	}
	var scriptTimer *time.Timer
	previousPaused := paused()
	scriptTimer = time.AfterFunc(after, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		switch now := paused(); {
		case l.process == nil || l.scriptTimer != scriptTimer:
		case now > previousPaused:
			scriptTimer.Reset(max(min(now-previousPaused, after), watchInterval))
			previousPaused = now
		default:
			l.process.sendFrame(kindTimerFired, timer, nil)
		}
	})
	l.scriptTimer = scriptTimer
}

func (l *Link) stopRun(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.process == nil || l.cause != nil {
		return
	}
	l.cause = cause
	if limit := (*limits.Error)(nil); !errors.As(cause, &limit) || limit.Key != "timeout" {
		l.process.kill()
		return
	}
	// After a timeout the script has stopGrace to report its position before the worker is killed.
	l.process.sendFrame(kindStop, 0, nil)
	signalTimeout(l.process.cmd.Process)
	l.killTimer = time.AfterFunc(stopGrace, l.process.kill)
}

// detachProcess disconnects the link from its worker, and returns the cause passed to stopRun, if any.
func (l *Link) detachProcess() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, timer := range []*time.Timer{l.scriptTimer, l.killTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
	l.process = nil
	return l.cause
}
