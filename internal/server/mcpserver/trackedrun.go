package mcpserver

import (
	"context"
	"encoding/json"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/run"
)

// A trackedRun is a run that can outlast the request that started it.
type trackedRun struct {
	id        string
	caller    string
	session   string
	oneOff    bool
	arguments executeArguments
	client    clientFeatures // of the request that started it
	started   time.Time
	stop      context.CancelCauseFunc
	monitor   runMonitor
	questions roundQuestions
	roots     rootsCache

	// done is closed when the run has ended and the fields after it are set.
	done        chan struct{}
	result      executeResult
	interrupted bool

	runState // runTable.mu guards it

	mu            sync.Mutex
	waiters       []*waiter     // changed only while runTable.mu is held too
	waiterAdded   chan struct{} // closed by the next addWaiter; nil if nothing waits for one
	yieldMessages []*yieldMessage
}

// A yieldMessage is text that every yield result of a run includes.
type yieldMessage struct {
	text string
	sent bool
}

// addYieldMessage adds message to each yield result of r until remove is called.
// Unless the message is marked as sent, r yields without waiting for limits.yield.
func (r *trackedRun) addYieldMessage(message *yieldMessage) (remove func()) {
	r.mu.Lock()
	r.yieldMessages = append(r.yieldMessages, message)
	r.mu.Unlock()
	r.signalWaiters()
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.yieldMessages = slices.DeleteFunc(r.yieldMessages, func(m *yieldMessage) bool { return m == message })
	}
}

func (r *trackedRun) hasUnsentYieldMessage() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.yieldMessages, func(m *yieldMessage) bool { return !m.sent })
}

// takeYieldMessages returns the distinct messages, and marks them as sent.
func (r *trackedRun) takeYieldMessages() (texts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, message := range r.yieldMessages {
		message.sent = true
		if !slices.Contains(texts, message.text) {
			texts = append(texts, message.text)
		}
	}
	return texts
}

func (r *trackedRun) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *trackedRun) addWaiter(w *waiter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiters = append(r.waiters, w)
	if r.waiterAdded != nil {
		close(r.waiterAdded)
		r.waiterAdded = nil
	}
}

func (r *trackedRun) removeWaiter(w *waiter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiters = slices.DeleteFunc(r.waiters, func(other *waiter) bool { return other == w })
}

func (r *trackedRun) hasWaiter(w *waiter) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.waiters, w)
}

// awaitWaiter returns the latest request that waits for r. If there is none, it blocks until there is one.
func (r *trackedRun) awaitWaiter(ctx context.Context) (*waiter, error) {
	for {
		r.mu.Lock()
		if count := len(r.waiters); count > 0 {
			latest := r.waiters[count-1]
			r.mu.Unlock()
			return latest, nil
		}
		if r.waiterAdded == nil {
			r.waiterAdded = make(chan struct{})
		}
		added := r.waiterAdded
		r.mu.Unlock()
		select {
		case <-added:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// signalWaiters tells the waiting requests that r has a new question or yield message.
func (r *trackedRun) signalWaiters() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.waiters {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// reportProgress forwards an update to each waiting request that has a progress token.
func (r *trackedRun) reportProgress(done float64, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.waiters {
		w.reporter.enqueueUpdate(done, message)
	}
}

// newTrackedRun returns a run for call, and the function that executes it. If lost is not nil, that function first
// waits for lost to end, and resumes it if it made a write.
func (s *Server) newTrackedRun(ctx context.Context, call *executeRequest) (r *trackedRun, execute func(lost *trackedRun)) {
	r = &trackedRun{
		id: run.NewID(), caller: call.caller, session: call.session, oneOff: call.oneOff && call.session == call.sessionID,
		arguments: call.parsed, client: call.client, started: time.Now(), done: make(chan struct{}),
	}
	r.monitor.maxLogBytes = int(s.Limits.Logs)
	runCtx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	r.stop = stop
	request := run.Request{
		ID: r.id, Code: r.arguments.code, Caller: r.caller, Session: r.session, OneOff: r.oneOff, Meta: call.meta, Trace: call.trace, Input: call.directInput,
		Resume: r.arguments.resume, Skip: r.arguments.skip, Resend: r.arguments.resend,
		Observer: &r.monitor, Log: r.monitor.addLog, TracksDelivery: s.OnDelivered != nil,
	}
	if call.sendProgress != nil {
		request.Progress = r.reportProgress
	}
	if call.client.supportsElicitation() || s.Ask != nil || s.Approvals != nil {
		request.Ask = func(ctx context.Context, question run.Question) (run.Answer, error) {
			return s.askQuestion(ctx, question, r)
		}
	}
	if call.client.supportsSampling {
		request.Sample = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			return s.forwardSampling(ctx, r, params)
		}
	}
	if call.client.supportsRoots {
		request.ListRoots = func(ctx context.Context) ([]run.Root, error) { return s.listRoots(ctx, r) }
	}
	return r, func(lost *trackedRun) {
		defer stop(nil)
		if lost != nil {
			<-lost.done
		}
		isImplicitResume := lost != nil && request.Resume == "" && lost.monitor.hasWrites()
		if isImplicitResume {
			request.Resume = lost.id
		}
		r.result, r.interrupted = s.runScript(runCtx, request, r.arguments.unknownNames)
		if isImplicitResume && !r.monitor.hasWrites() { // The host did not start the run.
			s.runs.restoreLost(lost)
		} else if isImplicitResume {
			r.result = r.result.withNote(report.FormatImplicitResume(lost.id) + " Its writes:" + lost.monitor.formatWrites())
		}
		s.runs.endRun(r)
	}
}

// runScript executes request on the host. It recovers from a panic, so that one call fails instead of the process.
func (s *Server) runScript(ctx context.Context, request run.Request, ignoredArguments []string) (result executeResult, interrupted bool) {
	defer func() {
		cause := recover()
		if cause != nil {
			s.Log.Error("a run panicked", "cause", cause, "stack", string(debug.Stack()))
			result = newErrorResult("The run failed with an internal error in codemode; see its log. Tool calls may have been made.")
		}
	}()
	record, err := s.Host.Execute(ctx, request)
	if err != nil {
		return newErrorResult("The script did not start: " + err.Error()), false
	}
	result = executeResult{content: record.Content, isError: record.Failed()}
	if request.Input != nil && !record.Failed() {
		result.direct = decodeDirectResult(record.Outcome.Value)
	}
	if ignoredArguments != nil {
		result = result.withNote(`Warning: execute takes the script in "code", and ignored ` + strings.Join(ignoredArguments, ", ") + ".")
	}
	return result, record.Interrupted
}
