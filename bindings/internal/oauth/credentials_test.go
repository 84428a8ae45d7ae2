package oauth_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

// A provider is an MCP server at /v1/mcp that is its own authorization server, under /auth.
type provider struct {
	*httptest.Server
	resourcePath     string // appended to the origin in the resource metadata
	challengeHasURL  bool
	validToken       atomic.Pointer[string]
	issuedTokenCount atomic.Int64
}

func startProvider(t *testing.T, resourcePath string, challengeHasURL bool) *provider {
	p := &provider{resourcePath: resourcePath, challengeHasURL: challengeHasURL}
	p.validToken.Store(new("none"))
	mux := http.NewServeMux()
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	handleJSON := func(pattern string, formatBody func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(formatBody(r), "ORIGIN", p.URL))
		})
	}
	handleJSON("/.well-known/oauth-protected-resource", func(*http.Request) string {
		return `{"resource":"ORIGIN` + resourcePath + `","authorization_servers":["ORIGIN/auth"]}`
	})
	handleJSON("/.well-known/oauth-authorization-server/auth", func(*http.Request) string {
		return `{"issuer":"ORIGIN/auth","authorization_endpoint":"ORIGIN/auth/consent","token_endpoint":"ORIGIN/auth/token",
			"registration_endpoint":"ORIGIN/auth/clients","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`
	})
	handleJSON("/auth/clients", func(*http.Request) string { return `{"client_id":"public"}` })
	handleJSON("/auth/token", p.issueToken)
	mux.HandleFunc("/auth/consent", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	server := testserver.NewHTTP(true)
	mux.HandleFunc("/v1/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+*p.validToken.Load() {
			server.ServeHTTP(w, r)
			return
		}
		if challengeHasURL {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+p.URL+`/.well-known/oauth-protected-resource"`)
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	return p
}

func (p *provider) issueToken(r *http.Request) string {
	clientID, secret, _ := r.BasicAuth()
	isMachine := r.FormValue("grant_type") == "client_credentials" && clientID == "machine" && secret == "machine-secret"
	if !isMachine && r.PostFormValue("client_id") != "public" || r.FormValue("resource") != p.URL+p.resourcePath {
		return `{"error":"invalid_client"}`
	}
	token := fmt.Sprint("test-access-token-", p.issuedTokenCount.Add(1))
	p.validToken.Store(&token)
	return `{"access_token":"` + token + `","token_type":"Bearer","expires_in":3600}`
}

func startPool(t *testing.T, config upstream.Config, options upstream.Options) (callEcho func() error) {
	pool := upstream.New([]upstream.Config{config}, options)
	t.Cleanup(pool.Close)
	return func() error {
		results := make(chan error, 1)
		pool.Start(&bindings.Invocation{Server: config.Name, Tool: "echo", Input: []byte("{}"), Done: func(r bindings.Result) { results <- r.Err }})
		return <-results
	}
}

func TestLoginAcceptsResourceThatCoversServer(t *testing.T) {
	for resourcePath, expectedSuccess := range map[string]bool{"/v1/mcp": true, "/v1/mcp/": true, "/v1": true, "/v1/": true, "/": true, "": true, "/v": false, "/other": false} {
		for _, challengeHasURL := range []bool{true, false} {
			config := upstream.Config{Name: "m", URL: startProvider(t, resourcePath, challengeHasURL).URL + "/v1/mcp"}
			directory := t.TempDir()
			err := upstream.Login(t.Context(), config, directory, upstream.LoginPrompter{OpenURL: func(page string) {
				if response, err := http.Get(page); err == nil {
					response.Body.Close()
				}
			}})
			if err == nil {
				err = startPool(t, config, upstream.Options{LoginDir: directory})()
			}
			if (err == nil) != expectedSuccess {
				t.Errorf("resource %q, challenge with URL %t: %v", resourcePath, challengeHasURL, err)
			}
		}
	}
}

func TestClientCredentialsNeedNoLogin(t *testing.T) {
	p := startProvider(t, "/v1", true)
	config := upstream.Config{Name: "m", URL: p.URL + "/v1/mcp", OAuth: upstream.OAuth{ClientCredentials: true, ClientID: "machine", ClientSecret: "machine-secret"}}
	redactor := bindings.NewRedactor(nil)
	callEcho := startPool(t, config, upstream.Options{Redactor: redactor})
	err := errors.Join(callEcho(), callEcho())
	p.validToken.Store(new("revoked"))
	err = errors.Join(err, callEcho())
	if err != nil || p.issuedTokenCount.Load() != 2 || !slices.Contains(redactor.ListSecrets(), *p.validToken.Load()) {
		t.Errorf("%d tokens were issued: %v", p.issuedTokenCount.Load(), err)
	}
	config.OAuth.ClientSecret = "wrong-secret"
	if err := startPool(t, config, upstream.Options{})(); !strings.Contains(fmt.Sprint(err), "invalid_client") {
		t.Errorf("a wrong secret gave %v", err)
	}
}

func TestHeadersHelperRunsAgainAfterRejection(t *testing.T) {
	p := startProvider(t, "", true)
	config := upstream.Config{Name: "m", URL: p.URL + "/v1/mcp", Dir: t.TempDir(), HeadersHelper: "cat headers.json"}
	rotateToken := func(token string) {
		p.validToken.Store(&token)
		if err := os.WriteFile(filepath.Join(config.Dir, "headers.json"), []byte(`{"authorization": "Bearer `+token+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rotateToken("first-test-token")
	callEcho := startPool(t, config, upstream.Options{})
	err := callEcho()
	rotateToken("second-test-token")
	if err := errors.Join(err, callEcho()); err != nil {
		t.Error(err)
	}
	for helper, expected := range map[string]string{"echo expired >&2; exit 3": "exit status 3: expired", "echo plain-token": "must print a JSON object"} {
		config.HeadersHelper = helper
		if err := startPool(t, config, upstream.Options{})(); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s gave %v", helper, err)
		}
	}
}
