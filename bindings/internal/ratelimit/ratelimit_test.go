package ratelimit_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/limits"
)

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, test := range []struct {
		value, date string
		expected    time.Duration
		ok          bool
	}{
		{"120", "", 2 * time.Minute, true},
		{" 1.5 ", "", 1500 * time.Millisecond, true},
		{"0", "", 0, true},
		{"99999999999999999999", "", 365 * 24 * time.Hour, true},
		{"Wed, 02 Jan 2030 03:04:15 GMT", "", 10 * time.Second, true},
		{"Wed, 02 Jan 2030 03:04:15 -0000", "", 10 * time.Second, true},
		{"Wednesday, 02-Jan-30 03:04:15 GMT", "", 10 * time.Second, true},
		{"Wed, 02 Jan 2030 09:00:02 GMT", "Wed, 02 Jan 2030 09:00:00 GMT", 2 * time.Second, true},
		{"Tue, 01 Jan 2030 00:00:00 GMT", "", 0, true},
		{"", "", 0, false},
		{"-1", "", 0, false},
		{"NaN", "", 0, false},
		{"1.2.3", "", 0, false},
	} {
		delay, ok := ratelimit.ParseRetryAfter(http.Header{"Retry-After": {test.value}, "Date": {test.date}}, now)
		if delay != test.expected || ok != test.ok {
			t.Errorf("%q: got %v, %t, expected %v, %t", test.value, delay, ok, test.expected, test.ok)
		}
	}
}

func FuzzParseRetryAfter(f *testing.F) {
	f.Add("1", "")
	f.Add("Wed, 02 Jan 2030 09:00:02 GMT", "Wed, 02 Jan 2030 09:00:00 GMT")
	f.Fuzz(func(t *testing.T, value, date string) {
		delay, ok := ratelimit.ParseRetryAfter(http.Header{"Retry-After": {value}, "Date": {date}}, time.Now())
		if delay < 0 || !ok && delay != 0 {
			t.Errorf("got %v, %t", delay, ok)
		}
	})
}

// limiters create servers that accept 100 requests per second. Each is given the times of the accepted requests.
var limiters = map[string]func(accepted []time.Time) bool{
	"sliding window": func(accepted []time.Time) bool {
		return len(accepted) < 100 || time.Since(accepted[len(accepted)-100]) >= time.Second
	},
	"fixed window": func(accepted []time.Time) bool {
		return len(accepted) < 100 || accepted[len(accepted)-100].Unix() != time.Now().Unix()
	},
	"no burst": func(accepted []time.Time) bool {
		return len(accepted) == 0 || time.Since(accepted[len(accepted)-1]) >= 10*time.Millisecond
	},
}

func newResponse(status int, retryAfter string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}
}

// sendRequest returns the final status of one request.
func sendRequest(t *testing.T, pacer *ratelimit.Pacer, ticket *ratelimit.Ticket, respond func() *http.Response) (int, error) {
	response, err := pacer.Do(t.Context(), ticket, func() (*http.Response, error) { return respond(), nil })
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// The clock of synctest is virtual, so the durations do not depend on the machine.
func TestQueueAdaptsToTheLimit(t *testing.T) {
	for name, accepts := range limiters {
		for _, retryAfter := range []string{"1", ""} {
			for _, latency := range []time.Duration{time.Millisecond, 100 * time.Millisecond} {
				t.Run(fmt.Sprintf("%s, Retry-After %q, latency %v", name, retryAfter, latency), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { sendThousandRequests(t, accepts, retryAfter, latency) })
				})
			}
		}
	}
}

func sendThousandRequests(t *testing.T, accepts func([]time.Time) bool, retryAfter string, latency time.Duration) {
	var (
		pacer        ratelimit.Pacer
		mu           sync.Mutex
		accepted     []time.Time
		refusalCount int
		startedCount atomic.Int64
		senders      sync.WaitGroup
	)
	respond := func() *http.Response {
		defer time.Sleep(latency)
		mu.Lock()
		defer mu.Unlock()
		if !accepts(accepted) {
			refusalCount++
			return newResponse(http.StatusTooManyRequests, retryAfter)
		}
		accepted = append(accepted, time.Now())
		return newResponse(http.StatusOK, "")
	}
	startTime := time.Now()
	for range 64 {
		senders.Go(func() {
			for startedCount.Add(1) <= 1000 {
				_, _ = sendRequest(t, &pacer, &ratelimit.Ticket{Run: "run"}, respond) // accepted counts the successes
			}
		})
	}
	senders.Wait()
	summary := fmt.Sprintf("%d accepted and %d refused in %v", len(accepted), refusalCount, time.Since(startTime))
	t.Log(summary)
	if len(accepted) != 1000 || refusalCount > 350 || time.Since(startTime) > 25*time.Second {
		t.Error(summary)
	}
}

func TestWhichRequestsAreResent(t *testing.T) {
	for _, test := range []struct {
		status       int
		retryAfter   string
		readOnly     bool
		expectedTime time.Duration // at least
	}{
		{429, "1", false, 15 * time.Second},
		{429, "", false, 15 * time.Second},
		{403, "1", false, 15 * time.Second},
		{403, "", true, 0},
		{503, "1", true, 15 * time.Second},
		{503, "", true, 2 * time.Second},
		{503, "1", false, 0},
		{503, "", false, 0},
		{500, "1", true, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			startTime := time.Now()
			status, err := sendRequest(t, new(ratelimit.Pacer), &ratelimit.Ticket{ReadOnly: test.readOnly}, func() *http.Response {
				return newResponse(test.status, test.retryAfter)
			})
			elapsed := time.Since(startTime)
			if err != nil || status != test.status || elapsed < test.expectedTime || elapsed > 2*test.expectedTime {
				t.Errorf("%+v: status %d and error %v after %v", test, status, err, elapsed)
			}
		})
	}
}

func TestDelayBeyondTheRunFailsOnlyThatRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pacer ratelimit.Pacer
		clock := limits.StartClock(30*time.Second, func() {})
		defer clock.Stop()
		startTime := time.Now()
		var senders []string
		send := func(ticket *ratelimit.Ticket) (int, error) {
			return sendRequest(t, &pacer, ticket, func() *http.Response {
				senders = append(senders, ticket.Run)
				return newResponse(http.StatusTooManyRequests, "3600")
			})
		}
		first := &ratelimit.Ticket{Run: "a", Clock: clock}
		if status, _ := send(first); status != http.StatusTooManyRequests || first.RetryAfter != time.Hour {
			t.Errorf("status %d, RetryAfter %v", status, first.RetryAfter)
		}
		_, err := send(&ratelimit.Ticket{Run: "a", Clock: clock})
		if limited, ok := errors.AsType[*ratelimit.Error](err); !ok || *limited != (ratelimit.Error{Status: 429, RetryAfter: time.Hour}) {
			t.Errorf("the second request of the run got %v", err)
		}
		_, _ = send(&ratelimit.Ticket{Run: "b", Clock: clock}) // senders shows that it was sent
		if !slices.Equal(senders, []string{"a", "b"}) || time.Since(startTime) != 0 {
			t.Errorf("runs %v sent requests in %v", senders, time.Since(startTime))
		}
	})
}
