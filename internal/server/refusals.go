package server

import (
	"errors"
	"net/http"
	"sync"

	"github.com/codemode/codemode/internal/server/httpapi"
	"github.com/codemode/codemode/internal/server/httpauth"
	"github.com/codemode/codemode/internal/server/inspector"
)

// rejectUnauthenticated answers a request whose token failed with cause.
func (s *Service) rejectUnauthenticated(w http.ResponseWriter, r *http.Request, authenticator *httpauth.Authenticator, cause error) {
	s.metrics.RefusedToken.Inc()
	// Without this header, net/http would wait for the rest of the request body in order to reuse the connection.
	w.Header().Set("Connection", "close")
	if errors.Is(cause, httpauth.ErrProviderUnavailable) { // 401 would make a client discard a token that may be valid
		s.options.Log.Warn("cannot verify a JWT", "error", cause)
		w.Header().Set("Retry-After", "5")
		httpapi.WriteError(w, http.StatusServiceUnavailable, httpauth.ErrProviderUnavailable.Error())
		return
	}
	w.Header().Set("WWW-Authenticate", authenticator.FormatChallenge(r))
	if isInspectorRequest(r) {
		inspector.ServeSignIn(w, isSignInRequest(r), r.URL.Path != "/")
		return
	}
	httpapi.WriteError(w, http.StatusUnauthorized, cause.Error())
}

// A requestCounter counts the open requests of each caller. Its zero value is ready.
type requestCounter struct {
	mu            sync.Mutex
	countByCaller map[string]int // has no zero counts
}

// add changes the count of caller by delta, and returns the new count.
func (c *requestCounter) add(caller string, delta int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.countByCaller == nil {
		c.countByCaller = map[string]int{}
	}
	count := c.countByCaller[caller] + delta
	c.countByCaller[caller] = count
	if count == 0 {
		delete(c.countByCaller, caller)
	}
	return count
}
