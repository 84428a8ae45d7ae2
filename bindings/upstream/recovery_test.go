package upstream_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/limits"
)

func TestRateLimitedRequestsAreResent(t *testing.T) {
	t.Parallel()
	var executedCount atomic.Int64
	server := &mockServer{intercept: func(r *mockRequest) bool {
		isRefused := r.method == "tools/call" && r.count > 5 && r.count <= 25 || r.method != "" && r.count == 1
		if isRefused {
			r.writer.Header().Set("Retry-After", "0.05")
			r.writer.WriteHeader(http.StatusTooManyRequests)
		} else if r.method == "tools/call" {
			executedCount.Add(1)
		}
		return isRefused
	}}
	pool := server.newPool(t)
	var calls []testCall
	for range 30 {
		calls = append(calls, newCall("t", "{}").start(pool))
	}
	for _, call := range calls {
		assertEqual(t, call.awaitValue(t), `"served"`)
	}
	assertEqual(t, executedCount.Load(), 30)
	assertEqual(t, server.countRequests("notifications/initialized"), 2)
}

func TestRateLimitBeyondTheRunIsReported(t *testing.T) {
	t.Parallel()
	server := &mockServer{handlers: map[string]func(*mockRequest){"tools/call": func(r *mockRequest) {
		r.writer.Header().Set("Retry-After", "3600")
		http.Error(r.writer, `{"message":"quota"}`, http.StatusTooManyRequests)
	}}}
	pool := server.newPool(t)
	clock := limits.StartClock(time.Minute, func() {})
	defer clock.Stop()
	for range 2 {
		call := newCall("t", "{}").inSession("a")
		call.Clock = clock
		result := call.start(pool).awaitResult(t)
		assertContains(t, result.Err, "429", "retry after")
		assertEqual(t, result.HTTP.Status, http.StatusTooManyRequests)
		assertEqual(t, result.HTTP.RetryAfter > 59*time.Minute, true)
		assertEqual(t, result.Sent, false)
	}
	assertEqual(t, server.countRequests("tools/call"), 1)
}

func TestOnlyReadsAreResentAfterServiceUnavailable(t *testing.T) {
	t.Parallel()
	pool := (&mockServer{intercept: func(r *mockRequest) bool {
		isRefused := r.method == "tools/call" && r.count <= 2
		if isRefused {
			r.writer.WriteHeader(http.StatusServiceUnavailable)
		}
		return isRefused
	}}).newPool(t)
	write := newCall("t", "{}").start(pool).awaitResult(t)
	assertEqual(t, write.Sent && !write.Rejected && write.HTTP.Status == http.StatusServiceUnavailable, true)
	assertEqual(t, newCall("t", "{}").asReadOnly().start(pool).awaitValue(t), `"served"`)
}

func TestStaleSessionIsRenewedAfterAnyStatus(t *testing.T) {
	t.Parallel()
	for _, status := range []int{200, 400, 401, 403, 404, 409, 410, 422, 500, 502} {
		for _, isReadOnly := range []bool{false, true} {
			t.Run(fmt.Sprint(status, " read-only ", isReadOnly), func(t *testing.T) {
				var isStale atomic.Bool
				pool := (&mockServer{intercept: func(r *mockRequest) bool {
					isRefused := isStale.Load() && r.Header.Get("Mcp-Session-Id") == "1"
					if isRefused {
						newErrorResponder(status, "Unknown session")(r.writer, r.id)
					}
					return isRefused
				}}).newPool(t)
				callTool(t, pool, "t", "{}")
				isStale.Store(true)
				call := newCall("t", "{}")
				call.ReadOnly = isReadOnly
				result := call.start(pool).awaitResult(t)
				if status >= 500 && !isReadOnly {
					assertEqual(t, result.Sent && !result.Rejected && result.Err != nil, true)
					result = newCall("t", "{}").start(pool).awaitResult(t)
				}
				assertEqual(t, result.Err, nil)
				assertContains(t, result.Notice, "has restarted")
			})
		}
	}
}

func TestSessionSurvivesAnOutageOrAnExpiredLogin(t *testing.T) {
	t.Parallel()
	for status, expected := range map[int]string{http.StatusBadGateway: "502", http.StatusUnauthorized: "codemode login"} {
		var isDown atomic.Bool
		pool := (&mockServer{intercept: func(r *mockRequest) bool {
			isRefused := isDown.Load()
			if isRefused {
				r.writer.WriteHeader(status)
			}
			return isRefused
		}}).newPool(t)
		callTool(t, pool, "t", "{}")
		isDown.Store(true)
		assertContains(t, newCall("t", "{}").start(pool).awaitResult(t).Err, expected)
		isDown.Store(false)
		result := newCall("t", "{}").start(pool).awaitResult(t)
		assertEqual(t, result.Err, nil)
		assertEqual(t, result.Notice, "")
	}
}

func TestEachConnectionKeepsItsCookies(t *testing.T) {
	t.Parallel()
	config := serveHTTP(t, &mockServer{intercept: func(r *mockRequest) bool {
		if r.method == "initialize" {
			http.SetCookie(r.writer, &http.Cookie{Name: "replica", Value: fmt.Sprint(r.count)})
		}
		if r.method == "tools/call" {
			r.sendResult(`{"structuredContent":%q}`, r.Header.Get("Cookie"))
		}
		return r.method == "tools/call"
	}})
	config.PerSession = true
	pool := newPool(t, upstream.Options{}, config)
	for _, step := range [][2]string{{"a", `"replica=1"`}, {"b", `"replica=2"`}, {"a", `"replica=1"`}} {
		assertEqual(t, newCall("t", "{}").inSession(step[0]).start(pool).awaitValue(t), step[1])
	}
}

func TestErrorAboutALostResponseIsNoRejection(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	for message, isRejected := range map[string]bool{"No such issue": true, "Request timed out": false, "Connection closed": false} {
		result := newCall("error", `{"text":%q}`, message).start(pool).awaitResult(t)
		assertEqual(t, result.Sent, true)
		assertEqual(t, result.Rejected, isRejected)
	}
}

func TestUnresponsiveServerIsNotConnected(t *testing.T) {
	t.Parallel()
	thawed := make(chan struct{})
	freeze := func(r *mockRequest) {
		select {
		case <-thawed:
			r.sendResult("{}")
		case <-r.Context().Done():
		}
	}
	config := serveHTTP(t, &mockServer{handlers: map[string]func(*mockRequest){"tools/call": freeze, "ping": freeze}})
	config.ExecutionTimeout = 50 * time.Millisecond
	pool := newPool(t, upstream.Options{}, config)
	assertContains(t, newCall("t", "{}").start(pool).awaitResult(t).Err, "execution timeout")
	status := pool.Status()[0]
	assertEqual(t, status.State, bindings.Failed)
	assertContains(t, status.Error, "stopped responding")
	close(thawed)
	waitUntil(t, "it is connected again", func() bool { return pool.Status()[0].State == bindings.Connected })
}
