// Package oauth implements OAuth login to MCP servers, and stores and refreshes the tokens.
//
// login.go runs the authorization code flow through the SDK, and callback.go receives its redirect. store.go persists
// the result. tokens.go supplies access tokens to connections, and refresh.go refreshes them.
// discovery.go reads the metadata. credentials.go supplies headers without a person: by the client credentials
// grant (clientcredentials.go) or from a command (helper.go).
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
)

const (
	recordVersion  = 1
	requestTimeout = 30 * time.Second
	refreshLead    = time.Minute // upper bound on how long before its expiry a token is refreshed
)

// Options are the user's OAuth settings. All are optional. upstream.OAuth has the same fields.
type Options struct {
	Disabled     bool // the server takes no login
	ClientID     string
	ClientSecret string
	Scopes       []string
	CallbackPort int
	RedirectURL  string

	ClientCredentials bool
}

// Settings identify the server that a login is for.
type Settings struct {
	Dir    string // directory of the login files; empty disables storage
	Server string // its name in the configuration
	URL    string
	Header http.Header // configured for the server, and sent only to its origin
	Options

	FormatAdvice func() string // if set, says how to log in, in place of the command
}

// storedLogin is the content of a login file. Its tokens are sent only to that server and to the endpoints of their
// issuer.
type storedLogin struct {
	Version int    `json:"version"`
	Server  string `json:"server"`

	Issuer        string           `json:"issuer,omitempty"`
	TokenURL      string           `json:"tokenEndpoint,omitempty"`
	RevocationURL string           `json:"revocationEndpoint,omitempty"`
	Resource      string           `json:"resource,omitempty"`
	ClientID      string           `json:"clientId,omitempty"`
	ClientSecret  string           `json:"clientSecret,omitempty"` // from registration; a configured one is not copied
	AuthStyle     oauth2.AuthStyle `json:"authStyle,omitzero"`

	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	RefreshAt    time.Time `json:"refreshAt,omitzero"` // shortly before the access token expires
	Scopes       []string  `json:"scopes,omitempty"`

	// Challenge is the last WWW-Authenticate header that the stored token could not satisfy. The next login uses it.
	Challenge []string `json:"challenge,omitempty"`
}

// setToken stores token, and schedules its refresh for refreshLead or a tenth of its lifetime before it expires,
// whichever is shorter.
func (r *storedLogin) setToken(token *oauth2.Token) {
	r.AccessToken = token.AccessToken
	r.RefreshAt = token.Expiry
	if token.RefreshToken != "" {
		r.RefreshToken = token.RefreshToken
	}
	if !token.Expiry.IsZero() {
		r.RefreshAt = token.Expiry.Add(-min(refreshLead, time.Until(token.Expiry)/10))
	}
}

// getFilePath returns the login file's path. It depends on URL, so a server name that is reused for another URL does
// not inherit the tokens.
func (s *Settings) getFilePath() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Server, s.URL, s.ClientID))
	return filepath.Join(s.Dir, hex.EncodeToString(sum[:16])+".json")
}

// loadLogin reads the login file. A missing or corrupt file gives an empty value, since a new login fixes both. An
// unreadable file or a later format version is an error, so that the file is not overwritten.
func (s *Settings) loadLogin() (storedLogin, error) {
	data, err := os.ReadFile(s.getFilePath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return storedLogin{}, fmt.Errorf("its login cannot be read: %w", err)
	}
	// Decode the version alone first: a later format may change the types of other fields.
	var header struct {
		Version int `json:"version"`
	}
	err = json.Unmarshal(data, &header)
	if err == nil && header.Version > recordVersion {
		return storedLogin{}, fmt.Errorf("its login has version %d, and this codemode reads version %d: upgrade codemode, or run `codemode logout %s`",
			header.Version, recordVersion, quoteForShell(s.Server))
	}
	var r storedLogin
	err = json.Unmarshal(data, &r)
	if err == nil && r.Version == recordVersion {
		return r, nil
	}
	return storedLogin{}, nil
}

// withFileLock runs change while it holds the inter-process lock on the login file.
func (s *Settings) withFileLock(ctx context.Context, change func() error) error {
	if s.Dir == "" {
		return errors.New("no login directory is configured")
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.getFilePath() + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another codemode to finish with the login: %w", err)
	}
	defer lock.Close()
	return change()
}

// saveLogin replaces the login file. The caller must hold the file lock.
func (s *Settings) saveLogin(r storedLogin) error {
	if _, err := s.loadLogin(); err != nil {
		return err
	}
	r.Version = recordVersion
	r.Server = s.Server
	data, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return atomicfile.Write(s.getFilePath(), append(data, '\n'))
}
