package timeline

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/run"
)

// maxUnsentBytes bounds the part of a stream between two calls.
const maxUnsentBytes = 8 << 20

// A Recorder is an interp.World that writes the timeline of a script, and otherwise forwards to another World.
type Recorder struct {
	interp.World
	player *player // the same as World; nil unless the run is resumed

	occurrences  map[uint64]int
	pendingCalls map[int]callKey // by call ID

	stream        []byte  // not yet taken
	lastReading   reading // not yet in stream
	hasOverflowed bool
}

// NewRecorder returns a Recorder for live. If earlier is not empty, it is an encoded Timeline that the script follows.
func NewRecorder(live interp.World, earlier []byte) (*Recorder, error) {
	if len(earlier) == 0 {
		return &Recorder{World: live}, nil
	}
	t, err := Decode(earlier)
	if err != nil {
		return nil, err
	}
	p := newPlayer(live, t)
	return &Recorder{World: p, player: p}, nil
}

// TakeStream returns what was recorded since the last call. The bytes are valid until the script continues.
func (r *Recorder) TakeStream() []byte {
	r.flushReading()
	stream := r.stream
	r.stream = stream[:0]
	return stream
}

// Start implements interp.World.
func (r *Recorder) Start(call run.Call, findLine func() int) error {
	if r.occurrences == nil {
		r.occurrences = map[uint64]int{}
		r.pendingCalls = map[int]callKey{}
	}
	hash := (xxhash.Sum64String(call.Namespace)*31+xxhash.Sum64String(call.Tool))*31 + xxhash.Sum64(call.Input)
	key := callKey{hash: hash, occurrence: r.occurrences[hash]}
	r.occurrences[hash]++
	r.pendingCalls[call.ID] = key
	if r.player != nil {
		r.player.addCall(call.ID, key)
	}
	return r.World.Start(call, findLine)
}

// Next implements interp.World.
func (r *Recorder) Next(timer *interp.Timer) (interp.Event, error) {
	next, err := r.World.Next(timer)
	if err != nil {
		return next, err
	}
	recorded := event{call: r.pendingCalls[next.Call]}
	delete(r.pendingCalls, next.Call)
	if next.Call == 0 {
		recorded = event{isTimer: true, delay: timer.Delay}
	}
	source := 0
	if r.player != nil {
		source = r.player.source
	}
	r.flushReading()
	r.extendStream(appendEvent(r.stream, recorded, source))
	return next, nil
}

// Now implements interp.World.
func (r *Recorder) Now() time.Time {
	now := r.World.Now()
	if now.UnixMilli() != r.lastReading.unixMillis {
		r.flushReading()
		r.lastReading.unixMillis = now.UnixMilli()
	}
	r.lastReading.count++
	return now
}

// Elapsed implements interp.World.
func (r *Recorder) Elapsed() time.Duration {
	elapsed := r.World.Elapsed()
	r.extendStream(appendItem(r.stream, opElapsed, uint64(elapsed), 0))
	return elapsed
}

func (r *Recorder) flushReading() {
	if r.lastReading.count > 0 {
		r.extendStream(appendItem(r.stream, opReading, uint64(r.lastReading.unixMillis), uint64(r.lastReading.count)))
		r.lastReading.count = 0
	}
}

// extendStream replaces the stream with extended, unless the recording has overflowed.
func (r *Recorder) extendStream(extended []byte) {
	if r.hasOverflowed {
		return
	}
	r.stream = extended
	if len(extended) > maxUnsentBytes {
		r.stream = appendItem(extended, opOverflow, 0, 0)
		r.hasOverflowed = true
	}
}
