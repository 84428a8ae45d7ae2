package timeline

import (
	"bytes"
	"testing"
	"time"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/run"
)

// A queuedWorld delivers the replies to the calls with the IDs in replyOrder, and then fires timers.
type queuedWorld struct {
	interp.World
	replyOrder     []int
	now            time.Time
	timerWaitCount int
}

func (*queuedWorld) Start(run.Call, func() int) error { return nil }
func (*queuedWorld) Elapsed() time.Duration           { return 0 }

func (w *queuedWorld) Now() time.Time {
	w.now = w.now.Add(time.Second)
	return w.now
}

func (w *queuedWorld) Next(*interp.Timer) (interp.Event, error) {
	if len(w.replyOrder) == 0 {
		w.timerWaitCount++
		return interp.Event{}, nil
	}
	id := w.replyOrder[0]
	w.replyOrder = w.replyOrder[1:]
	return interp.Event{Call: id}, nil
}

// runScript starts three identical calls, waits for them and for a timer, and makes a write. It stops after eventCount
// events, and returns the call ID and the second of the clock at each.
func runScript(t testing.TB, world *queuedWorld, earlier Timeline, eventCount int) (seen []byte, recorded Timeline) {
	recorder, err := NewRecorder(world, earlier.Encode())
	if err != nil {
		t.Fatal(err)
	}
	for id := 1; id <= 3; id++ {
		_ = recorder.Start(run.Call{ID: id, Input: []byte("{}")}, nil)
	}
	for i := range eventCount {
		var timer *interp.Timer
		if i == 3 {
			timer = &interp.Timer{ID: 1, Delay: time.Hour, Due: time.Hour}
		}
		next, _ := recorder.Next(timer)
		seen = append(seen, byte(next.Call), byte(recorder.Now().Unix()))
	}
	stream := recorder.TakeStream()
	if eventCount == 4 {
		stream = append(stream, WriteMark...)
	}
	recorded, err = Decode(stream)
	if err != nil {
		t.Fatal(err)
	}
	return seen, earlier.Merge(recorded)
}

func TestTimelineSurvivesRunsThatEndEarly(t *testing.T) {
	expected, merged := runScript(t, &queuedWorld{replyOrder: []int{3, 1, 2}, now: time.Unix(10, 0)}, Timeline{}, 4)
	for _, eventCount := range []int{4, 0, 2, 1, 4} {
		world := &queuedWorld{replyOrder: []int{1, 2, 3}, now: time.Unix(100, 0)}
		var seen []byte
		seen, merged = runScript(t, world, merged, eventCount)
		if !bytes.Equal(seen, expected[:2*eventCount]) || world.timerWaitCount > 0 {
			t.Errorf("%d events: saw %v after %d timer waits, expected %v", eventCount, seen, world.timerWaitCount, expected)
		}
	}
}

func FuzzDecode(f *testing.F) {
	_, recorded := runScript(f, &queuedWorld{replyOrder: []int{3, 1, 2}, now: time.Unix(10, 0)}, Timeline{}, 4)
	f.Add(recorded.Encode())
	f.Add([]byte{byte(opOverflow), 0, 0, byte(opWrite), 0, 0})
	f.Fuzz(func(t *testing.T, stream []byte) {
		decoded, err := Decode(stream)
		if err != nil {
			return
		}
		again, err := Decode(decoded.Encode())
		if err != nil || !bytes.Equal(again.Encode(), decoded.Encode()) {
			t.Fatalf("the encoding is not stable: %v", err)
		}
		if merged := recorded.Merge(decoded); merged.strictCount > len(merged.turns) {
			t.Errorf("%d of %d turns are strict", merged.strictCount, len(merged.turns))
		}
	})
}
