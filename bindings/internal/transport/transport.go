// Package transport carries JSON-RPC messages to and from an MCP server as raw bytes.
//
// transport.go has the interfaces, and message.go splits a message into its members. The transports are in stdio.go,
// streamable.go and sse.go. The last two share endpoint.go for HTTP requests and events.go for server-sent events.
// session.go detects that a Streamable HTTP server has lost its session.
package transport

import (
	"errors"
	"net/http"
)

var (
	// ErrTooLarge means that a response exceeded the size limit and was discarded.
	ErrTooLarge = errors.New("the response is too large")
	// ErrSessionExpired means that the server does not know the session id of a request.
	ErrSessionExpired = errors.New("its session has expired")
	// ErrUnreachable means that no connection could be established.
	ErrUnreachable = errors.New("it cannot be reached")

	errMalformed = errors.New("its response is not well-formed JSON-RPC")
)

// A Conn is a connection to one server. Only Close blocks, and no method calls the Receiver itself.
type Conn interface {
	// Send queues a message, which may wait for Flush.
	Send(Outgoing) error
	Flush()
	// Abandon releases the resources that wait for the response to request id.
	Abandon(id int64)
	// Close closes the connection. The Receiver is not called after Close returns.
	Close()
}

// An Outgoing is a message for the server.
type Outgoing struct {
	Body   []byte // Send copies it only up to ipc.CopiedSize; the caller must not reuse a longer one
	ID     int64  // of a request; otherwise zero
	Method string
	Header http.Header // for HTTP only
}

// A Receiver handles the events of a Conn. Its methods are called on any goroutine, and must not block.
type Receiver interface {
	// Receive handles a message, whose bytes are valid only until it returns.
	// If it returns false, the message is passed to ReportInvalidOutput.
	Receive(Message) bool
	// EndBurst is called after a sequence of messages with More set, before the connection blocks on a read.
	EndBurst()
	// ReportInvalidOutput receives output that is not a valid message.
	ReportInvalidOutput(line []byte)
	// FailRequest reports that request id will get no response. sent is true if the server may have executed it.
	FailRequest(id int64, err error, sent bool)
	// ReportDisconnect reports that the connection has become unusable.
	ReportDisconnect(err error)
}
