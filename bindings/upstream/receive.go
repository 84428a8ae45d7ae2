package upstream

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/alloc"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// Receive implements transport.Receiver. It runs on the goroutine that reads the server.
func (c *connection) Receive(m transport.Message) bool {
	if m.Method != nil {
		c.handleServerMessage(m)
		return true
	}
	s := c.server
	id := transport.ParseID(m.ID)
	var r rpcResponse
	switch {
	case m.Error != nil:
		r.err = s.parseRPCError(m.Error)
	case len(m.Result) > int(s.pool.limits.Result):
		r.err = s.pool.limits.ResultError()
	default:
		r.result = alloc.Clone(m.Result)
	}

	if s.Command == "" {
		s.pacer.ReportAccepted()
	}

	s.mu.Lock()
	c.liveness.recordMessage()
	if id == 0 {
		id = c.inferRequestID(r.err)
	}
	expected := c.pending.WasIssued(id)
	request, ok := c.removePending(id)
	switch {
	case !ok:
	case request.call == nil:
		request.responses <- r
	case r.err != nil:
		c.retryOrFailCall(request.call, r.err)
	case request.call.expectsTask && rawjson.Get(r.result, "task") != nil:
		c.startTask(request.call, rawjson.Get(r.result, "task"))
	case c.isModern() && !isFinalResult(r.result):
		c.continueCall(request.call, r.result)
	default:
		if !c.hasSucceeded {
			c.hasSucceeded = true
			s.failureCount = 0
		}
		s.requestFailure = nil
		if request.method != methodCallTool {
			r.result = wrapAsToolResult(r.result)
		}
		more := m.More && request.call.Flush != nil
		if more {
			c.scheduleFlush(request.call)
		}
		s.completeCall(request.call, bindings.Result{Raw: r.result, More: more})
	}
	if m.More {
		s.unlockAndFlush()
	} else {
		s.dispatchAndUnlock()
	}
	return expected
}

// inferRequestID returns the id of the request that caused an error response without an id, or 0. That must be the
// only pending request, and either the probe or one that the server could not parse.
func (c *connection) inferRequestID(err error) int64 {
	for id, request := range c.pending.All() {
		if c.pending.Len() == 1 && err != nil && (request.method == methodDiscover || hasCode(err, jsonrpc.CodeParseError)) {
			return id
		}
	}
	return 0
}

// retryOrFailCall resends call if the server did not run it, or it is read-only, and the cause can be corrected.
// Otherwise it fails call with err.
func (c *connection) retryOrFailCall(call *callState, err error) {
	switch {
	case len(listRequiredElicitations(err)) > 0:
		c.retryAfterURLElicitations(call, err)
	case !call.retried && errors.Is(err, transport.ErrSessionExpired) && (!call.sent || call.ReadOnly):
		call.retried = true
		c.server.routeCall(call)
	case !call.retried && hasCode(err, mcp.CodeHeaderMismatch) && c.isModern() && c.isStreamableHTTP():
		call.retried = true
		call.isRefused = true
		c.retryWithNewHeaders(call)
	default:
		c.server.failCall(call, err)
	}
}

// retryWithNewHeaders fetches the tool list and resends call. A header mismatch suggests that the tool's schema
// changed.
func (c *connection) retryWithNewHeaders(call *callState) {
	s := c.server
	now := time.Now()
	s.runInBackground(call, func(ctx context.Context) {
		err := s.fetchTools(ctx, c, now)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		if err != nil {
			s.failCall(call, err)
		} else if !call.completed {
			c.sendCall(call)
		}
	})
}

// scheduleFlush makes EndBurst call Invocation.Flush once for the run of call.
func (c *connection) scheduleFlush(call *callState) {
	if !slices.ContainsFunc(c.callsToFlush, func(other *callState) bool { return other.Run == call.Run }) {
		c.callsToFlush = append(c.callsToFlush, call)
	}
}

// EndBurst implements transport.Receiver.
func (c *connection) EndBurst() {
	c.server.mu.Lock()
	calls := c.callsToFlush
	c.callsToFlush = nil
	c.server.dispatchAndUnlock()
	for _, call := range calls {
		call.Flush()
	}
}

// ReportInvalidOutput implements transport.Receiver. It logs the first 8 lines, and then only when the count is a power of two.
func (c *connection) ReportInvalidOutput(line []byte) {
	count := c.invalidLineCount.Add(1)
	if count <= 8 || count&(count-1) == 0 {
		c.server.log(slog.LevelWarn, "skipped output that is not an MCP message", "line", truncate.Prefix(c.server.pool.redactor.LogText(string(line)), 200), "count", count)
	}
}

// FailRequest implements transport.Receiver.
func (c *connection) FailRequest(id int64, err error, sent bool) {
	s := c.server
	err = s.describeTransportError(err)
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	if errors.Is(err, transport.ErrSessionExpired) && c.instance != nil {
		c.expired = true                                          // Other pending requests may still get responses.
		s.detachInstance(c.instance, transport.ErrSessionExpired) // Other sessions get the reason, and err may quote this call.
	}
	if c.instance != nil && (errors.Is(err, oauth.ErrLoginNeeded) || errors.Is(err, transport.ErrUnreachable)) {
		s.requestFailure = s.wrapError(err)
	}
	request, ok := c.removePending(id)
	if request.call != nil {
		request.call.sent = sent || request.call.inputRounds > 0
		resend, err := s.reportToPacer(s.pool.ctx, &request.call.pacing, err)
		if resend {
			s.routeCall(request.call)
		} else {
			c.retryOrFailCall(request.call, err)
		}
	} else if ok {
		request.responses <- rpcResponse{err: err}
	}
}

// ReportDisconnect implements transport.Receiver.
func (c *connection) ReportDisconnect(err error) {
	s := c.server
	s.mu.Lock()
	if c.err != nil || c.instance == nil || c.instance.detached {
		c.close(err)
		s.dispatchAndUnlock()
		return
	}
	failure := s.wrapError(err)
	public := *failure // Status and other sessions must not see the stderr of a per-session instance.
	failure.stderr = c.getStderrTail()
	if c.instance == s.sharedInstance || !s.PerSession {
		public.stderr = failure.stderr
	} else {
		failure.isOwnStderr = true
	}
	s.detachInstance(c.instance, failure)
	s.recordFailure(&public, 0)
	unanswered := *failure
	unanswered.reason += " before it responded; the next call starts it again"
	c.close(&unanswered)
	s.dispatchAndUnlock()
	s.log(slog.LevelWarn, "server stopped", "error", failure)
}
