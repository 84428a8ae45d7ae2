package blackbox_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode/bindings/openapi"
)

const securedDocument = `
openapi: 3.0.3
security: [{header: [], query: [], cookie: []}]
paths:
  /keys:
    get:
      operationId: getWithKeys
      parameters:
        - {name: x-key, in: header, required: true}
        - {name: X-Tenant, in: header, required: true}
        - {name: Host, in: header}
        - {name: filter, in: query, schema: {type: object}}
    post: {operationId: addWithKeys, requestBody: {content: {application/json: {}}}}
  /basic: {get: {operationId: getWithBasic, security: [{unused: []}, {basic: []}]}}
  /bearer: {get: {operationId: getWithBearer, security: [{bearer: []}]}}
  /oauth: {get: {operationId: getWithOAuth, security: [{oauth: []}]}}
  /public: {get: {operationId: getPublic, security: []}}
components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Key}
    query: {type: apiKey, in: query, name: key}
    cookie: {type: apiKey, in: cookie, name: sid}
    unused: {type: apiKey, in: query, name: sudo}
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: Bearer}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
`

func listTestCredentials() map[string]openapi.Credential {
	return map[string]openapi.Credential{
		"header": {Token: "header-7f3a9c1e"}, "query": {Token: "query-5b2d8e4a"}, "cookie": {Token: "cookie-9c4e1f7b"},
		"basic": {Username: "ann", Password: "pass-3e8b1d6c"}, "bearer": {Token: "bearer-1a6f4c9d"},
		"oauth": {ClientID: "client", ClientSecret: "secret-8d2c5a7e"},
	}
}

func formatCredentials(request receivedRequest) string {
	return strings.Join([]string{request.uri, request.header.Get("X-Key"), request.header.Get("Cookie"), request.header.Get("Authorization"), request.header.Get("X-Tenant")}, "|")
}

func TestOpenAPISecuritySchemes(t *testing.T) {
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		writeAPIResponse(w, 200, "application/octet-stream", r.RequestURI+r.Header.Get("X-Key")+r.Header.Get("Cookie")+r.Header.Get("Authorization"))
	})
	api := describeAPI(t, mock, securedDocument)
	api.Credentials = listTestCredentials()
	api.Headers = map[string]string{"x-tenant": "acme"}
	host := newAPIHost(t, api)
	for tool, expected := range map[string]string{
		"getWithKeys":   "/keys?key=query-5b2d8e4a|header-7f3a9c1e|sid=cookie-9c4e1f7b||acme",
		"getWithBasic":  "/basic|||Basic YW5uOnBhc3MtM2U4YjFkNmM=|acme",
		"getWithBearer": "/bearer|||Bearer bearer-1a6f4c9d|acme",
	} {
		expect(t, host, script("return tools.api."+tool+"()"), "lacks base64", "lacks 5b2d8e4a", "lacks 7f3a9c1e", "lacks 9c4e1f7b", "lacks YW5uOnBh", "lacks 1a6f4c9d")
		assertAPIText(t, tool, formatCredentials(mock.getLastRequest(t)), expected)
	}
	expect(t, host, script("return tools.api.getPublic()"), "has base64")
	assertAPIText(t, "getPublic", formatCredentials(mock.getLastRequest(t)), "/public||||acme")

	requestCount := len(mock.listRequests())
	for _, input := range []string{`{"x-key": "mine"}`, `{"X-Tenant": "other"}`, `{Host: "other"}`, `{filter: {key: "mine"}}`, `{filter: {sudo: "root"}}`} {
		expect(t, host, script("await tools.api.getWithKeys("+input+")"), "error was not called")
	}
	if len(mock.listRequests()) != requestCount {
		t.Errorf("an input that replaces a credential was sent: %v", mock.getLastRequest(t))
	}
}

func TestOpenAPIClientCredentials(t *testing.T) {
	var tokenCount, minimumToken atomic.Int32
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		number, _ := strconv.Atoi(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer access-4f9a2c-"))
		switch {
		case r.URL.Path == "/token" && secret == "secret-8d2c5a7e":
			writeAPIResponse(w, 200, "application/json", fmt.Sprintf(`{"access_token":"access-4f9a2c-%d","token_type":"bearer","expires_in":3600}`, tokenCount.Add(1)))
		case number <= int(minimumToken.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			writeAPIResponse(w, 200, "text/plain", "accepted "+r.Header.Get("Authorization"))
		}
	})
	api := describeAPI(t, mock, securedDocument)
	api.Credentials = listTestCredentials()
	host := newAPIHost(t, api)
	for expectedCount := range int32(2) {
		minimumToken.Store(expectedCount) // revokes the token of the previous iteration
		expect(t, host, script(`return Promise.all([1, 2, 3].map(() => tools.api.getWithOAuth()))`), "has accepted", "lacks 4f9a2c")
		if tokenCount.Load() != expectedCount+1 {
			t.Errorf("%d tokens were issued, expected %d", tokenCount.Load(), expectedCount+1)
		}
	}
}

func TestOpenAPIRedirects(t *testing.T) {
	other := startAPIMock(t, nil)
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		switch {
		case r.Method == http.MethodPost:
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		case query.Has("foreign"):
			http.Redirect(w, r, other.URL+"/file?"+r.URL.RawQuery, http.StatusFound)
		case query.Has("local"):
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
		default:
			writeAPIResponse(w, 200, "application/json", "2")
		}
	})
	api := describeAPI(t, mock, securedDocument)
	api.Credentials = listTestCredentials()
	api.Headers = map[string]string{"X-Tenant": "acme", "Authorization": "Bearer other-6e1b3d8f"}
	host := newAPIHost(t, api)

	expect(t, host, script(`return tools.api.addWithKeys({body: {a: 1}}).catch(e => e.status)`), "json 307")
	if other.listRequests() != nil {
		t.Errorf("a body followed a redirect to another origin: %v", other.listRequests())
	}
	expect(t, host, script(`return tools.api.getWithKeys({filter: {foreign: 1}})`), `json {"id":1}`)
	request := other.getLastRequest(t)
	assertAPIText(t, "request to the other origin", formatCredentials(request)+request.header.Get("Referer"), "/file?foreign=1||||")
	expect(t, host, script(`return tools.api.getWithKeys({filter: {local: 1}})`), "json 2")
	assertAPIText(t, "request to the same origin", formatCredentials(mock.getLastRequest(t)),
		"/moved?key=query-5b2d8e4a|header-7f3a9c1e|sid=cookie-9c4e1f7b|Bearer other-6e1b3d8f|acme")
}

func TestOpenAPIDoesNotTurnAWriteIntoARead(t *testing.T) {
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
	})
	expect(t, newAPIHost(t, describeAPI(t, mock, securedDocument)), script(`await tools.api.addWithKeys({body: {}})`), "error HTTP 301", "has /moved")
	if len(mock.listRequests()) != 1 {
		t.Errorf("expected one request, got %v", mock.listRequests())
	}
}

func TestOpenAPIDescriptionsHoldNoCredential(t *testing.T) {
	api := describeAPI(t, startAPIMock(t, nil), strings.Replace(securedDocument, "operationId: getPublic", "operationId: getPublic, summary: Use bearer-1a6f4c9d", 1))
	api.Credentials = listTestCredentials()
	expect(t, newAPIHost(t, api), script(`return search("public")`), "has getPublic", "lacks 1a6f4c9d")
}

func TestOpenAPIInvalidCredentials(t *testing.T) {
	for scheme, expected := range map[string]string{"bearr": "security schemes are", "basic": `needs "username"`} {
		api := describeAPI(t, startAPIMock(t, nil), securedDocument)
		api.Credentials = map[string]openapi.Credential{scheme: {Token: "token-2c7e9a4b"}}
		expect(t, newAPIHost(t, api), script(`await tools.api.getPublic()`), "error "+expected)
	}
}
