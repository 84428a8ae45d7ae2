package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"weak"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/run"
)

// A requestScope identifies the caller and session of a request. This package's transports pass it to the SDK's
// handlers in the context, under requestScopeKey.
type requestScope struct {
	caller        string
	sessionID     string          // if empty, resolveScope derives it from the SDK's session
	oneOff        bool            // the session ends with the request
	sessionCtx    context.Context // cancels the session's runs; nil if there is no session
	cancelSession context.CancelFunc
}

type requestScopeKey struct{}

// Mount adds the execute tool to sdkServer.
func (s *Server) Mount(sdkServer *mcp.Server) {
	addTool := func() {
		sdkServer.AddTool(&mcp.Tool{Name: toolName, InputSchema: json.RawMessage(inputSchema)}, s.handleSDKCall)
	}
	addTool()
	// Adding the tool again is the only way to make the SDK send list_changed to clients of both eras.
	s.toolList.addListener(addTool)
	sdkServer.AddReceivingMiddleware(s.countRootsChanges, s.injectDescription, s.redirectToolCall)
}

// handleSDKCall is the SDK's tool handler for execute.
func (s *Server) handleSDKCall(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	scope := s.resolveScope(ctx, request.Session, request.Extra)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if scope.sessionCtx != nil {
		unregister := context.AfterFunc(scope.sessionCtx, cancel)
		defer unregister()
	}
	version, _ := request.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	call := &executeRequest{
		caller:         scope.caller,
		sessionID:      scope.sessionID,
		oneOff:         scope.oneOff,
		arguments:      request.Params.Arguments,
		meta:           encodeMeta(request.Params.Meta),
		client:         newClientFeatures(request.ClientCapabilities(), version >= modernVersion),
		sdkSession:     request.Session,
		requestState:   request.Params.RequestState,
		inputResponses: request.Params.InputResponses,
	}
	if request.Extra != nil {
		connectionCtx, _ := s.connections.Load(request.Extra.Header.Get(connectionHeader))
		call.connectionCtx, _ = connectionCtx.(context.Context)
	}
	if request.Extra != nil {
		call.trace = run.ReadTraceContext(request.Extra.Header)
	}
	if token := request.Params.GetProgressToken(); token != nil {
		call.sendProgress = func(done float64, message string) {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Message: message})
		}
	}
	redirected, isRedirected := ctx.Value(redirectedCallKey{}).(redirectedCall)
	if isRedirected && !redirected.isDirect {
		return newErrorResult(redirected.formatAdvice()).toSDKResult(), nil
	}
	if isRedirected {
		redirected.rewriteAsScript(call)
	}
	if call.requestState == "" {
		return s.executeCall(ctx, call).toSDKResult(), nil
	}
	result, err := s.continueRounds(ctx, call)
	if err != nil {
		return nil, err
	}
	return result.toSDKResult(), nil
}

func (r executeResult) toSDKResult() *mcp.CallToolResult {
	r.delivery.markSent() // The SDK does not report when it has written a response.
	if r.direct != nil {
		return new(*r.direct) // the SDK changes it, and a repeated request gets it again
	}
	converted := &mcp.CallToolResult{IsError: r.isError, InputRequests: r.inputRequests, RequestState: r.requestState}
	for _, block := range r.content {
		var content mcp.Content = &mcp.TextContent{Text: block.Text}
		switch block.Type {
		case "image":
			content = &mcp.ImageContent{MIMEType: block.MIMEType, Data: block.Data}
		case "audio":
			content = &mcp.AudioContent{MIMEType: block.MIMEType, Data: block.Data}
		}
		converted.Content = append(converted.Content, content)
	}
	return converted
}

func encodeMeta(meta mcp.Meta) []byte {
	if meta == nil {
		return nil
	}
	encoded, _ := jsonv1.Marshal(meta)
	return encoded
}

// resolveScope returns the caller and session of a request that the SDK handles. On an embedder's server, the caller
// is the token's UserID, or a hash of the token if UserID is empty.
func (s *Server) resolveScope(ctx context.Context, session *mcp.ServerSession, extra *mcp.RequestExtra) requestScope {
	scope, isOwnTransport := ctx.Value(requestScopeKey{}).(requestScope)
	if !isOwnTransport && extra != nil && extra.TokenInfo != nil {
		scope.caller = extra.TokenInfo.UserID
		if scope.caller == "" {
			scope.caller = fmt.Sprintf("token_%.16x", sha256.Sum256([]byte(extra.Header.Get("Authorization"))))
		}
	}
	// Only Streamable HTTP sets extra.Header. There, the SDK creates a temporary session for a request without one.
	scope.oneOff = extra != nil && extra.Header != nil && (session.ID() == "" || extra.Header.Get(sessionHeader) == "")
	if scope.sessionID == "" {
		scope.sessionID = s.getOrCreateSessionID(session)
	}
	return scope
}

// getOrCreateSessionID returns the id of session. If it has none, it generates one that lasts as long as session.
func (s *Server) getOrCreateSessionID(session *mcp.ServerSession) string {
	if id := session.ID(); id != "" {
		return id
	}
	key := weak.Make(session)
	id, existed := s.generatedSessionIDs.LoadOrStore(key, run.NewSessionID())
	if !existed {
		runtime.AddCleanup(session, func(key weak.Pointer[mcp.ServerSession]) { s.generatedSessionIDs.Delete(key) }, key)
	}
	return id.(string)
}
