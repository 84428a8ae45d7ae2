package server

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/codemode/codemode/internal/server/httpauth"
)

const (
	loginPathPrefix   = "/login/"
	loginCallbackPath = loginPathPrefix + "callback"
	loginCookiePrefix = "codemode-login-"
	loginCookieMaxAge = 600 // seconds; a login times out after as long
)

// A LoginFunc runs a caller's OAuth login to a server, and stores its tokens. It passes the provider's login page to
// openURL, and then reads the URL of the provider's redirect to redirectURL from redirects.
type LoginFunc func(ctx context.Context, caller, server, redirectURL string, openURL func(string), redirects <-chan string) error

// A pendingLogin is a login that has not ended.
type pendingLogin struct {
	cookie    http.Cookie // identifies the browser in which the caller was authenticated
	state     string      // the OAuth state parameter; loginTable.mu guards it
	cancel    context.CancelFunc
	redirects chan string
	ended     chan struct{}
	err       error // set before ended is closed
}

// A loginTable holds at most one login for each caller and server. Its zero value is ready.
type loginTable struct {
	mu      sync.Mutex
	pending map[[2]string]*pendingLogin

	baseURLs sync.Map // by caller, the URL of the service in the caller's last request
}

func (t *loginTable) recordBaseURL(r *http.Request, caller string) {
	baseURL := httpauth.GetBaseURL(r)
	if known, _ := t.baseURLs.Load(caller); known != baseURL {
		t.baseURLs.Store(caller, baseURL)
	}
}

// FormatLoginLink returns the URL at which caller logs in to server, or "" if caller has not used this service.
// The URL holds no secret: opening it takes the token of that caller.
func (s *Service) FormatLoginLink(caller, server string) string {
	baseURL, isKnown := s.logins.baseURLs.Load(caller)
	if !isKnown {
		return ""
	}
	return baseURL.(string) + loginPathPrefix + url.PathEscape(caller) + "/" + url.PathEscape(server)
}

// add cancels the login that it replaces.
func (t *loginTable) add(key [2]string, login *pendingLogin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending == nil {
		t.pending = map[[2]string]*pendingLogin{}
	}
	if replaced := t.pending[key]; replaced != nil {
		replaced.cancel()
	}
	t.pending[key] = login
}

func (t *loginTable) remove(key [2]string, login *pendingLogin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending[key] == login {
		delete(t.pending, key)
	}
}

func (t *loginTable) setState(login *pendingLogin, state string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	login.state = state
}

// takeLogin returns the login whose state and cookie r has, or nil. It returns each login once.
func (t *loginTable) takeLogin(r *http.Request) *pendingLogin {
	state := r.URL.Query().Get("state")
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, login := range t.pending {
		cookie, err := r.Cookie(login.cookie.Name)
		if err == nil && state != "" && state == login.state && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(login.cookie.Value)) == 1 {
			login.state = ""
			return login
		}
	}
	return nil
}

// serveLogin starts the login of an authenticated caller, and sends the browser to the provider.
func (s *Service) serveLogin(w http.ResponseWriter, r *http.Request) {
	caller := r.Context().Value(callerKey{}).(string)
	server := r.PathValue("server")
	if r.PathValue("caller") != caller {
		writeLoginPage(w, http.StatusForbidden, "This link is for another caller. Use the link from your own client.", "")
		return
	}
	baseURL := httpauth.GetBaseURL(r)
	ctx, cancel := s.MCPServer.WithShutdown(context.WithoutCancel(r.Context()))
	login := &pendingLogin{cancel: cancel, redirects: make(chan string, 1), ended: make(chan struct{}), cookie: http.Cookie{
		Name: loginCookiePrefix + rand.Text(), Value: rand.Text(), Path: "/", MaxAge: loginCookieMaxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(baseURL, "https:"),
	}}
	key := [2]string{caller, server}
	s.logins.add(key, login)
	providerURLs := make(chan string, 1)
	go func() {
		defer close(login.ended)
		defer cancel()
		defer s.logins.remove(key, login)
		login.err = s.options.Login(ctx, caller, server, baseURL+loginCallbackPath, func(address string) { providerURLs <- address }, login.redirects)
	}()
	select {
	case address := <-providerURLs:
		parsed, _ := url.Parse(address) // the login has validated it
		s.logins.setState(login, parsed.Query().Get("state"))
		http.SetCookie(w, &login.cookie)
		// A redirect would break the form-action policy of the sign-in page.
		writeLoginPage(w, http.StatusOK, "Log in to "+server+" at its provider.", address)
	case <-login.ended:
		writeLoginPage(w, http.StatusBadRequest, fmt.Sprintf("The login cannot start: %v", login.err), "")
	case <-r.Context().Done():
		cancel()
	}
}

// serveLoginCallback receives the provider's redirect, which has no bearer token. It accepts only the browser that
// started the login, so that a caller cannot obtain another person's account by passing on the provider's URL.
func (s *Service) serveLoginCallback(w http.ResponseWriter, r *http.Request) {
	login := s.logins.takeLogin(r)
	if login == nil {
		writeLoginPage(w, http.StatusForbidden, "This browser has no such login in progress. Open the link from your own client.", "")
		return
	}
	login.redirects <- "?" + r.URL.RawQuery
	<-login.ended
	expired := login.cookie
	expired.MaxAge = -1
	http.SetCookie(w, &expired)
	if login.err != nil {
		writeLoginPage(w, http.StatusBadRequest, fmt.Sprintf("The login failed: %v", login.err), "")
		return
	}
	writeLoginPage(w, http.StatusOK, "You are logged in. Close this page, and repeat the call.", "")
}

// writeLoginPage shows message. Unless nextURL is empty, the page then navigates to it.
func writeLoginPage(w http.ResponseWriter, status int, message, nextURL string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	page := `<!doctype html><html lang="en"><title>codemode</title><p>` + html.EscapeString(message) + "</p>"
	if nextURL != "" {
		page += fmt.Sprintf(`<meta http-equiv="refresh" content="0; url=%s"><a href="%[1]s">Continue</a>`, html.EscapeString(nextURL))
	}
	fmt.Fprintln(w, page)
}
