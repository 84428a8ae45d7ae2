package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/run"
)

const (
	// heartbeatInterval is the time between the progress notifications that keep a client from timing out.
	heartbeatInterval = 5 * time.Second

	// lostRunStopTimeout is how long a result waits for a lost run to stop, in order to list its writes.
	lostRunStopTimeout = 2 * time.Second
)

var errCancelledByArgument = errors.New("the run was cancelled")

// A waiter is one request that waits for a run.
type waiter struct {
	ctx      context.Context
	call     *executeRequest
	run      *trackedRun
	reporter *progressReporter // nil without a progress token
	changed  chan struct{}     // see trackedRun.signalWaiters
	started  time.Time

	isRetry    bool // the request repeated the script of run
	roundCount int  // the rounds of questions that the client has received in this call of execute
}

func newWaiter(ctx context.Context, call *executeRequest) *waiter {
	w := &waiter{ctx: ctx, call: call, changed: make(chan struct{}, 1), started: time.Now()}
	if call.sendProgress != nil {
		w.reporter = newProgressReporter(call.sendProgress)
	}
	return w
}

// waitForResponse waits until the run of w ends, yields or has questions for a modern client.
func (s *Server) waitForResponse(w *waiter) executeResult {
	defer w.reporter.flushAndClose()
	r := w.run
	if r.hasEnded() {
		return s.respondWithResult(w)
	}
	yieldTimer := time.NewTimer(s.Limits.Yield - time.Since(w.started))
	defer yieldTimer.Stop()
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	batchDeadline := time.After(questionBatchDelay) // the run may have had questions before this request
	for {
		select {
		case <-r.done:
			return s.respondWithResult(w)
		case <-w.ctx.Done():
			return s.respondAfterCancellation(w)
		case <-heartbeat.C:
			w.reporter.enqueueUpdate(0, r.monitor.formatProgress(r.started))
		case <-yieldTimer.C:
			if !s.IsClosed() { // After Close, no request could collect the result.
				return s.respondWithYield(w)
			}
		case <-w.changed:
			if batchDeadline == nil {
				batchDeadline = time.After(questionBatchDelay)
			}
		case <-batchDeadline:
			batchDeadline = nil
			result, hasQuestions := s.beginRound(w)
			if hasQuestions {
				return result
			}
			if r.hasUnsentYieldMessage() && w.call.parsed.cancel == "" {
				return s.respondWithYield(w)
			}
		}
	}
}

// canRespond reports whether the client can still receive the response.
func (w *waiter) canRespond() bool {
	return w.ctx.Err() == nil && (w.call.connectionCtx == nil || w.call.connectionCtx.Err() == nil)
}

// respondAfterCancellation stops the run, unless the client has its id or another request waits for it.
func (s *Server) respondAfterCancellation(w *waiter) executeResult {
	r := w.run
	isLost := s.runs.detach(w, noResponse)
	if isLost {
		r.stop(context.Cause(w.ctx))
		<-r.done
	}
	if r.hasEnded() {
		return r.result
	}
	return executeResult{content: []run.Block{{Type: "text", Text: r.formatYield()}}}
}

func (s *Server) respondWithResult(w *waiter) executeResult {
	if !w.canRespond() {
		return s.respondAfterCancellation(w)
	}
	s.runs.detach(w, resultResponse)
	result := w.run.result
	if w.call.parsed.cancel != "" && w.run.interrupted {
		result.isError = false // The request did what it was asked to do.
	} else if w.call.parsed.cancel != "" {
		result = result.withNote("Run " + w.run.id + " had already ended, and this is its result.")
	}
	result = s.addNotes(w, result)
	result.delivery = s.trackDelivery(w)
	return result
}

func (s *Server) respondWithYield(w *waiter) executeResult {
	if !w.canRespond() {
		return s.respondAfterCancellation(w)
	}
	r := w.run
	s.runs.detach(w, yieldResponse)
	if s.OnYield != nil {
		s.OnYield(r.caller, r.id)
	}
	result := executeResult{content: []run.Block{{Type: "text", Text: r.formatYield(r.takeYieldMessages()...)}}}
	if logs := r.monitor.takeLogs(); len(logs) > 0 {
		result = result.withNote("New logs:\n" + strings.Join(logs, "\n"))
	}
	return s.addNotes(w, result)
}

func (r *trackedRun) formatYield(messages ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Run %s is still running: %s.\n", r.id, r.monitor.formatProgress(r.started))
	for _, message := range messages {
		text.WriteString(message + "\n")
	}
	fmt.Fprintf(&text, `Do not send the script again. To get its result, call execute with {"wait": %q}. To stop it, call execute with {"cancel": %[1]q}.`, r.id)
	return text.String()
}

// addNotes tells the model of a retry that did not start a run, and of the session's runs whose results it has not received.
func (s *Server) addNotes(w *waiter, result executeResult) executeResult {
	if w.isRetry {
		result = result.withNote("This script was not started again: this is the response for run " + w.run.id + " of the same script, whose result you had not received.")
	}
	for _, r := range s.runs.takeUnmentioned(w) {
		select {
		case <-r.done:
		case <-time.After(lostRunStopTimeout):
		}
		if s.runs.getRun(r.caller, r.id) != nil { // A lost run that made no write is removed when it ends.
			result = result.withNote(r.formatMention())
		}
	}
	return result
}

// formatMention describes a run whose result was not collected.
func (r *trackedRun) formatMention() string {
	writes := r.monitor.formatWrites()
	if r.hasEnded() && !r.interrupted {
		if writes != "" {
			writes = " Its writes:" + writes
		}
		return fmt.Sprintf(`Run %s has ended, and you have not received its result. To get it, call execute with {"wait": %[1]q}.%s`, r.id, writes)
	}
	if writes != "" {
		return report.FormatLostRun(r.id, writes)
	}
	return fmt.Sprintf(`Run %s was stopped, and sent no write. For the reason, call execute with {"wait": %[1]q}.`, r.id)
}
