package httpauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxKeyAge        = 5 * time.Minute // bounds how long a key that the provider has withdrawn is accepted
	minFetchInterval = time.Second     // anyone can send a token with an unknown key, and so cause a fetch
	fetchTimeout     = 10 * time.Second
	maxKeySetSize    = 1 << 20
)

// ErrProviderUnavailable is wrapped by the error for a token that cannot be verified because the keys cannot be fetched.
var ErrProviderUnavailable = errors.New("the keys of the identity provider cannot be fetched")

// A keySet caches the signing keys of a provider. It implements oidc.KeySet. The library's own implementation
// keeps a withdrawn key until an unknown one appears, and does not limit the rate of its requests.
type keySet struct {
	issuer  string
	fetches singleflight.Group
	latest  atomic.Pointer[fetchResult]
}

// A fetchResult is the outcome of a fetch. After an error, it has the keys of the last successful one.
type fetchResult struct {
	keys []jose.JSONWebKey
	err  error
	time time.Time
}

func parseSignedToken(token string) (*jose.JSONWebSignature, error) {
	var algorithms []jose.SignatureAlgorithm
	for _, name := range signingAlgorithms {
		algorithms = append(algorithms, jose.SignatureAlgorithm(name))
	}
	return jose.ParseSignedCompact(token, algorithms)
}

// loadKeyFor fetches the keys if they are too old, or if none of them is the one that token names.
func (s *keySet) loadKeyFor(ctx context.Context, token string) error {
	signed, err := parseSignedToken(token)
	if err != nil {
		return errors.New("the token is neither a configured token nor a JWT with an asymmetric signature")
	}
	cached := s.latest.Load()
	isKnown := cached != nil && cached.hasKeyFor(signed)
	if isKnown && time.Since(cached.time) < maxKeyAge {
		return nil
	}
	fetched := s.fetches.DoChan("", func() (any, error) {
		s.refreshKeys(context.WithoutCancel(ctx))
		return nil, nil
	})
	if isKnown && cached.err != nil {
		return nil //nolint:nilerr // the provider was down, so waiting for it may take fetchTimeout
	}
	select {
	case <-fetched:
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrProviderUnavailable, ctx.Err())
	}
	if latest := s.latest.Load(); latest.err != nil && !isKnown {
		return fmt.Errorf("%w: %w", ErrProviderUnavailable, latest.err)
	}
	return nil
}

// hasKeyFor tries each key if signed names none.
func (r *fetchResult) hasKeyFor(signed *jose.JSONWebSignature) bool {
	keyID := signed.Signatures[0].Header.KeyID
	if keyID == "" {
		_, err := r.verifySignature(signed)
		return err == nil
	}
	return slices.ContainsFunc(r.keys, func(key jose.JSONWebKey) bool { return key.KeyID == keyID })
}

// VerifySignature implements oidc.KeySet. loadKeyFor must have succeeded for token.
func (s *keySet) VerifySignature(_ context.Context, token string) ([]byte, error) {
	signed, err := parseSignedToken(token)
	if err != nil {
		return nil, err
	}
	return s.latest.Load().verifySignature(signed)
}

func (r *fetchResult) verifySignature(signed *jose.JSONWebSignature) ([]byte, error) {
	header := signed.Signatures[0].Header
	for _, key := range r.keys {
		if header.KeyID != "" && key.KeyID != header.KeyID {
			continue
		}
		if payload, err := signed.Verify(key); err == nil {
			return payload, nil
		}
	}
	return nil, errors.New("no key of the provider matches")
}

// refreshKeys waits until minFetchInterval has passed, since a refusal would reject the first tokens of a new key.
func (s *keySet) refreshKeys(ctx context.Context) {
	previous := s.latest.Load()
	if previous != nil {
		time.Sleep(minFetchInterval - time.Since(previous.time))
	}
	keys, err := s.fetchKeys(ctx)
	if err != nil && previous != nil {
		keys = previous.keys
	}
	s.latest.Store(&fetchResult{keys: keys, err: err, time: time.Now()})
}

func (s *keySet) fetchKeys(ctx context.Context) (keys []jose.JSONWebKey, _ error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	client := &http.Client{CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("more than 10 redirects")
		}
		return checkSecureURL(r.URL.String())
	}}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), s.issuer)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		KeysURL string `json:"jwks_uri"`
	}
	if err := provider.Claims(&metadata); err != nil {
		return nil, err
	}
	document, err := downloadKeySet(ctx, client, metadata.KeysURL)
	if err != nil {
		return nil, fmt.Errorf("jwks_uri %w", err)
	}
	for encoded := range rawjson.Elements(rawjson.Get(document, "keys")) {
		var key jose.JSONWebKey
		err := key.UnmarshalJSON(encoded)
		if err == nil && key.IsPublic() && key.Use != "enc" { // RFC 7517 section 5: ignore a key of an unknown type
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func downloadKeySet(ctx context.Context, client *http.Client, url string) ([]byte, error) {
	if err := checkSecureURL(url); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // the next fetch is minutes away
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	document, err := io.ReadAll(io.LimitReader(response.Body, maxKeySetSize))
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !rawjson.Valid(document) || rawjson.Get(document, "keys") == nil {
		return nil, fmt.Errorf("%s gave status %d and no key set of at most %d bytes", url, response.StatusCode, maxKeySetSize)
	}
	return document, nil
}
