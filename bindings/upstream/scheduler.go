package upstream

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings"
)

// A completion is a result that awaits delivery to Invocation.Done, which must not be called under server.mu.
type completion struct {
	call   *callState
	result bindings.Result
}

// startCalls sends or queues the elements of calls that are addressed to this server. It acquires s.mu.
func (s *server) startCalls(calls []*callState) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	for _, call := range calls {
		if call.Server != s.Name || call.completed {
			continue
		}
		admitted := s.limiter.Acquire(&call.ticket)
		if admitted {
			s.routeCall(call)
		}
	}
}

// routeCall assigns an admitted call to an instance, and sends it unless the instance is still starting.
func (s *server) routeCall(call *callState) {
	s.releaseInstance(call)
	if s.usesRoots && call.hasUnknownRoots() {
		s.routeAfterFetchingRoots(call)
		return
	}
	i, err := s.getOrStartInstance(call)
	if err != nil {
		s.failCall(call, err)
		return
	}
	call.instance = i
	i.used = true
	i.activeCalls++
	i.users.addID(call.Session)
	i.roots = call.roots
	if i.connection != nil && !s.usesRoots {
		i.connection.sendCall(call)
		return
	}
	i.waitingCalls = append(i.waitingCalls, call)
	s.sendWaitingCalls(i)
}

// releaseInstance removes call from its instance, if it has one.
func (s *server) releaseInstance(call *callState) {
	if i := call.instance; i != nil {
		i.activeCalls--
		s.markUsed(i)
		call.instance = nil
	}
}

// startExecutionTimer starts or restarts the Config.ExecutionTimeout timer of call.
func (s *server) startExecutionTimer(call *callState) {
	call.stopTimer()
	if s.ExecutionTimeout > 0 && !call.completed && call.pauseCount == 0 {
		call.timer = time.AfterFunc(s.ExecutionTimeout, func() {
			s.abortCall(call, fmt.Errorf("it did not respond within its execution timeout of %v", s.ExecutionTimeout))
		})
	}
}

func (call *callState) stopTimer() {
	if call.timer != nil {
		call.timer.Stop()
	}
}

// getCallContext returns a context that is cancelled when call completes.
func (s *server) getCallContext(call *callState) context.Context {
	if call.ctx == nil {
		call.ctx, call.cancel = context.WithCancel(s.pool.ctx)
		if call.completed {
			call.cancel()
		}
	}
	return call.ctx
}

// runInBackground runs work on a new goroutine with the context of call.
func (s *server) runInBackground(call *callState, work func(context.Context)) {
	ctx := s.getCallContext(call)
	s.pool.tasks.Go(func() { work(ctx) })
}

// abortCall cancels the pending request of call, if any, and fails call with reason. It acquires s.mu.
func (s *server) abortCall(call *callState, reason error) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	if c := call.connection; c != nil {
		call.abandoned = true
		c.abandonedBy.recordSession(call.Session)
		c.liveness.isSuspect = true
		c.cancelRequest(call.id)
	} else if call.task != nil && !call.completed {
		call.task.connection.cancelTask(call)
	}
	s.failCall(call, reason)
}

// failCall completes call with err.
func (s *server) failCall(call *callState, err error) {
	s.completeCall(call, bindings.Result{Err: s.newCallerError(err), HTTP: findHTTPFailure(err)})
}

// completeCall releases the resources of call and queues result for delivery by unlockAndFlush. Every call completes
// here. Results after the first are ignored.
func (s *server) completeCall(call *callState, result bindings.Result) {
	if call.completed {
		return
	}
	call.completed = true
	call.stopTimer()
	if call.sent && call.instance != nil {
		s.recordInstanceUse(call)
	}
	s.releaseInstance(call)
	s.limiter.Release(&call.ticket)
	if call.cancel != nil {
		call.cancel()
	}
	result.Sent = call.sent
	result.Rejected = call.isRefused || isRejection(result.Err)
	result.Notice = call.notice
	s.completions = append(s.completions, completion{call, result})
}

// addNotice appends notice to the call's notices, unless it is a duplicate.
func (call *callState) addNotice(notice string) {
	if !strings.Contains(call.notice, notice) {
		call.notice = strings.TrimSpace(call.notice + " " + notice)
	}
}

// dispatchAndUnlock routes queued calls into the free slots, and then calls unlockAndFlush.
func (s *server) dispatchAndUnlock() {
	for {
		ticket := s.limiter.AdmitNext()
		if ticket == nil {
			break
		}
		s.routeCall(ticket.Value)
	}
	s.unlockAndFlush()
}

// unlockAndFlush releases s.mu, writes the queued messages and delivers the queued results. It does not fill free
// slots, so the calls that follow a burst of responses can share one write.
func (s *server) unlockAndFlush() {
	// Stack buffers avoid a heap allocation in the common case.
	var connectionBuffer [2]*connection
	var completionBuffer [2]completion
	connections := append(connectionBuffer[:0], s.unflushed...)
	completions := append(completionBuffer[:0], s.completions...)
	clear(s.unflushed)
	clear(s.completions)
	s.unflushed = s.unflushed[:0]
	s.completions = s.completions[:0]
	s.mu.Unlock()
	for _, c := range connections {
		c.transport.Flush()
	}
	for _, completed := range completions {
		completed.call.Done(completed.result)
	}
}
