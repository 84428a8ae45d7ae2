package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// NewClientCredentials returns the credentials of the client credentials grant, at the authorization server that the
// server's metadata names. Its tokens are kept in memory only. Each is passed to onSecret before its first use.
func NewClientCredentials(settings Settings, onSecret func(...string)) *Credentials {
	var grant *clientcredentials.Config // discovered once
	return newCredentials(func(ctx context.Context) (http.Header, time.Time, error) {
		if grant == nil {
			discovered, err := discoverGrant(ctx, settings)
			if err != nil {
				return nil, time.Time{}, fmt.Errorf("its client credentials cannot be used: %w", err)
			}
			grant = discovered
		}
		return redeemGrant(ctx, grant)
	}, onSecret)
}

// NewClientCredentialsAt is NewClientCredentials for a known token endpoint.
func NewClientCredentialsAt(tokenURL, clientID, clientSecret string, scopes []string, onSecret func(...string)) *Credentials {
	grant := &clientcredentials.Config{TokenURL: tokenURL, ClientID: clientID, ClientSecret: clientSecret, Scopes: scopes}
	return newCredentials(func(ctx context.Context) (http.Header, time.Time, error) { return redeemGrant(ctx, grant) }, onSecret)
}

func redeemGrant(ctx context.Context, grant *clientcredentials.Config) (header http.Header, refreshAt time.Time, _ error) {
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, newClient()))
	if retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = fmt.Errorf("the authorization server returned %s %s", retrieveErr.Response.Status, retrieveErr.ErrorCode)
	}
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("its client credentials got no token: %w", err)
	}
	var login storedLogin
	login.setToken(token)
	return http.Header{"Authorization": {"Bearer " + token.AccessToken}}, login.RefreshAt, nil
}

func discoverGrant(ctx context.Context, settings Settings) (*clientcredentials.Config, error) {
	if settings.ClientID == "" || settings.ClientSecret == "" {
		return nil, errors.New(`"oauth" needs both "clientId" and "clientSecret"`)
	}
	l, err := newLoginFlow(settings, storedLogin{})
	if err != nil {
		return nil, err
	}
	challenge, _, err := l.fetchChallenge(ctx)
	if err != nil {
		return nil, err
	}
	issuer := formatOrigin(l.server) // a server without metadata is its own issuer
	scopes := strings.Fields(getBearerParam(challenge, "scope"))
	resource := issuer + l.server.EscapedPath()
	if metadata := l.findResourceMetadata(ctx, challenge); metadata != nil && len(metadata.AuthorizationServers) > 0 {
		issuer = metadata.AuthorizationServers[0]
		resource = metadata.Resource
		if len(scopes) == 0 {
			scopes = metadata.Scopes
		}
	}
	provider, err := auth.GetAuthServerMetadata(ctx, issuer, l.client)
	if err != nil {
		return nil, fmt.Errorf("reading the metadata of %s: %w", issuer, err)
	}
	if provider == nil || provider.TokenEndpoint == "" {
		return nil, fmt.Errorf("%s publishes no token endpoint", issuer)
	}
	return &clientcredentials.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, TokenURL: provider.TokenEndpoint,
		Scopes: l.selectScopes(scopes), EndpointParams: url.Values{"resource": {resource}},
	}, nil
}
