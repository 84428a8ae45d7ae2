package interp

import (
	"container/heap"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/run"
)

// timerState holds a run's timers. pendingTimers is a min-heap ordered by Due, then ID.
type timerState struct {
	pendingTimers   timerQueue
	timersByHandle  map[int64]*scriptTimer
	lastTimerID     int
	lastTimerHandle int64
}

type scriptTimer struct {
	Timer
	handle    int64
	callback  goja.Callable
	args      []goja.Value
	interval  time.Duration // 0 for a timer that fires once
	site      callSite
	heapIndex int // in pendingTimers
}

type timerQueue []*scriptTimer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	return q[i].Due < q[j].Due || q[i].Due == q[j].Due && q[i].ID < q[j].ID
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].heapIndex, q[j].heapIndex = i, j
}

func (q *timerQueue) Push(t any) {
	t.(*scriptTimer).heapIndex = len(*q)
	*q = append(*q, t.(*scriptTimer))
}

func (q *timerQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (r *Runner) setTimeout(c goja.FunctionCall) goja.Value {
	return r.setTimer(c, parseDelay(c), 0, 2)
}
func (r *Runner) setInterval(c goja.FunctionCall) goja.Value {
	return r.setTimer(c, parseDelay(c), parseDelay(c), 2)
}
func (r *Runner) setImmediate(c goja.FunctionCall) goja.Value { return r.setTimer(c, 0, 0, 1) }

func (r *Runner) queueMicrotask(c goja.FunctionCall) goja.Value {
	r.requireCallback(c)
	promise, resolve, _ := r.vm.NewPromise()
	_ = resolve(goja.Undefined()) // it has no reactions yet, so none can fail
	r.callThen(r.vm.ToValue(promise).(*goja.Object), c.Argument(0), goja.Undefined())
	return goja.Undefined()
}

// parseDelay converts a timer's delay argument as Node.js does: an out-of-range value becomes 1 ms.
func parseDelay(c goja.FunctionCall) time.Duration {
	if ms := c.Argument(1).ToFloat(); ms >= 1 && ms < 1<<31 {
		return time.Duration(ms) * time.Millisecond
	}
	return time.Millisecond
}

func (r *Runner) requireCallback(c goja.FunctionCall) goja.Callable {
	callback, ok := goja.AssertFunction(c.Argument(0))
	if !ok {
		panic(r.vm.NewTypeError("The callback must be a function. To pause: await new Promise(resolve => setTimeout(resolve, ms))"))
	}
	return callback
}

func (r *Runner) callThen(promise *goja.Object, onFulfilled, onRejected goja.Value) {
	then, ok := goja.AssertFunction(promise.Get("then"))
	if !ok {
		panic(r.vm.NewTypeError("then is not a function"))
	}
	_, err := then(promise, onFulfilled, onRejected)
	gojaunsafe.Must(err)
}

func (r *Runner) newTimer(delay time.Duration) *Timer {
	r.lastTimerID++
	return &Timer{ID: r.lastTimerID, Due: r.getTimerBaseTime() + delay, Delay: delay}
}

// getTimerBaseTime returns the elapsed time at which the first timer since the last Event was set. All timers set
// before the next Event use this base, so that their order does not depend on execution speed.
func (r *Runner) getTimerBaseTime() time.Duration {
	trace := &r.outcome.Trace
	if trace.Partial {
		return r.world.Elapsed()
	}
	if last := len(trace.Turns) - 1; last < 0 || trace.Turns[last].Step != len(trace.Order) {
		trace.Turns = append(trace.Turns, run.Turn{Step: len(trace.Order), Elapsed: r.world.Elapsed().Truncate(time.Microsecond)})
	}
	return trace.Turns[len(trace.Turns)-1].Elapsed
}

func (r *Runner) setTimer(c goja.FunctionCall, delay, interval time.Duration, firstArgIndex int) goja.Value {
	r.lastTimerHandle++
	t := &scriptTimer{callback: r.requireCallback(c), Timer: *r.newTimer(delay), handle: r.lastTimerHandle, interval: interval, site: r.captureCallSite()}
	t.args = slices.Clone(c.Arguments[min(firstArgIndex, len(c.Arguments)):])
	if r.timersByHandle == nil {
		r.timersByHandle = map[int64]*scriptTimer{}
	}
	r.timersByHandle[t.handle] = t
	heap.Push(&r.pendingTimers, t)
	return r.vm.ToValue(t.handle)
}

func (r *Runner) clearTimer(c goja.FunctionCall) goja.Value {
	if t := r.timersByHandle[c.Argument(0).ToInteger()]; t != nil {
		delete(r.timersByHandle, t.handle)
		heap.Remove(&r.pendingTimers, t.heapIndex)
	}
	return goja.Undefined()
}

func (r *Runner) peekTimer() *Timer {
	if len(r.pendingTimers) == 0 {
		return nil
	}
	return &r.pendingTimers[0].Timer
}

// hasTimeoutWithinGracePeriod reports whether a one-shot timer was set after grace and is due no later than it.
func (r *Runner) hasTimeoutWithinGracePeriod(grace *Timer) bool {
	return slices.ContainsFunc(r.pendingTimers, func(t *scriptTimer) bool { return t.ID > grace.ID && t.interval == 0 && t.Due <= grace.Due })
}

// fireNextTimer runs the callback of the earliest timer.
func (r *Runner) fireNextTimer() error {
	t := r.pendingTimers[0]
	if t.interval > 0 {
		t.Timer = *r.newTimer(t.interval)
		heap.Fix(&r.pendingTimers, 0)
	} else {
		delete(r.timersByHandle, t.handle)
		heap.Pop(&r.pendingTimers)
	}
	_, err := t.callback(goja.Undefined(), t.args...)
	if err != nil {
		return err
	}
	return r.fatalErr
}
