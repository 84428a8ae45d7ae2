package testserver

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
)

// A OAuthServer is an MCP endpoint behind OAuth, with its authorization server at another origin. Both are on loopback.
// The authorization server consents at once, checks PKCE and the resource, and takes each refresh token once.
type OAuthServer struct {
	URL string // of the MCP endpoint

	resource, issuer *httptest.Server

	mu      sync.Mutex
	state   OAuthState
	clients map[string]string     // redirects by client id
	codes   map[string]url.Values // authorization requests
	access  map[string]string     // scopes by token
	refresh map[string]string
}

// OAuthState is what a test can set and see of a Guarded.
type OAuthState struct {
	Scope     string // that requests need beyond "read"
	ExpiresIn int    // seconds
	Deny      bool   // refuse consent
	Down      bool   // the token endpoint answers 503
	Hang      bool   // the token endpoint does not answer

	Refreshes, Revocations int
	LastToken              string
}

// NewOAuthServer puts the handler behind a login.
func NewOAuthServer(handler http.Handler) *OAuthServer {
	g := &OAuthServer{
		state:   OAuthState{ExpiresIn: 3600},
		clients: map[string]string{}, codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{},
	}
	resource := http.NewServeMux()
	issuer := http.NewServeMux()
	g.resource = httptest.NewServer(resource)
	g.issuer = httptest.NewServer(issuer)
	g.URL = g.resource.URL + "/mcp"
	route := func(mux *http.ServeMux, pattern string, answer func(http.ResponseWriter, *http.Request) (int, object)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			defer g.mu.Unlock()
			status, body := answer(w, r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = w.Write(mustMarshalJSON(body))
		})
	}
	resource.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if g.checkAuthorization(w, r) {
			handler.ServeHTTP(w, r)
		}
	})
	route(resource, "GET /metadata", func(http.ResponseWriter, *http.Request) (int, object) {
		return http.StatusOK, object{"resource": g.URL, "authorization_servers": []string{g.issuer.URL}, "scopes_supported": []string{"read"}}
	})
	route(issuer, "GET /.well-known/oauth-authorization-server", func(http.ResponseWriter, *http.Request) (int, object) {
		at := g.issuer.URL
		return http.StatusOK, object{
			"issuer": at, "authorization_endpoint": at + "/authorize", "token_endpoint": at + "/token", "registration_endpoint": at + "/register",
			"revocation_endpoint": at + "/revoke", "response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		}
	})
	route(issuer, "POST /register", g.handleRegister)
	route(issuer, "GET /authorize", g.handleAuthorize)
	route(issuer, "POST /token", g.handleToken)
	route(issuer, "POST /revoke", func(_ http.ResponseWriter, r *http.Request) (int, object) {
		if _, ok := g.refresh[r.FormValue("token")]; ok {
			g.state.Revocations++
		}
		return http.StatusOK, nil
	})
	return g
}

// Close stops both servers.
func (g *OAuthServer) Close() {
	g.resource.CloseClientConnections()
	g.resource.Close()
	g.issuer.Close()
}

// State applies the changes, and returns the state.
func (g *OAuthServer) State(changes ...func(*OAuthState)) OAuthState {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, change := range changes {
		change(&g.state)
	}
	return g.state
}

// InvalidateTokens invalidates all access tokens and, if all is set, all refresh tokens.
func (g *OAuthServer) InvalidateTokens(all bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.access)
	if all {
		clear(g.refresh)
	}
}

func (g *OAuthServer) checkAuthorization(w http.ResponseWriter, r *http.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	challenge := fmt.Sprintf(`Bearer resource_metadata="%s/metadata"`, g.resource.URL)
	switch scopes, ok := g.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; {
	case !ok:
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	case g.state.Scope != "" && !slices.Contains(strings.Fields(scopes), g.state.Scope):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s, error="insufficient_scope", scope=%q`, challenge, g.state.Scope))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (g *OAuthServer) handleRegister(_ http.ResponseWriter, r *http.Request) (int, object) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.Redirects) != 1 {
		return http.StatusBadRequest, object{"error": "invalid_client_metadata"}
	}
	id := rand.Text()
	g.clients[id] = client.Redirects[0]
	return http.StatusCreated, object{"client_id": id, "redirect_uris": client.Redirects, "token_endpoint_auth_method": "none"}
}

func (g *OAuthServer) handleAuthorize(w http.ResponseWriter, r *http.Request) (int, object) {
	query := r.URL.Query()
	redirect, ok := g.clients[query.Get("client_id")]
	if !ok || redirect != query.Get("redirect_uri") || query.Get("code_challenge_method") != "S256" {
		return http.StatusBadRequest, object{"error": "invalid_request"}
	}
	answer := url.Values{"state": {query.Get("state")}}
	if g.state.Deny {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		g.codes[answer.Get("code")] = query
	}
	w.Header().Set("Location", redirect+"?"+answer.Encode())
	return http.StatusFound, nil
}

func (g *OAuthServer) handleToken(_ http.ResponseWriter, r *http.Request) (int, object) {
	if g.state.Hang {
		g.mu.Unlock()
		defer g.mu.Lock()
		_ = r.ParseForm() // only a request that was read ends with its connection
		<-r.Context().Done()
		return http.StatusGatewayTimeout, nil
	}
	if g.state.Down {
		return http.StatusServiceUnavailable, nil
	}
	scopes, ok := g.refresh[r.FormValue("refresh_token")]
	delete(g.refresh, r.FormValue("refresh_token"))
	if r.FormValue("grant_type") == "refresh_token" {
		g.state.Refreshes++
	} else {
		consent := g.codes[r.FormValue("code")]
		delete(g.codes, r.FormValue("code"))
		scopes = consent.Get("scope")
		ok = consent.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	}
	if !ok || r.FormValue("resource") != g.URL || g.clients[r.FormValue("client_id")] == "" {
		return http.StatusBadRequest, object{"error": "invalid_grant"}
	}
	access := rand.Text()
	refresh := rand.Text()
	g.access[access] = scopes
	g.refresh[refresh] = scopes
	g.state.LastToken = access
	return http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": g.state.ExpiresIn}
}
