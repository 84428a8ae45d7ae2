package server

import (
	"context"
	"io"
	"maps"
	"net/http"

	"github.com/codemode/codemode/internal/server/httpauth"
	"github.com/codemode/codemode/run"
)

// OIDC configures the identity provider of a Service.
type OIDC = httpauth.OIDC

// An accessTable says who may use a Service. It is replaced as a whole, and never modified.
type accessTable struct {
	authenticator *httpauth.Authenticator // nil without HTTP
	callers       map[string]*callerGrant // also the callers whose tokens were removed, since their runs may not have ended
}

// A callerGrant is the access that one token gives to a caller, or that the identity provider gives to all its subjects.
type callerGrant struct {
	token        string
	ctx          context.Context // ends when the token is removed or replaced
	revoke       context.CancelCauseFunc
	openRequests requestCounter
}

func newCallerGrant(token string) *callerGrant {
	grant := &callerGrant{token: token}
	grant.ctx, grant.revoke = context.WithCancelCause(context.Background())
	return grant
}

// SetAccess replaces the tokens, the provider and the allowed hosts and origins. It ends the streams of each caller whose token
// was removed or replaced, and returns their names from httpauth.GetGrantName.
// It must not be called concurrently with itself.
func (s *Service) SetAccess(tokens map[string]string, provider *OIDC, allowedHosts, allowedOrigins []string) (revokedCallers []string, err error) {
	table := &accessTable{callers: map[string]*callerGrant{}}
	if s.options.Mode != Stdio {
		table.authenticator, err = httpauth.New(tokens, provider, allowedHosts, allowedOrigins)
		if err != nil {
			return nil, err
		}
	}
	var previous map[string]*callerGrant
	if current := s.access.Load(); current != nil {
		previous = current.callers
		table.authenticator.ReuseKeys(current.authenticator)
	}
	if provider != nil { // its subjects are revoked when any setting that their tokens depend on changes
		withProvider := map[string]string{httpauth.SubjectPrefix: provider.Issuer + "\x00" + provider.Audience + "\x00" + provider.RolesClaim}
		maps.Copy(withProvider, tokens)
		tokens = withProvider
	}
	maps.Copy(table.callers, previous)
	for caller, token := range tokens {
		if grant := previous[caller]; grant == nil || grant.token != token || grant.ctx.Err() != nil {
			table.callers[caller] = newCallerGrant(token)
		}
	}
	s.access.Store(table)
	for caller, grant := range previous {
		if grant.token != tokens[caller] && grant.ctx.Err() == nil {
			grant.revoke(run.ErrRevoked)
			revokedCallers = append(revokedCallers, caller)
		}
	}
	return revokedCallers, nil
}

// isKnownCaller reports whether caller can use this service, or could. Only those callers' runs are stored:
// an embedder's host can have an unbounded number of others, whose history nobody could read.
func (s *Service) isKnownCaller(caller string) bool {
	return caller == stdioCaller && s.options.Mode != HTTP || s.access.Load().callers[httpauth.GetGrantName(caller)] != nil
}

func isStreamRequest(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen"
}

// bindRequest returns r such that revoking the grant ends it if it is a stream, and otherwise fails the reading of its body.
// Call release when the request has ended.
func (g *callerGrant) bindRequest(r *http.Request) (bound *http.Request, release func()) {
	if !isStreamRequest(r) {
		bound = r.WithContext(r.Context())
		bound.Body = revocableBody{ReadCloser: r.Body, grant: g}
		return bound, func() {}
	}
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(g.ctx, cancel)
	return r.WithContext(ctx), func() {
		stop()
		cancel()
	}
}

// A revocableBody keeps a request that was opened before a revocation from starting a run after it.
type revocableBody struct {
	io.ReadCloser
	grant *callerGrant
}

func (b revocableBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	if b.grant.ctx.Err() != nil {
		return 0, run.ErrRevoked
	}
	return count, err
}
