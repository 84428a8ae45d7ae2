package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/lru"
	"github.com/codemode/codemode/limits"
)

// An httpSession is the session of a legacy client on Streamable HTTP.
type httpSession struct {
	requestScope
	sdkSession  *mcp.ServerSession
	client      clientFeatures
	directCalls inFlightCalls

	// sessionTable.mu guards these.
	openRequestCount int // including streams
	lastUsed         time.Time
	idleTimer        *time.Timer
}

func (s *httpSession) isInUse() bool { return s.openRequestCount > 0 }

// A sessionTable holds sessions by caller, so a caller cannot use another caller's session id. It enforces
// limits.sessions and limits.sessionIdle itself, because the SDK does not see direct calls.
type sessionTable struct {
	limits *limits.Limits

	mu       sync.Mutex
	byCaller map[string]*lru.Table[string, *httpSession] // the inner key is the session id; no table is empty
}

func newSessionTable(l *limits.Limits) *sessionTable {
	return &sessionTable{limits: l, byCaller: map[string]*lru.Table[string, *httpSession]{}}
}

// registerOnInitialize is SDK middleware that adds a session when its initialize request arrives.
func (t *sessionTable) registerOnInitialize(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		sdkSession := request.GetSession().(*mcp.ServerSession)
		params, isInitialize := request.GetParams().(*mcp.InitializeParams)
		if isInitialize && sdkSession.ID() != "" && sdkSession.InitializeParams() == nil {
			session := &httpSession{
				requestScope: ctx.Value(requestScopeKey{}).(requestScope),
				sdkSession:   sdkSession,
				client:       newClientFeatures(params.Capabilities, false),
			}
			if err := t.add(session); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}

// add stores session. If its caller is at limits.sessions, add closes the caller's least recently used idle session,
// or returns an error if all are in use.
func (t *sessionTable) add(session *httpSession) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	sessions := t.byCaller[session.caller]
	if sessions == nil {
		sessions = lru.New[string]((*httpSession).isInUse)
	}
	if sessions.Len() >= t.limits.Sessions {
		_, oldest, found := sessions.FindOldestIdle()
		if !found {
			return fmt.Errorf("this caller already has %d sessions in use (limits.sessions)", sessions.Len())
		}
		t.closeLocked(oldest)
	}
	sessions.Add(session.sdkSession.ID(), session)
	t.byCaller[session.caller] = sessions
	session.lastUsed = time.Now()
	session.idleTimer = time.AfterFunc(t.limits.SessionIdle, func() { t.closeIfIdle(session) })
	return nil
}

// acquire returns caller's session with sessionID, or nil. The session is in use until release is called.
func (t *sessionTable) acquire(caller, sessionID string) *httpSession {
	t.mu.Lock()
	defer t.mu.Unlock()
	sessions := t.byCaller[caller]
	if sessions == nil {
		return nil
	}
	session, found := sessions.Peek(sessionID)
	if found {
		session.openRequestCount++
	}
	return session
}

func (t *sessionTable) release(session *httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	session.openRequestCount--
	session.lastUsed = time.Now()
	if sessions := t.byCaller[session.caller]; sessions != nil {
		sessions.Get(session.sdkSession.ID()) // Get marks it as the most recently used.
	}
}

// closeIfIdle closes session if it has been unused for limits.sessionIdle, and otherwise restarts its idleTimer.
func (t *sessionTable) closeIfIdle(session *httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	remaining := t.limits.SessionIdle - time.Since(session.lastUsed)
	switch {
	case session.sessionCtx.Err() != nil: // already closed
	case session.isInUse():
		session.idleTimer.Reset(t.limits.SessionIdle)
	case remaining > 0:
		session.idleTimer.Reset(remaining)
	default:
		t.closeLocked(session)
	}
}

func (t *sessionTable) closeSession(session *httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closeLocked(session)
}

func (t *sessionTable) closeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, sessions := range t.byCaller {
		for _, session := range sessions.Values() {
			t.closeLocked(session)
		}
	}
}

// closeLocked removes session and cancels its runs. It is idempotent. t.mu must be held.
func (t *sessionTable) closeLocked(session *httpSession) {
	if sessions := t.byCaller[session.caller]; sessions != nil {
		sessions.Remove(session.sdkSession.ID())
		if sessions.Len() == 0 {
			delete(t.byCaller, session.caller)
		}
	}
	session.idleTimer.Stop()
	session.cancelSession()
	go session.sdkSession.Close() // Close blocks until the cancelled calls have returned.
}

func (t *sessionTable) count() (total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, sessions := range t.byCaller {
		total += sessions.Len()
	}
	return total
}
