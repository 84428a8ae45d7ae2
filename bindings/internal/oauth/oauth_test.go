package oauth_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

type fixture struct {
	*testing.T
	*testserver.OAuthServer
	config   upstream.Config
	dir      string
	redactor *bindings.Redactor
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	guarded := testserver.NewOAuthServer(testserver.NewHTTP(true))
	t.Cleanup(guarded.Close)
	return &fixture{t, guarded, upstream.Config{Name: "my tracker", URL: guarded.URL}, filepath.Join(t.TempDir(), "logins"), bindings.NewRedactor(nil)}
}

func (f *fixture) buildSettings() oauth.Settings {
	header := http.Header{}
	for name, value := range f.config.Headers {
		header.Set(name, value)
	}
	return oauth.Settings{Dir: f.dir, Server: f.config.Name, URL: f.config.URL, Header: header, Options: oauth.Options(f.config.OAuth)}
}

func (f *fixture) get(targetURL string, follow bool) (status int, location string) {
	client := http.Client{}
	if !follow {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Get(targetURL)
	if err != nil {
		f.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func (f *fixture) tryLogin() error {
	return oauth.Login(f.Context(), f.buildSettings(), oauth.Prompter{OpenURL: func(targetURL string) { f.get(targetURL, true) }})
}

func (f *fixture) login() {
	f.Helper()
	if err := f.tryLogin(); err != nil {
		f.Fatal(err)
	}
}

// newPool simulates one codemode process: pools share only the login directory.
func (f *fixture) newPool() *upstream.Pool {
	pool := upstream.New([]upstream.Config{f.config}, upstream.Options{LoginDir: f.dir, Redactor: f.redactor})
	f.Cleanup(pool.Close)
	pool.AwaitStartup(f.Context())
	return pool
}

// callEcho makes count calls at once on each pool, and returns the last result with all the errors.
func (f *fixture) callEcho(input string, count int, pools ...*upstream.Pool) (string, error) {
	results := make(chan bindings.Result, count*len(pools))
	for range count {
		for _, pool := range pools {
			pool.Start(&bindings.Invocation{Server: f.config.Name, Tool: "echo", Input: []byte(input), Done: func(r bindings.Result) { results <- r }})
		}
	}
	var result bindings.Result
	var errs []error
	for range cap(results) {
		result = <-results
		errs = append(errs, result.Err)
	}
	return string(result.Raw), errors.Join(errs...)
}

func (f *fixture) assertCallsSucceed(pools ...*upstream.Pool) {
	f.Helper()
	if _, err := f.callEcho("{}", 20, pools...); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertNeedsLogin(pool *upstream.Pool) {
	f.Helper()
	_, err := f.callEcho("{}", 1, pool)
	if !errors.Is(err, oauth.ErrLoginNeeded) || !strings.Contains(err.Error(), "`codemode login 'my tracker'`") {
		f.Fatalf("got %v, expected the command that logs in", err)
	}
	if state := pool.Status()[0].State; state != bindings.NeedsLogin {
		f.Errorf("the state is %q", state)
	}
}

func (f *fixture) assertRefreshCount(expected int) {
	f.Helper()
	if got := f.State().Refreshes; got != expected {
		f.Errorf("%d refreshes, expected %d", got, expected)
	}
}

func TestARunningPoolFollowsLoginAndLogout(t *testing.T) {
	f := newFixture(t)
	pool := f.newPool()
	if missing := pool.Servers()[0].UnavailableReason; !strings.Contains(missing, "codemode login") {
		t.Errorf("the model is told %q", missing)
	}
	f.assertNeedsLogin(pool)
	f.login()
	f.assertCallsSucceed(pool)
	for _, expected := range []bool{true, false} {
		if existed, err := oauth.Logout(t.Context(), f.buildSettings()); existed != expected || err != nil {
			t.Errorf("logout gave %v, %v", existed, err)
		}
	}
	f.assertNeedsLogin(pool)
	if f.State().Revocations != 1 {
		t.Error("the refresh token was not revoked")
	}
}

func TestTokensArePrivateAndBoundToServer(t *testing.T) {
	f := newFixture(t)
	f.login()
	files, _ := filepath.Glob(filepath.Join(f.dir, "*.json"))
	for _, path := range []string{f.dir, files[0]} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
	pool := f.newPool()
	token := f.State().LastToken
	if result, err := f.callEcho(`{"leak":"`+token+`"}`, 1, pool); err != nil || strings.Contains(f.redactor.Text(result), token) || !slices.Contains(f.redactor.ListSecrets(), token) {
		t.Errorf("the token is not treated as a secret: %s, %v", result, err)
	}

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another server of the same name got the token")
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	f.config.URL = other.URL
	f.assertNeedsLogin(f.newPool())
}

func TestOneRefreshServesAllCallsAndProcesses(t *testing.T) {
	f := newFixture(t)
	f.login()
	pools := []*upstream.Pool{f.newPool(), f.newPool(), f.newPool()}
	for round := 1; round <= 3; round++ {
		f.InvalidateTokens(false)
		f.assertCallsSucceed(pools...)
		f.assertRefreshCount(round)
	}
}

func TestATokenIsRefreshedWhenItExpires(t *testing.T) {
	f := newFixture(t)
	f.State(func(s *testserver.OAuthState) { s.ExpiresIn = 1 })
	f.login()
	f.State(func(s *testserver.OAuthState) { s.ExpiresIn = 3600 })
	time.Sleep(time.Second)
	f.assertCallsSucceed(f.newPool(), f.newPool())
	f.assertRefreshCount(1)
}

func TestARevokedGrantAsksForALoginAndIsTriedOnce(t *testing.T) {
	f := newFixture(t)
	f.login()
	pool := f.newPool()
	f.InvalidateTokens(true)
	f.assertNeedsLogin(pool)
	f.assertNeedsLogin(pool)
	f.assertRefreshCount(1)
	f.login()
	f.assertCallsSucceed(pool)
}

func TestIssuerOutageKeepsLogin(t *testing.T) {
	f := newFixture(t)
	f.login()
	pool := f.newPool()
	f.InvalidateTokens(false)
	f.State(func(s *testserver.OAuthState) { s.Down = true })
	if _, err := f.callEcho("{}", 1, pool); err == nil || !strings.Contains(err.Error(), "could not be refreshed") {
		t.Errorf("got %v", err)
	}
	f.State(func(s *testserver.OAuthState) { s.Down = false })
	f.assertCallsSucceed(f.newPool(), pool)
}

func TestTheNextLoginAsksForAMissingScope(t *testing.T) {
	f := newFixture(t)
	f.login()
	pool := f.newPool()
	f.State(func(s *testserver.OAuthState) { s.Scope = "write" })
	f.assertNeedsLogin(pool)
	f.login()
	f.assertCallsSucceed(pool)
	f.State(func(s *testserver.OAuthState) { s.Scope = "read" })
	f.assertCallsSucceed(pool)
}

func TestAPastedRedirect(t *testing.T) {
	f := newFixture(t)
	pasted := make(chan string, 3)
	problems := 0
	err := oauth.Login(t.Context(), f.buildSettings(), oauth.Prompter{PastedURLs: pasted, ReportError: func(string) { problems++ }, OpenURL: func(targetURL string) {
		_, redirect := f.get(targetURL, false)
		stale := strings.Replace(redirect, "state=", "state=old", 1)
		if status, _ := f.get(stale, false); status != http.StatusBadRequest {
			t.Errorf("a redirect of another login got %d", status)
		}
		pasted <- stale
		pasted <- ""
		pasted <- ` "` + redirect + "#_\"\r"
	}})
	if err != nil || problems != 1 {
		t.Fatalf("%v, after %d problems", err, problems)
	}
	f.assertCallsSucceed(f.newPool())
}

func TestARefusedLoginKeepsTheOldOne(t *testing.T) {
	f := newFixture(t)
	f.login()
	f.State(func(s *testserver.OAuthState) { s.Deny = true })
	if err := f.tryLogin(); err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("got %v", err)
	}
	f.assertCallsSucceed(f.newPool())
}

func TestServerURLWithQuery(t *testing.T) {
	f := newFixture(t)
	f.config.URL += "?project=7"
	f.login()
	f.assertCallsSucceed(f.newPool())
}

func TestCorruptLoginRequiresNewLogin(t *testing.T) {
	f := newFixture(t)
	f.login()
	files, _ := filepath.Glob(filepath.Join(f.dir, "*.json"))
	if err := os.WriteFile(files[0], []byte(`{"version":1,"acc`), 0o600); err != nil {
		t.Fatal(err)
	}
	pool := f.newPool()
	f.assertNeedsLogin(pool)
	f.login()
	f.assertCallsSucceed(pool)
}

func TestLaterFormatVersionIsNotOverwritten(t *testing.T) {
	f := newFixture(t)
	f.login()
	files, _ := filepath.Glob(filepath.Join(f.dir, "*.json"))
	const later = `{"accessToken":{"sealed":"x"},"version":2}`
	if err := os.WriteFile(files[0], []byte(later), 0o600); err != nil {
		t.Fatal(err)
	}
	pool := f.newPool()
	_, callErr := f.callEcho("{}", 1, pool)
	for _, err := range []error{callErr, f.tryLogin()} {
		if err == nil || !strings.Contains(err.Error(), "version 2") {
			t.Errorf("got %v", err)
		}
	}
	if data, _ := os.ReadFile(files[0]); string(data) != later {
		t.Errorf("the file is now %s", data)
	}
	if existed, err := oauth.Logout(t.Context(), f.buildSettings()); !existed || err != nil {
		t.Errorf("logout gave %v, %v", existed, err)
	}
	f.login()
	f.assertCallsSucceed(f.newPool())
}

func TestUnreadableLoginIsAnError(t *testing.T) {
	f := newFixture(t)
	f.login()
	files, _ := filepath.Glob(filepath.Join(f.dir, "*.json"))
	// A directory at the file's path cannot be read, even by root.
	if err := errors.Join(os.Rename(files[0], files[0]+".kept"), os.Mkdir(files[0], 0o700)); err != nil {
		t.Fatal(err)
	}
	pool := f.newPool()
	_, callErr := f.callEcho("{}", 1, pool)
	for _, err := range []error{callErr, f.tryLogin()} {
		if err == nil || !strings.Contains(err.Error(), "its login cannot be read") {
			t.Errorf("got %v", err)
		}
	}
	if err := errors.Join(os.Remove(files[0]), os.Rename(files[0]+".kept", files[0])); err != nil {
		t.Fatal(err)
	}
	f.assertCallsSucceed(pool)
}

func TestHangingRefreshDoesNotBlockCallers(t *testing.T) {
	f := newFixture(t)
	f.State(func(s *testserver.OAuthState) { s.ExpiresIn = 1 })
	f.login()
	old := f.State(func(s *testserver.OAuthState) { s.Hang = true }).LastToken
	time.Sleep(time.Second)
	tokens := oauth.NewTokens(f.buildSettings(), func(...string) {})
	defer tokens.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // less than a refresh may take
	defer cancel()
	if token, err := tokens.Token(ctx); token != old || err != nil || ctx.Err() != nil {
		t.Errorf("got %q, %v, %v", token, err, ctx.Err())
	}
	cancel()
	if _, err := tokens.Renew(ctx, old); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAServerWithoutOAuth(t *testing.T) {
	f := newFixture(t)
	open := httptest.NewServer(testserver.NewHTTP(true))
	defer open.Close()
	f.config.URL = open.URL
	if err := f.tryLogin(); err == nil || !strings.Contains(err.Error(), "asks for no login") {
		t.Errorf("got %v", err)
	}
}
