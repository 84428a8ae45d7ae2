package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

const consentTimeout = 10 * time.Minute

// A Prompter is the user interface of a login.
type Prompter struct {
	// OpenURL sends the user to the authorization URL.
	OpenURL func(authorizationURL string)
	// PastedURLs delivers redirect URLs that the user copies from a browser on another machine. It may be nil.
	PastedURLs <-chan string
	// ReportError tells the user why a pasted URL was rejected.
	ReportError func(problem string)
	// RedirectURL, if set, replaces the configured one. No listener is opened, so the redirect must come through PastedURLs.
	RedirectURL string
}

// redirectReceiver receives the redirect that completes a login, from a loopback listener or as a pasted URL.
type redirectReceiver struct {
	Prompter
	redirectURL string
	listener    net.Listener // nil if the redirect goes to another machine
}

// newRedirectReceiver chooses the redirect URL. It opens a listener if that URL is on loopback or CallbackPort is set.
func newRedirectReceiver(settings Settings, prompter Prompter) (*redirectReceiver, error) {
	if prompter.RedirectURL != "" {
		return &redirectReceiver{Prompter: prompter, redirectURL: prompter.RedirectURL}, nil
	}
	c := &redirectReceiver{Prompter: prompter, redirectURL: settings.RedirectURL}
	host := "127.0.0.1"
	port := strconv.Itoa(settings.CallbackPort)
	if c.redirectURL != "" {
		redirect, err := url.Parse(c.redirectURL)
		if err != nil {
			return nil, fmt.Errorf("its OAuth redirect is not a URL: %w", err)
		}
		if ip := net.ParseIP(redirect.Hostname()); ip.IsLoopback() {
			host = ip.String()
			port = cmp.Or(redirect.Port(), "80")
		} else if redirect.Hostname() == "localhost" {
			port = cmp.Or(redirect.Port(), "80")
		} else if settings.CallbackPort == 0 {
			return c, nil
		}
	}
	var err error
	c.listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("listening for the browser's redirect: %w", err)
	}
	if settings.CallbackPort != 0 {
		c.redirectURL = cmp.Or(c.redirectURL, "http://localhost:"+port+"/callback") // as Claude Code has people register it
	}
	c.redirectURL = cmp.Or(c.redirectURL, "http://"+c.listener.Addr().String()+"/callback")
	return c, nil
}

func (c *redirectReceiver) close() {
	if c.listener != nil {
		c.listener.Close()
	}
}

// awaitRedirect opens authorizationURL, and returns the first redirect with a matching state parameter.
func (c *redirectReceiver) awaitRedirect(ctx context.Context, authorizationURL *url.URL) (*auth.AuthorizationResult, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, consentTimeout, fmt.Errorf("the login was not completed within %v", consentTimeout))
	defer cancel()
	state := authorizationURL.Query().Get("state")
	redirects := make(chan url.Values, 1)
	if c.listener != nil {
		stop := c.serveRedirects(state, redirects)
		defer stop()
	}
	c.OpenURL(authorizationURL.String())
	for pasted := c.PastedURLs; ; {
		select {
		case query := <-redirects:
			return parseAuthorizationResult(query)
		case line, ok := <-pasted:
			_, text, _ := strings.Cut(strings.Trim(line, " \t\r\n\"'<>"), "?")
			text, _, _ = strings.Cut(text, "#")
			query, _ := url.ParseQuery(text) // A malformed query fails the state check.
			if !ok {
				pasted = nil
			} else if query.Get("state") == state {
				return parseAuthorizationResult(query)
			} else if strings.TrimSpace(line) != "" {
				c.ReportError("That is not this login's redirect. Paste the complete URL, which starts with " + c.redirectURL + "?")
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// serveRedirects sends the query of each request with a matching state to redirects, until stop is called.
func (c *redirectReceiver) serveRedirects(state string, redirects chan<- url.Values) (stop func()) {
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != state {
			http.Error(w, "This is not the login that codemode is waiting for.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "codemode received the redirect. Close this page, and look at the terminal.")
		select {
		case redirects <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(c.listener) }() // it ends with the listener
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // lets the page reach the browser
		server.Close()
	}
}

func parseAuthorizationResult(query url.Values) (*auth.AuthorizationResult, error) {
	if query.Has("error") {
		return nil, fmt.Errorf("the login was refused: %s", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
	}
	if query.Get("code") == "" {
		return nil, errors.New("the redirect has no code")
	}
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
}
