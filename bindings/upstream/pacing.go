package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

// acquireSendPermit returns true if the server's rate limit lets call go now. Otherwise it routes call again when its
// turn comes, or fails it if that is too late for its run.
func (s *server) acquireSendPermit(call *callState) (acquired bool) {
	if s.Command != "" {
		return true
	}
	acquired = call.hasSendPermit || s.pacer.TryAcquire(&call.pacing)
	call.hasSendPermit = false
	if acquired {
		return true
	}
	call.stopTimer()
	s.runInBackground(call, func(ctx context.Context) {
		err := s.pacer.Wait(ctx, &call.pacing)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		if err != nil {
			s.failCall(call, err)
		} else if !call.completed {
			call.hasSendPermit = true
			s.routeCall(call)
		}
	})
	return false
}

// reportToPacer passes the HTTP status in err, if any, to the pacer, and returns whether the request must be resent.
// It also returns err, with the delay if the server or the backoff gives one.
func (s *server) reportToPacer(ctx context.Context, ticket *ratelimit.Ticket, err error) (resend bool, _ error) {
	status, ok := errors.AsType[*transport.StatusError](err)
	if !ok {
		return false, err
	}
	resend = s.pacer.ReportStatus(ctx, ticket, status.Code, status.Header)
	status.RetryAfter = ticket.RetryAfter
	if status.RetryAfter > 0 {
		err = fmt.Errorf("%w; retry after %d s", err, ratelimit.RoundUpToSeconds(status.RetryAfter))
	}
	return resend, err
}

// roundTrip is roundTripOnce within the server's rate limit.
func (c *connection) roundTrip(ctx context.Context, request transport.Outgoing, params []byte) ([]byte, error) {
	s := c.server
	if s.Command != "" {
		return c.roundTripOnce(ctx, request, params)
	}
	var ticket ratelimit.Ticket
	for {
		if err := s.pacer.Wait(ctx, &ticket); err != nil {
			return nil, err
		}
		result, err := c.roundTripOnce(ctx, request, params)
		// HTTP 503 is retried only at the server's request, so that an outage fails a start at once.
		status, _ := errors.AsType[*transport.StatusError](err)
		ticket.ReadOnly = status != nil && status.Header.Get("Retry-After") != ""
		resend, err := s.reportToPacer(ctx, &ticket, err)
		if !resend {
			return result, err
		}
	}
}

// findHTTPFailure returns the HTTP response that caused err, or nil.
func findHTTPFailure(err error) *bindings.HTTPFailure {
	if limited, ok := errors.AsType[*ratelimit.Error](err); ok {
		return &bindings.HTTPFailure{Status: limited.Status, RetryAfter: limited.RetryAfter}
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok && status.Code >= http.StatusBadRequest {
		failure := &bindings.HTTPFailure{Status: status.Code, RetryAfter: status.RetryAfter}
		if len(status.Body) > 0 {
			failure.Body = rawjson.QuoteIfInvalid(slices.Clone(status.Body))
		}
		return failure
	}
	return nil
}
