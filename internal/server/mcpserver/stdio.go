package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/ipc"
	"github.com/codemode/codemode/internal/ipc/linereader"
	"github.com/codemode/codemode/run"
)

const (
	maxIdleReaders        = 32
	maxRetainedBufferSize = 256 << 10

	// cancelledResponseTimeout is how long shutdown waits for the responses of the runs that it has cancelled.
	cancelledResponseTimeout = 2 * time.Second
	drainPollInterval        = 2 * time.Millisecond
)

// A stdioConn is the connection to one stdio client.
//
// Its goroutines follow the leader/followers pattern: only the leader reads the input. When it reads a direct call, it
// promotes another goroutine to leader and executes the call itself. The call thus needs no goroutine switch, and
// usually runs on a stack that has already grown.
type stdioConn struct {
	server *Server
	requestScope
	sdkSession *mcp.ServerSession
	client     atomic.Pointer[clientFeatures] // nil until the SDK has completed the handshake

	input           linereader.Reader // only the leader uses it
	inputErr        chan error        // receives the error that ended the input
	promote         chan struct{}     // a send makes one idle goroutine the leader
	idleReaderCount atomic.Int32

	directCalls     inFlightCalls
	sdkRequests     sdkRequests
	unansweredCount atomic.Int32 // direct calls and SDK requests, except subscriptions

	output      io.Writer
	writeMu     sync.Mutex // guards writeOutput and writeBuffer
	writeOutput func([]byte) (int, error)
	writeBuffer []byte
}

// ServeStdio serves one client until in reaches EOF or ctx is done. Requests that are in flight at EOF have
// Limits.Grace to finish, unless the client has closed out. Runs that have yielded are then stopped.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	in, restoreInput := makePollable(in, out)
	defer restoreInput()
	c := &stdioConn{
		server:      s,
		input:       linereader.Reader{Source: in, Limit: int(MaxMessageSize(s.Limits))},
		inputErr:    make(chan error, 1),
		promote:     make(chan struct{}),
		sdkRequests: newSDKRequests(),
		output:      out,
		writeOutput: ipc.NewWriteFunc(out),
	}
	c.sessionID = run.NewSessionID()
	c.sessionCtx, c.cancelSession = context.WithCancel(ctx)
	defer c.cancelSession()
	var err error
	c.sdkSession, err = s.newSDKServer().Connect(context.WithValue(ctx, requestScopeKey{}, c.requestScope), c, nil)
	if err != nil {
		return err
	}
	defer c.Close()

	go c.serveCalls()
	select {
	case err = <-c.inputErr:
	case <-c.sessionCtx.Done():
	}
	c.drainRequests()
	s.runs.stopRuns(errShuttingDown, func(*trackedRun) bool { return true })
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// drainRequests waits for the requests in flight, and cancels those that do not finish within Limits.Grace.
func (c *stdioConn) drainRequests() {
	c.waitForResponses(c.server.Limits.Grace, func() bool { return c.sessionCtx.Err() != nil || isPeerClosed(c.output) })
	c.cancelSession()
	c.waitForResponses(cancelledResponseTimeout, func() bool { return false })
}

func (c *stdioConn) waitForResponses(timeout time.Duration, shouldAbort func() bool) {
	deadline := time.Now().Add(timeout)
	for c.unansweredCount.Load() > 0 && time.Now().Before(deadline) && !shouldAbort() {
		time.Sleep(drainPollInterval)
	}
}

// serveCalls reads and executes direct calls. The goroutine that calls it must be the leader.
func (c *stdioConn) serveCalls() {
	for {
		call, err := c.readNextDirectCall()
		if err != nil {
			c.inputErr <- err
			return
		}
		ctx, cancel := context.WithCancelCause(c.sessionCtx)
		callCount, added := c.directCalls.add(call.id, cancel)
		if !added {
			cancel(nil)
			c.sendMessage(encodeErrorResponse(call.rawID, jsonrpc.CodeInvalidRequest, duplicateIDMessage))
			continue
		}
		c.unansweredCount.Add(1)
		// Above MaxOpenCalls the host rejects a call immediately. Remaining the leader until the rejection is written
		// applies backpressure to a client that sends without reading.
		remainLeader := callCount > MaxOpenCalls(&c.server.Limits)
		if !remainLeader {
			c.promoteNextLeader()
		}
		c.serveDirectCall(ctx, call, cancel)
		if remainLeader {
			continue
		}
		promoted := c.waitForPromotion()
		if !promoted {
			return
		}
	}
}

func (c *stdioConn) promoteNextLeader() {
	select {
	case c.promote <- struct{}{}:
	default:
		go c.serveCalls()
	}
}

// waitForPromotion returns false if the goroutine should exit: the session has ended, or maxIdleReaders are waiting.
func (c *stdioConn) waitForPromotion() bool {
	idleCount := c.idleReaderCount.Add(1)
	defer c.idleReaderCount.Add(-1)
	if idleCount > maxIdleReaders {
		return false
	}
	select {
	case <-c.promote:
		return true
	case <-c.sessionCtx.Done():
		return false
	}
}

// readNextDirectCall reads lines until one is a direct call. It forwards the other lines to the SDK.
func (c *stdioConn) readNextDirectCall() (*directCall, error) {
	for {
		next, err := c.input.Next()
		if err != nil && len(next.Data) == 0 {
			return nil, err
		}
		client := c.client.Load()
		if next.Head != nil {
			c.sendMessage(c.server.encodeOversizedResponse(next.Head, next.Data, client != nil && client.modern))
			continue
		}
		line := bytes.Clone(next.Data) // The next leader reuses the buffer while the call is running.
		if e, ok := parseEnvelope(line); ok && client != nil {
			call := c.server.parseDirectCall(e)
			if call != nil && call.client.modern {
				return call, nil
			}
			if call != nil && !client.modern { // The SDK handles a legacy call in a modern session.
				call.client = *client
				return call, nil
			}
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 {
			c.forwardLine(line)
		}
	}
}

// serveDirectCall calls cancel after the response, which precedes its return if the run yields.
func (c *stdioConn) serveDirectCall(ctx context.Context, call *directCall, cancel context.CancelCauseFunc) {
	call.sessionID = c.sessionID
	call.sdkSession = c.sdkSession
	if call.progressToken != nil {
		call.sendProgress = func(done float64, message string) {
			c.sendMessage(encodeProgressNotification(call.progressToken, done, message))
		}
	}
	c.server.executeCallInline(ctx, &call.executeRequest, func(result executeResult) {
		c.sendResult(ctx, call, result)
		cancel(nil)
		c.unansweredCount.Add(-1)
	})
}

func (c *stdioConn) sendResult(ctx context.Context, call *directCall, result executeResult) {
	c.directCalls.remove(call.id, result.delivery)
	if ctx.Err() != nil && errors.Is(context.Cause(ctx), errCancelledByClient) {
		result.delivery.markIgnored()
		return // A cancelled request gets no response.
	}
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	c.writeBuffer = c.server.appendResponse(c.writeBuffer[:0], call.rawID, call.client.modern, result)
	c.flushLine()
	result.delivery.markSent()
}

func (c *stdioConn) sendMessage(message []byte) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	c.writeBuffer = append(c.writeBuffer[:0], message...)
	c.flushLine()
}

// flushLine writes writeBuffer and a newline. A write error ends the session. writeMu must be held.
func (c *stdioConn) flushLine() {
	c.writeBuffer = append(c.writeBuffer, '\n')
	if _, err := c.writeOutput(c.writeBuffer); err != nil {
		c.cancelSession()
	}
	if cap(c.writeBuffer) > maxRetainedBufferSize {
		c.writeBuffer = nil
	}
}
