// Package worker runs scripts in child processes, which can be sandboxed and killed.
//
// Host side: pool.go keeps warm workers, process.go starts and terminates one (with launch_*.go and signals_*.go),
// and link.go serves one run.
// Worker side: child.go is the job loop, world.go implements interp.World over the pipes,
// watchdog.go enforces limits.cpu and limits.memory, and heap.go schedules garbage collection.
// frame.go is the protocol between them, over the worker's standard input and output.
package worker

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/codemode/codemode/internal/alloc"
	"github.com/codemode/codemode/limits"
)

// A frame is a header (kind, id, length) and that many bytes.
type frame struct {
	kind kind
	id   int
	data []byte
}

type kind byte

const (
	// Host to worker. A kind below 16 is a run.ReplyKind, and the frame's id is the call ID.
	// A run.ReplyError has the parts: error properties, message.
	kindLimits       kind = iota + 16 // JSON; once, first
	kindJob                           // parts: catalog version, seed, zone, input, recording, timeline, code
	kindLookupResult                  // the result of a kindLookup
	kindLookupError                   // the error message of a failed kindLookup
	kindTimerFired                    // id: the timer that is due
	kindStop                          // limits.timeout has expired
	kindPing                          // asks for kindPong when the script next waits

	// Worker to host.
	kindReady         // the error message of sandbox.Apply, or empty
	kindCall          // id: the call's; parts: timeline, namespace, tool, input
	kindRawCall       // the same
	kindLookup        // parts: op, input
	kindSetTimer      // id: a timer; the nanoseconds until it is due
	kindSetGraceTimer // as kindSetTimer, for the limits.grace timer
	kindPong          // the script waits, and has sent all its calls so far
	kindLog           // one entry
	kindTailLog       // an entry after those of kindLog, which the outcome may omit
	kindOutcome       // id: the worker's condition; parts: outcome JSON without the value, report, timeline, value
)

// The condition of a worker after a run.
const (
	healthy     = iota
	largeHeap   // evicted after idleTimeout, even if it is the only worker
	mustReplace // terminated immediately
)

const headerSize = 9

var errFrameTooLarge = errors.New("frame size exceeds the limit")

// appendFrame appends all of a frame but the bytes of its last part, which may be large.
// Each part before the last is preceded by its length.
func appendFrame(out []byte, k kind, id int, last int, parts ...[]byte) []byte {
	size := last
	for _, part := range parts {
		size += 4 + len(part)
	}
	out = binary.LittleEndian.AppendUint32(append(out, byte(k)), uint32(id))
	out = binary.LittleEndian.AppendUint32(out, uint32(size))
	for _, part := range parts {
		out = append(binary.LittleEndian.AppendUint32(out, uint32(len(part))), part...)
	}
	return out
}

// readPart consumes and returns the next length-prefixed part of the frame's data.
func (f *frame) readPart() []byte {
	if len(f.data) < 4 {
		return nil
	}
	end := 4 + min(int(binary.LittleEndian.Uint32(f.data)), len(f.data)-4)
	part := f.data[4:end:end]
	f.data = f.data[end:]
	return part
}

// getLastPart returns the last part. All other parts must have been consumed.
func (f *frame) getLastPart() []byte { return f.data }

func (f *frame) readUint64() uint64 {
	if len(f.data) < 8 {
		return 0
	}
	n := binary.LittleEndian.Uint64(f.data)
	f.data = f.data[8:]
	return n
}

// readFrame reads one frame of at most limit bytes into a new buffer.
func readFrame(in *bufio.Reader, limit limits.Size) (frame, error) {
	header, err := in.Peek(headerSize)
	if err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[0]), id: int(binary.LittleEndian.Uint32(header[1:]))}
	size := binary.LittleEndian.Uint32(header[5:])
	if limits.Size(size) > limit {
		return frame{}, errFrameTooLarge
	}
	_, _ = in.Discard(headerSize)
	f.data = alloc.Make[byte](int(size))[:size]
	_, err = io.ReadFull(in, f.data)
	return f, err
}
