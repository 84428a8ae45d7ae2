package replay

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/codemode/codemode/interp"
)

// A schedule selects the next call or timer to settle, in virtual time.
//
// If the next recorded event is pending, it settles, so an unchanged script repeats its run exactly.
// Otherwise calls keep their recorded relative order, and a timer fires first if it is due before the
// next call's recorded duration has elapsed.
type schedule struct {
	steps          []step // remaining, in ascending order
	pendingCalls   pendingCalls
	completedSteps map[int]bool // steps that settled out of the recorded order
	diverged       bool
	step           int // the highest step so far
	now            time.Duration
}

type step struct {
	number int
	at     millis
	delay  time.Duration // of a timer; -1 for a call
}

// A pendingCall is a call that has started and will settle.
type pendingCall struct {
	*call
	id, index int
	due       time.Duration
}

// pendingCalls is a heap with the next to settle first. Calls that have no step come after those that do.
type pendingCalls []*pendingCall

func (f pendingCalls) Len() int       { return len(f) }
func (f pendingCalls) Swap(i, j int)  { f[i], f[j] = f[j], f[i] }
func (f *pendingCalls) Push(item any) { *f = append(*f, item.(*pendingCall)) }

func (f pendingCalls) Less(i, j int) bool {
	a := f[i]
	b := f[j]
	return cmp.Or(cmp.Compare(cmp.Or(a.Step, math.MaxInt), cmp.Or(b.Step, math.MaxInt)), cmp.Compare(a.due, b.due), a.index-b.index) < 0
}

func (f *pendingCalls) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

func newSchedule(d *recordingFile) *schedule {
	s := &schedule{completedSteps: map[int]bool{}}
	for _, c := range d.Calls {
		if c.Step > 0 {
			s.steps = append(s.steps, step{c.Step, c.At, -1})
		}
	}
	for _, t := range d.Timers {
		s.steps = append(s.steps, step{t.Step, t.At, t.Delay.toDuration()})
	}
	slices.SortFunc(s.steps, func(a, b step) int { return a.number - b.number })
	return s
}

func (s *schedule) addCall(id, index int, c *call) {
	heap.Push(&s.pendingCalls, &pendingCall{c, id, index, s.now + c.Duration.toDuration()})
}

// takeNextEvent returns the next call to settle, or nil if timer fires first. A call or timer must be pending.
func (s *schedule) takeNextEvent(timer *interp.Timer) *pendingCall {
	var first *pendingCall
	if len(s.pendingCalls) > 0 {
		first = s.pendingCalls[0]
	}
	switch {
	case len(s.steps) > 0 && first != nil && s.steps[0].number == first.Step:
		s.takeRecordedStep(first.due)
	case len(s.steps) > 0 && timer != nil && s.steps[0].delay == timer.Delay:
		s.takeRecordedStep(timer.Due)
		return nil
	case first == nil || timer != nil && timer.Due < first.due:
		s.diverged = true
		s.now = max(s.now, timer.Due)
		return nil
	default:
		s.diverged = true
		s.now = max(s.now, first.due)
		s.step = max(s.step, first.Step)
		s.completedSteps[first.Step] = true
		s.dropCompletedSteps()
	}
	heap.Pop(&s.pendingCalls)
	return first
}

func (s *schedule) takeRecordedStep(due time.Duration) {
	taken := s.steps[0]
	s.now = max(s.now, due)
	if taken.at > 0 && !s.diverged {
		s.now = taken.at.toDuration()
	}
	s.steps = s.steps[1:]
	s.step = max(s.step, taken.number)
	s.dropCompletedSteps()
}

// dropCompletedSteps removes leading steps that are settled calls, or timers that the script skipped.
func (s *schedule) dropCompletedSteps() {
	for len(s.steps) > 0 && (s.completedSteps[s.steps[0].number] || s.steps[0].delay >= 0 && s.steps[0].number < s.step) {
		s.steps = s.steps[1:]
	}
}
