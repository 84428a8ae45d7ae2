package codemode

import (
	"context"
	"maps"
	"slices"

	"github.com/codemode/codemode/internal/server"
	"github.com/codemode/codemode/internal/server/httpauth"
)

// Reload applies the Servers, APIs, Tools, Permissions, Callers, Budget and Pin of options, and ignores its other fields.
// After an error nothing has changed.
//
// Sessions stay, and so does each server whose configuration is equal. A run in flight keeps the servers that it
// started with, and gets the new rules from its next call on.
func (h *Host) Reload(options Options) error {
	hostOptions, err := options.toHostOptions()
	if err != nil {
		return err
	}
	return h.host.Reload(hostOptions)
}

// followUpdates applies each of updates to service until stop is called.
func (h *Host) followUpdates(service *server.Service, mode server.Mode, updates <-chan ServeOptions) (stop func()) {
	if updates == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case update, isOpen := <-updates:
				if !isOpen {
					return
				}
				h.applyUpdate(service, mode, update)
			}
		}
	}()
	return cancel
}

func (h *Host) applyUpdate(service *server.Service, mode server.Mode, update ServeOptions) {
	h.host.AddSecrets(slices.Collect(maps.Values(update.Tokens)))
	if update.OIDC != nil {
		h.host.DeclareSeveralCallers()
	}
	for caller := range update.Tokens {
		h.host.AddCaller(caller)
	}
	revokedCallers, err := service.SetAccess(update.Tokens, (*server.OIDC)(update.OIDC), update.AllowedHosts, update.AllowedOrigins)
	if err != nil {
		h.host.Logger().Error("the tokens were not replaced", "error", err)
	}
	if mode == server.HTTP { // a stdio client needs no token
		h.host.RevokeRuns(func(caller string) bool { return slices.Contains(revokedCallers, httpauth.GetGrantName(caller)) })
	}
}
