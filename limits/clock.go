package limits

import (
	"sync"
	"time"
)

// A Clock enforces a run's wall-time timeout. It is paused while the run waits for user input.
// It is safe for concurrent use.
type Clock struct {
	mu          sync.Mutex
	timer       *time.Timer
	deadline    time.Time
	pausedAt    time.Time
	pauseCount  int
	totalPaused time.Duration // total duration of the completed pauses
	resumeTimer bool          // the timer restarts when the last pause ends
}

// StartClock returns a running Clock that calls expire after timeout, not counting pauses.
func StartClock(timeout time.Duration, expire func()) *Clock {
	return &Clock{timer: time.AfterFunc(timeout, expire), deadline: time.Now().Add(timeout)}
}

// Pause stops the clock until the function that it returns is called. Pauses may overlap.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauseCount++
	if c.pauseCount == 1 {
		c.resumeTimer = c.timer.Stop()
		c.pausedAt = time.Now()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauseCount--
		if c.pauseCount > 0 {
			return
		}
		c.totalPaused += time.Since(c.pausedAt)
		if c.resumeTimer {
			c.timer.Reset(time.Until(c.deadline.Add(c.totalPaused)))
		}
	}
}

// PausedDuration returns the total time for which the clock has been paused, including a current pause.
func (c *Clock) PausedDuration() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauseCount > 0 {
		return c.totalPaused + time.Since(c.pausedAt)
	}
	return c.totalPaused
}

// Remaining returns the time until the clock expires, not counting pauses.
func (c *Clock) Remaining() time.Duration {
	return time.Until(c.deadline) + c.PausedDuration()
}

// Stop stops the clock permanently.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resumeTimer = false
	c.timer.Stop()
}
