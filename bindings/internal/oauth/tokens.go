package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/codemode/codemode/bindings/internal/origin"
)

// ErrLoginNeeded is wrapped by the error of a request that requires an interactive login.
var ErrLoginNeeded = errors.New("it needs a login")

// Tokens supplies one server's access token to concurrent requests. It implements transport.TokenSource.
type Tokens struct {
	settings Settings
	onSecret func(...string)

	ctx       context.Context // cancelled by Close
	cancel    context.CancelFunc
	refreshes sync.WaitGroup

	mu      sync.Mutex
	login   storedLogin
	file    os.FileInfo // the login file at the last read, for detecting changes
	refresh *refresh    // the latest
}

// NewTokens does no I/O. Each token is passed to onSecret before its first use, so that it can be redacted.
func NewTokens(settings Settings, onSecret func(...string)) *Tokens {
	t := &Tokens{settings: settings, onSecret: onSecret}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// Token returns the token to send, refreshed if it is about to expire, or "" if there is no login.
func (t *Tokens) Token(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.reloadIfChanged(); err != nil {
		return "", err
	}
	if due := t.login.RefreshAt; t.login.RefreshToken != "" && !due.IsZero() && time.Now().After(due) {
		r := t.startRefresh()
		if time.Since(due) < refreshLead {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, r.startedAt.Add(refreshWaitTimeout))
			defer cancel()
		}
		_ = t.awaitRefresh(ctx, r) // the old token may still work; if it does not, Renew reports why there is no other
	}
	return t.login.AccessToken, nil
}

// Renew returns a replacement for a token that the server rejected, or "" if a new login is required.
func (t *Tokens) Renew(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.reloadIfChanged()
	if err == nil && t.login.AccessToken == refused && t.login.RefreshToken != "" {
		err = t.awaitRefresh(ctx, t.startRefresh())
	}
	if err != nil || t.login.AccessToken == refused {
		return "", err
	}
	return t.login.AccessToken, nil
}

// SetHeaders sends token as a bearer token.
func (*Tokens) SetHeaders(header http.Header, token string) {
	header.Set("Authorization", "Bearer "+token)
}

// reloadIfChanged picks up a login, logout or refresh by another process. The caller must hold t.mu.
func (t *Tokens) reloadIfChanged() error {
	if t.settings.Dir == "" {
		return nil
	}
	file, err := os.Stat(t.settings.getFilePath())
	if err != nil { // An unreadable directory must not break a server without OAuth. Explain reports it for one with OAuth.
		t.login = storedLogin{}
		t.file = nil
	} else if t.file == nil || !os.SameFile(file, t.file) || !file.ModTime().Equal(t.file.ModTime()) {
		r, err := t.settings.loadLogin()
		if err != nil {
			return err
		}
		t.setLogin(r)
		t.file = file
	}
	return nil
}

// setLogin makes r current, after it has reported the secrets of r.
func (t *Tokens) setLogin(r storedLogin) {
	t.onSecret(r.AccessToken, r.RefreshToken, r.ClientSecret)
	t.login = r
}

// newClient returns a client without keep-alives. It follows a cross-origin redirect only for GET, since a body may
// hold a secret.
func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		Timeout:   requestTimeout,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > 5 || via[0].Method != http.MethodGet && !origin.Same(next.URL, via[0].URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// Explain returns an error that asks for a login, or nil if a login would not change response. It stores the server's
// challenge, so that the next login requests the missing scopes.
func (t *Tokens) Explain(response *http.Response) error {
	challenge := response.Header.Values("Www-Authenticate")
	lacksScope := response.StatusCode == http.StatusForbidden && getBearerParam(challenge, "error") == "insufficient_scope"
	if !lacksScope && response.StatusCode != http.StatusUnauthorized {
		return nil
	}
	stored, err := t.settings.loadLogin()
	if err != nil {
		return err
	}
	if len(challenge) > 0 && !slices.Equal(challenge, stored.Challenge) && (lacksScope || stored.AccessToken == "") {
		_ = t.settings.withFileLock(response.Request.Context(), func() error { // On failure, the next login requests the default scopes.
			r, err := t.settings.loadLogin()
			if err != nil {
				return err
			}
			r.Challenge = challenge
			return t.settings.saveLogin(r)
		})
	}
	detail := ""
	if lacksScope {
		detail = fmt.Sprintf(" with the scope %q", getBearerParam(challenge, "scope"))
	}
	if t.settings.FormatAdvice != nil {
		return fmt.Errorf("%w%s: %s", ErrLoginNeeded, detail, t.settings.FormatAdvice())
	}
	return fmt.Errorf("%w%s: run `codemode login %s`", ErrLoginNeeded, detail, quoteForShell(t.settings.Server))
}

// getBearerParam returns a parameter of the Bearer challenge in WWW-Authenticate header values.
func getBearerParam(challenge []string, name string) string {
	parsed, _ := oauthex.ParseWWWAuthenticate(challenge)
	for _, c := range parsed {
		if c.Scheme == "bearer" && c.Params[name] != "" {
			return c.Params[name]
		}
	}
	return ""
}

// quoteForShell quotes a name that a shell would split or expand.
func quoteForShell(name string) string {
	if !strings.ContainsAny(name, " \t\n\"'`$&|;<>()*?[]{}#~!\\") {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
