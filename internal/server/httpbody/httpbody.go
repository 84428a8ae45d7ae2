// Package httpbody reads request bodies and writes response bodies with deadlines, so that a stalled client cannot hold
// a handler indefinitely.
package httpbody

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/codemode/codemode/limits"
)

// KeepAliveInterval is the longest time that a response may be idle. Proxies and clients close idle connections.
const KeepAliveInterval = 15 * time.Second

// KeepAliveComment is an empty comment in a stream of server-sent events.
const KeepAliveComment = ":\n\n"

const (
	transferTimeout = time.Minute // for reading a whole request body, or writing one chunk of a response
	chunkSize       = 1 << 20
)

// Read reads the body of r, up to limit bytes and within transferTimeout. With an error it returns the HTTP status
// for the response; for status 413, body holds the first limit bytes.
func Read(w http.ResponseWriter, r *http.Request, limit limits.Size) (body []byte, status int, err error) {
	if r.ContentLength == 0 {
		return nil, 0, nil
	}
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(transferTimeout))
	body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		// Drain the body, because a client may not read the response until it has finished sending.
		_, _ = io.CopyN(io.Discard, r.Body, 16*int64(limit))
		return body, http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than %v", limit)
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("reading the request: %w", err)
	}
	_ = controller.SetReadDeadline(time.Time{})
	return body, 0, nil
}

// Write writes a complete response body. It leaves the write deadline set, so that it also applies to the final flush
// by net/http.
func Write(w http.ResponseWriter, body []byte) error {
	for chunk := range slices.Chunk(body, chunkSize) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// SetEventStreamHeaders sets the response headers for server-sent events.
func SetEventStreamHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	w.Header().Set("X-Accel-Buffering", "no")
}

// WriteEvents writes and flushes encoded server-sent events.
func WriteEvents(w http.ResponseWriter, events []byte) error {
	stream := StreamWriter{w}
	if _, err := stream.Write(events); err != nil {
		return err
	}
	return stream.FlushError()
}

// A StreamWriter applies a deadline to each write and flush, but not to the time between them.
type StreamWriter struct{ http.ResponseWriter }

func (w StreamWriter) Write(data []byte) (int, error) {
	defer w.clearDeadline()
	if err := Write(w.ResponseWriter, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// FlushError implements http.ResponseController.Flush.
func (w StreamWriter) FlushError() error {
	defer w.clearDeadline()
	controller := http.NewResponseController(w.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(transferTimeout))
	return controller.Flush()
}

// Flush implements http.Flusher.
func (w StreamWriter) Flush() { _ = w.FlushError() }

// Unwrap gives http.ResponseController access to the underlying writer.
func (w StreamWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w StreamWriter) clearDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Time{})
}
