package upstream

import (
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/transport"
)

// A credentialSource supplies the credentials of one server's requests.
type credentialSource interface {
	transport.TokenSource
	Close()
}

// newCredentialSource returns nil for a server that has only its configured headers.
func (s *server) newCredentialSource() credentialSource {
	onSecret := func(tokens ...string) { s.pool.recordTokens(s.Name, tokens) }
	if s.HeadersHelper != "" {
		return oauth.NewHelperCredentials(oauth.Helper{Command: s.HeadersHelper, Directory: s.Dir, Server: s.Name, URL: s.URL}, onSecret)
	}
	settings, err := s.buildLoginSettings(s.pool.options.LoginDir)
	switch {
	case err != nil:
		return nil
	case s.OAuth.ClientCredentials:
		return oauth.NewClientCredentials(settings, onSecret)
	}
	settings.FormatAdvice = s.pool.options.FormatLoginAdvice
	return oauth.NewTokens(settings, onSecret)
}
