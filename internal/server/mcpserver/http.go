package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/server/httpbody"
	"github.com/codemode/codemode/run"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"

	connectionHeader = "Codemode-Connection" // a key of Server.connections, which the transport adds to a request
)

// An HTTPTransport serves Streamable HTTP to clients of both eras. It does not check tokens, Host or Origin.
type HTTPTransport struct {
	server *Server

	// One SDK handler cannot serve both eras: the legacy one is stateful and the modern one is stateless.
	legacyHandler, modernHandler http.Handler

	supportedVersions map[string]bool // the accepted values of versionHeader, including ""
	sessions          *sessionTable
}

// NewHTTPTransport returns a transport for s. Its streams end when s is closed.
func (s *Server) NewHTTPTransport() *HTTPTransport {
	t := &HTTPTransport{server: s, supportedVersions: map[string]bool{"": true}, sessions: newSessionTable(&s.Limits)}
	for _, version := range mcp.SupportedProtocolVersions() {
		t.supportedVersions[version] = true
	}
	sdkServer := s.newSDKServer()
	sdkServer.AddReceivingMiddleware(restoreRoles, t.sessions.registerOnInitialize)
	newHandler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdkServer }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			PropagateRequestCancellation: stateless,
			DisableLocalhostProtection:   true, // Package httpauth checks the Host header.
			MaxRequestBodyBytes:          -1,   // ServeRequest applies MaxMessageSize.
		})
	}
	t.legacyHandler = newHandler(false)
	t.modernHandler = newHandler(true)
	return t
}

// CloseSessions closes every session and cancels its runs.
func (t *HTTPTransport) CloseSessions() { t.sessions.closeAll() }

// CountSessions returns the number of open sessions. Only legacy clients have them.
func (t *HTTPTransport) CountSessions() int { return t.sessions.count() }

// ServeRequest handles one request from the authenticated caller.
func (t *HTTPTransport) ServeRequest(w http.ResponseWriter, r *http.Request, caller string) {
	body, status, err := httpbody.Read(w, r, MaxMessageSize(t.server.Limits))
	if err != nil {
		if status == http.StatusRequestEntityTooLarge {
			err = fmt.Errorf("%w. %w", err, t.server.Limits.SourceError())
		}
		writeInvalidRequest(w, status, rawjson.Get(body, "id"), err.Error())
		return
	}
	e, isWellFormed := parseEnvelope(body)
	sdkHandler := t.modernHandler
	scope := requestScope{caller: caller}
	var session *httpSession
	if r.Header.Get(versionHeader) < modernVersion {
		sdkHandler = t.legacyHandler
		if sessionID := r.Header.Get(sessionHeader); sessionID == "" {
			// If this is an initialize request, registerOnInitialize stores the scope in the new session.
			scope.sessionCtx, scope.cancelSession = context.WithCancel(context.Background())
		} else {
			session = t.sessions.acquire(caller, sessionID)
			if session == nil {
				writeInvalidRequest(w, http.StatusNotFound, e.id, "session not found; send initialize for a new one")
				return
			}
			defer t.sessions.release(session)
		}
	}
	if isWellFormed {
		if id, isCancellation := e.parseCancellation(); isCancellation && session != nil {
			session.directCalls.cancel(id)
		}
		if call := t.server.parseDirectCall(e); call != nil && t.canBypassSDK(r, call, session) {
			call.caller = caller
			call.trace = run.ReadTraceContext(r.Header)
			t.serveDirectCall(r.Context(), w, call, session)
			return
		}
	}
	if session != nil && r.Method == http.MethodDelete {
		defer t.sessions.closeSession(session)
		session.cancelSession() // The SDK's handler of DELETE waits for the session's calls.
	}
	ctx := context.WithValue(r.Context(), requestScopeKey{}, scope)
	if r.Method == http.MethodGet || string(e.method) == `"subscriptions/listen"` {
		var cancel func()
		ctx, cancel = t.server.WithShutdown(ctx)
		defer cancel()
	}
	if session != nil && string(e.method) == `"tools/call"` {
		// The SDK gives the handler of a legacy call the headers of its request, but not the context.
		connectionID := rand.Text()
		r.Header.Set(connectionHeader, connectionID)
		t.server.connections.Store(connectionID, ctx)
		defer t.server.connections.Delete(connectionID)
	}
	r = r.WithContext(ctx)
	setRolesHeader(r)
	r.Body = io.NopCloser(bytes.NewReader(body))
	sdkHandler.ServeHTTP(httpbody.StreamWriter{ResponseWriter: w}, r)
}

// canBypassSDK reports whether serveDirectCall can handle call. session is nil if the request has none.
func (t *HTTPTransport) canBypassSDK(r *http.Request, call *directCall, session *httpSession) bool {
	if !t.hasStandardHeaders(r, call.client.modern) {
		return false
	}
	// Only the SDK can send a legacy request on the response stream of a call.
	return call.client.modern || session != nil && !session.client.supportsAnyRequest()
}

// hasStandardHeaders reports whether the SDK is certain to accept the method and headers of r for a call of execute.
func (t *HTTPTransport) hasStandardHeaders(r *http.Request, modern bool) bool {
	joinValues := func(name string) string { return strings.Join(r.Header[name], ",") }
	accept := strings.ReplaceAll(joinValues("Accept"), " ", "")
	contentType := joinValues("Content-Type")
	version := joinValues(versionHeader)
	return r.Method == http.MethodPost &&
		r.Header["Last-Event-Id"] == nil &&
		(contentType == "application/json" || contentType == "application/json; charset=utf-8") &&
		(accept == "application/json,text/event-stream" || accept == "text/event-stream,application/json") &&
		t.supportedVersions[version] && modern == (version == modernVersion) &&
		(!modern || joinValues("Mcp-Method") == "tools/call" && joinValues("Mcp-Name") == toolName)
}

func (t *HTTPTransport) serveDirectCall(ctx context.Context, w http.ResponseWriter, call *directCall, session *httpSession) {
	if call.client.modern {
		call.sessionID = run.NewSessionID()
		call.oneOff = true
	} else {
		// In the legacy era a closed connection does not cancel its request, so the context is the session's.
		call.connectionCtx = ctx
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(policy.WithRoles(session.sessionCtx, policy.RolesFromContext(ctx)))
		defer cancel(nil)
		_, added := session.directCalls.add(call.id, cancel)
		if !added {
			writeInvalidRequest(w, http.StatusBadRequest, call.rawID, duplicateIDMessage)
			return
		}
		call.sessionID = session.sdkSession.ID()
	}
	response := newDirectResponse(w)
	if call.progressToken != nil {
		call.sendProgress = func(done float64, message string) {
			response.sendNotification(encodeProgressNotification(call.progressToken, done, message))
		}
	}
	result := t.server.executeCall(ctx, &call.executeRequest)
	if !call.client.modern {
		session.directCalls.remove(call.id, result.delivery)
	}
	if ctx.Err() != nil {
		result.delivery.markIgnored()
	}
	response.sendResult(t.server.appendResponse(make([]byte, 0, 512), call.rawID, call.client.modern, result))
	result.delivery.markSent()
}

func writeInvalidRequest(w http.ResponseWriter, status int, rawID []byte, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = httpbody.Write(w, encodeErrorResponse(rawID, jsonrpc.CodeInvalidRequest, message))
}
