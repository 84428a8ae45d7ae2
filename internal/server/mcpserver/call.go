package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

const (
	toolName      = "execute"
	modernVersion = "2026-07-28"

	// MaxSessionIDLength limits a session id, which is stored and forwarded with every tool call.
	MaxSessionIDLength = 1024

	// maxInlineDuration is how long a run that executes inline goes without a goroutine that watches its request.
	maxInlineDuration = 10 * time.Millisecond
)

// An executeRequest is one tools/call of execute, from either the direct path or the SDK.
type executeRequest struct {
	caller      string
	sessionID   string // the transport's session id; one in meta overrides it
	oneOff      bool   // sessionID was generated for this request only
	arguments   []byte
	meta        []byte
	trace       run.TraceContext // from the HTTP headers
	directInput []byte           // the input of a direct tool, whose call arguments then holds as a script
	client      clientFeatures

	sendProgress func(done float64, message string) // nil if the request has no progress token
	sdkSession   *mcp.ServerSession                 // sends requests to a legacy client

	// connectionCtx ends when the response can no longer be delivered. It is nil if the request's context covers that.
	connectionCtx context.Context

	// parse sets these.
	parsed  executeArguments
	session string

	// A modern client sets these when it repeats the call with answers.
	requestState   string
	inputResponses mcp.InputResponseMap
}

// clientFeatures holds a client's protocol era and the requests that it supports.
type clientFeatures struct {
	modern                          bool
	supportsForm, supportsURL       bool
	supportsSampling, supportsRoots bool
}

//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
func newClientFeatures(capabilities *mcp.ClientCapabilities, modern bool) clientFeatures {
	features := clientFeatures{modern: modern}
	if capabilities == nil {
		return features
	}
	features.supportsSampling = capabilities.Sampling != nil
	features.supportsRoots = capabilities.RootsV2 != nil
	if modes := capabilities.Elicitation; modes != nil {
		// A client that predates elicitation modes declares neither, and supports forms.
		features.supportsForm = modes.Form != nil || modes.URL == nil
		features.supportsURL = modes.URL != nil
	}
	return features
}

func (c clientFeatures) supportsAnyRequest() bool {
	return c.supportsElicitation() || c.supportsSampling || c.supportsRoots
}

func (c clientFeatures) supportsElicitation() bool { return c.supportsForm || c.supportsURL }

func (c clientFeatures) supportsMode(mode string) bool {
	return mode == "form" && c.supportsForm || mode == "url" && c.supportsURL
}

// An executeResult holds either content for the model or, in the modern era, the questions of a suspended run.
type executeResult struct {
	content  []run.Block
	isError  bool
	delivery *delivery           // may be nil
	direct   *mcp.CallToolResult // the tool's own result, if the run was the call of a direct tool

	inputRequests mcp.InputRequestMap
	requestState  string
}

func newErrorResult(message string) executeResult {
	return executeResult{content: []run.Block{{Type: "text", Text: message}}, isError: true}
}

// withNote returns r with one more text block.
func (r executeResult) withNote(text string) executeResult {
	r.content = report.AppendNote(r.content, text)
	return r
}

// executeCall handles call and returns its response.
func (s *Server) executeCall(ctx context.Context, call *executeRequest) executeResult {
	w, execute, errorMessage := s.attachCall(ctx, call)
	if errorMessage != "" {
		return newErrorResult(errorMessage)
	}
	if execute != nil {
		go execute()
	}
	return s.waitForResponse(w)
}

// executeCallInline is like executeCall, but runs the script on the calling goroutine, which saves a short run two
// goroutine switches. respond is called once, on another goroutine if the run takes longer than maxInlineDuration.
func (s *Server) executeCallInline(ctx context.Context, call *executeRequest, respond func(executeResult)) {
	w, execute, errorMessage := s.attachCall(ctx, call)
	if errorMessage != "" {
		respond(newErrorResult(errorMessage))
		return
	}
	waitAndRespond := func() { respond(s.waitForResponse(w)) }
	if execute == nil {
		waitAndRespond()
		return
	}
	timer := time.AfterFunc(maxInlineDuration, waitAndRespond)
	execute()
	wasPending := timer.Stop()
	if wasPending {
		waitAndRespond()
	}
}

// attachCall validates call, and returns a waiter for the run that it names, repeats or starts.
// If execute is not nil, the run is new and the caller must call execute, which blocks until the run ends.
func (s *Server) attachCall(ctx context.Context, call *executeRequest) (w *waiter, execute func(), errorMessage string) {
	errorMessage = call.parse()
	if errorMessage != "" {
		return nil, nil, errorMessage
	}
	w = newWaiter(ctx, call)
	if runID := cmp.Or(call.parsed.wait, call.parsed.cancel); runID != "" {
		return w, nil, s.attachToNamedRun(w, runID)
	}
	r, executeRun := s.newTrackedRun(ctx, call)
	lost := s.runs.attachOrAdd(w, r)
	if w.run != r {
		return w, nil, ""
	}
	return w, func() { executeRun(lost) }, ""
}

// attachToNamedRun handles the arguments "wait" and "cancel".
func (s *Server) attachToNamedRun(w *waiter, runID string) (errorMessage string) {
	arguments := &w.call.parsed
	r := s.runs.getRun(w.call.caller, runID)
	if r == nil {
		return fmt.Sprintf(`There is no run %.100q to wait for or cancel: the id is wrong, its result has expired, or codemode has restarted. `+
			`If it was interrupted, call execute with {"code": <its script>, "resume": %.100[1]q}, which repeats none of its writes.`, runID)
	}
	if strings.TrimSpace(arguments.code) != "" && arguments.code != r.arguments.code {
		return `Nothing was done: "wait" and "cancel" cannot be combined with a new script in "code". Send them in separate calls.`
	}
	s.runs.attach(w, r)
	if arguments.cancel != "" {
		r.stop(errCancelledByArgument)
	}
	return ""
}

// parse sets parsed and session. errorMessage is written for the model.
func (call *executeRequest) parse() (errorMessage string) {
	call.parsed, errorMessage = parseArguments(call.arguments)
	call.session = resolveSessionID(call.meta, call.sessionID)
	if errorMessage == "" && len(call.session) > MaxSessionIDLength {
		return fmt.Sprintf("The session id in _meta[%q] is longer than %d bytes.", run.SessionKey, MaxSessionIDLength)
	}
	return errorMessage
}

// resolveSessionID returns the session id in meta if that is a non-empty string, and otherwise transportSessionID.
func resolveSessionID(meta []byte, transportSessionID string) string {
	if quoted := rawjson.Get(meta, run.SessionKey); len(quoted) > len(`""`) && quoted[0] == '"' {
		return rawjson.Text(quoted)
	}
	return transportSessionID
}
