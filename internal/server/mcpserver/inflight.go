package mcpserver

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const duplicateIDMessage = "A request with this id is still in flight."

// A cancellation that arrives within maxCancellationDelay after the response is taken to have crossed it.
const maxCancellationDelay = 2 * time.Second

var errCancelledByClient = errors.New("the client cancelled the request")

// inFlightCalls holds the cancel function of each direct call of one session. The zero value is empty.
type inFlightCalls struct {
	mu           sync.Mutex
	cancelByID   map[jsonrpc.ID]context.CancelCauseFunc
	deliveryByID map[jsonrpc.ID]*delivery // of the calls that were answered within maxCancellationDelay
}

// add registers a call and returns the new number of calls. added is false if id is already in flight.
func (c *inFlightCalls) add(id jsonrpc.ID, cancel context.CancelCauseFunc) (count int, added bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelByID[id] != nil {
		return len(c.cancelByID), false
	}
	if c.cancelByID == nil {
		c.cancelByID = map[jsonrpc.ID]context.CancelCauseFunc{}
	}
	c.cancelByID[id] = cancel
	return len(c.cancelByID), true
}

// remove ends call id, whose result has the given delivery or nil.
func (c *inFlightCalls) remove(id jsonrpc.ID, pending *delivery) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.cancelByID, id)
	if pending == nil {
		return
	}
	if c.deliveryByID == nil {
		c.deliveryByID = map[jsonrpc.ID]*delivery{}
	}
	c.deliveryByID[id] = pending
	time.AfterFunc(maxCancellationDelay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.deliveryByID, id)
	})
}

// cancel cancels call id with errCancelledByClient, if it is in flight. If it was just answered, its result counts as lost.
func (c *inFlightCalls) cancel(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.cancelByID[id]; cancel != nil {
		cancel(errCancelledByClient)
	} else {
		c.deliveryByID[id].markIgnored()
	}
}
