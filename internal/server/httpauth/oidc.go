package httpauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/codemode/codemode/internal/rawjson"
)

// SubjectPrefix starts the caller name of each subject of the provider, and of no static caller.
const SubjectPrefix = "oidc:"

// signingAlgorithms has only asymmetric algorithms: with HMAC, anyone could sign with the provider's public key.
var signingAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// OIDC configures the provider whose JWTs are accepted. The root package documents the fields.
type OIDC struct {
	Issuer     string
	Audience   string
	RolesClaim string
	Resource   string
	Scopes     []string
}

// Check returns an error that names the first invalid field.
func (o *OIDC) Check() error {
	if err := checkSecureURL(o.Issuer); err != nil {
		return fmt.Errorf("issuer %w", err)
	}
	if o.Audience == "" {
		return errors.New("audience is missing: without it, a token for any other service would be accepted")
	}
	if err := checkSecureURL(o.Resource); err != nil && o.Resource != "" {
		return fmt.Errorf("resource %w", err)
	}
	for _, scope := range o.Scopes {
		if scope == "" || strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			return fmt.Errorf("scopes has %q, which is not one OAuth scope", scope)
		}
	}
	return nil
}

func checkSecureURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Fragment != "" || parsed.Scheme != "https" && (parsed.Scheme != "http" || !IsLoopback(parsed.Hostname())) {
		return fmt.Errorf("%q must be an https URL without a fragment, or an http URL on loopback", text)
	}
	return nil
}

// A Principal is who a token authenticates.
type Principal struct {
	Caller string
	Roles  []string  // those that the token grants; the host adds the configured ones
	Expiry time.Time // zero for a static token
}

// A jwtVerifier verifies the JWTs of one provider.
type jwtVerifier struct {
	OIDC
	keys     *keySet
	verifier *oidc.IDTokenVerifier
}

// newJWTVerifier does no I/O: the service starts, and serves its static callers, while the provider is down.
func newJWTVerifier(settings OIDC, keys *keySet) *jwtVerifier {
	config := &oidc.Config{ClientID: settings.Audience, SupportedSigningAlgs: signingAlgorithms}
	return &jwtVerifier{OIDC: settings, keys: keys, verifier: oidc.NewVerifier(settings.Issuer, keys, config)}
}

// verifyToken checks the signature, issuer, audience and validity period of token.
func (v *jwtVerifier) verifyToken(ctx context.Context, token string) (Principal, error) {
	// The library does not wrap the key set's error, so a failure to fetch keys is detected first.
	if err := v.keys.loadKeyFor(ctx, token); err != nil {
		return Principal{}, err
	}
	verified, err := v.verifier.Verify(ctx, token)
	if err != nil {
		return Principal{}, fmt.Errorf("the JWT is not valid: %.300s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	if verified.Subject == "" {
		return Principal{}, errors.New(`the JWT has no "sub" claim`)
	}
	var claims json.RawMessage
	if err := verified.Claims(&claims); err != nil {
		return Principal{}, err
	}
	return Principal{Caller: SubjectPrefix + verified.Subject, Roles: readRoles(claims, v.RolesClaim), Expiry: verified.Expiry}, nil
}

// readRoles returns the strings of the claim name, which may be a path such as realm_access.roles.
func readRoles(claims []byte, name string) (roles []string) {
	if name == "" {
		return nil
	}
	claim := findClaim(claims, name)
	if isString(claim) && (name == "scope" || name == "scp") {
		return strings.Fields(rawjson.Text(claim))
	}
	if isString(claim) {
		return []string{rawjson.Text(claim)}
	}
	if !bytes.HasPrefix(claim, []byte("[")) {
		return nil
	}
	for element := range rawjson.Elements(claim) {
		if isString(element) {
			roles = append(roles, rawjson.Text(element))
		}
	}
	return roles
}

func isString(value []byte) bool { return bytes.HasPrefix(value, []byte(`"`)) }

// findClaim returns the value at path, or nil. A name may itself contain dots, as https://example.com/roles does.
func findClaim(object []byte, path string) []byte {
	if !bytes.HasPrefix(object, []byte("{")) {
		return nil
	}
	if value := rawjson.Get(object, path); value != nil {
		return value
	}
	for index, character := range path {
		if character != '.' {
			continue
		}
		if value := findClaim(rawjson.Get(object, path[:index]), path[index+1:]); value != nil {
			return value
		}
	}
	return nil
}
