package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/internal/host/timezone"
	"github.com/codemode/codemode/internal/store/journal"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// maxNesting bounds the depth of saved scripts that call saved scripts.
const maxNesting = 6

var errInterrupted = errors.New("the run was interrupted")

// An execution is a run that has not ended.
type execution struct {
	host         *Host
	request      run.Request
	record       *run.Record
	ctx          context.Context
	stop         context.CancelCauseFunc
	subscribers  subscribers
	depth        int // 0, or the depth of a saved script below the run that the request started
	scope        *runScope
	journalScope *journal.Scope // nil if the journal refused the run

	lookupBytes int
	readLastRun bool
}

// A runScope is the tools that one script sees, and the state of its run.
type runScope struct {
	tools *toolSet
	*sharedScope
}

// enterSavedScript returns the scope of the saved script name, to which other permission rules may apply.
func (s *runScope) enterSavedScript(name string) *runScope {
	tools := *s.tools
	tools.Registry = tools.ForScript(name)
	return &runScope{tools: &tools, sharedScope: s.sharedScope}
}

// A sharedScope is what a run shares with the saved scripts that it calls.
type sharedScope struct {
	session *session.Session
	clock   *limits.Clock
	tree    bindings.RunTree
	journal *journal.Journal // nil if it refused the run

	usedRandomValues atomic.Bool // a saved script called crypto.getRandomValues

	savedScripts sync.WaitGroup // those that have not ended
	isEnding     bool           // no further saved script starts; Host.mu guards it
}

// requestKey is the context key of the *run.Request of a run.
type requestKey struct{}

// RequestFromContext returns the request of the run that called a Go function or a hook with ctx.
func RequestFromContext(ctx context.Context) (*run.Request, bool) {
	request, ok := ctx.Value(requestKey{}).(*run.Request)
	return request, ok
}

// Execute runs a script and waits for it. Cancelling ctx stops the script and its calls.
// A script that fails gives a record too: the error is for a closed host, or from Options.ToolsFor.
func (h *Host) Execute(ctx context.Context, request run.Request) (*run.Record, error) {
	request.Session = cmp.Or(request.Session, h.defaultSession)
	if request.ID == "" {
		request.ID = run.NewID()
	}
	request.Log = h.wrapLog(request.Log)
	request.Ask = h.wrapAsk(request.Ask)
	h.wrapClientFunctions(&request)
	request.Progress = h.wrapProgress(request.Progress)
	tools, releaseTools, err := h.acquireTools(ctx, request.Caller, request.Session)
	if err != nil {
		return nil, err
	}
	defer releaseTools()
	state, releaseSession := h.sessions.Acquire(&request)
	defer releaseSession()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := limits.StartClock(h.limits.Timeout, func() { cancel(h.limits.TimeoutError()) })
	defer clock.Stop()
	lostRunNotes := h.recoverLostRuns(&request)
	opened, refusal := h.openJournal(&request, cancel)
	scope := &runScope{tools: tools, sharedScope: &sharedScope{session: state, clock: clock, journal: opened}}
	e, err := h.startExecution(ctx, request, scope, opened.GetRootScope(), nil)
	if err != nil {
		opened.Close(true)
		return nil, err
	}
	defer e.unregister()

	var details report.Details
	if refusal != nil {
		e.failWithResumeError(refusal)
	} else {
		details = e.runScript()
		e.waitForSavedScripts()
		details.Notes = append(e.closeJournal(), details.Notes...)
	}
	details.Notes = append(details.Notes, lostRunNotes...)
	details.Retained = state.SetLastRun(e.record, session.LastRunUsage{
		ReadByScript: e.readLastRun, ReferencedByResult: report.RefersToLastRun(e.record, &h.limits),
	})
	if !request.OneOff {
		if diff := tools.takeCatalogDiff(request.Caller, state); diff != "" {
			details.Notes = append(details.Notes, diff)
		}
	}
	e.finish(details)
	return e.record, nil
}

// executeSavedScript runs a saved script as a call of the run parentID, within that run's timeout, call count and permissions.
func (h *Host) executeSavedScript(parentID, name, code string, input []byte, parentSpan run.TraceContext) (*run.Record, error) {
	h.mu.Lock()
	parent := h.running[parentID]
	if parent == nil || parent.scope.isEnding {
		h.mu.Unlock()
		return nil, bindings.ErrCancelled
	}
	parent.scope.savedScripts.Add(1)
	h.mu.Unlock()
	defer parent.scope.savedScripts.Done()
	if parent.depth+1 == maxNesting {
		return nil, fmt.Errorf("saved scripts call one another more than %d deep", maxNesting-1)
	}
	request := parent.request
	request.ID = run.NewID()
	request.Resume = ""
	request.Code = code
	request.Input = input
	request.Progress = nil
	request.Trace = parentSpan
	e, err := h.startExecution(parent.ctx, request, parent.scope.enterSavedScript(name), parent.journalScope.EnterSavedScript(name, input), parent)
	if err != nil {
		return nil, err
	}
	defer e.unregister()
	e.finish(e.runScript())
	if e.record.Failed() && !e.record.Interrupted {
		e.journalScope.MarkFailed()
	}
	return e.record, nil
}

// waitForSavedScripts waits until the saved scripts of a run whose script has ended have journalled their last calls.
func (e *execution) waitForSavedScripts() {
	e.host.mu.Lock()
	e.scope.isEnding = true
	e.host.mu.Unlock()
	e.scope.savedScripts.Wait()
}

// startExecution registers a run and notifies the subscribers. parent is nil unless the run is a saved script.
// The caller must call unregister.
func (h *Host) startExecution(ctx context.Context, request run.Request, scope *runScope, journalScope *journal.Scope, parent *execution) (*execution, error) {
	e := &execution{host: h, request: request, scope: scope, journalScope: journalScope}
	e.record = &run.Record{
		ID: request.ID, Caller: request.Caller, Session: request.Session, Code: request.Code, Input: request.Input,
		ResumedFrom: request.Resume, Zone: timezone.Local(), Limits: &h.limits, Started: time.Now(),
	}
	if journalScope != nil {
		e.record.Seed = journalScope.GetSeed()
	}
	if parent != nil {
		e.depth = parent.depth + 1
		e.record.Parent = parent.record.ID
	}
	if h.tracer != nil {
		ctx = h.tracer.StartRun(ctx, &e.request, e.record)
	}
	e.ctx, e.stop = context.WithCancelCause(context.WithValue(ctx, requestKey{}, &e.request))
	if err := e.register(); err != nil {
		e.stop(err)
		return nil, err
	}
	e.subscribers.RunStarted(e.record, func() { e.stop(errInterrupted) })
	return e, nil
}

func (e *execution) register() error {
	h := e.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return run.ErrClosed
	}
	if h.running[e.record.ID] != nil {
		return fmt.Errorf("codemode: the run id %q is in use", e.record.ID)
	}
	h.running[e.record.ID] = e
	h.operations.Add(1)
	e.subscribers = h.subscribers
	if e.request.Observer != nil {
		e.subscribers = append(slices.Clip(e.subscribers), &subscription{Subscriber: Subscriber{Observer: e.request.Observer}})
	}
	e.subscribers.addOpenRuns(1)
	return nil
}

func (e *execution) unregister() {
	h := e.host
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.running, e.record.ID)
	e.subscribers.addOpenRuns(-1)
	h.operations.Done()
}

// runScript takes the script through admission and a worker. It sets the outcome of the record and ends all its calls.
func (e *execution) runScript() report.Details {
	record := e.record
	link, releaseSlot, err := e.acquireWorker()
	if err != nil {
		record.Outcome = newFailedOutcome(err)
		record.Interrupted = e.isInterrupted()
		e.stop(err)
		return report.Details{}
	}
	dispatcher := bindings.NewDispatcher(e.ctx, &e.host.dispatch, bindings.RunOptions{
		Tools: e.scope.tools.Registry, Request: &e.request, Record: record, Session: e.scope.session,
		Clock: e.scope.clock, Observer: &e.subscribers, Replies: link, Abort: e.stop, Tree: &e.scope.tree, Journal: e.journalScope,
	})
	if err := e.runInWorker(link, dispatcher); err != nil {
		record.Outcome = newFailedOutcome(err)
	}
	releaseSlot()
	record.Interrupted = e.isInterrupted()
	e.stop(nil)

	summary := dispatcher.Finish()
	if !summary.RecordComplete || e.lookupBytes > int(e.host.limits.Result) {
		record.Outcome.Trace.Partial = true
	}
	// Each call is embedded in the dispatcher's state, which a pointer to it would keep alive with the record.
	copies := make([]run.Call, len(record.Calls))
	for i, call := range record.Calls {
		copies[i] = *call
		record.Calls[i] = &copies[i]
	}
	var shownValue []byte
	if e.depth == 0 { // the value of a saved script goes to another script
		shownValue = summary.AttachReturnedMedia(&record.Outcome, e.host.limits.Media)
	}
	return report.Details{Media: summary.Media, Notes: summary.Notes, ShownValue: shownValue}
}

// isInterrupted reports whether the run failed because it was cancelled, and not because of its script or a limit.
func (e *execution) isInterrupted() bool {
	_, exceededLimit := errors.AsType[*limits.Error](context.Cause(e.ctx))
	return e.record.Failed() && e.ctx.Err() != nil && !exceededLimit
}

func newFailedOutcome(err error) run.Outcome {
	return run.Outcome{Failure: run.NewFailure(err), Trace: run.Trace{Partial: true}}
}

// runInWorker serves the worker until the script ends. Its error is a panic in the host.
func (e *execution) runInWorker(link *worker.Link, dispatcher *bindings.Dispatcher) (err error) {
	defer recoverToError(e.host.log, &err)
	defer link.Abandon()
	record := e.record
	record.Outcome, _ = link.Run(e.ctx, worker.Task{
		Job:      interp.Job{Code: record.Code, Input: record.Input, Seed: record.Seed, Zone: record.Zone},
		Catalog:  e.scope.tools.Snapshot().ID,
		Peer:     workerPeer{dispatcher, e},
		Timeline: e.journalScope.EncodeEarlierTimeline(),
		OnLog:    e.request.Log,
		// Writes that were not awaited go one at a time too, so their wait must not use up the grace period.
		GetGracePause: func() time.Duration { return e.scope.clock.PausedDuration() + e.scope.tree.QueuedDuration() },
	})
	return nil
}

// acquireWorker checks the size of the request, and waits for a slot under limits.runs and for a worker.
func (e *execution) acquireWorker() (link *worker.Link, releaseSlot func(), err error) {
	h := e.host
	switch {
	case len(e.request.Code) > int(h.limits.Source):
		return nil, nil, h.limits.SourceError()
	case len(e.request.Input) > int(h.limits.Result):
		return nil, nil, h.limits.InputError()
	case e.ctx.Err() != nil:
		return nil, nil, context.Cause(e.ctx)
	}
	releaseSlot, err = h.gates[e.depth].Acquire(e.ctx, e.request.Caller)
	if err != nil {
		return nil, nil, err
	}
	link, err = h.workers.AcquireLink(e.ctx, e.request.Caller)
	if err != nil {
		releaseSlot()
		return nil, nil, err
	}
	return link, releaseSlot, nil
}

// finish formats the result and notifies the subscribers.
func (e *execution) finish(details report.Details) {
	details.Limits = &e.host.limits
	details.FormatNotFound = e.scope.tools.FormatNotFound
	details.SuggestPaths = e.scope.tools.Snapshot().SuggestPaths
	details.ForScript = e.depth > 0
	e.record.Content = report.FormatContent(e.record, details)
	e.propagateRandomValues()
	e.record.Ended = time.Now()
	if e.depth == 0 { // a model does not write the calls of a saved script
		e.host.resultTypes.RecordUse(e.record)
	}
	if tracer := e.host.tracer; tracer != nil {
		tracer.EndRun(e.ctx, e.record)
	}
	e.subscribers.RunEnded(e.record)
}

// propagateRandomValues marks the callers of a saved script that called crypto.getRandomValues,
// because their recordings hold its result.
func (e *execution) propagateRandomValues() {
	trace := &e.record.Outcome.Trace
	if trace.UsedRandomValues {
		e.scope.usedRandomValues.Store(true)
	}
	trace.UsedRandomValues = e.scope.usedRandomValues.Load()
}
