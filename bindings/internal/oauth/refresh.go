package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	retryDelay         = 2 * time.Second // how long all callers get the error of a failed refresh before another starts
	refreshWaitTimeout = time.Second     // how long a refresh blocks callers whose token may still be valid
	closeTimeout       = 3 * time.Second // how long Close waits for a refresh in progress
)

// A refresh is one token refresh. It runs on its own goroutine because a refresh token may be single-use: the
// response must be stored even if every caller has been cancelled.
type refresh struct {
	previous  storedLogin
	startedAt time.Time
	done      chan struct{}

	endedAt time.Time // guarded by Tokens.mu
	err     error
}

// startRefresh returns the refresh of the current token that is in progress or failed within retryDelay, or starts a
// new one. The caller must hold t.mu.
func (t *Tokens) startRefresh() *refresh {
	if r := t.refresh; r != nil && r.previous.hasTokensOf(&t.login) && (r.endedAt.IsZero() || r.err != nil && time.Since(r.endedAt) < retryDelay) {
		return r
	}
	r := &refresh{previous: t.login, startedAt: time.Now(), done: make(chan struct{})}
	t.refresh = r
	t.refreshes.Go(func() {
		defer close(r.done)
		ctx, cancel := context.WithTimeout(t.ctx, requestTimeout)
		defer cancel()
		err := t.settings.withFileLock(ctx, func() error { return t.refreshStoredLogin(ctx, &r.previous) })
		t.mu.Lock()
		defer t.mu.Unlock()
		r.endedAt = time.Now()
		if err != nil {
			r.err = fmt.Errorf("its login could not be refreshed: %w", err)
		}
	})
	return r
}

// awaitRefresh waits for r or ctx. The caller must hold t.mu, which is released during the wait.
func (t *Tokens) awaitRefresh(ctx context.Context, r *refresh) error {
	t.mu.Unlock()
	defer t.mu.Lock()
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return fmt.Errorf("its login is still being refreshed (%w)", ctx.Err())
	}
}

// Close waits up to closeTimeout for a refresh in progress, and then cancels it. No other method may overlap or follow
// it.
func (t *Tokens) Close() {
	defer t.cancel()
	defer time.AfterFunc(closeTimeout, t.cancel).Stop()
	t.refreshes.Wait()
}

func (r *storedLogin) hasTokensOf(other *storedLogin) bool {
	return r.AccessToken == other.AccessToken && r.RefreshToken == other.RefreshToken && r.RefreshAt.Equal(other.RefreshAt)
}

// refreshStoredLogin redeems the refresh token of old, unless another process already has. The caller must hold the
// file lock.
func (t *Tokens) refreshStoredLogin(ctx context.Context, old *storedLogin) error {
	r, err := t.settings.loadLogin()
	if err != nil {
		return err
	}
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.setLogin(r)
	}()
	if !r.hasTokensOf(old) {
		return nil
	}
	token, err := t.settings.redeemRefreshToken(ctx, r)
	retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case ok && isGrantInvalid(retrieveErr):
		r.RefreshToken = ""
	case ok:
		return fmt.Errorf("the authorization server returned %s", retrieveErr.Response.Status)
	case err != nil:
		return err
	default:
		r.setToken(token)
	}
	return t.settings.saveLogin(r)
}

// isGrantInvalid distinguishes a revoked or expired grant from a transient error of the authorization server.
func isGrantInvalid(retrieveErr *oauth2.RetrieveError) bool {
	code := retrieveErr.Response.StatusCode
	return retrieveErr.ErrorCode != "temporarily_unavailable" && (code == http.StatusOK || code == http.StatusBadRequest || code == http.StatusUnauthorized || retrieveErr.ErrorCode == "invalid_grant")
}

// redeemRefreshToken uses clientcredentials, the only part of x/oauth2 that can send the resource parameter in a
// refresh.
func (s *Settings) redeemRefreshToken(ctx context.Context, r storedLogin) (*oauth2.Token, error) {
	grant := clientcredentials.Config{
		ClientID: r.ClientID, ClientSecret: cmp.Or(r.ClientSecret, s.ClientSecret), TokenURL: r.TokenURL, AuthStyle: r.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.RefreshToken}, "resource": {r.Resource}},
	}
	return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, newClient()))
}
