package limits

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryLimitHasAKeyAndADefault(t *testing.T) {
	defaults := Limits{}.OrDefault()
	fields := reflect.ValueOf(defaults)
	if len(defaults.Fields()) != fields.NumField() {
		t.Errorf("%d keys for %d limits", len(defaults.Fields()), fields.NumField())
	}
	for i := range fields.NumField() {
		if fields.Field(i).IsZero() {
			t.Errorf("%s has no default", fields.Type().Field(i).Name)
		}
	}
	if got := (Limits{Calls: 3}).OrDefault().Calls; got != 3 {
		t.Errorf("a set limit became %d", got)
	}
}

func FuzzParseSize(f *testing.F) {
	for text, expected := range map[string]Size{"256MiB": 256 << 20, " 1.5 gb ": 15e8, "4096": 4096, "50KB": 5e4, "": 0, "MiB": 0, "-1": 0, "1 parsec": 0, "NaN": 0, "1e99": 0} {
		if got, err := ParseSize(text); got != expected || (err == nil) != (expected > 0) {
			f.Errorf("%q gave %d, %v", text, got, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := ParseSize(text); err == nil {
			if again, err := ParseSize(size.String()); err != nil || again < size*9/10 || again > size*11/10 {
				t.Errorf("%q is %d, printed as %v, read as %d", text, size, size, again)
			}
		}
	})
}

func TestGateQueuesThenRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(Limits{Runs: 1, Queue: 1})
		queued := make(chan error, 1)
		release, _ := gate.Acquire(t.Context(), "")
		go func() {
			_, err := gate.Acquire(context.Background(), "")
			queued <- err
		}()
		synctest.Wait()
		var limit *Error
		if _, err := gate.Acquire(t.Context(), ""); !errors.As(err, &limit) || limit.Key != "queue" || len(queued) > 0 {
			t.Fatalf("the third got %v, and %d queued got through", err, len(queued))
		}
		release()
		if err := <-queued; err != nil {
			t.Fatal(err)
		}
	})
}

func TestOneCallerCannotFillTheGate(t *testing.T) {
	gate := NewGate(Limits{Runs: 4})
	var leaves []func()
	for i, caller := range []string{"busy", "busy", "busy", "busy", "other"} {
		release, err := gate.Acquire(t.Context(), caller)
		if (err != nil) != (i == 3) {
			t.Fatalf("run %d got %v", i, err)
		} else if err == nil {
			leaves = append(leaves, release)
		}
	}
	for _, release := range leaves {
		release()
	}
	if len(gate.callers) != 0 {
		t.Errorf("%d callers are left", len(gate.callers))
	}
}

func TestGateErrorReportsCallerShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Limits{Runs: 4, Queue: 8, Timeout: time.Second}
		gate := NewGate(l)
		errs := make(chan error, 9)
		ctx, stop := context.WithCancelCause(t.Context())
		for range 3 + 6 {
			go func() {
				if _, err := gate.Acquire(ctx, "busy"); err != nil {
					errs <- err
				}
			}()
		}
		synctest.Wait()
		_, full := gate.Acquire(ctx, "busy")
		stop(l.TimeoutError())
		if got := errors.Join(full, <-errs).Error(); !strings.Contains(got, "6, one caller's share of 8 (limits.queue)") ||
			!strings.Contains(got, "3, one caller's share of 4 (limits.runs)") {
			t.Error(got)
		}
	})
}

func TestClockDoesNotExpireWhilePaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		expired := make(chan time.Time, 1)
		clock := StartClock(10*time.Second, func() { expired <- time.Now() })
		time.Sleep(4 * time.Second)
		first := clock.Pause()
		second := clock.Pause()
		time.Sleep(time.Minute)
		first()
		time.Sleep(time.Minute)
		second()
		if took := (<-expired).Sub(start); took != 130*time.Second {
			t.Errorf("expired after %v", took)
		}
	})
}
