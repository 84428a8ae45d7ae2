package config

import (
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/server/httpauth"
)

var oidcKeys = []string{"issuer", "audience", "rolesClaim", "resource", "scopes"}

// readOIDC reads http.oidc. A variable that is unset fails only serve --http, so that other commands still run.
func (f *File) readOIDC(h *HTTP, section *document.Value) {
	h.OIDC = &httpauth.OIDC{}
	x := expander{file: f}
	for _, member := range f.ReadMembers(section) {
		switch member.Key {
		case "issuer":
			h.OIDC.Issuer = x.expand(f.ReadString(member))
		case "audience":
			h.OIDC.Audience = x.expand(f.ReadString(member))
		case "rolesClaim":
			h.OIDC.RolesClaim = f.ReadString(member)
		case "resource":
			h.OIDC.Resource = x.expand(f.ReadString(member))
		case "scopes":
			h.OIDC.Scopes = f.ReadScalars(member)
		default:
			f.RejectUnknownKey(member, oidcKeys)
		}
	}
	if x.failure != "" {
		f.Warnf(section, "cannot be used: %s", x.failure)
		h.OIDC = &httpauth.OIDC{}
	} else if err := h.OIDC.Check(); err != nil {
		f.Errorf(section, "is invalid: %v", err)
	}
}
