package httpauth

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource"
	mcpPath      = "/mcp"
)

// IsMetadataRequest reports whether r asks for the protected resource metadata (RFC 9728), which needs no token.
func (a *Authenticator) IsMetadataRequest(r *http.Request) bool {
	return a.jwt != nil && (r.URL.Path == metadataPath || r.URL.Path == metadataPath+mcpPath)
}

// ServeMetadata tells a client which provider issues the tokens of this service.
func (a *Authenticator) ServeMetadata(w http.ResponseWriter, r *http.Request) {
	// RFC 9728 section 3.3: the resource is the URL from which the client derived the URL of the metadata.
	resource := a.getBaseURL(r)
	if r.URL.Path != metadataPath {
		resource = cmp.Or(a.jwt.Resource, resource+mcpPath)
	}
	w.Header().Set("Cache-Control", "no-store") // it depends on the headers of r
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: resource, ResourceName: "codemode", AuthorizationServers: []string{a.jwt.Issuer},
		ScopesSupported: a.jwt.Scopes, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

// getBaseURL is GetBaseURL, unless OIDC.Resource overrides it.
func (a *Authenticator) getBaseURL(r *http.Request) string {
	if a.jwt.Resource != "" {
		return strings.TrimSuffix(strings.TrimSuffix(a.jwt.Resource, "/"), mcpPath)
	}
	return GetBaseURL(r)
}

// GetBaseURL returns the URL under which the client of r reaches the service, without a final slash.
func GetBaseURL(r *http.Request) string {
	scheme := "http://"
	// A false header misleads only the client that sent it.
	if r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		scheme = "https://"
	}
	requestPath := ""
	if target, err := url.ParseRequestURI(r.RequestURI); err == nil { // it may be in absolute form
		requestPath = target.EscapedPath()
	}
	prefix, isSuffix := strings.CutSuffix(requestPath, r.URL.EscapedPath()) // what http.StripPrefix has removed
	if !isSuffix || !strings.HasPrefix(prefix, "/") {
		prefix = ""
	}
	return scheme + r.Host + prefix
}

// FormatChallenge returns the WWW-Authenticate header of a 401 response to r.
func (a *Authenticator) FormatChallenge(r *http.Request) string {
	challenge := `Bearer realm="codemode"`
	if a.jwt == nil {
		return challenge
	}
	if ParseBearerToken(r) != "" {
		challenge += `, error="invalid_token"`
	}
	challenge += `, resource_metadata="` + strings.ReplaceAll(a.getBaseURL(r), `"`, "%22") + metadataPath + mcpPath + `"`
	if len(a.jwt.Scopes) > 0 {
		challenge += `, scope="` + strings.Join(a.jwt.Scopes, " ") + `"`
	}
	return challenge
}
