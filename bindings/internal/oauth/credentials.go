package oauth

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/redact"
)

// Credentials supplies request headers that are obtained without a person, and obtains new ones when they expire or the
// server rejects them. It implements transport.TokenSource; its token only numbers the set of headers.
type Credentials struct {
	fetch    func(context.Context) (header http.Header, refreshAt time.Time, err error)
	onSecret func(...string)
	fetching chan struct{} // a lock that a waiter can abandon

	mu         sync.Mutex
	header     http.Header
	refreshAt  time.Time // zero if the headers do not expire
	generation int
}

func newCredentials(fetch func(context.Context) (http.Header, time.Time, error), onSecret func(...string)) *Credentials {
	return &Credentials{fetch: fetch, onSecret: onSecret, fetching: make(chan struct{}, 1)}
}

// Token makes sure that there are current headers.
func (c *Credentials) Token(ctx context.Context) (string, error) { return c.Renew(ctx, "") }

// Renew obtains new headers if the current ones are missing, due, or those that rejected stands for.
func (c *Credentials) Renew(ctx context.Context, rejected string) (string, error) {
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	token := strconv.Itoa(c.generation)
	isDue := !c.refreshAt.IsZero() && time.Now().After(c.refreshAt)
	if c.generation > 0 && token != rejected && !isDue {
		return token, nil
	}
	header, refreshAt, err := c.fetch(ctx)
	if err != nil {
		return "", err
	}
	for name := range header {
		credential := redact.EncodeHeader(name, header.Get(name))
		c.onSecret(redact.FilterSecrets([]string{credential})...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.header = header
	c.refreshAt = refreshAt
	c.generation++
	return strconv.Itoa(c.generation), nil
}

// SetHeaders adds the current headers to those of a request.
func (c *Credentials) SetHeaders(header http.Header, _ string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(header, c.header)
}

// Explain returns nil, since a login would not help.
func (*Credentials) Explain(*http.Response) error { return nil }

// Close does nothing: no fetch outlasts its request.
func (*Credentials) Close() {}
