// Package linereader splits a stream into lines, and keeps only the head and tail of a line over the limit.
package linereader

import (
	"bytes"
	"io"

	"github.com/codemode/codemode/internal/alloc"
)

const (
	// TruncatedEndSize is what is kept of each end of a line that is too long, unless the limit is less.
	TruncatedEndSize = 4 << 10

	// MaxRetainedBufferSize is the size past which a buffer is not kept for the next line.
	MaxRetainedBufferSize = 8 << 20

	initialBufferSize = 8 << 10
)

// A Reader reads into one buffer, and looks at each byte once.
type Reader struct {
	Source io.Reader
	Limit  int
	OnGrow func() // if set, called when a buffer of 32 KiB or more must grow

	buffer  []byte // buffer[start:] is unread
	start   int
	scanned int // buffer[start:scanned] holds no newline
}

// A Line is valid until the next one is read.
type Line struct {
	Data []byte
	Head []byte // set if the line was over the limit: Head and Data are then its two ends
}

// Buffered reports whether Next would return without reading.
func (r *Reader) Buffered() bool {
	i := bytes.IndexByte(r.buffer[r.scanned:], '\n')
	if i < 0 {
		r.scanned = len(r.buffer)
		return false
	}
	r.scanned += i
	return true
}

// Next returns the next line without its ending. With an error, it returns what came after the last newline.
func (r *Reader) Next() (l Line, err error) {
	end := min(TruncatedEndSize, r.Limit)
	for !r.Buffered() && err == nil {
		if pending := r.buffer[r.start:]; len(pending) > r.Limit+len("\r") || l.Head != nil && len(pending) > end {
			if l.Head == nil {
				l.Head = bytes.Clone(pending[:end])
			}
			r.start = len(r.buffer) - end
		}
		r.prepareBuffer()
		var n int
		n, err = r.Source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	l.Data = bytes.TrimSuffix(r.buffer[r.start:r.scanned], []byte("\r"))
	if l.Head == nil && len(l.Data) > r.Limit {
		l.Head = l.Data[:end]
	}
	if l.Head != nil {
		l.Data = l.Data[max(len(l.Data)-end, 0):]
	}
	if r.scanned < len(r.buffer) {
		r.scanned++
		err = nil // Source returns the error again on the next read
	}
	r.start = r.scanned
	return l, err
}

func (r *Reader) prepareBuffer() {
	pending := r.buffer[r.start:]
	size := cap(r.buffer)
	switch {
	case size == 0, size > MaxRetainedBufferSize && len(pending) == 0:
		r.buffer = make([]byte, 0, initialBufferSize)
	case len(pending) == size:
		if r.OnGrow != nil && size >= 32<<10 {
			r.OnGrow()
		}
		r.buffer = append(alloc.Make[byte](min(4*size, r.Limit+initialBufferSize)), pending...)
	case r.start > 0:
		r.buffer = append(r.buffer[:0], pending...)
	}
	r.start = 0
	r.scanned = len(r.buffer)
}
