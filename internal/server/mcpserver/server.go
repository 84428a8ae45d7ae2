// Package mcpserver exposes a host to MCP clients as one tool, execute.
//
// It supports both protocol eras. "Legacy" versions (2024-11-05 to 2025-11-25) have initialize, sessions and
// server-initiated requests. The "modern" version (2026-07-28) has none of these.
//
// The SDK implements the protocol, but it decodes each message several times. The two transports here therefore handle
// a well-formed call of execute themselves (a "direct call") and pass every other message to the SDK. Both paths
// call Server.executeCall.
//
//	server.go       Server and its options
//	call.go         one call of execute: its session and result; arguments.go parses its arguments
//	trackedrun.go   a run that can outlast its request; monitor.go collects its progress and logs
//	waiter.go       a request that waits for a run, and yields after limits.yield
//	delivery.go     whether the client has received the result of a run with a write
//	runtable.go     the runs whose results have not been received, and their bounds
//	progress.go     progress notifications
//	elicitation.go  conversion between a run's questions and elicitations
//	clientrequests.go  a run's requests to its client: elicitation, sampling.go and roots.go
//	multiround.go   those requests in the modern era, where one run spans several requests
//	approval.go     approvals that the client does not answer
//	direct.go       tools that are listed beside execute, and calls of other names
//	mount.go        registration of the tool on an SDK server
//	toollist.go     the tool's description, and list_changed notifications
//	wire.go         parsing of direct calls, and encoding of their responses
//	inflight.go     cancellation of direct calls
//	stdio*.go       the stdio transport, with pipe_*.go
//	http*.go        the Streamable HTTP transport
package mcpserver

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	jsonv1 "github.com/go-json-experiment/json/v1"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/server/approval"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

var errShuttingDown = errors.New("codemode is shutting down")

// A Host executes scripts and describes the tools that they can call.
type Host interface {
	Execute(context.Context, run.Request) (*run.Record, error)

	// Describe returns the description of execute, and records that the session's model has seen those tools.
	Describe(ctx context.Context, caller, session string) (string, error)

	// Preview returns the same text as Describe, without recording anything.
	Preview(ctx context.Context, caller, session string) (string, error)
}

// Options configure a Server. Only Host is required.
type Options struct {
	Host    Host
	Version string        // reported to clients as the server's version
	Limits  limits.Limits // a zero field has its default value
	Log     *slog.Logger  // nil discards the log

	// Ask receives the questions that cannot be sent to the client. If it is nil, they fail with run.ErrNobodyToAsk.
	Ask func(context.Context, run.Question) (run.Answer, error)

	// Approvals, if set, also offers each approval to `codemode approve`.
	Approvals *approval.Broker

	// GetCatalog, if set, returns the tools of a session, of which the direct ones are listed beside execute.
	GetCatalog func(ctx context.Context, caller, sessionID string) (*catalog.Catalog, error)

	// OnYield, if set, is called each time that a run yields.
	OnYield func(caller, runID string)
	// OnDelivered, if set, is called when a client gets the result of a run with a write. See run.Request.TracksDelivery.
	OnDelivered func(caller, runID string) (undo func())
}

// A Server serves one Host on any number of transports.
type Server struct {
	Options
	implementation      *mcp.Implementation
	modernResultPrefix  []byte                             // the JSON members that start every modern result
	featureCache        *lru.Cache[string, clientFeatures] // see parseModernFeatures
	connections         sync.Map                           // the value of connectionHeader to the context.Context of its HTTP request
	generatedSessionIDs sync.Map                           // weak.Pointer[mcp.ServerSession] to string, for SDK sessions without an id
	runs                runTable
	rounds              roundTable
	rootsChangeCount    atomic.Uint64
	toolList            toolListNotifier

	shutdownCtx   context.Context
	beginShutdown context.CancelFunc
}

// New returns a Server. It starts no goroutine until it is served or mounted.
func New(options Options) *Server {
	s := &Server{Options: options, implementation: &mcp.Implementation{Name: "codemode", Version: options.Version}}
	s.Limits = s.Limits.OrDefault()
	if s.Log == nil {
		s.Log = slog.New(slog.DiscardHandler)
	}
	s.runs.limits = &s.Limits
	s.runs.byCaller = map[string][]*trackedRun{}
	serverInfo, _ := jsonv1.Marshal(s.implementation)
	s.modernResultPrefix = []byte(`"_meta":{"` + mcp.MetaKeyServerInfo + `":` + string(serverInfo) + `},`)
	s.featureCache, _ = lru.New[string, clientFeatures](featureCacheSize)
	s.shutdownCtx, s.beginShutdown = context.WithCancel(context.Background())
	return s
}

// Close cancels pending questions and suspended runs, and stops list_changed notifications.
// A run that has yielded, or that a request is waiting for, continues.
func (s *Server) Close() {
	s.beginShutdown()
	s.runs.stopRuns(errShuttingDown, func(r *trackedRun) bool { return r.isSuspended })
	s.rounds.clear()
	s.toolList.stopTimer()
}

// WaitForRuns waits until every run has ended. No request may be in flight.
func (s *Server) WaitForRuns() { s.runs.running.Wait() }

// IsClosed reports whether Close was called.
func (s *Server) IsClosed() bool { return s.shutdownCtx.Err() != nil }

// WithShutdown returns a child of ctx that Close also cancels. Use it for a wait that must not delay shutdown.
func (s *Server) WithShutdown(ctx context.Context) (_ context.Context, cancel func()) {
	ctx, cancelWithCause := context.WithCancelCause(ctx)
	unregister := context.AfterFunc(s.shutdownCtx, func() { cancelWithCause(errShuttingDown) })
	return ctx, func() {
		unregister()
		cancelWithCause(nil)
	}
}

// newSDKServer returns an SDK server whose only feature is the execute tool.
func (s *Server) newSDKServer() *mcp.Server {
	sdkServer := mcp.NewServer(s.implementation, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{}})
	s.Mount(sdkServer)
	sdkServer.AddReceivingMiddleware(rejectPromptsAndResources)
	return sdkServer
}

// rejectPromptsAndResources is SDK middleware. The SDK would answer these methods with empty lists, but the protocol
// requires a server to declare the capability for every method that it answers.
func rejectPromptsAndResources(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") || strings.HasPrefix(method, "resources/") {
			return nil, &jsonrpc.Error{
				Code:    jsonrpc.CodeMethodNotFound,
				Message: "codemode has only the tool execute; use a script to access the servers' resources and prompts",
			}
		}
		return next(ctx, method, request)
	}
}

// MaxMessageSize returns the size limit of a request. It fits a script of l.Source bytes in which every byte is
// escaped as \uXXXX.
func MaxMessageSize(l limits.Limits) limits.Size { return 6*l.Source + 2*limits.MiB }

// MaxOpenCalls returns twice the number of runs that the host accepts, running and queued.
func MaxOpenCalls(l *limits.Limits) int { return 2 * (l.Runs + l.Queue) }
