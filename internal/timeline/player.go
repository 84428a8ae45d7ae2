package timeline

import (
	"slices"
	"time"

	"github.com/codemode/codemode/interp"
)

// maxRepeatedReadings is the number of unrecorded clock readings in one turn that get a recorded time.
// Further ones get the real time, so that a busy-wait on Date.now() terminates.
const maxRepeatedReadings = 1000

// A player is an interp.World that delivers the events of a live World in the order of an earlier run, as far as the
// script repeats that run. It does not wait again for a timer that expired then.
type player struct {
	interp.World
	Timeline
	turnByCall map[callKey]int

	position int  // the latest turn that was repeated
	source   int  // the turn that the latest event repeated, or 0 if the event is new
	isInSync bool // no new event has followed the turn at position

	turnByCallID map[int]int          // of the pending calls; 0 for a new one
	strictCalls  []strictCall         // pending, ordered by turn
	heldReplies  map[int]interp.Event // by call ID: received, but not yet due
	heldOrder    []int                // call IDs in the order of arrival, including delivered ones

	readings        []reading // unread
	readCount       int       // of readings[0]
	unrecordedCount int       // readings in this turn that the timeline lacks
	nextReadingTurn int       // no turn between position and this one has a reading

	elapsedOffset time.Duration // the script's elapsed time minus that of the live World
}

// A strictCall is a pending call whose reply preceded a write.
type strictCall struct{ turn, id int }

func newPlayer(live interp.World, t Timeline) *player {
	p := &player{
		World: live, Timeline: t, isInSync: true, readings: t.turns[0].readings,
		turnByCall: map[callKey]int{}, turnByCallID: map[int]int{}, heldReplies: map[int]interp.Event{},
	}
	for i := len(t.turns) - 1; i > 0; i-- {
		if !t.turns[i].isTimer {
			p.turnByCall[t.turns[i].call] = i
		}
	}
	return p
}

func (p *player) addCall(id int, key callKey) {
	index := p.turnByCall[key]
	p.turnByCallID[id] = index
	if index > 0 && index < p.strictCount {
		insertAt, _ := slices.BinarySearchFunc(p.strictCalls, index, func(c strictCall, index int) int { return c.turn - index })
		p.strictCalls = slices.Insert(p.strictCalls, insertAt, strictCall{turn: index, id: id})
	}
}

// Next implements interp.World.
func (p *player) Next(timer *interp.Timer) (interp.Event, error) {
	if p.shouldSkipTimer(timer) {
		p.elapsedOffset = max(p.elapsedOffset, timer.Due-p.World.Elapsed())
		p.beginTurn(p.position + 1)
		return interp.Event{}, nil
	}
	next, err := p.receiveEvent(timer)
	switch {
	case err != nil:
	case next.Call != 0:
		p.beginTurn(p.turnByCallID[next.Call])
		delete(p.turnByCallID, next.Call)
	case p.isTimerNext():
		p.beginTurn(p.position + 1)
	default:
		p.beginTurn(0)
	}
	return next, err
}

func (p *player) isTimerNext() bool {
	return p.position+1 < len(p.turns) && p.turns[p.position+1].isTimer
}

// shouldSkipTimer reports whether timer expires at once. After the last write, a timer that races with a call runs in
// real time: otherwise a timeout that failed the earlier run would fail this one too.
func (p *player) shouldSkipTimer(timer *interp.Timer) bool {
	if timer == nil || timer.IsGrace || !p.isTimerNext() || p.turns[p.position+1].delay != timer.Delay {
		return false
	}
	return p.position+1 < p.strictCount || len(p.turnByCallID) == 0
}

// receiveEvent returns the reply to the first strict call if there is one, and otherwise the first event to arrive.
func (p *player) receiveEvent(timer *interp.Timer) (interp.Event, error) {
	var liveTimer *interp.Timer
	if timer != nil && (timer.IsGrace || len(p.strictCalls) == 0) {
		liveTimer = new(*timer)
		liveTimer.Due -= p.elapsedOffset
	}
	for {
		reply, found := p.takeDueReply()
		if found {
			return reply, nil
		}
		next, err := p.World.Next(liveTimer)
		if err != nil || next.Call == 0 {
			return next, err
		}
		p.heldReplies[next.Call] = next
		p.heldOrder = append(p.heldOrder, next.Call)
	}
}

func (p *player) takeDueReply() (reply interp.Event, found bool) {
	if len(p.strictCalls) > 0 {
		reply, found = p.heldReplies[p.strictCalls[0].id]
		if found {
			p.strictCalls = p.strictCalls[1:]
		}
	}
	for !found && len(p.strictCalls) == 0 && len(p.heldOrder) > 0 {
		reply, found = p.heldReplies[p.heldOrder[0]]
		p.heldOrder = p.heldOrder[1:]
	}
	delete(p.heldReplies, reply.Call)
	return reply, found
}

// beginTurn records that the next event repeats the turn with index, or is new if that is 0. The unread readings of
// earlier turns remain until a turn has its own, since an edit may have moved a reading past an event.
func (p *player) beginTurn(index int) {
	p.source = index
	p.isInSync = index > 0
	p.position = max(p.position, index)
	p.unrecordedCount = 0
	if index > 0 && len(p.turns[index].readings) > 0 {
		p.readings = p.turns[index].readings
		p.readCount = 0
	}
}

// Now implements interp.World.
func (p *player) Now() time.Time {
	if len(p.readings) > 0 {
		first := p.readings[0]
		p.readCount++
		if p.readCount >= first.count {
			p.readings = p.readings[1:]
			p.readCount = 0
		}
		return time.UnixMilli(first.unixMillis)
	}
	p.unrecordedCount++
	if !p.isInSync || p.position >= p.strictCount || p.unrecordedCount > maxRepeatedReadings {
		return p.World.Now()
	}
	// An edit has added a reading or removed an event. The nearest recorded time keeps the inputs of writes the same.
	if own := p.turns[p.position].readings; len(own) > 0 {
		return time.UnixMilli(own[len(own)-1].unixMillis)
	}
	p.nextReadingTurn = max(p.nextReadingTurn, p.position)
	for p.nextReadingTurn < p.strictCount && len(p.turns[p.nextReadingTurn].readings) == 0 {
		p.nextReadingTurn++
	}
	if p.nextReadingTurn == p.strictCount {
		return p.World.Now()
	}
	return time.UnixMilli(p.turns[p.nextReadingTurn].readings[0].unixMillis)
}

// Elapsed implements interp.World. Timers count from it, so the recorded value keeps their order.
func (p *player) Elapsed() time.Duration {
	live := p.World.Elapsed()
	if current := &p.turns[p.position]; p.isInSync && p.source == p.position && current.hasElapsed {
		p.elapsedOffset = current.elapsed - live
	}
	return live + p.elapsedOffset
}
