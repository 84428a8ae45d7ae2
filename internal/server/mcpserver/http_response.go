package mcpserver

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/server/httpbody"
)

// A directResponse is the HTTP response to a direct call. It is a single JSON body, unless a notification or
// keep-alive must precede the result. In that case it becomes a stream of server-sent events.
type directResponse struct {
	mu             sync.Mutex
	writer         http.ResponseWriter // nil after sendResult
	streaming      bool
	keepAliveTimer *time.Timer
}

func newDirectResponse(w http.ResponseWriter) *directResponse {
	r := &directResponse{writer: w}
	r.mu.Lock() // The timer's function reads keepAliveTimer.
	defer r.mu.Unlock()
	r.keepAliveTimer = time.AfterFunc(httpbody.KeepAliveInterval, func() { r.writeToStream([]byte(httpbody.KeepAliveComment)) })
	return r
}

func (r *directResponse) sendNotification(message []byte) { r.writeToStream(encodeEvent(message)) }

// writeToStream starts the event stream if necessary, and writes data to it. After sendResult it does nothing.
func (r *directResponse) writeToStream(data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil {
		return
	}
	if !r.streaming {
		r.streaming = true
		httpbody.SetEventStreamHeaders(r.writer)
	}
	_ = httpbody.WriteEvents(r.writer, data)
	r.keepAliveTimer.Reset(httpbody.KeepAliveInterval)
}

// sendResult writes the JSON-RPC response, which is the last message.
func (r *directResponse) sendResult(message []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keepAliveTimer.Stop()
	if r.streaming {
		_ = httpbody.WriteEvents(r.writer, encodeEvent(message))
	} else {
		r.writer.Header().Set("Content-Type", "application/json")
		r.writer.Header().Set("Content-Length", strconv.Itoa(len(message)))
		_ = httpbody.Write(r.writer, message)
	}
	r.writer = nil
}

func encodeEvent(message []byte) []byte {
	return slices.Concat([]byte("event: message\ndata: "), message, []byte("\n\n"))
}
