// Package httpauth validates the Host header, Origin header and bearer token of HTTP requests.
//
// httpauth.go has the checks. token.go stores the token that is generated when none is configured.
// oidc.go verifies JWTs with the keys of keys.go, and resource.go tells clients where to get one.
package httpauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// An Authenticator holds the callers' tokens, the identity provider, and the allowed hosts and origins.
type Authenticator struct {
	// The keys are hashes, so that the duration of a lookup reveals nothing about a token.
	callerByTokenHash map[[sha256.Size]byte]string
	jwt               *jwtVerifier // nil without a provider

	allowedHosts, allowedOrigins []string // in lower case
}

// New returns an Authenticator for tokens, which maps caller names to bearer tokens. allowedHosts and allowedOrigins
// are accepted in addition to the service's own. provider may be nil.
func New(tokens map[string]string, provider *OIDC, allowedHosts, allowedOrigins []string) (*Authenticator, error) {
	if len(tokens) == 0 && provider == nil {
		return nil, errors.New("serving HTTP needs at least one token, or an OIDC provider")
	}
	a := &Authenticator{callerByTokenHash: map[[sha256.Size]byte]string{}}
	if provider != nil {
		if err := provider.Check(); err != nil {
			return nil, fmt.Errorf("http.oidc is invalid: %w", err)
		}
		a.jwt = newJWTVerifier(*provider, &keySet{issuer: provider.Issuer})
	}
	for caller, token := range tokens {
		if strings.HasPrefix(strings.ToLower(caller), SubjectPrefix) {
			return nil, fmt.Errorf("the caller %q cannot have a static token: the prefix %q is for the subjects of http.oidc", caller, SubjectPrefix)
		}
		if strings.TrimSpace(token) == "" {
			return nil, fmt.Errorf("the token of caller %q is empty", caller)
		}
		hash := hashToken(token)
		if other, exists := a.callerByTokenHash[hash]; exists {
			return nil, fmt.Errorf("the callers %q and %q have the same token", min(caller, other), max(caller, other))
		}
		a.callerByTokenHash[hash] = caller
	}
	for _, host := range allowedHosts {
		a.allowedHosts = append(a.allowedHosts, strings.ToLower(host))
	}
	for _, origin := range allowedOrigins {
		a.allowedOrigins = append(a.allowedOrigins, strings.ToLower(strings.TrimSuffix(origin, "/")))
	}
	return a, nil
}

func hashToken(token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimSpace(token)))
}

var errUnknownToken = errors.New("send a valid token in the header Authorization: Bearer TOKEN")

// Authenticate returns who token belongs to. Its error can be shown to the client unless it wraps ErrProviderUnavailable.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (Principal, error) {
	if caller, found := a.callerByTokenHash[hashToken(token)]; found {
		return Principal{Caller: caller}, nil
	}
	if a.jwt == nil || token == "" {
		return Principal{}, errUnknownToken
	}
	return a.jwt.verifyToken(ctx, strings.TrimSpace(token))
}

// GetGrantName returns SubjectPrefix for every subject of the provider, since they are revoked together, and otherwise caller.
func GetGrantName(caller string) string {
	if strings.HasPrefix(caller, SubjectPrefix) {
		return SubjectPrefix
	}
	return caller
}

// ReuseKeys makes a share the cached keys of previous if both have the same issuer. Either may be nil. Call it before a is used.
func (a *Authenticator) ReuseKeys(previous *Authenticator) {
	if a != nil && previous != nil && a.jwt != nil && previous.jwt != nil && a.jwt.Issuer == previous.jwt.Issuer {
		a.jwt = newJWTVerifier(a.jwt.OIDC, previous.jwt.keys)
	}
}

// ParseBearerToken returns the bearer token in the Authorization header of r, or "" if there is none.
func ParseBearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// CheckHost returns an error if the Host header of r is not allowed. This prevents DNS rebinding.
func (a *Authenticator) CheckHost(r *http.Request) error {
	host := strings.ToLower(r.Host)
	hostname := (&url.URL{Host: host}).Hostname()
	if IsLoopback(hostname) || slices.Contains(a.allowedHosts, hostname) || slices.Contains(a.allowedHosts, host) {
		return nil
	}
	// An IP address cannot be rebound. Behind a container's port mapping it need not be a local address.
	localAddress, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if _, err := netip.ParseAddr(hostname); err == nil && localAddress != nil && !localAddress.IP.IsLoopback() {
		return nil
	}
	return fmt.Errorf("the host %.100q is not in http.allowedHosts", r.Host)
}

// CheckOrigin returns an error if r is a cross-origin request from an origin that is not allowed.
// corsOrigin is the origin of an allowed cross-origin request, and empty for any other request.
func (a *Authenticator) CheckOrigin(r *http.Request) (corsOrigin string, err error) {
	origin := r.Header.Get("Origin")
	if origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host) {
		return "", nil
	}
	if slices.Contains(a.allowedOrigins, strings.ToLower(origin)) {
		return origin, nil
	}
	return "", fmt.Errorf("the origin %.100q is not in http.allowedOrigins", origin)
}

// IsLoopback reports whether hostname, which has no port, is "localhost" or a loopback IP address.
func IsLoopback(hostname string) bool {
	if hostname == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(hostname)
	return err == nil && address.IsLoopback()
}
