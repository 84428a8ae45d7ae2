package mcpserver

import (
	"context"
	"strings"
	"sync"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/policy"
)

const (
	// list_changed is sent after debounceDelay without a further change. Changes stop postponing it after maxDebounceDelay.
	debounceDelay    = 300 * time.Millisecond
	maxDebounceDelay = 3 * time.Second

	maxTrackedDescriptions = 256
)

// A toolListNotifier tracks the descriptions that clients have received, and sends one list_changed when any of them is
// stale. An unnecessary notification would invalidate the prompt cache of some clients.
type toolListNotifier struct {
	mu              sync.Mutex
	listeners       []func()                   // each sends list_changed to the clients of one SDK server
	sent            map[sentDescription]string // to the id of one session that received it
	debounceTimer   *time.Timer                // nil unless a change is pending
	firstChangeTime time.Time                  // of the pending changes
}

type sentDescription struct {
	caller, text, directTools string
	roles                     string // those of the request, joined with NUL
}

func newSentDescription(ctx context.Context, caller, text string, directTools []*mcp.Tool) sentDescription {
	encoded, _ := jsonv1.Marshal(directTools) // their schemas are valid JSON
	return sentDescription{caller, text, string(encoded), strings.Join(policy.RolesFromContext(ctx), "\x00")}
}

// injectDescription is SDK middleware that sets the description of execute in each tools/list result. Building the
// description can wait for upstream servers, so it is done here, where it delays no other request.
func (s *Server) injectDescription(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		for i, tool := range list.Tools {
			if tool.Name != toolName {
				continue
			}
			scope := s.resolveScope(ctx, request.GetSession().(*mcp.ServerSession), request.GetExtra())
			if mcp.HasParams(request) {
				scope.sessionID = resolveSessionID(encodeMeta(request.GetParams().GetMeta()), scope.sessionID)
			}
			described := *tool
			described.Description, err = s.Host.Describe(ctx, scope.caller, scope.sessionID)
			if err != nil {
				return nil, err
			}
			direct := s.listDirectTools(ctx, scope.caller, scope.sessionID)
			s.toolList.trackDescription(newSentDescription(ctx, scope.caller, described.Description, direct), scope.sessionID)
			list.Tools[i] = &described
			list.Tools = append(list.Tools, direct...)
			list.CacheScope = "private"
		}
		return list, nil
	}
}

// NotifyToolsChanged schedules a debounced list_changed notification, which is sent only if a client's description is stale.
func (s *Server) NotifyToolsChanged() {
	n := &s.toolList
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case s.IsClosed():
	case n.debounceTimer == nil:
		n.firstChangeTime = time.Now()
		n.debounceTimer = time.AfterFunc(debounceDelay, s.notifyIfStale)
	case time.Since(n.firstChangeTime) < maxDebounceDelay:
		wasPending := n.debounceTimer.Stop()
		if wasPending {
			n.debounceTimer.Reset(debounceDelay)
		}
	}
}

func (s *Server) notifyIfStale() {
	n := &s.toolList
	n.mu.Lock()
	sent := n.sent
	listeners := n.listeners
	n.sent = nil
	n.debounceTimer = nil
	n.mu.Unlock()

	if !s.isAnyDescriptionStale(sent) {
		for description, sessionID := range sent {
			n.trackDescription(description, sessionID)
		}
	} else if !s.IsClosed() {
		for _, notify := range listeners {
			notify()
		}
	}
}

// isAnyDescriptionStale also returns true if sent is empty or full, because clients may then hold untracked descriptions.
func (s *Server) isAnyDescriptionStale(sent map[sentDescription]string) bool {
	if len(sent) == 0 || len(sent) == maxTrackedDescriptions {
		return true
	}
	for description, sessionID := range sent {
		ctx := policy.WithRoles(s.shutdownCtx, strings.Split(description.roles, "\x00"))
		current, err := s.Host.Preview(ctx, description.caller, sessionID)
		direct := s.listDirectTools(ctx, description.caller, sessionID)
		if err != nil || newSentDescription(ctx, description.caller, current, direct) != description {
			return true
		}
	}
	return false
}

func (n *toolListNotifier) trackDescription(description sentDescription, sessionID string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sent == nil {
		n.sent = map[sentDescription]string{}
	}
	if len(n.sent) < maxTrackedDescriptions {
		n.sent[description] = sessionID
	}
}

func (n *toolListNotifier) addListener(notify func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners = append(n.listeners, notify)
}

func (n *toolListNotifier) stopTimer() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.debounceTimer != nil {
		n.debounceTimer.Stop()
	}
}
