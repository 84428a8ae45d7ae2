package upstream

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings/internal/rpc"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

// stableUptime is the connection age that resets a server's backoff. A successful call also resets it.
const stableUptime = time.Minute

// A connection is a JSON-RPC client connection to one server instance. server.mu guards its fields, except those that are
// immutable after the handshake. Its methods require that lock, except those that block or acquire it.
type connection struct {
	server    *server
	owner     *instance // the instance that opened it
	transport transport.Conn
	ctx       context.Context // cancelled by close
	cancel    context.CancelFunc
	closed    chan struct{} // closed when the transport has shut down
	openedAt  time.Time

	handshakeResult

	instance         *instance // owner, but nil until attachConnection
	pending          rpc.Table[pendingRequest]
	hasSucceeded     bool         // at least one call has succeeded
	expired          bool         // the HTTP session expired; the connection closes when no request is pending
	err              error        // the reason for closing; nil while open
	pendingRefreshes int          // 0 if idle, 1 while the tool list is fetched, 2 if it changed again during the fetch
	callsToFlush     []*callState // one call for each run that needs Invocation.Flush after the current burst

	hasCalls     bool      // at least one call was sent
	sessionTools *toolList // the tool list of a session's instance, once it has differed from server.tools

	abandonedBy          recentSessions                // sessions that cancelled a pending call
	unpromptedCallers    idSet                         // callers with a finished call that sent no request, and so may still send one
	serverRequests       map[string]context.CancelFunc // the server's pending elicitation and sampling requests, by id
	elicitationCompleted chan struct{}                 // closed at the next notifications/elicitation/complete; nil if no call waits
	taskCalls            map[string]*callState         // by task id
	roots                rootsState
	liveness             livenessState
	invalidLineCount     atomic.Int64 // number of output lines that were not valid messages
}

// pendingRequest identifies the receiver of a response: call for a tool call, responses for any other request.
type pendingRequest struct {
	call      *callState
	responses chan<- rpcResponse
	method    string
}

// rpcResponse is the result or the error of a request.
type rpcResponse struct {
	result []byte
	err    error
}

// sendCall encodes call and queues it on the transport. It is the hot path: the write happens in unlockAndFlush, so
// that a batch of calls shares one write.
func (c *connection) sendCall(call *callState) {
	s := c.server
	s.startExecutionTimer(call)
	s.reportLostState(call)
	c.hasCalls = true
	method := c.getTools().getMethod(call.Tool)
	if method == methodListResources || method == methodListPrompts {
		c.startListCall(call, method)
		return
	}
	acquired := s.acquireSendPermit(call)
	if !acquired {
		return
	}
	id, body := c.pending.BeginRequest(method)
	if method == methodCallTool {
		body = rawjson.AppendQuoted(append(body, `{"name":`...), call.Tool)
		body = append(body, `,"arguments":`...)
		if len(call.Input) == 0 {
			body = append(body, "{}"...)
		}
		body = append(body, call.Input...)
		body = append(body, ',')
		call.expectsTask = c.getTools().requiresTask[call.Tool] && !c.isModern()
		if call.expectsTask {
			body = append(body, `"task":{},`...)
		}
	} else {
		body = appendSyntheticParams(append(body, '{'), call.Input)
	}
	var progressToken int64
	if call.Progress != nil || s.ExecutionTimeout > 0 {
		progressToken = id
	}
	body = append(body, call.resumeParams...)
	body = rpc.AppendMeta(body, c.meta, call.Meta, progressToken)
	body = append(body, "}}"...)
	err := c.queueMessage(transport.Outgoing{Body: body, ID: id, Method: method, Header: c.buildHeader(method, call)})
	if err != nil {
		s.failCall(call, err)
		return
	}
	call.connection = c
	call.id = id
	call.sent = true
	call.isRefused = false
	c.pending.Add(id, pendingRequest{call: call, method: method})
}

// queueMessage passes message to the transport, and registers c for the next flush.
func (c *connection) queueMessage(message transport.Outgoing) error {
	if c.err != nil {
		return c.err
	}
	c.pending.RecycleBuffer(message.Body)
	if !slices.Contains(c.server.unflushed, c) {
		c.server.unflushed = append(c.server.unflushed, c)
	}
	return c.transport.Send(message)
}

// sendOneWay queues a notification, or a response if method is empty. See rpc.FormatMessage for format.
func (c *connection) sendOneWay(method, format string, values ...any) {
	body := rpc.FormatMessage(format, values...)
	_ = c.queueMessage(transport.Outgoing{Body: body, Method: method, Header: c.buildHeader(method, nil)}) // A broken connection fails its pending requests.
}

// callMethod sends a request that is not a tool call, and waits for its result. members holds the members of params,
// each followed by a comma.
func (c *connection) callMethod(ctx context.Context, method string, members, meta []byte) ([]byte, error) {
	return c.roundTrip(ctx, transport.Outgoing{Method: method, Header: c.buildHeader(method, nil)}, c.buildParams(members, meta))
}

func (c *connection) buildParams(members, meta []byte) []byte {
	params := append([]byte("{"), members...)
	if len(c.meta)+len(meta) > 0 {
		params = rpc.AppendMeta(params, c.meta, meta, 0)
	}
	return rpc.CloseObject(params)
}

// queueRequest gives request an id and a body with params, and queues it.
func (c *connection) queueRequest(request transport.Outgoing, params []byte) (id int64, err error) {
	id, body := c.pending.BeginRequest(request.Method)
	body = append(body, params...)
	request.Body = append(body, '}')
	request.ID = id
	return id, c.queueMessage(request)
}

// roundTripOnce sends request with params, and waits for the response. It cancels the request if ctx is cancelled.
func (c *connection) roundTripOnce(ctx context.Context, request transport.Outgoing, params []byte) ([]byte, error) {
	s := c.server
	responses := make(chan rpcResponse, 1)
	s.mu.Lock()
	id, err := c.queueRequest(request, params)
	if err != nil {
		responses <- rpcResponse{err: err}
	} else {
		c.pending.Add(id, pendingRequest{responses: responses, method: request.Method})
	}
	s.dispatchAndUnlock()
	select {
	case r := <-responses:
		return r.result, r.err
	case <-ctx.Done():
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		c.cancelRequest(id)
		return nil, context.Cause(ctx)
	}
}

// removePending removes and returns the pending request id. It closes an expired connection that has no other.
func (c *connection) removePending(id int64) (pendingRequest, bool) {
	request, ok := c.pending.Remove(id)
	if request.call != nil {
		request.call.connection = nil
		c.recordFinishedCall(request.call)
	}
	if c.expired && c.pending.Len() == 0 {
		c.close(transport.ErrSessionExpired)
	}
	return request, ok
}

// cancelRequest removes the request id, if it is pending, and tells the server to stop working on it.
func (c *connection) cancelRequest(id int64) {
	_, wasPending := c.removePending(id)
	if !wasPending {
		return
	}
	c.transport.Abandon(id)
	// The protocol forbids cancelling the handshake. In the modern protocol, closing the HTTP stream is the cancellation.
	if c.version != "" && (!c.isModern() || !c.isStreamableHTTP()) {
		c.sendOneWay("notifications/cancelled", `"method":"notifications/cancelled","params":{"requestId":%d}`, id)
	}
}

// close fails all pending requests with reason, and closes the transport on another goroutine.
func (c *connection) close(reason error) {
	if c.err != nil {
		return
	}
	s := c.server
	c.err = reason
	c.cancel()
	for id := range c.pending.All() {
		request, _ := c.removePending(id)
		if request.call != nil {
			s.failCall(request.call, reason)
		} else {
			request.responses <- rpcResponse{err: reason}
		}
	}
	delete(s.connections, c)
	if c.transport != nil {
		s.lastClosed = c.closed
		s.pool.tasks.Go(func() {
			defer close(c.closed)
			c.transport.Close()
		})
	}
}

// getStderrTail returns the redacted end of a stdio server's standard error.
func (c *connection) getStderrTail() string {
	if child, ok := c.transport.(*transport.Stdio); ok {
		return truncateToLastLines(c.server.pool.redactor.LogText(child.Stderr()), 2000)
	}
	return ""
}
