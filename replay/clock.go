package replay

import (
	"slices"
	"time"
)

// maxRepeatedClockReads is the number of unrecorded clock reads per event loop turn that return the same time.
// Each further read advances the clock by 1 ms, so that a busy-wait on Date.now() terminates.
const maxRepeatedClockReads = 1000

// A clock returns the recorded readings of the current event loop turn. If an edited script reads the
// clock more often, the time advances from the last reading by the schedule's virtual time.
type clock struct {
	schedule  *schedule
	readings  []clockReading // remaining
	readCount int            // reads of readings[0] so far

	lastTime            time.Time // zero before the first reading
	lastElapsed         time.Duration
	unrecordedReadCount int // readings in this turn that the recording lacks
}

func newClock(d *recordingFile, s *schedule) *clock {
	c := &clock{schedule: s, readings: d.Clock}
	if len(d.Clock) == 0 {
		c.lastTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return c
}

func (c *clock) readTime() time.Time {
	now := c.schedule.now
	step := c.schedule.step
	c.skipToStep(step)
	switch {
	case len(c.readings) > 0 && c.readings[0].Step <= step:
		c.lastTime = c.readings[0].Time
		c.readCount++
		if c.readCount >= c.readings[0].Count {
			c.readings = c.readings[1:]
			c.readCount = 0
		}
	case c.lastTime.IsZero():
		c.lastTime = c.readings[0].Time
	default:
		c.lastTime = c.lastTime.Add(max(now-c.lastElapsed, 0))
		c.unrecordedReadCount++
		if c.unrecordedReadCount > maxRepeatedClockReads {
			c.lastTime = c.lastTime.Add(time.Millisecond)
		} else if len(c.readings) > 0 && c.lastTime.After(c.readings[0].Time) {
			c.lastTime = c.readings[0].Time // keep the clock monotonic
		}
	}
	c.lastElapsed = now
	return c.lastTime
}

// skipToStep discards the unread readings of earlier steps, if step has readings.
func (c *clock) skipToStep(step int) {
	if first, found := slices.BinarySearchFunc(c.readings, step, func(r clockReading, step int) int { return r.Step - step }); found && first > 0 {
		c.readings = c.readings[first:]
		c.readCount = 0
	}
}
