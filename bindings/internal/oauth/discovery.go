package oauth

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/bindings/internal/origin"
)

// resourceMetadata is the part of a protected resource metadata document (RFC 9728) that a login needs.
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported"`

	documentURL string
	resourceURL *url.URL
}

// findResourceMetadata returns the first metadata document whose resource covers the server, or nil.
// The SDK requires that the resource equals the server's URL, but servers also name a parent path or their origin.
func (l *loginFlow) findResourceMetadata(ctx context.Context, challenge []string) *resourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	root := formatOrigin(l.server) + wellKnown
	for _, documentURL := range []string{getBearerParam(challenge, "resource_metadata"), root + strings.TrimSuffix(l.server.EscapedPath(), "/"), root} {
		metadata := l.fetchResourceMetadata(ctx, documentURL)
		if metadata != nil && coversServer(metadata.resourceURL, l.server) {
			return metadata
		}
	}
	return nil
}

func (l *loginFlow) fetchResourceMetadata(ctx context.Context, documentURL string) *resourceMetadata {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, documentURL, nil)
	if err != nil || documentURL == "" || l.server.Scheme == "https" && request.URL.Scheme != "https" {
		return nil
	}
	response, err := l.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	metadata := &resourceMetadata{documentURL: documentURL}
	err = json.UnmarshalRead(io.LimitReader(response.Body, maxMetadataSize), metadata)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	metadata.resourceURL, err = url.Parse(metadata.Resource)
	if err != nil {
		return nil
	}
	return metadata
}

// coversServer reports whether resource has the origin of server, and its path or a parent of it.
func coversServer(resource, server *url.URL) bool {
	return origin.Same(resource, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(resource.Path, "/")+"/")
}

// buildChallenge returns the request and response from which the SDK starts its flow, with the resource that the server names.
func (l *loginFlow) buildChallenge(ctx context.Context, challenge []string) (*http.Request, http.Header) {
	resource := &url.URL{Scheme: l.server.Scheme, Host: l.server.Host, Path: l.server.Path}
	if metadata := l.findResourceMetadata(ctx, challenge); metadata != nil {
		resource = metadata.resourceURL
		challenge = slices.Concat([]string{fmt.Sprintf("Bearer resource_metadata=%q", metadata.documentURL)}, challenge)
	}
	return &http.Request{URL: resource}, http.Header{"Www-Authenticate": challenge}
}

// completeRegistration returns a client registration response with the token_endpoint_auth_method that applies.
// Where a provider does not echo it, the SDK would use HTTP Basic, even for a client without a secret.
func (l *loginFlow) completeRegistration(body []byte) []byte {
	var registration map[string]any
	err := json.Unmarshal(body, &registration)
	if err != nil || registration == nil {
		return body
	}
	const key = "token_endpoint_auth_method"
	secret, _ := registration["client_secret"].(string)
	switch {
	case secret == "":
		registration[key] = "none"
	case registration[key] != nil:
		return body
	case slices.Contains(l.authMethods, "client_secret_post") && !slices.Contains(l.authMethods, "client_secret_basic"):
		registration[key] = "client_secret_post"
	}
	completed, err := json.Marshal(registration)
	if err != nil {
		return body
	}
	return completed
}
