// Package sleep provides a cancellable sleep.
package sleep

import (
	"context"
	"time"
)

// For waits until delay has passed or ctx is cancelled. It returns false if ctx is cancelled.
func For(ctx context.Context, delay time.Duration) bool {
	if delay > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
	return ctx.Err() == nil
}
