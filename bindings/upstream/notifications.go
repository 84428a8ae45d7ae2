package upstream

import (
	"errors"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

// handleServerMessage handles a request or a notification from the server.
func (c *connection) handleServerMessage(m transport.Message) {
	method := rawjson.Text(m.Method)
	if method == "notifications/progress" {
		c.handleProgress(m.Params)
		return
	}
	if method == "notifications/tasks/status" {
		c.handleTaskStatus(m.Params)
		return
	}
	c.server.mu.Lock()
	defer c.server.dispatchAndUnlock()
	switch {
	case c.err != nil:
	case method == "notifications/tools/list_changed":
		c.scheduleToolRefresh()
	case method == "notifications/cancelled":
		if cancel := c.serverRequests[string(rawjson.Get(m.Params, "requestId"))]; cancel != nil {
			cancel()
		}
	case method == "notifications/elicitation/complete":
		c.handleElicitationComplete()
	case m.ID == nil || string(m.ID) == "null":
	case method == "ping":
		c.sendOneWay("", `"id":%s,"result":{}`, m.ID)
	case method == methodElicit, method == methodSample:
		c.handleRequestForClient(method, m)
	case method == methodListRoots && c.server.offersRoots:
		c.handleRootsRequest(string(m.ID))
	default:
		c.sendOneWay("", `"id":%s,"error":{"code":%d,"message":"Method not found"}`, m.ID, jsonrpc.CodeMethodNotFound)
	}
}

// handleProgress forwards notifications/progress to the call whose request id is the progress token, and restarts its
// execution timeout.
func (c *connection) handleProgress(params []byte) {
	c.server.mu.Lock()
	c.liveness.recordMessage()
	call := c.findOpenCall(transport.ParseID(rawjson.Get(params, "progressToken")))
	if call != nil {
		c.server.startExecutionTimer(call)
	}
	c.server.mu.Unlock()
	if call != nil && call.Progress != nil {
		done, _ := strconv.ParseFloat(string(rawjson.Get(params, "progress")), 64)
		total, _ := strconv.ParseFloat(string(rawjson.Get(params, "total")), 64)
		call.Progress(done, total, c.server.pool.redactor.Text(rawjson.Text(rawjson.Get(params, "message"))))
	}
}

// findOpenCall returns the pending call with the request id, or the one whose task that request started, or nil.
func (c *connection) findOpenCall(id int64) *callState {
	if call := c.pending.Get(id).call; call != nil {
		return call
	}
	for _, call := range c.taskCalls {
		if call.id == id {
			return call
		}
	}
	return nil
}

func (r *handshakeResult) announcesToolChanges() bool {
	return string(rawjson.Get(rawjson.Get(r.capabilities, "tools"), "listChanged")) == "true"
}

// subscribeToToolChanges keeps a subscriptions/listen request open if the server announces tool changes that way.
func (c *connection) subscribeToToolChanges() {
	if !c.isModern() || !c.announcesToolChanges() {
		return
	}
	c.server.pool.tasks.Go(func() {
		for delay := maxBlockingBackoff; ; delay = min(2*delay, time.Hour) {
			startTime := time.Now()
			_, err := c.callMethod(c.ctx, "subscriptions/listen", []byte(`"notifications":{"toolsListChanged":true},`), nil)
			if time.Since(startTime) > stableUptime {
				delay = maxBlockingBackoff
			}
			if errors.As(err, new(*jsonrpc.Error)) || !sleep.For(c.ctx, delay) {
				return
			}
			c.server.mu.Lock()
			c.scheduleToolRefresh() // A change between two subscriptions is not announced.
			c.server.mu.Unlock()
		}
	})
}
