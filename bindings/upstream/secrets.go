package upstream

import (
	"slices"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/redact"
)

// maxRedactedTokens is how many of a server's most recent OAuth tokens are redacted.
const maxRedactedTokens = 32

// recordTokens adds a server's current OAuth tokens to the redacted secrets.
func (p *Pool) recordTokens(server string, tokens []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := p.tokens[server]
	for _, token := range tokens {
		if token != "" { // A token that is still in use moves to the end.
			kept = append(slices.DeleteFunc(kept, func(other string) bool { return other == token }), token)
		}
	}
	p.tokens[server] = slices.Delete(kept, 0, max(len(kept)-maxRedactedTokens, 0))
	p.updateRedactor()
}

// updateRedactor passes the secrets of all servers to the redactor. The caller holds p.mu, or is New.
func (p *Pool) updateRedactor() {
	byServer := map[string]bindings.Secrets{}
	for _, s := range p.servers {
		masked := slices.Concat(s.Secrets, []string{redact.EncodePassword(s.OAuth.ClientSecret)}, p.tokens[s.Name])
		byServer[s.Name] = bindings.Secrets{Masked: masked, Private: s.Private()}
	}
	p.redactor.Set(byServer)
}
