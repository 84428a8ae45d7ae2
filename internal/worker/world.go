package worker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/codemode/codemode/internal/timeline"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/run"
)

// maxKnownPaths bounds the size of child.knownPaths.
const maxKnownPaths = 4096

// A liveWorld implements interp.World by exchanging frames with the host.
type liveWorld struct {
	*child
	recorder         *timeline.Recorder // the World that wraps this one
	tailLogs         []string           // the latest that the host has not received
	tailLogBytes     int
	omittedLogCount  int
	started          time.Time
	bufferedFrames   []frame // received while waiting for a lookup result
	pendingCallCount int
	activeTimerID    int // the timer for which the host will send kindTimerFired
}

func (w *liveWorld) Start(call run.Call, _ func() int) error {
	k := kindCall
	if call.Raw {
		k = kindRawCall
	}
	w.pendingCallCount++
	w.sendFrame(k, call.ID, call.Input, w.recorder.TakeStream(), []byte(call.Namespace), []byte(call.Tool))
	return nil
}

// Next delegates timers to the host, so that the worker blocks only in a single read.
func (w *liveWorld) Next(timer *interp.Timer) (interp.Event, error) {
	if timer != nil && w.pendingCallCount == 0 && timer.Due <= w.Elapsed() { // no call is pending, so skipping the read starves no reply
		return interp.Event{}, nil
	}
	if timer != nil && timer.ID != w.activeTimerID {
		k := kindSetTimer
		w.activeTimerID = timer.ID
		if timer.IsGrace {
			k = kindSetGraceTimer
		}
		w.sendFrame(k, timer.ID, binary.LittleEndian.AppendUint64(nil, uint64(max(timer.Due-w.Elapsed(), 0))))
	}
	for {
		var f frame
		if len(w.bufferedFrames) > 0 {
			f = w.bufferedFrames[0]
			w.bufferedFrames[0] = frame{} // release its data
			w.bufferedFrames = w.bufferedFrames[1:]
		} else {
			w.sendTailLogs()
			f = w.receiveFrame()
		}
		switch f.kind {
		case kindStop:
			return interp.Event{}, w.limits.TimeoutError()
		case kindPing:
			w.sendFrame(kindPong, 0, nil)
		case kindTimerFired:
			if f.id == w.activeTimerID {
				w.activeTimerID = 0
			}
			if timer != nil && timer.ID == f.id {
				return interp.Event{}, nil
			}
		default:
			w.pendingCallCount--
			reply := run.Reply{Kind: run.ReplyKind(f.kind)}
			if reply.Kind == run.ReplyError {
				reply.ErrorProperties = f.readPart()
			}
			reply.Data = f.getLastPart()
			return interp.Event{Call: f.id, Reply: reply}, nil
		}
	}
}

func (w *liveWorld) Lookup(request run.LookupRequest) ([]byte, error) {
	if request.Op == run.OpHas && w.knownPaths[string(request.Input)] {
		return []byte("true"), nil
	}
	w.sendFrame(kindLookup, 0, request.Input, []byte(request.Op))
	for {
		switch f := w.receiveFrame(); f.kind {
		case kindLookupError:
			return nil, errors.New(string(f.data))
		case kindLookupResult:
			if request.Op == run.OpHas && string(f.data) == "true" && len(w.knownPaths) < maxKnownPaths && len(request.Input) < 256 {
				w.knownPaths[string(request.Input)] = true
			}
			return f.data, nil
		default:
			w.bufferedFrames = append(w.bufferedFrames, f)
		}
	}
}

// queueTailLog keeps line until the script waits, so that a loop that logs makes no system call for each line.
func (w *liveWorld) queueTailLog(line string) {
	w.tailLogs = append(w.tailLogs, line)
	w.tailLogBytes += len(line) + 1
	for len(w.tailLogs) > 1 && w.tailLogBytes > int(w.limits.Logs)/2 {
		w.tailLogBytes -= len(w.tailLogs[0]) + 1
		w.tailLogs = w.tailLogs[1:]
		w.omittedLogCount++
	}
}

func (w *liveWorld) sendTailLogs() {
	if w.omittedLogCount > 0 {
		w.sendFrame(kindTailLog, 0, fmt.Appendf(nil, "[%d logs truncated (limits.logs)]", w.omittedLogCount))
	}
	for _, line := range w.tailLogs {
		w.sendFrame(kindTailLog, 0, []byte(line))
	}
	w.tailLogs = nil
	w.tailLogBytes = 0
	w.omittedLogCount = 0
}

func (*liveWorld) Now() time.Time { return time.Now() }

func (w *liveWorld) Elapsed() time.Duration { return time.Since(w.started) }
