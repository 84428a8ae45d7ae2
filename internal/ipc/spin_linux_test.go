package ipc

import (
	"testing"
	"time"
)

func TestSpinnerThrottlesAfterMisses(t *testing.T) {
	var s spinner
	countAttempts := func(waits int) (count int) {
		for range waits {
			if s.beginAttempt(time.Now()) {
				count++
			}
		}
		return count
	}
	if got := countAttempts(10 * retryInterval); got != maxMisses+10 {
		t.Errorf("%d spins in waits that all missed", got)
	}
	s.recordHit()
	if countAttempts(maxMisses) != maxMisses {
		t.Error("a hit did not reset missCount")
	}
}

func TestSpinnerBacksOffUnderContention(t *testing.T) {
	var s spinner
	now := time.Now()
	measureBackoff := func(hitCount int) time.Duration {
		for range hitCount {
			s.recordHit()
		}
		s.recordContention(now)
		s.missCount = 0
		if s.beginAttempt(s.backoffUntil.Add(-1)) || !s.beginAttempt(s.backoffUntil) {
			t.Error("spinning does not resume exactly at backoffUntil")
		}
		return s.backoffUntil.Sub(now)
	}
	if first, second := measureBackoff(0), measureBackoff(backoffResetHits-1); first != minBackoff || second <= first {
		t.Errorf("backoffs of %v and then %v", first, second)
	}
	for range 20 {
		measureBackoff(1)
	}
	if longest, afterReset := measureBackoff(1), measureBackoff(backoffResetHits); longest != maxBackoff || afterReset != minBackoff {
		t.Errorf("maximum backoff %v, backoff after reset %v", longest, afterReset)
	}
}
