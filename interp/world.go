package interp

import (
	"time"

	"github.com/codemode/codemode/run"
)

// A World is a script's only source of external data, apart from its Job.
// The live implementation uses servers and the system clock; the replay implementation reads a recording.
// Its methods are called from one goroutine.
type World interface {
	// Start begins a tool call, whose reply is returned by Next. An error aborts the run and
	// cannot be caught by the script. findLine returns the script line that made the call, or 0.
	// It may build a source map, so call it only to report an error.
	Start(call run.Call, findLine func() int) error

	// Next blocks until a started call settles or timer is due. timer is the script's earliest
	// pending timer, or nil. Next is called only while a call or a timer is pending.
	// An error aborts the run.
	Next(timer *Timer) (Event, error)

	// Lookup performs a synchronous lookup and returns JSON. An error is thrown in the script.
	Lookup(run.LookupRequest) ([]byte, error)

	// Now returns the script's wall-clock time. It is called once for each clock read by the script.
	Now() time.Time

	// Elapsed returns the time since the run started. It is the time base of timers, and scripts cannot read it.
	Elapsed() time.Duration
}

// A Timer is a pending setTimeout or setInterval, or the end of the limits.grace period for unawaited calls.
type Timer struct {
	ID    int           // sequential from 1; each repetition of an interval gets a new ID
	Due   time.Duration // comparable with World.Elapsed
	Delay time.Duration // the requested delay

	IsGrace bool
}

// An Event is the reply to the call with ID Call or, if Call is 0, the expiry of the timer.
type Event struct {
	Call  int
	Reply run.Reply
}
