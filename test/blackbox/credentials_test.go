package blackbox_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

// withCallerScope gives each caller its own instance of server.
func withCallerScope(server codemode.Server) codemode.Server {
	return codemode.Server{Name: server.Name, ForCaller: func(string, map[string]string) codemode.Server { return server }}
}

func TestCallerScopeSeparatesCallersAndJoinsTheirSessions(t *testing.T) {
	host := newHost(t, codemode.Options{Servers: []codemode.Server{withCallerScope(testserver.Config("fx"))}})
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "alice", Session: "a"}, "json 1")
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "bob", Session: "a"}, "json 1")
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "alice", Session: "b"}, "json 2")
}

func TestReloadRestartsOnlyTheCallerWhoseVariablesChanged(t *testing.T) {
	server := codemode.Server{Name: "fx", ForCaller: func(_ string, variables map[string]string) codemode.Server {
		config := testserver.Config("fx")
		config.Env["ACCOUNT"] = variables["ACCOUNT"]
		return config
	}}
	options := codemode.Options{Servers: []codemode.Server{server}}
	host := newHost(t, options)
	for _, caller := range []string{"alice", "bob"} {
		expect(t, host, codemode.Request{Code: incrementCounter, Caller: caller}, "json 1")
	}
	options.Callers = map[string]codemode.Caller{"bob": {Variables: map[string]string{"ACCOUNT": "other"}}}
	reloadHost(t, host, options)
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "alice"}, "json 2")
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "bob"}, "json 1")
}

// readPage returns the body of a response, which must have expectedStatus.
func readPage(t *testing.T, expectedStatus int, send func() (*http.Response, error)) string {
	t.Helper()
	response, err := send()
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != expectedStatus {
		t.Fatalf("status %d, expected %d: %.300s", response.StatusCode, expectedStatus, body)
	}
	return string(body)
}

func TestLoginLinkWorksOnlyForItsCaller(t *testing.T) {
	provider := testserver.NewOAuthServer(testserver.NewHTTP(true))
	t.Cleanup(provider.Close)
	s := newServedHost(t, codemode.Options{
		Servers: []codemode.Server{withCallerScope(codemode.Server{Name: "tracker", URL: provider.URL})}, LoginDir: t.TempDir(), CacheDir: t.TempDir(),
	}).listen(t, codemode.ServeOptions{})
	listTools := func(caller string) string {
		return s.fetchBody(t, http.StatusOK, caller, "POST /api/runs", encodeRunBody("return Object.keys(tools.tracker)", "", true))
	}
	link := s.url + "/login/ops/tracker"
	assertContains(t, listTools("ops"), "needs a login", link)

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	signIn := func(expectedStatus int, caller string) string {
		return readPage(t, expectedStatus, func() (*http.Response, error) {
			return browser.PostForm(link, url.Values{"token": {teamTokens[caller]}})
		})
	}
	assertContains(t, readPage(t, http.StatusUnauthorized, func() (*http.Response, error) { return browser.Get(link) }), "<form")
	assertContains(t, signIn(http.StatusForbidden, "docs"), "another caller")
	providerURL := html.UnescapeString(regexp.MustCompile(`href="([^"]+)"`).FindStringSubmatch(signIn(http.StatusOK, "ops"))[1])
	readPage(t, http.StatusForbidden, func() (*http.Response, error) { return http.Get(providerURL) }) // a browser without the cookie
	assertContains(t, listTools("ops"), "needs a login")
	assertContains(t, readPage(t, http.StatusOK, func() (*http.Response, error) { return browser.Get(providerURL) }), "logged in")

	if result := listTools("ops"); getString(result, "status") != "succeeded" {
		t.Errorf("after the login: %s", result)
	}
	result := listTools("docs")
	assertContains(t, result, "needs a login", s.url+"/login/docs/tracker")
	if strings.Contains(result, link) {
		t.Errorf("another caller got the link of ops: %s", result)
	}
}
