// Package rpc encodes the JSON-RPC messages of an MCP client and tracks its pending requests.
// Messages are built by appending bytes, so a tool's input is never decoded and encoded again.
package rpc

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"strconv"

	"github.com/codemode/codemode/internal/ipc"
)

// A Table allocates the request ids of one connection, and maps each pending id to a value of type T.
// The zero value is an empty table. It is not safe for concurrent use.
type Table[T any] struct {
	lastID  int64
	pending map[int64]T
	buffer  []byte // reused by BeginRequest
}

// BeginRequest allocates an id, starting at 1, and encodes a request up to and including `"params":`.
// The caller appends the parameters and the closing brace. method must need no escaping.
func (t *Table[T]) BeginRequest(method string) (id int64, body []byte) {
	t.lastID++
	body = append(t.buffer[:0], `{"jsonrpc":"2.0","id":`...)
	body = strconv.AppendInt(body, t.lastID, 10)
	body = append(body, `,"method":"`...)
	body = append(body, method...)
	return t.lastID, append(body, `","params":`...)
}

// RecycleBuffer must be called with the body of each message that is sent. The next BeginRequest overwrites body if it
// is small enough for the transport to have copied it.
func (t *Table[T]) RecycleBuffer(body []byte) {
	t.buffer = nil
	if cap(body) <= ipc.MaxCopySize {
		t.buffer = body
	}
}

// WasIssued reports whether BeginRequest has returned id.
func (t *Table[T]) WasIssued(id int64) bool { return id > 0 && id <= t.lastID }

// Add marks the request id as pending.
func (t *Table[T]) Add(id int64, value T) {
	if t.pending == nil {
		t.pending = map[int64]T{}
	}
	t.pending[id] = value
}

// Get returns the value of the request id, or the zero value if it is not pending.
func (t *Table[T]) Get(id int64) T { return t.pending[id] }

// Remove deletes the request id, and returns its value and whether it was pending.
func (t *Table[T]) Remove(id int64) (T, bool) {
	value, ok := t.pending[id]
	delete(t.pending, id)
	return value, ok
}

// Len returns the number of pending requests.
func (t *Table[T]) Len() int { return len(t.pending) }

// All iterates over the pending requests in no fixed order. The loop body may call Remove.
func (t *Table[T]) All() iter.Seq2[int64, T] { return maps.All(t.pending) }

// AppendMeta appends the member "_meta" to body. protocolMembers holds object members that each end in a comma, and
// callerMeta is a compact JSON object or empty. A progressToken of 0 is omitted.
func AppendMeta(body, protocolMembers, callerMeta []byte, progressToken int64) []byte {
	body = append(body, `"_meta":{`...)
	body = append(body, protocolMembers...)
	if len(callerMeta) > len("{}") {
		body = append(body, callerMeta[1:len(callerMeta)-1]...)
		body = append(body, ',')
	}
	if progressToken != 0 {
		body = append(body, `"progressToken":`...)
		body = strconv.AppendInt(body, progressToken, 10)
	}
	return CloseObject(body)
}

// CloseObject removes a trailing comma from body and appends a closing brace.
func CloseObject(body []byte) []byte {
	return append(bytes.TrimSuffix(body, []byte(",")), '}')
}

// FormatMessage encodes a notification or a response. format and values give the members that follow "jsonrpc".
func FormatMessage(format string, values ...any) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0",`+format+`}`, values...)
}
