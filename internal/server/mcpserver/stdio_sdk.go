package mcpserver

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/rawjson"
)

// A stdioConn is the SDK's transport and connection for all messages except direct calls.
var (
	_ mcp.Transport  = (*stdioConn)(nil)
	_ mcp.Connection = (*stdioConn)(nil)
)

// sdkRequests queues the messages that a stdioConn forwards to the SDK, and tracks the responses that are due.
type sdkRequests struct {
	queue      chan jsonrpc.Message
	queueCtx   context.Context // done when the connection is closed
	closeQueue context.CancelFunc

	mu      sync.Mutex // also guards each responseBatch
	pending map[jsonrpc.ID]*pendingResponse
}

// A pendingResponse is a response that the SDK has not written yet.
type pendingResponse struct {
	batch          *responseBatch // nil unless the request was part of a batch
	isSubscription bool           // drainRequests does not wait for it
	cancelled      bool           // the client cancelled the request, so the response is discarded
}

// A responseBatch collects the responses to a JSON-RPC batch, which protocol version 2025-03-26 allows.
type responseBatch struct {
	remainingCount int
	responses      [][]byte
}

func newSDKRequests() sdkRequests {
	ctx, cancel := context.WithCancel(context.Background())
	return sdkRequests{queue: make(chan jsonrpc.Message, 16), queueCtx: ctx, closeQueue: cancel, pending: map[jsonrpc.ID]*pendingResponse{}}
}

// forwardLine passes the messages in line to the SDK. It responds to malformed input itself, because the SDK would
// close the session.
func (c *stdioConn) forwardLine(line []byte) {
	if !rawjson.Valid(line) {
		c.sendMessage(encodeErrorResponse(rawjson.Get(line, "id"), jsonrpc.CodeParseError, "The line is not JSON. Send one JSON-RPC message on each line."))
		return
	}
	elements := slices.Collect(rawjson.Elements(line))
	if len(elements) == 0 {
		c.forwardMessage(line, nil)
		return
	}
	batch := &responseBatch{remainingCount: len(elements)}
	for _, element := range elements {
		c.forwardMessage(element, batch)
	}
}

func (c *stdioConn) forwardMessage(raw []byte, batch *responseBatch) {
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		c.sendResponse(encodeErrorResponse(rawjson.Get(raw, "id"), jsonrpc.CodeInvalidRequest, "The message is not JSON-RPC 2.0: "+err.Error()), batch)
		return
	}
	if request, _ := message.(*jsonrpc.Request); request != nil && request.IsCall() {
		pending := &pendingResponse{batch: batch, isSubscription: request.Method == "subscriptions/listen"}
		added := c.sdkRequests.add(request.ID, pending)
		if !added {
			c.sendResponse(encodeErrorResponse(rawjson.Get(raw, "id"), jsonrpc.CodeInvalidRequest, duplicateIDMessage), batch)
			return
		}
		if !pending.isSubscription {
			c.unansweredCount.Add(1)
		}
	} else {
		e, _ := parseEnvelope(raw)
		if id, isCancellation := e.parseCancellation(); isCancellation {
			c.directCalls.cancel(id)
			c.sdkRequests.markCancelled(id)
		}
		c.sendResponse(nil, batch)
	}
	select {
	case c.sdkRequests.queue <- message:
	case <-c.sdkRequests.queueCtx.Done():
	}
}

// sendResponse sends response, or adds it to batch and sends the batch once it is complete.
// response is nil for a message that gets none.
func (c *stdioConn) sendResponse(response []byte, batch *responseBatch) {
	if batch != nil {
		response = c.sdkRequests.addToBatch(batch, response)
	}
	if response != nil {
		c.sendMessage(response)
	}
}

// addToBatch records the outcome of one message. It returns the encoded batch if that is now complete and not empty.
func (r *sdkRequests) addToBatch(batch *responseBatch, response []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if response != nil {
		batch.responses = append(batch.responses, response)
	}
	batch.remainingCount--
	if batch.remainingCount > 0 || batch.responses == nil {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(batch.responses, []byte(",")), []byte("]"))
}

// add returns false if a response for id is already pending.
func (r *sdkRequests) add(id jsonrpc.ID, pending *pendingResponse) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending[id] != nil {
		return false
	}
	r.pending[id] = pending
	return true
}

func (r *sdkRequests) markCancelled(id jsonrpc.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pending := r.pending[id]; pending != nil {
		pending.cancelled = true
	}
}

// take removes and returns the pending response for id, or nil.
func (r *sdkRequests) take(id jsonrpc.ID) *pendingResponse {
	r.mu.Lock()
	defer r.mu.Unlock()
	pending := r.pending[id]
	delete(r.pending, id)
	return pending
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *stdioConn) SessionID() string { return "" }

func (c *stdioConn) Close() error {
	c.sdkRequests.closeQueue()
	return nil
}

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.sdkRequests.queue:
		return message, nil
	case <-c.sdkRequests.queueCtx.Done():
		return nil, io.EOF
	}
}

func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		if c.sdkSession.InitializeParams() != nil { // The SDK would send list_changed even before the handshake.
			c.sendMessage(encoded)
		}
		return nil
	}
	pending := c.sdkRequests.take(response.ID)
	if pending == nil {
		return nil
	}
	if pending.cancelled {
		encoded = nil
	}
	if params := c.sdkSession.InitializeParams(); params != nil && c.client.Load() == nil {
		// Only the result of initialize has a protocolVersion member, and a client that sent initialize is legacy.
		modern := params.ProtocolVersion >= modernVersion && rawjson.Get(response.Result, "protocolVersion") == nil
		c.client.Store(new(newClientFeatures(params.Capabilities, modern)))
	}
	c.sendResponse(encoded, pending.batch)
	if !pending.isSubscription {
		c.unansweredCount.Add(-1)
	}
	return nil
}
