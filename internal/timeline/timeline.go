// Package timeline repeats the event order and the clock readings of an earlier run, so that a resumed script draws
// the same random values and builds the same inputs. The replies themselves come from the host's journal.
//
// Unlike a run.Trace, a timeline leaves the worker piece by piece with each call, so it survives a killed process.
//
//	timeline.go  the data, and how the timelines of successive runs are merged
//	encoding.go  the byte stream
//	recorder.go  the interp.World that writes a timeline
//	player.go    the interp.World that follows one
package timeline

import "time"

// A Timeline is the turns of a script, in order. The first one is the start of the script.
type Timeline struct {
	turns []turn

	// strictCount is the number of turns up to the last one that made a write. Their order determined the inputs of
	// writes, so a player enforces it.
	strictCount int
}

// A turn is one event, and what the script read before the next one.
type turn struct {
	event
	source     int // the index of the turn that it repeated in the earlier timeline, or 0
	elapsed    time.Duration
	hasElapsed bool
	readings   []reading
}

// An event is the reply to a call, or the expiry of a timer.
type event struct {
	call    callKey
	isTimer bool
	delay   time.Duration
}

// A callKey identifies a call by a hash of its tool and input, and by how many identical calls preceded it.
type callKey struct {
	hash       uint64
	occurrence int
}

// A reading is a time that the script read count times in a row.
type reading struct {
	unixMillis int64
	count      int
}

func (t *turn) countReadings() (count int) {
	for _, r := range t.readings {
		count += r.count
	}
	return count
}

// Merge returns next, which was recorded while following t, and then the part of t that next did not reach.
func (t Timeline) Merge(next Timeline) Timeline {
	if len(t.turns) == 0 {
		return next
	}
	reached := 0
	for i := range next.turns {
		current := &next.turns[i]
		if i > 0 && current.source == 0 || current.source >= len(t.turns) {
			continue
		}
		reached = max(reached, current.source)
		earlier := &t.turns[current.source]
		if i == len(next.turns)-1 && earlier.countReadings() > current.countReadings() { // the run ended within this turn
			current.readings = earlier.readings
		}
		if !current.hasElapsed {
			current.elapsed = earlier.elapsed
			current.hasElapsed = earlier.hasElapsed
		}
		if current.source < t.strictCount {
			next.strictCount = max(next.strictCount, i+1)
		}
	}
	if t.strictCount > reached+1 {
		next.strictCount = len(next.turns) + t.strictCount - (reached + 1)
	}
	next.turns = append(next.turns, t.turns[reached+1:]...)
	return next
}
