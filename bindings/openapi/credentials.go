package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/origin"
	"github.com/codemode/codemode/bindings/openapi/internal/request"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/redact"
)

// A credential is a configured Credential in the form that its scheme gives it.
type credential struct {
	in, name, value string
	grant           *oauth.Credentials // supplies the Authorization header in place of value
}

// A credentialSet holds the credentials of an API.
type credentialSet struct {
	byScheme map[string]credential
	// reserved holds the query parameters and cookies that a script cannot set, as "query:name" in lower case.
	reserved map[string]bool
}

// newCredentialSet matches Config.Credentials with the document's schemes. document is the location in Config.Document.
func (s *Source) newCredentialSet(schemes map[string]spec.Scheme, baseURL, document *url.URL) (*credentialSet, error) {
	set := &credentialSet{byScheme: map[string]credential{}, reserved: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(s.config.Credentials)) {
		scheme, exists := schemes[name]
		if !exists {
			return nil, fmt.Errorf("credentials has %q, but the document's security schemes are %q", name, slices.Sorted(maps.Keys(schemes)))
		}
		converted, err := s.convertCredential(s.config.Credentials[name], scheme, baseURL, document)
		if err != nil {
			return nil, fmt.Errorf("the credential %q %w", name, err)
		}
		set.byScheme[name] = converted
	}
	if len(s.config.Credentials)+len(s.config.Headers) > 0 {
		for _, scheme := range schemes {
			set.reserved[strings.ToLower(scheme.In+":"+scheme.Name)] = true
		}
	}
	for name := range baseURL.Query() {
		set.reserved[strings.ToLower(spec.InQuery+":"+name)] = true
	}
	configured := &http.Request{Header: http.Header{}}
	setHeaders(configured, s.config.Headers)
	for _, cookie := range configured.Cookies() {
		set.reserved[strings.ToLower(spec.InCookie+":"+cookie.Name)] = true
	}
	return set, nil
}

func (s *Source) convertCredential(c Credential, scheme spec.Scheme, baseURL, document *url.URL) (credential, error) {
	converted := credential{in: scheme.In, name: scheme.Name, value: strings.TrimSpace(c.Token)}
	switch {
	case scheme.Type == "":
		return credential{}, errors.New("is for a type of security scheme that is not supported; use headers")
	case !httpguts.ValidHeaderFieldValue(converted.value):
		return credential{}, errors.New("contains a line break or a control character")
	case scheme.Type == spec.Basic && c.Username == "":
		return credential{}, errors.New(`is for basic authentication, and needs "username" and "password"`)
	case scheme.Type == spec.Basic:
		converted.value = "Basic " + c.encodeBasic()
	case scheme.Type == spec.Bearer && c.ClientID != "":
		tokenURL, err := resolveTokenURL(c, scheme, baseURL, document)
		if err != nil {
			return credential{}, err
		}
		converted.grant = oauth.NewClientCredentialsAt(tokenURL, c.ClientID, c.ClientSecret, c.Scopes, s.registerSecrets)
	case converted.value == "":
		return credential{}, errors.New("needs a token")
	case scheme.Type == spec.Bearer:
		_, token := redact.CutScheme("", converted.value)
		converted.value = "Bearer " + token
	}
	return converted, nil
}

func resolveTokenURL(c Credential, scheme spec.Scheme, baseURL, document *url.URL) (string, error) {
	if c.TokenURL == "" && scheme.TokenURL == "" {
		return "", errors.New(`needs "tokenUrl", since its scheme has no client credentials flow`)
	}
	tokenURL, err := baseURL.Parse(cmp.Or(c.TokenURL, scheme.TokenURL))
	switch {
	case err != nil || !IsURL(tokenURL.String()):
		return "", errors.New(`needs a "tokenUrl" that starts with http:// or https://`)
	case c.TokenURL == "" && document.Scheme != "file" && !origin.Same(tokenURL, document) && !origin.Same(tokenURL, baseURL):
		return "", fmt.Errorf(`needs "tokenUrl", since the document's token URL %.200q is on another origin`, tokenURL)
	}
	return tokenURL.String(), nil
}

// selectCredentials returns the first alternative of the operation that is completely configured. If there is none it
// returns all credentials, since documents often omit a scheme that the API accepts.
func (set *credentialSet) selectCredentials(plan *spec.Plan) (selected []credential) {
	if plan.Anonymous {
		return nil
	}
	schemes := slices.Sorted(maps.Keys(set.byScheme))
	for _, alternative := range plan.Security {
		if !slices.ContainsFunc(alternative, func(scheme string) bool { return !slices.Contains(schemes, scheme) }) {
			schemes = alternative
			break
		}
	}
	for _, scheme := range schemes {
		selected = append(selected, set.byScheme[scheme])
	}
	return selected
}

// checkReservedNames rejects a query parameter or cookie that could replace a credential. The keys of an exploded
// object are the only names that come from an input, so a name that the operation declares is allowed.
func (set *credentialSet) checkReservedNames(plan *spec.Plan, in string, pairs []request.Pair) error {
	for _, pair := range pairs {
		name, _ := url.PathUnescape(pair.Name)
		name, _, _ = strings.Cut(name, "[")
		isDeclared := slices.ContainsFunc(plan.Parameters, func(p spec.Parameter) bool { return p.In == in && p.Name == name })
		if set.reserved[strings.ToLower(in+":"+name)] && !isDeclared {
			return fmt.Errorf("the %s parameter %q is a credential, which only the configuration can set", in, name)
		}
	}
	return nil
}
