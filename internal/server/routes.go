package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/server/httpapi"
	"github.com/codemode/codemode/internal/server/httpauth"
	"github.com/codemode/codemode/internal/server/httpbody"
	"github.com/codemode/codemode/internal/server/inspector"
	"github.com/codemode/codemode/internal/server/mcpserver"
	"github.com/codemode/codemode/limits"
)

const maxSignInBodySize = 16 * limits.KiB

// callerKey is the context key of the authenticated caller's name.
type callerKey struct{}

// newMux returns the handler of all authenticated routes except /mcp.
func (s *Service) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	s.api.RegisterRoutes(mux, func(r *http.Request) string { return r.Context().Value(callerKey{}).(string) })
	mux.Handle("GET /metrics", s.metrics)
	mux.HandleFunc(loginPathPrefix+"{caller}/{server}", s.serveLogin)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && isInspectorRequest(r) {
			inspector.ServePage(w)
			return
		}
		message := fmt.Sprintf("there is no %.20s %.200s: MCP is at /mcp, and /api/openapi.json lists the API", r.Method, r.URL.Path)
		httpapi.WriteError(w, http.StatusNotFound, message)
	})
	return mux
}

// isPagePath reports whether a browser navigates to the path of r, and so needs the sign-in form.
func isPagePath(r *http.Request) bool {
	return r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, loginPathPrefix)
}

func isInspectorRequest(r *http.Request) bool {
	return isSignInRequest(r) || isPagePath(r) && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

// isSignInRequest reports whether r submits the inspector's sign-in form.
func isSignInRequest(r *http.Request) bool {
	return isPagePath(r) && r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/x-www-form-urlencoded"
}

// ServeHTTP implements http.Handler. It checks Host, Origin and the token before routing, so that every route except
// /healthz, the OAuth metadata and the callback of a login is protected, including one that is added later.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		s.serveHealth(w)
		return
	}
	access := s.access.Load()
	if access.authenticator.IsMetadataRequest(r) && access.authenticator.CheckHost(r) == nil { // it is public, whatever the origin
		access.authenticator.ServeMetadata(w, r)
		return
	}
	corsOrigin, originErr := access.authenticator.CheckOrigin(r)
	if err := cmp.Or(access.authenticator.CheckHost(r), originErr); err != nil {
		s.metrics.RefusedHostOrOrigin.Inc()
		httpapi.WriteError(w, http.StatusForbidden, err.Error())
		return
	}
	if corsOrigin != "" {
		setCORSHeaders(w, corsOrigin)
		if r.Method == http.MethodOptions { // A browser sends no token with a preflight request.
			servePreflight(w, r)
			return
		}
	}
	if r.URL.Path == loginCallbackPath {
		s.serveLoginCallback(w, r)
		return
	}
	token := readToken(w, r)
	principal, err := access.authenticator.Authenticate(r.Context(), token)
	if err != nil {
		s.rejectUnauthenticated(w, r, access.authenticator, err)
		return
	}
	if !principal.Expiry.IsZero() {
		ctx := policy.WithRoles(r.Context(), principal.Roles)
		if isStreamRequest(r) { // a stream must not outlast its token
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, principal.Expiry)
			defer cancel()
		}
		r = r.WithContext(ctx)
	}
	s.serveAuthenticated(w, r, principal.Caller, access.callers[httpauth.GetGrantName(principal.Caller)])
}

func (s *Service) serveAuthenticated(w http.ResponseWriter, r *http.Request, caller string, grant *callerGrant) {
	r, release := grant.bindRequest(r)
	defer release()
	// The limit allows one stream per session, plus more calls than the host would accept.
	maxOpenRequests := s.options.Limits.Sessions + mcpserver.MaxOpenCalls(&s.options.Limits)
	openCount := grant.openRequests.add(caller, 1)
	defer grant.openRequests.add(caller, -1)
	if openCount > maxOpenRequests {
		s.metrics.RefusedOverload.Inc()
		w.Header().Set("Retry-After", "1")
		httpapi.WriteError(w, http.StatusTooManyRequests, fmt.Sprintf("this caller has more than %d requests open", maxOpenRequests))
		return
	}
	s.metrics.Requests.Inc()
	s.logins.recordBaseURL(r, caller)
	if s.mcpHTTP != nil && (r.URL.Path == "/mcp" || r.URL.Path == "/mcp/") {
		s.mcpHTTP.ServeRequest(w, r, caller)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
}

func (s *Service) serveHealth(w http.ResponseWriter) {
	if s.MCPServer.IsClosed() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func setCORSHeaders(w http.ResponseWriter, origin string) {
	w.Header().Set("Vary", "Origin")
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Content-Disposition, WWW-Authenticate")
}

func servePreflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

// readToken returns the token in the body of a sign-in request, or in the Authorization header of any other.
func readToken(w http.ResponseWriter, r *http.Request) string {
	if !isSignInRequest(r) {
		return httpauth.ParseBearerToken(r)
	}
	body, _, _ := httpbody.Read(w, r, maxSignInBodySize)
	form, _ := url.ParseQuery(string(body))
	return form.Get("token")
}
