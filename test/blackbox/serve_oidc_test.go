package blackbox_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
)

// An identityProvider serves a discovery document and one signing key.
type identityProvider struct {
	*httptest.Server
	key    atomic.Pointer[jose.JSONWebKey]
	isDown atomic.Bool
}

func generateSigningKey(id string) *jose.JSONWebKey {
	_, private, _ := ed25519.GenerateKey(nil)
	return &jose.JSONWebKey{Key: private, KeyID: id, Algorithm: string(jose.EdDSA)}
}

func startIdentityProvider(t *testing.T) *identityProvider {
	p := &identityProvider{}
	p.key.Store(generateSigningKey("first"))
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.isDown.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/keys":
			key, _ := p.key.Load().Public().MarshalJSON()
			fmt.Fprintf(w, `{"keys": [{"kty": "unknown"}, %s]}`, key)
		default:
			fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys"}`, r.Host)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

// signToken returns an Authorization value with valid claims for the subject "ops", and overrides in their place.
func (p *identityProvider) signToken(t *testing.T, key *jose.JSONWebKey, overrides map[string]any) string {
	claims := map[string]any{"iss": p.URL, "aud": []string{"other", "codemode"}, "sub": "ops", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, overrides)
	payload, _ := json.Marshal(claims)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil)
	if err != nil {
		t.Fatal(err)
	}
	signed, _ := signer.Sign(payload)
	token, _ := signed.CompactSerialize()
	return "Bearer " + token
}

func (p *identityProvider) serveHost(t *testing.T, options codemode.Options) *servedHost {
	settings := &codemode.OIDC{Issuer: p.URL, Audience: "codemode", RolesClaim: "realm.roles", Scopes: []string{"tools"}}
	return newServedHost(t, options).listen(t, codemode.ServeOptions{OIDC: settings})
}

func TestJWTClaimsAndKeysAreChecked(t *testing.T) {
	t.Parallel()
	p := startIdentityProvider(t)
	s := p.serveHost(t, codemode.Options{})
	first := p.key.Load()
	assertStatus := func(status int, key *jose.JSONWebKey, overrides map[string]any) {
		t.Helper()
		s.fetchBody(t, status, "", "GET /api/runs", "", "Authorization", p.signToken(t, key, overrides))
	}
	p.isDown.Store(true)
	assertStatus(503, first, nil)
	s.fetchBody(t, 200, "ops", "GET /api/runs", "")
	p.isDown.Store(false)
	assertStatus(200, first, nil)

	for _, overrides := range []map[string]any{
		{"iss": p.URL + "/other"}, {"aud": "other"}, {"aud": nil}, {"sub": ""},
		{"exp": time.Now().Add(-time.Minute).Unix()}, {"exp": nil}, {"nbf": time.Now().Add(30 * time.Minute).Unix()},
	} {
		assertStatus(401, first, overrides)
	}
	assertStatus(401, generateSigningKey("first"), nil)
	assertStatus(401, &jose.JSONWebKey{Key: []byte(first.Public().Key.(ed25519.PublicKey)), KeyID: "first", Algorithm: "HS256"}, nil)
	payload := strings.Split(p.signToken(t, first, nil), ".")[1]
	s.fetchBody(t, 401, "", "GET /api/runs", "", "Authorization", "Bearer eyJhbGciOiJub25lIn0."+payload+".") // {"alg":"none"}

	p.key.Store(generateSigningKey("second"))
	assertStatus(200, p.key.Load(), nil)
	assertStatus(401, first, nil)
	p.isDown.Store(true)
	assertStatus(200, p.key.Load(), nil)
}

func TestClientsDiscoverTheProvider(t *testing.T) {
	p := startIdentityProvider(t)
	s := p.serveHost(t, codemode.Options{})
	const path = "/.well-known/oauth-protected-resource/mcp"
	response := s.sendRequest(t, "", "POST /mcp", "{}")
	response.Body.Close()
	assertContains(t, response.Header.Get("WWW-Authenticate"), `resource_metadata="`+s.url+path+`"`, `scope="tools"`)
	assertContains(t, s.fetchBody(t, 200, "", "GET "+path, ""), `"resource":"`+s.url+`/mcp"`, `"authorization_servers":["`+p.URL+`"]`)
	s.fetchBody(t, 403, "", "GET "+path, "", "Host", "other.example")

	handler, err := s.Handler(codemode.ServeOptions{OIDC: &codemode.OIDC{Issuer: p.URL, Audience: "codemode"}, AllowedHosts: []string{"example.com"}})
	if err != nil {
		t.Fatal(err)
	}
	recorder := httptest.NewRecorder()
	http.StripPrefix("/team", handler).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "https://example.com/team"+path, nil))
	assertContains(t, recorder.Body.String(), `"resource":"https://example.com/team/mcp"`)
}

func TestSubjectIsNotTheStaticCallerOfItsName(t *testing.T) {
	p := startIdentityProvider(t)
	s := p.serveHost(t, codemode.Options{Permissions: []codemode.Rule{
		{Action: "fx_echo", Effect: policy.Deny}, {Action: "fx_echo", Effect: policy.Allow, Callers: []string{"ops"}},
	}})
	token := p.signToken(t, p.key.Load(), nil)
	body := encodeRunBody("return tools.fx.echo({})", "", true)
	static := s.fetchBody(t, 200, "ops", "POST /api/runs", body)
	assertContains(t, static, `"succeeded"`)
	subject := s.fetchBody(t, 200, "", "POST /api/runs", body, "Authorization", token)
	assertContains(t, subject, `"failed"`)
	s.fetchBody(t, 404, "", "GET /api/runs/"+getString(static, "id"), "", "Authorization", token)
	s.fetchBody(t, 404, "ops", "GET /api/runs/"+getString(subject, "id"), "")
	s.fetchBody(t, 200, "", "GET /api/runs/"+getString(subject, "id"), "", "Authorization", token)

	if _, err := s.Handler(codemode.ServeOptions{Tokens: map[string]string{"oidc:ops": "token"}}); err == nil {
		t.Error("a static token was accepted for a subject's name")
	}
}

func TestEachRequestHasTheRolesOfItsOwnToken(t *testing.T) {
	p := startIdentityProvider(t)
	s := p.serveHost(t, codemode.Options{Permissions: []codemode.Rule{
		{Action: "fx_*", Effect: policy.Deny}, {Action: "fx_echo", Effect: policy.Allow, Callers: []string{"role:admin"}},
	}})
	withRole := p.signToken(t, p.key.Load(), map[string]any{"realm": map[string]any{"roles": []string{"admin"}}})
	withoutRole := p.signToken(t, p.key.Load(), nil)
	// The capability of elicitation makes the SDK handle the calls, which otherwise bypass it.
	for _, capabilities := range []string{`{}`, `{"elicitation":{}}`} {
		response := s.sendRequest(t, "", "POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",`+
			`"capabilities":`+capabilities+`,"clientInfo":{"name":"t","version":"1"}}}`, "Authorization", withRole)
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		for _, token := range []string{withoutRole, withRole} {
			headers := []string{"Authorization", token, "Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"), "Codemode-Roles", "admin"}
			listed := s.fetchBody(t, 200, "", "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, headers...)
			called := s.fetchBody(t, 200, "", "POST /mcp",
				`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"execute","arguments":{"code":"return tools.fx.echo({})"}}}`, headers...)
			hasRole := token == withRole
			if strings.Contains(listed, "echo") != hasRole || strings.Contains(called, `"isError":true`) == hasRole {
				t.Errorf("capabilities %s, role %t:\n%s\n%s", capabilities, hasRole, listed, called)
			}
		}
	}
}

func TestCallerTokenIsNotSentUpstream(t *testing.T) {
	p := startIdentityProvider(t)
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		writeAPIResponse(w, 200, "text/plain", fmt.Sprint(strings.Contains(fmt.Sprint(r.Header, r.URL), "eyJ")))
	})
	api := describeAPI(t, mock, `{"openapi": "3.0.0", "paths": {"/token": {"get": {"operationId": "hasToken"}}}}`)
	s := p.serveHost(t, codemode.Options{APIs: []codemode.API{api}})
	code := "return [String(await tools." + api.Name + ".hasToken({})), JSON.stringify(await tools.fx.meta({})).includes('eyJ')].join()"
	result := s.fetchBody(t, 200, "", "POST /api/runs", encodeRunBody(code, "", true), "Authorization", p.signToken(t, p.key.Load(), nil))
	assertContains(t, result, "false,false")
}

func TestRemovingTheProviderEndsItsStreams(t *testing.T) {
	p := startIdentityProvider(t)
	updates := make(chan codemode.ServeOptions)
	s := newServedHost(t, codemode.Options{}).listen(t, codemode.ServeOptions{OIDC: &codemode.OIDC{Issuer: p.URL, Audience: "codemode"}, Updates: updates})
	token := p.signToken(t, p.key.Load(), nil)
	stream := s.sendRequest(t, "", "GET /api/events", "", "Authorization", token)
	defer stream.Body.Close()
	if stream.StatusCode != http.StatusOK {
		t.Fatal(stream.Status)
	}
	updates <- codemode.ServeOptions{Tokens: teamTokens}
	_, _ = io.Copy(io.Discard, stream.Body)
	s.fetchBody(t, 401, "", "GET /api/runs", "", "Authorization", token)
}
