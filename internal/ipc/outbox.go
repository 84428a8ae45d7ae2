// Package ipc provides low-latency, non-blocking pipe I/O between processes.
//
// outbox.go is a non-blocking writer, pipe_*.go make the system calls, and spin_linux.go busy-polls for input.
package ipc

import (
	"os"
	"sync"
	"time"
)

// MaxCopySize is the largest part that Outbox.Add copies, so that a burst needs one write. Larger parts are retained by reference.
const MaxCopySize = 16 << 10

// An Outbox writes to a pipe in order and never blocks. The caller of Flush writes what fits in the pipe,
// and a background goroutine writes the remainder and exits when the queue is empty.
type Outbox struct {
	file        *os.File
	tryWrite    func([]byte) int
	enlargeOnce sync.Once
	writer      sync.WaitGroup

	mu           sync.Mutex
	queue        [][]byte // goes before tail
	tail         []byte
	spareBuffer  []byte
	unsentBytes  int
	writing      bool
	writeStarted time.Time // start of the background goroutine's current write; zero if there is none
	closed       bool
}

// NewOutbox returns an outbox that owns the file.
func NewOutbox(file *os.File) *Outbox {
	return &Outbox{file: file, tryWrite: newNonblockingWriter(file)}
}

// Add queues one message, given in parts. A large part must not change afterwards.
func (o *Outbox) Add(parts ...[]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, part := range parts {
		if o.closed {
			return
		}
		o.unsentBytes += len(part)
		if len(part) <= MaxCopySize {
			o.tail = append(o.tail, part...)
		} else {
			o.queue = append(o.queue, o.tail, part)
			o.tail = nil
		}
	}
}

// Backlog returns the number of unsent bytes, and how long the current write has been blocked.
func (o *Outbox) Backlog() (bytes int, stalled time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.writeStarted.IsZero() {
		stalled = time.Since(o.writeStarted)
	}
	return o.unsentBytes, stalled
}

// Flush starts to write what is queued.
func (o *Outbox) Flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.writing {
		o.drain()
	}
}

// drain holds the lock except while it writes.
func (o *Outbox) drain() {
	o.writing = true
	for o.unsentBytes > 0 && !o.closed {
		data := o.tail
		reusable := len(o.queue) == 0
		if reusable {
			o.tail = o.spareBuffer[:0]
			o.spareBuffer = nil
		} else {
			data = o.queue[0]
			o.queue[0] = nil
			o.queue = o.queue[1:]
		}
		o.mu.Unlock()
		if len(data) > defaultCapacity {
			o.enlargeOnce.Do(func() { EnlargePipe(o.file) })
		}
		n := o.tryWrite(data)
		o.mu.Lock()
		o.unsentBytes -= n
		if n < len(data) && !o.closed {
			o.writer.Go(func() { o.writeRemaining(data[n:]) })
			return
		}
		if reusable && cap(data) <= 4*MaxCopySize {
			o.spareBuffer = data
		}
	}
	o.writing = false
}

func (o *Outbox) writeRemaining(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(data) > 0 && !o.closed {
		o.writeStarted = time.Now()
		o.mu.Unlock()
		n, err := o.file.Write(data[:min(len(data), defaultCapacity)]) // so that a slow reader shows progress
		o.mu.Lock()
		data = data[n:]
		o.unsentBytes -= n
		o.closed = o.closed || err != nil // the peer has exited, which the goroutine that reads its output detects
	}
	o.writeStarted = time.Time{}
	o.drain()
}

// Close closes the file and drops what was not written.
func (o *Outbox) Close() {
	o.mu.Lock()
	o.closed = true
	o.queue = nil
	o.tail = nil
	o.mu.Unlock()
	_ = o.file.Close()
	o.writer.Wait()
}

// Pipe capacity in bytes, by default and after Enlarge.
const (
	defaultCapacity = 64 << 10
	largeCapacity   = 1 << 20
)
