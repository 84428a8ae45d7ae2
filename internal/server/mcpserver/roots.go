package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/run"
)

// listRootsTimeout bounds the wait for a legacy client that declares roots and does not answer.
const listRootsTimeout = 5 * time.Second

// A rootsCache holds the client's roots for one run. It is filled only if the run calls a server that uses roots.
type rootsCache struct {
	mu          sync.Mutex
	isFilled    bool
	changeCount uint64 // Server.rootsChangeCount before the request
	roots       []run.Root
	err         error
}

// listRoots is the run.Request.ListRoots of r.
//
//nolint:staticcheck // Roots are deprecated, but servers use them.
func (s *Server) listRoots(ctx context.Context, r *trackedRun) ([]run.Root, error) {
	cache := &r.roots
	cache.mu.Lock()
	defer cache.mu.Unlock()
	changeCount := s.rootsChangeCount.Load()
	if cache.isFilled && cache.changeCount == changeCount {
		return cache.roots, cache.err
	}
	ctx, cancel := s.WithShutdown(ctx)
	defer cancel()
	result, err := sendClientRequest[*mcp.ListRootsResult](ctx, r, &mcp.ListRootsParams{})
	cache.isFilled = ctx.Err() == nil
	cache.changeCount = changeCount
	cache.roots = nil
	cache.err = err
	if err != nil {
		return nil, err
	}
	for _, root := range result.Roots {
		if root != nil {
			cache.roots = append(cache.roots, run.Root{URI: root.URI, Name: root.Name})
		}
	}
	return cache.roots, nil
}

// countRootsChanges is SDK middleware that outdates the rootsCache of every run when a client's roots change.
func (s *Server) countRootsChanges(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/roots/list_changed" {
			s.rootsChangeCount.Add(1)
		}
		return next(ctx, method, request)
	}
}
