// Package ratelimit paces the HTTP requests to a server that has refused some, and decides which ones are resent.
//
// A Pacer does nothing until the first refusal. It then pauses all requests for the Retry-After delay, or for an
// exponential backoff. After the pause it sends at once as many requests as the server last accepted at once, and
// spaces the rest at a rate that rises until the next refusal.
//
// A source with a goroutine for each request calls [Pacer.Do]. Any other calls Wait, ReportStatus and ReportAccepted.
package ratelimit

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/limits"
)

const (
	initialBackoff      = 100 * time.Millisecond // doubles with each pause that no accepted request precedes
	maxBackoffDoublings = 5

	// A server that has accepted nothing for maxRefusedTime, over at least minPauses pauses, fails the run's requests.
	maxRefusedTime       = 15 * time.Second
	minPauses            = 3
	maxUnavailablePauses = 5  // for HTTP 503 without Retry-After, which may be an outage
	maxResends           = 50 // of one request

	// timeReserve is the part of a run's time that is not spent waiting, so that the script can handle the error.
	timeReserve = 500 * time.Millisecond
	// idleTimeout is the time without a request after which pacing ends.
	idleTimeout = 10 * time.Second

	// Rates are in requests per second. Each spaced request raises the rate.
	minRate           = 2
	maxRate           = 5000 // pacing ends at this rate
	slowStartIncrease = 2    // until a spaced request is refused
	steadyIncrease    = 0.1  // after that, for a pause of 1 s; a shorter pause makes a refusal cheaper
	maxSteadyIncrease = 0.5
	decreaseFactor    = 0.7
	minRateSamples    = 3 // fewer spaced requests before a refusal show that the quota is used up, not that the rate is too high

	maxDrainSize = 64 << 10
)

// A Ticket is the state of one request across its attempts. The caller sets the first three fields.
type Ticket struct {
	Run      string        // the id of the request's run, if it has one
	Clock    *limits.Clock // the run's timeout clock; if nil, only the deadline of the context applies
	ReadOnly bool          // repeating the request has no side effect

	// RetryAfter is set by ReportStatus: the server's delay, or the backoff if it named none, or else zero.
	RetryAfter time.Duration

	epoch       int // Pacer.epoch at the last attempt
	inBurst     bool
	resendCount int
}

// An Error means that a request was not sent, because the server's rate limit outlasts the run.
type Error struct {
	Status     int // of the server's last refusal
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("the call was not sent: the server limits its request rate (HTTP %d); retry after %d s", e.Status, RoundUpToSeconds(e.RetryAfter))
}

// RoundUpToSeconds returns delay in whole seconds, as Retry-After has it.
func RoundUpToSeconds(delay time.Duration) int64 { return int64(math.Ceil(delay.Seconds())) }

// A Pacer paces the requests to one server. Its zero value is ready, and it is safe for concurrent use.
type Pacer struct {
	mu           sync.Mutex
	turn         chan struct{}        // held by the first waiting request; the others queue on it in FIFO order
	failedRuns   map[string]time.Time // the end of each delay that a run could not wait for
	lastStatus   int
	pauseCount   int       // since the last accepted request
	refusedSince time.Time // the start of the first of those pauses

	// An epoch lasts from one pause to the next.
	epoch       int
	epochStart  time.Time
	burstCount  int // requests of the epoch that were sent without spacing
	spacedCount int

	isPacing  bool
	nextSend  time.Time
	burstSize int
	rate      float64 // zero until the end of the first pause, when all refusals have been counted
	increase  float64
	firstSpan time.Duration // the duration of the epoch before the first pause
	isProbing bool          // the pause is a backoff, so it may have been too short for a burst
}

// Do calls send when the server's rate limit allows it, and again for as long as ReportStatus allows.
// It returns the last response, whose body the caller must close, or an error from Wait or send.
func (p *Pacer) Do(ctx context.Context, ticket *Ticket, send func() (*http.Response, error)) (*http.Response, error) {
	for {
		if err := p.Wait(ctx, ticket); err != nil {
			return nil, err
		}
		response, err := send()
		if err != nil {
			return nil, err
		}
		resend := p.ReportStatus(ctx, ticket, response.StatusCode, response.Header)
		if !resend {
			return response, nil
		}
		_, _ = io.CopyN(io.Discard, response.Body, maxDrainSize) // so that the connection is reused
		response.Body.Close()
	}
}

// TryAcquire counts the request as sent and returns true if no pacing is in force. Otherwise the caller must call Wait.
func (p *Pacer) TryAcquire(ticket *Ticket) (acquired bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.isPacing && (now.Sub(p.nextSend) > idleTimeout || p.rate > maxRate) {
		p.isPacing = false
		p.pauseCount = 0
		p.beginEpoch(now)
	}
	if p.isPacing || now.Before(p.failedRuns[ticket.Run]) {
		return false
	}
	p.countRequest(ticket, now)
	return true
}

// Wait blocks until the request may be sent. It returns an *Error if that is too late for the run, or the cause of ctx.
func (p *Pacer) Wait(ctx context.Context, ticket *Ticket) error {
	acquired := p.TryAcquire(ticket)
	if acquired {
		return nil
	}
	if err := p.waitForTurn(ctx, ticket); err != nil {
		return err
	}
	defer func() { <-p.turn }()
	for {
		p.mu.Lock()
		now := time.Now()
		delay := p.nextSend.Sub(now)
		err := p.checkTimeLeft(ctx, ticket, now)
		if err == nil && delay <= 0 {
			p.countRequest(ticket, now)
		}
		p.mu.Unlock()
		if err != nil || delay <= 0 {
			return err
		}
		if !sleep.For(ctx, delay) {
			return context.Cause(ctx)
		}
	}
}

// waitForTurn acquires p.turn. It checks the run's time periodically, since the clock may pause and a delay may grow.
func (p *Pacer) waitForTurn(ctx context.Context, ticket *Ticket) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	checkTime := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		err := p.checkTimeLeft(ctx, ticket, time.Now())
		if err != nil {
			cancel(err)
		}
		return err == nil
	}
	hasTime := checkTime()
	if !hasTime {
		return context.Cause(ctx)
	}
	go func() { // A timeout in the select below would lose the position in the queue.
		for sleep.For(ctx, timeReserve/2) {
			checkTime()
		}
	}()
	select {
	case p.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// checkTimeLeft returns an *Error if the run of ticket cannot wait for the next send. It requires p.mu.
func (p *Pacer) checkTimeLeft(ctx context.Context, ticket *Ticket, now time.Time) error {
	if delay := p.failedRuns[ticket.Run].Sub(now); delay > 0 {
		return &Error{Status: p.lastStatus, RetryAfter: delay}
	}
	if delay := p.nextSend.Sub(now); delay > 0 && delay > ticket.getTimeLeft(ctx) {
		return &Error{Status: p.lastStatus, RetryAfter: delay}
	}
	return nil
}

// getTimeLeft returns how long the request may wait.
func (t *Ticket) getTimeLeft(ctx context.Context) time.Duration {
	left := time.Duration(math.MaxInt64)
	if t.Clock != nil {
		left = t.Clock.Remaining()
	}
	if deadline, ok := ctx.Deadline(); ok {
		left = min(left, time.Until(deadline))
	}
	return left - timeReserve
}

// countRequest records that the request is sent now, and sets the time of the next one. It requires p.mu.
func (p *Pacer) countRequest(ticket *Ticket, now time.Time) {
	if p.epochStart.IsZero() {
		p.epochStart = now
	}
	ticket.epoch = p.epoch
	if !p.isPacing {
		ticket.inBurst = true
		p.burstCount++
		return
	}
	if p.rate == 0 {
		p.rate = max(float64(p.burstSize)/p.firstSpan.Seconds(), minRate)
	}
	if p.isProbing || p.burstSize < 1 {
		p.burstSize = 1
	}
	ticket.inBurst = p.burstCount < p.burstSize
	if ticket.inBurst {
		p.burstCount++
	} else {
		p.spacedCount++
		p.rate += p.increase
	}
	p.nextSend = now
	if p.burstCount >= p.burstSize {
		p.nextSend = now.Add(time.Duration(float64(time.Second) / p.rate))
	}
}

// ReportAccepted records that the server accepted a request, which resets the backoff.
func (p *Pacer) ReportAccepted() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pauseCount = 0
}

// IsRefusal reports whether a response says that the server did not execute the request because of a rate limit.
// Some APIs report a secondary limit as HTTP 403 with Retry-After.
func IsRefusal(status int, header http.Header) bool {
	return status == http.StatusTooManyRequests || status == http.StatusForbidden && header.Get("Retry-After") != ""
}

// ReportStatus records the response to a request, and returns whether the caller must call Wait and resend it.
// That holds for a refusal, and for HTTP 503 if the request is read-only, as long as the run has the time.
func (p *Pacer) ReportStatus(ctx context.Context, ticket *Ticket, status int, header http.Header) (resend bool) {
	now := time.Now()
	delay, _ := ParseRetryAfter(header, now)
	ticket.RetryAfter = delay
	isRefusal := IsRefusal(status, header)
	if !isRefusal && status != http.StatusServiceUnavailable {
		p.ReportAccepted()
		return false
	}
	canResend := isRefusal || ticket.ReadOnly
	isBackoff := delay == 0
	if !canResend && isBackoff {
		return false
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastStatus = status
	if p.turn == nil {
		p.turn = make(chan struct{}, 1)
		p.failedRuns = map[string]time.Time{}
	}
	startsPause := ticket.epoch == p.epoch // Otherwise another request of the same epoch has started it.
	if isBackoff && startsPause {
		delay = time.Duration(float64(initialBackoff<<min(p.pauseCount, maxBackoffDoublings)) * (0.75 + rand.Float64()/2))
	} else if isBackoff {
		delay = max(p.nextSend.Sub(now), time.Millisecond)
	}
	ticket.RetryAfter = delay
	ticket.resendCount++

	isExhausted := p.pauseCount >= minPauses && now.Sub(p.refusedSince) >= maxRefusedTime ||
		isBackoff && !isRefusal && p.pauseCount >= maxUnavailablePauses
	if isExhausted && startsPause || delay > ticket.getTimeLeft(ctx) || now.Before(p.failedRuns[ticket.Run]) {
		p.failRun(ticket.Run, now, delay)
		return false
	}
	if startsPause {
		p.beginPause(ticket, now, delay)
		p.isProbing = isBackoff
	}
	if ticket.inBurst && ticket.epoch == p.epoch-1 {
		p.burstSize--
	}
	if resumeAt := now.Add(delay); resumeAt.After(p.nextSend) {
		p.nextSend = resumeAt
	}
	return canResend && ticket.resendCount <= maxResends
}

// failRun makes the further requests of run fail until delay has passed. Other runs may try, since the limit may
// apply to only one tool. It requires p.mu.
func (p *Pacer) failRun(run string, now time.Time, delay time.Duration) {
	maps.DeleteFunc(p.failedRuns, func(_ string, end time.Time) bool { return end.Before(now) })
	if end := now.Add(delay); run != "" && end.After(p.failedRuns[run]) {
		p.failedRuns[run] = end
	}
	p.pauseCount = 0
}

// beginPause ends the epoch in which the request of ticket was refused, and adapts the rate. It requires p.mu.
func (p *Pacer) beginPause(ticket *Ticket, now time.Time, delay time.Duration) {
	switch {
	case !p.isPacing:
		p.rate = 0
		p.increase = slowStartIncrease
		p.firstSpan = max(now.Sub(p.epochStart), delay, time.Second)
	case (p.isProbing || !ticket.inBurst) && p.spacedCount > minRateSamples:
		p.rate = max(p.rate*decreaseFactor, minRate)
		p.increase = min(steadyIncrease/delay.Seconds(), maxSteadyIncrease)
	}
	p.isPacing = true
	p.burstSize = p.burstCount
	if p.pauseCount == 0 {
		p.refusedSince = now
	}
	p.pauseCount++
	p.beginEpoch(now)
}

func (p *Pacer) beginEpoch(now time.Time) {
	p.epoch++
	p.epochStart = now
	p.burstCount = 0
	p.spacedCount = 0
}
