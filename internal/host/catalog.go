package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/search"
)

// Describe returns the description of the execute tool for a session, and records that a model was given it:
// the first result of a new session says how the tools have changed since.
func (h *Host) Describe(ctx context.Context, caller, sessionID string) (string, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (string, error) {
		snapshot := tools.AwaitStartup(ctx)
		if tools.described.Len() == 0 {
			h.logUnmatchedPins(snapshot)
		}
		tools.described.Add(caller, snapshot.Common)
		return h.describeTools(caller, snapshot.Catalog)
	})
}

func (h *Host) logUnmatchedPins(snapshot *bindings.Snapshot) {
	for _, pin := range h.description.Load().pin {
		if len(snapshot.MatchPin(pin)) == 0 {
			h.log.Warn("a pin matches no tool that is known", "pin", pin)
		}
	}
}

// Preview returns the text of Describe for a person, without recording that a model was given it.
func (h *Host) Preview(ctx context.Context, caller, sessionID string) (string, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (string, error) {
		return h.describeTools(caller, tools.AwaitStartup(ctx).Catalog)
	})
}

// GetCatalog returns the tools of a session.
func (h *Host) GetCatalog(ctx context.Context, caller, sessionID string) (*catalog.Catalog, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (*catalog.Catalog, error) {
		return tools.AwaitStartup(ctx).Catalog, nil
	})
}

// Search finds tools as search() does in a script.
func (h *Host) Search(ctx context.Context, caller, sessionID string, query search.Query) (search.Result, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (search.Result, error) {
		return tools.AwaitStartup(ctx).Index().SearchWithUsage(query, h.getSearchUsage(caller))
	})
}

// Types returns a .d.ts file that declares what the scripts of a session can use.
func (h *Host) Types(ctx context.Context, caller, sessionID string) (string, error) {
	return withTools(ctx, h, caller, sessionID, func(tools *toolSet) (string, error) {
		return tools.AwaitStartup(ctx).FormatDeclarations(h.resultTypes.ForCaller(caller)), nil
	})
}

// withTools calls use with the tools of a session. An empty sessionID means the host's default session.
func withTools[T any](ctx context.Context, h *Host, caller, sessionID string, use func(*toolSet) (T, error)) (zero T, _ error) {
	tools, release, err := h.acquireTools(ctx, caller, cmp.Or(sessionID, h.defaultSession))
	if err != nil {
		return zero, err
	}
	defer release()
	return use(tools)
}

// Lookup waits until the tools of server are known, and returns one of them.
func (h *Host) Lookup(ctx context.Context, server, tool string) (*catalog.Entry, error) {
	tools, release, err := h.acquireOwnTools(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	snapshot, err := tools.Await(ctx, server)
	if err != nil {
		return nil, err
	}
	entry := snapshot.Lookup(server, tool)
	if entry == nil {
		return nil, errors.New(tools.FormatNotFound(server, tool))
	}
	return entry, nil
}
