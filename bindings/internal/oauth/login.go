package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/codemode/codemode/bindings/internal/origin"
)

const maxMetadataSize = 1 << 20

// loginFlow is one run of the authorization code flow.
type loginFlow struct {
	Settings
	server   *url.URL
	client   *http.Client
	base     http.RoundTripper
	previous storedLogin
	result   storedLogin

	// From the authorization server's metadata.
	registrationURL string
	authMethods     []string
}

func newLoginFlow(settings Settings, previous storedLogin) (*loginFlow, error) {
	server, err := url.Parse(settings.URL)
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	l := &loginFlow{Settings: settings, server: server, client: newClient(), previous: previous}
	l.base = l.client.Transport
	l.client.Transport = l
	return l, nil
}

// Login runs the authorization code flow and stores the tokens. On failure the previous login is kept.
func Login(ctx context.Context, settings Settings, prompter Prompter) error {
	previous, err := settings.loadLogin()
	if err != nil {
		return err
	}
	l, err := newLoginFlow(settings, previous)
	if err != nil {
		return err
	}
	challenge, required, err := l.fetchChallenge(ctx)
	if err != nil {
		return err
	}
	callback, err := newRedirectReceiver(settings, prompter)
	if err != nil {
		return err
	}
	defer callback.close()
	handler, err := auth.NewAuthorizationCodeHandler(l.buildHandlerConfig(callback))
	if err != nil {
		return err
	}
	request, header := l.buildChallenge(ctx, challenge)
	unauthorized := &http.Response{StatusCode: http.StatusUnauthorized, Header: header, Body: http.NoBody}
	if err := handler.Authorize(ctx, request, unauthorized); err != nil {
		if !required && l.result.Issuer == "" {
			return errors.New("it asks for no login, and names no authorization server")
		}
		if l.ClientID == "" && strings.Contains(err.Error(), "regist") {
			return fmt.Errorf(`%w; set "oauth": {"clientId": ...} to the id of a client that you registered with the provider, `+
				"or to the HTTPS URL of a client ID metadata document that you host", err)
		}
		return err
	}
	return l.withFileLock(ctx, func() error { return l.saveLogin(l.result) })
}

// fetchChallenge returns the server's WWW-Authenticate header, and whether the server requires a login.
func (l *loginFlow) fetchChallenge(ctx context.Context) ([]string, bool, error) {
	// The legacy SSE transport accepts only GET at its URL.
	for _, try := range [][2]string{{http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`}, {http.MethodGet}} {
		request, err := http.NewRequestWithContext(ctx, try[0], l.URL, strings.NewReader(try[1]))
		if err != nil {
			return nil, false, err
		}
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := l.client.Do(request)
		if err != nil {
			return nil, false, fmt.Errorf("it cannot be reached: %w", errors.Unwrap(err))
		}
		response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized {
			return response.Header.Values("Www-Authenticate"), true, nil
		}
		if response.StatusCode/100 == 2 {
			break
		}
	}
	return l.previous.Challenge, l.previous.Challenge != nil, nil
}

func formatOrigin(targetURL *url.URL) string { return targetURL.Scheme + "://" + targetURL.Host }

// buildHandlerConfig configures the SDK's flow. It uses dynamic client registration unless ClientID is set.
func (l *loginFlow) buildHandlerConfig(callback *redirectReceiver) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback.redirectURL, Client: l.client, ScopeFilter: l.selectScopes, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			authorizationURL, err := url.Parse(args.URL)
			if err != nil || authorizationURL.Scheme != "https" && authorizationURL.Scheme != "http" {
				return nil, errors.New("the authorization server's login page is not an HTTP or HTTPS URL")
			}
			l.result.Resource = authorizationURL.Query().Get("resource")
			return callback.awaitRedirect(ctx, authorizationURL)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			l.recordToken(client, token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if l.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "codemode", RedirectURIs: []string{callback.redirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	// A configured client stays with the issuer that it was first used at, until a logout.
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: l.ClientID, Issuer: l.previous.Issuer}
	if l.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.ClientSecret}
	} else if id, err := url.Parse(l.ClientID); err == nil && id.Scheme == "https" && id.Path != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: l.ClientID}
	}
	return config
}

// selectScopes prefers the configured scopes to the advertised ones. After an insufficient_scope error it adds the
// missing scopes and those of the previous login.
func (l *loginFlow) selectScopes(advertised []string) []string {
	scopes := slices.Clone(advertised)
	if len(l.Scopes) > 0 {
		scopes = slices.Clone(l.Scopes)
	}
	if getBearerParam(l.previous.Challenge, "error") == "insufficient_scope" {
		for _, scope := range slices.Concat(l.previous.Scopes, strings.Fields(getBearerParam(l.previous.Challenge, "scope"))) {
			if !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

// recordToken copies the client settings and token to l.result.
func (l *loginFlow) recordToken(client *oauth2.Config, token *oauth2.Token) {
	r := &l.result
	r.Issuer = cmp.Or(r.Issuer, formatOrigin(l.server)) // a server without metadata is its own issuer
	r.TokenURL = client.Endpoint.TokenURL
	r.AuthStyle = client.Endpoint.AuthStyle
	r.ClientID = client.ClientID
	r.Scopes = client.Scopes
	if l.ClientID == "" {
		r.ClientSecret = client.ClientSecret
	}
	r.setToken(token)
}

// RoundTrip adds the configured headers to requests for the server's origin only. It also records the issuer's
// metadata, which the SDK does not expose, and completes the response to a client registration.
func (l *loginFlow) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin.Same(request.URL, l.server) {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, l.Header)
	}
	response, err := l.base.RoundTrip(request)
	isRegistration := request.Method == http.MethodPost && (request.URL.String() == l.registrationURL || request.URL.Path == "/register")
	if err != nil || response.StatusCode/100 != 2 || !isRegistration && !strings.Contains(request.URL.Path, "/.well-known/") {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataSize))
	if err != nil {
		return nil, err
	}
	if isRegistration {
		response.Body = io.NopCloser(bytes.NewReader(l.completeRegistration(body)))
		return response, nil
	}
	var metadata oauthex.AuthServerMeta
	// Decode as leniently as the SDK does, so that both see the same issuer.
	err = json.Unmarshal(body, &metadata, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err == nil && metadata.Issuer != "" {
		l.result.Issuer = metadata.Issuer
		l.result.RevocationURL = metadata.RevocationEndpoint
		l.registrationURL = metadata.RegistrationEndpoint
		l.authMethods = metadata.TokenEndpointAuthMethodsSupported
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// Logout removes the server's login, and reports whether there was one. It asks the issuer to revoke the tokens if it can.
func Logout(ctx context.Context, settings Settings) (existed bool, err error) {
	if _, err := os.Stat(settings.getFilePath()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var r storedLogin
	var loadErr error
	if err := settings.withFileLock(ctx, func() error {
		r, loadErr = settings.loadLogin()
		return os.Remove(settings.getFilePath())
	}); err != nil {
		return false, err
	}
	// Send the tokens only to the origin of the token endpoint, which was validated and already has them.
	revocation, err1 := url.Parse(r.RevocationURL)
	token, err2 := url.Parse(r.TokenURL)
	if r.RevocationURL != "" && errors.Join(err1, err2) == nil && origin.Same(revocation, token) {
		settings.revokeTokens(ctx, r)
	}
	return r.AccessToken != "" || loadErr != nil, nil
}

// revokeTokens asks the issuer to revoke the tokens of r. It ignores errors, since the login file is already deleted.
func (s *Settings) revokeTokens(ctx context.Context, r storedLogin) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout/6)
	defer cancel()
	form := url.Values{"token": {cmp.Or(r.RefreshToken, r.AccessToken)}, "client_id": {r.ClientID}}
	secret := cmp.Or(r.ClientSecret, s.ClientSecret)
	if secret != "" && r.AuthStyle == oauth2.AuthStyleInParams {
		form.Set("client_secret", secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if secret != "" && r.AuthStyle != oauth2.AuthStyleInParams {
		request.SetBasicAuth(url.QueryEscape(r.ClientID), url.QueryEscape(secret))
	}
	if response, err := newClient().Do(request); err == nil {
		response.Body.Close()
	}
}
