package upstream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A legacy server keeps one list of roots for a connection. So once a server has asked for roots, sessions share an
// instance only if their roots are equal. In this package, roots are a JSON array in a string, or "" if there are none.

const methodListRoots = "roots/list"

// hasDirectoryArgument reports whether the command line ends in a directory. Roots would replace that directory, and so
// give the server access that its configuration withholds.
func (c *Config) hasDirectoryArgument() bool {
	if len(c.Args) == 0 || c.Args[len(c.Args)-1] == "" {
		return false
	}
	path := c.Args[len(c.Args)-1]
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		info, err := os.Stat(path)
		if err != nil {
			return filepath.Ext(path) == "" // It may be a directory in a container, or one that is not mounted now.
		}
		return info.IsDir()
	}
	info, err := os.Stat(filepath.Join(c.Dir, path))
	return err == nil && info.IsDir()
}

func formatRootsResult(roots string) []byte {
	return fmt.Appendf(nil, `{"roots":%s}`, cmp.Or(roots, "[]"))
}

// fetchRoots returns the roots of the client of call. It blocks.
func (s *server) fetchRoots(ctx context.Context, call *callState) string {
	if call.ListRoots == nil {
		return ""
	}
	roots, err := call.ListRoots(ctx)
	if err != nil && ctx.Err() == nil {
		s.log(slog.LevelWarn, "the client did not list its roots", "error", err)
	}
	if err != nil || len(roots) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(roots, jsontext.AllowInvalidUTF8(true)) // A Root has only strings.
	return string(encoded)
}

func (call *callState) hasUnknownRoots() bool { return call.ListRoots != nil && !call.hasFetchedRoots }

// routeAfterFetchingRoots routes call when the roots of its run are known. The calls of a run keep their order.
func (s *server) routeAfterFetchingRoots(call *callState) {
	queue, isFetching := s.awaitingRoots[call.Run]
	if s.awaitingRoots == nil {
		s.awaitingRoots = map[string][]*callState{}
	}
	s.awaitingRoots[call.Run] = append(queue, call)
	if isFetching {
		return
	}
	s.runInBackground(call, func(ctx context.Context) {
		roots := s.fetchRoots(ctx, call)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		queue := s.awaitingRoots[call.Run]
		delete(s.awaitingRoots, call.Run)
		for _, queued := range queue {
			queued.roots = roots
			queued.hasFetchedRoots = !call.completed // Otherwise the fetch may have been cancelled.
			if !queued.completed {
				s.routeCall(queued)
			}
		}
	})
}

// formatPrivateKey returns the instance.key of an instance whose roots have changed. No other session may join it,
// since a server that rejects new roots keeps the old ones.
func formatPrivateKey(session string) string { return "session " + session }

// findInstanceForRoots returns the running instance for a call with roots on a shared server, or nil.
// If the session's roots have changed, it keeps an instance that no other session has used.
func (s *server) findInstanceForRoots(call *callState) *instance {
	privateKey := formatPrivateKey(call.Session)
	for _, key := range []string{privateKey, call.roots} {
		if i, ok := s.keyedInstances.Peek(key); ok {
			return i
		}
	}
	for _, i := range s.keyedInstances.Values() {
		if !i.users.hasOtherID(call.Session) {
			s.keyedInstances.Remove(i.key)
			s.addKeyedInstance(privateKey, i)
			return i
		}
	}
	return nil
}

// handleRootsRequest answers a legacy server's roots/list.
func (c *connection) handleRootsRequest(id string) {
	s := c.server
	s.usesRoots = true
	if !c.hasCalls && !c.roots.hasAnswered {
		s.asksRootsAtStartup = true
	}
	calls := slices.DeleteFunc(c.listOpenCalls(), func(call *callState) bool { return !call.hasUnknownRoots() })
	if len(calls) == 0 {
		c.answerRootsRequest(id)
		return
	}
	// These calls were sent before the server was known to use roots.
	s.pool.tasks.Go(func() {
		rootsByRun := map[string]string{}
		for _, call := range calls {
			if _, found := rootsByRun[call.Run]; !found {
				rootsByRun[call.Run] = s.fetchRoots(c.ctx, call)
			}
		}
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		for _, call := range calls {
			call.roots = rootsByRun[call.Run]
			call.hasFetchedRoots = true
		}
		c.adoptRootsOfOpenCalls()
		c.answerRootsRequest(id)
	})
}

// adoptRootsOfOpenCalls gives the instance of c the roots of its open calls, if they all have the same.
// Sessions with other roots then get another instance.
func (c *connection) adoptRootsOfOpenCalls() {
	s := c.server
	i := c.owner
	calls := c.listOpenCalls()
	if len(calls) == 0 || i.detached {
		return
	}
	roots := calls[0].roots
	canAdopt := !slices.ContainsFunc(calls, func(call *callState) bool { return call.hasUnknownRoots() || call.roots != roots })
	if canAdopt && i == s.sharedInstance && roots != "" {
		canAdopt = !s.keyedInstances.Contains(roots)
		if canAdopt {
			s.sharedInstance = nil
			s.addKeyedInstance(roots, i)
		}
	}
	if canAdopt {
		i.roots = roots
		c.roots.applied = roots
		return
	}
	for _, call := range calls {
		call.addNotice(fmt.Sprintf("Server %q asked for roots while sessions with different roots were using it, so it got none. If this call needed them, try again.", s.Name))
	}
}

func (c *connection) answerRootsRequest(id string) {
	c.roots.hasAnswered = true
	c.roots.answered = c.owner.roots
	c.sendResponse(id, methodListRoots, formatRootsResult(c.owner.roots), nil)
}
