package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxServerRequests = 256 // pending requests of one connection to a legacy server

	// attributionTimeout is how long an ambiguous request waits until only one session has pending calls.
	attributionTimeout = 5 * time.Second
	// abandonedCallLifetime is how long a cancelled call is assumed to keep running on the server.
	abandonedCallLifetime = time.Minute
)

var errUnattributed = errors.New("the request cannot be attributed to one session")

// recentSessions holds the last two distinct sessions that were recorded, which is enough for hasOtherSession.
type recentSessions [2]struct {
	session string
	at      time.Time
}

func (r *recentSessions) recordSession(session string) {
	if r[0].session != session {
		r[1] = r[0]
	}
	r[0].session = session
	r[0].at = time.Now()
}

// hasOtherSession reports whether a different session was recorded within abandonedCallLifetime.
func (r *recentSessions) hasOtherSession(session string) bool {
	for _, entry := range r {
		if entry.session != session && time.Since(entry.at) < abandonedCallLifetime {
			return true
		}
	}
	return false
}

// An idSet holds enough of a set of caller or session ids for hasOtherID.
type idSet struct {
	first string
	size  int // at most 2
}

func (s *idSet) addID(id string) {
	if s.size == 0 {
		s.first = id
		s.size = 1
	} else if s.first != id {
		s.size = 2
	}
}

func (s *idSet) hasOtherID(id string) bool { return s.size > 1 || s.size == 1 && s.first != id }

// recordFinishedCall notes that the server may still send a request because of call.
func (c *connection) recordFinishedCall(call *callState) {
	if !call.wasPrompted {
		c.unpromptedCallers.addID(call.Caller)
	}
}

// listOpenCalls returns the calls that the server is working on, newest first.
func (c *connection) listOpenCalls() []*callState {
	var calls []*callState
	for _, request := range c.pending.All() {
		if request.call != nil {
			calls = append(calls, request.call)
		}
	}
	for _, call := range c.taskCalls {
		calls = append(calls, call)
	}
	slices.SortFunc(calls, func(a, b *callState) int { return int(b.id - a.id) })
	return calls
}

// identifyOriginatingCall reports whether a task id or an HTTP stream identifies the origin of m.
// call is nil if that origin is not an open call.
func (c *connection) identifyOriginatingCall(m transport.Message) (call *callState, isIdentified bool) {
	if taskID := rawjson.Get(rawjson.Get(rawjson.Get(m.Params, "_meta"), relatedTaskKey), "taskId"); taskID != nil {
		return c.taskCalls[rawjson.Text(taskID)], true
	}
	request := c.pending.Get(m.StreamRequestID)
	return request.call, m.StreamRequestID != 0 && request.method != methodTaskResult
}

// handleRequestForClient forwards a legacy server's elicitation or sampling request to the session that caused it.
// Unless the origin is identified, any open call may be it, and the request is forwarded only if all of them belong to
// one session. A finished call may be the origin too, so no other caller may have one that sent no request.
func (c *connection) handleRequestForClient(method string, m transport.Message) {
	id := string(m.ID)
	params := bytes.Clone(m.Params)
	if len(c.serverRequests) >= maxServerRequests || c.serverRequests[id] != nil {
		c.sendResponse(id, method, nil, errors.New("too many requests are pending"))
		return
	}
	origin, isIdentified := c.identifyOriginatingCall(m)
	var calls []*callState
	if !isIdentified {
		calls = c.listOpenCalls()
	} else if origin != nil {
		calls = []*callState{origin}
	}
	abandoned := c.abandonedBy
	ctx, cancel := context.WithCancel(c.ctx)
	if c.serverRequests == nil {
		c.serverRequests = map[string]context.CancelFunc{}
	}
	c.serverRequests[id] = cancel
	s := c.server
	s.pool.tasks.Go(func() {
		defer cancel()
		if !isIdentified {
			calls = c.findOriginatingCalls(ctx, calls, abandoned)
		}
		var result []byte
		err := errUnattributed
		if len(calls) > 0 {
			result, err = s.forwardToClient(ctx, method, params, calls...)
		} else {
			s.log(slog.LevelWarn, "refused a request that cannot be attributed to one session", "method", method)
		}
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		delete(c.serverRequests, id)
		c.sendResponse(id, method, result, err)
	})
}

// sendResponse answers the server's request id. A failed elicitation counts as dismissed.
func (c *connection) sendResponse(id, method string, result []byte, err error) {
	switch {
	case err == nil:
		c.sendOneWay("", `"id":%s,"result":%s`, id, result)
	case method == methodElicit:
		c.sendOneWay("", `"id":%s,"result":%s`, id, cancelledResult)
	default:
		c.sendOneWay("", `"id":%s,"error":{"code":%d,"message":%s}`, id, jsonrpc.CodeInternalError, rawjson.AppendQuoted(nil, err.Error()))
	}
}

// findOriginatingCalls returns the open calls of the only session that can have caused a request, or nil. The
// originating call cannot get its response before the request does, so each candidate that gets one is eliminated.
func (c *connection) findOriginatingCalls(ctx context.Context, candidates []*callState, abandoned recentSessions) []*callState {
	s := c.server
	advice := "If it was for this call, try again."
	for deadline := time.Now().Add(attributionTimeout); ; {
		s.mu.Lock()
		candidates = slices.DeleteFunc(candidates, func(call *callState) bool { return call.completed && !call.abandoned })
		live := slices.DeleteFunc(slices.Clone(candidates), func(call *callState) bool { return call.completed })
		unprompted := c.unpromptedCallers
		s.mu.Unlock()
		if len(live) == 0 {
			return nil
		}
		if !slices.ContainsFunc(live, func(call *callState) bool { return !unprompted.hasOtherID(call.Caller) }) {
			advice = `Other callers use it too, so its questions reach a session only if it is configured with "scope": "session".`
			break
		}
		session := live[0].Session
		isSingleSession := !slices.ContainsFunc(candidates, func(call *callState) bool { return call.Session != session })
		if isSingleSession && !abandoned.hasOtherSession(session) {
			return live
		}
		if isSingleSession || time.Now().After(deadline) || !sleep.For(ctx, 10*time.Millisecond) {
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range candidates {
		call.addNotice(fmt.Sprintf("Server %q asked a question while several sessions were using it, so nobody was asked. %s", s.Name, advice))
	}
	return nil
}
