package transport

import (
	"bytes"
	"io"
	"strconv"
	"time"

	"github.com/codemode/codemode/internal/ipc/linereader"
)

const eventStream = "text/event-stream"

// An eventReader reads server-sent events. Its lastID and retry outlast one response, for resuming the stream.
type eventReader struct {
	lines  linereader.Reader
	data   []byte
	lastID string
	retry  time.Duration
}

// An event is valid until the next one is read.
type event struct {
	name            string
	linereader.Line // the data, or its two ends if it is over the limit
}

// setSource starts reading from body. limit is the maximum size of a result.
func (r *eventReader) setSource(body io.Reader, limit int) {
	r.lines = linereader.Reader{Source: body, Limit: limit + maxEnvelopeSize}
}

// readEvent returns the next event that has data.
func (r *eventReader) readEvent() (event, error) {
	var e event
	id := r.lastID
	r.data = r.data[:0]
	if cap(r.data) > linereader.MaxRetainedBufferSize {
		r.data = nil
	}
	for {
		l, err := r.lines.Next()
		if err != nil {
			return e, err
		}
		if len(l.Data) == 0 {
			r.lastID = id
			if len(r.data) > 1 {
				e.Data = r.data[:len(r.data)-1]
				return e, nil
			}
			e = event{}
			r.data = r.data[:0]
			continue
		}
		first := l.Data
		if l.Head != nil {
			first = l.Head
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(first, []byte("\ufeff")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			r.data = append(r.data, value...)
			if e.Head == nil && (l.Head != nil || len(r.data) > r.lines.Limit) {
				e.Head = bytes.Clone(r.data[:min(len(r.data), linereader.TruncatedEndSize)])
			}
			if l.Head != nil {
				r.data = append(r.data, l.Data...)
			}
			if e.Head != nil {
				r.data = append(r.data[:0], r.data[max(len(r.data)-linereader.TruncatedEndSize, 0):]...)
			}
			r.data = append(r.data, '\n')
		}
	}
}

// deliver hands a message event to the receiver.
func (e event) deliver(receiver Receiver, streamRequestID int64) {
	if e.name == "" || e.name == "message" {
		deliverLine(receiver, e.Line, false, streamRequestID)
	}
}
