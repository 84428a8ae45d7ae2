package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings/internal/ratelimit"
)

const (
	maxSessionErrorSize = 2 << 10
	// trialResultLifetime lets the concurrent requests that fail together share one trial session.
	trialResultLifetime = 250 * time.Millisecond
)

// A sessionTrial holds what canStartSession needs, and its last result.
type sessionTrial struct {
	mu         sync.Mutex
	initialize []byte // the request that started the session
	endedAt    time.Time
	succeeded  bool
}

// detectSessionExpiry returns an error that wraps ErrSessionExpired if the request with the id failed because the
// server has lost the session. Otherwise it returns err.
//
// The specification requires 404, but servers use almost any status, also for a tool's own error. So the session counts
// as lost if a ping in it fails with the same status. Except for 400 and 404, the status may also mean an outage or
// an expired login, so a new session must succeed too.
func (s *Streamable) detectSessionExpiry(ctx context.Context, err error, id int64) error {
	status := findStatus(err)
	if status == nil || s.session.Load() == nil || ratelimit.IsRefusal(status.Code, status.Header) || status.Header.Get("Retry-After") != "" {
		return err
	}
	if m, _ := parseMessage(status.Body); status.Code == http.StatusNotFound && ParseID(m.ID) != id {
		return unsentError{ErrSessionExpired}
	}
	pingCode, pingBody := s.sendPing(ctx, id)
	if pingCode != status.Code || isMethodNotFound(pingBody) {
		return err
	}
	if status.Code == http.StatusBadRequest || status.Code == http.StatusNotFound {
		return unsentError{ErrSessionExpired}
	}
	isServerUp := s.canStartSession(ctx)
	switch {
	case !isServerUp:
		return err
	case status.IsAmbiguous():
		return fmt.Errorf("%w, and %w", err, ErrSessionExpired)
	}
	return unsentError{ErrSessionExpired}
}

// confirmSessionError reports whether body, which came with HTTP 200, says that the server has lost the session.
func (s *Streamable) confirmSessionError(ctx context.Context, body []byte, id int64) bool {
	if s.session.Load() == nil || !isSessionError(body) {
		return false
	}
	_, pingBody := s.sendPing(ctx, id)
	return isSessionError(pingBody) && !isMethodNotFound(pingBody)
}

func isSessionError(body []byte) bool {
	if len(body) > maxSessionErrorSize || !bytes.Contains(body, []byte(`"error"`)) {
		return false
	}
	m, _ := parseMessage(body)
	return bytes.Contains(bytes.ToLower(m.Error), []byte("session"))
}

// isMethodNotFound recognizes the response of a server that does not implement ping.
func isMethodNotFound(body []byte) bool { return bytes.Contains(body, []byte("-32601")) }

// sendPing returns the status and the start of the response to a ping in the session. code is 0 if there is none.
func (s *Streamable) sendPing(ctx context.Context, id int64) (code int, body []byte) {
	response, err := s.postBody(ctx, nil, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":"ping %d","method":"ping"}`, id))
	if status := findStatus(err); status != nil {
		return status.Code, status.Body
	}
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	if getMediaType(response) != eventStream {
		body, _ = io.ReadAll(io.LimitReader(response.Body, maxSessionErrorSize)) // A partial body is no session error.
	}
	return response.StatusCode, body
}

// canStartSession reports whether the server accepts initialize. It deletes the trial session, which has its own cookies.
func (s *Streamable) canStartSession(ctx context.Context) bool {
	s.trial.mu.Lock()
	defer s.trial.mu.Unlock()
	if s.trial.succeeded || time.Since(s.trial.endedAt) < trialResultLifetime {
		return s.trial.succeeded
	}
	trial := NewStreamable(s.Remote, nil)
	defer trial.Close()
	response, err := trial.postBody(ctx, nil, s.trial.initialize)
	if err == nil {
		trial.storeSession(response, nil)
		response.Body.Close()
	}
	s.trial.succeeded = err == nil
	s.trial.endedAt = time.Now()
	return s.trial.succeeded
}

// storeSession keeps the session id in the response to the request initialize, if there is one.
func (s *Streamable) storeSession(response *http.Response, initialize []byte) {
	if session := response.Header.Get(sessionHeader); session != "" {
		s.trial.mu.Lock()
		s.trial.initialize = initialize
		s.trial.mu.Unlock()
		s.session.Store(&session)
	}
}

// findStatus returns the response behind err, also if TokenSource.Explain has replaced it, or nil.
func findStatus(err error) *StatusError {
	if explained, ok := errors.AsType[explainedError](err); ok {
		return explained.status
	}
	status, _ := errors.AsType[*StatusError](err)
	return status
}
