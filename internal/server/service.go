// Package server assembles what "codemode serve" offers: the MCP server, the run history, the Session API, the
// inspector and metrics.
//
//	service.go  Service, which constructs the components and observes runs
//	access.go   the callers' tokens, which a reload replaces
//	login.go    the pages through which a caller logs in to a server with caller scope
//	routes.go   the HTTP handler: authentication, CORS and routing
//	refusals.go  answers unauthenticated requests, and counts the open ones
//	listen.go   serving a listener or stdio, and graceful shutdown
package server

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/server/approval"
	"github.com/codemode/codemode/internal/server/httpapi"
	"github.com/codemode/codemode/internal/server/mcpserver"
	"github.com/codemode/codemode/internal/server/metrics"
	"github.com/codemode/codemode/internal/store/history"
	"github.com/codemode/codemode/internal/store/usage"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A Mode selects the transports of a Service.
type Mode int

// The values of Options.Kind.
const (
	Stdio              Mode = iota // MCP on stdio, and no HTTP
	StdioWithInspector             // MCP on stdio; the Session API, inspector and metrics on HTTP
	HTTP                           // everything on HTTP
)

// stdioCaller is the caller name of a stdio client.
const stdioCaller = ""

// Options configure a Service.
type Options struct {
	Mode             Mode
	Host             httpapi.Host
	ExportRecording  httpapi.RecordingExporter // encodes a run as a recording
	RedactScript     func(code string) string  // masks the secrets in an exported script
	Version          string
	Limits           limits.Limits
	Log              *slog.Logger
	OnDelivered      func(caller, runID string) (undo func()) // see mcpserver.Options
	HistoryDirectory string                                   // the directory that persists runs; if empty, they are stored in memory only

	Login      LoginFunc
	Approvals  *approval.Broker // may be nil; the service closes it
	GetCatalog func(ctx context.Context, caller, sessionID string) (*catalog.Catalog, error)

	Tokens                       map[string]string // bearer tokens by caller name; a stdio client is the caller ""
	OIDC                         *OIDC             // may be nil
	AllowedHosts, AllowedOrigins []string
}

// A Service serves one host. The host must register it as a run.Observer, and report tool changes to its MCP server.
type Service struct {
	MCPServer *mcpserver.Server

	options     Options
	mcpHTTP     *mcpserver.HTTPTransport // nil unless MCP is served on HTTP
	api         *httpapi.API
	access      atomic.Pointer[accessTable]
	mux         *http.ServeMux // nil without HTTP
	history     *history.Store
	usage       *usage.Store
	metrics     *metrics.Metrics
	logins      loginTable
	runLogLevel slog.Level
}

// New returns a Service. It opens the history directory, if there is one, but does not listen.
func New(options Options) (*Service, error) {
	s := &Service{options: options, history: &history.Store{}, runLogLevel: slog.LevelInfo}
	_, err := s.SetAccess(options.Tokens, options.OIDC, options.AllowedHosts, options.AllowedOrigins)
	if err != nil {
		return nil, err
	}
	var ask func(context.Context, run.Question) (run.Answer, error)
	if options.Mode != Stdio {
		ask = s.askThroughAPI
	}
	if options.HistoryDirectory != "" {
		s.history, err = history.Open(options.HistoryDirectory, options.Log)
		if err != nil {
			return nil, err
		}
	}
	s.usage = usage.New(options.HistoryDirectory, options.Log)
	host := persistingHost{options.Host, s.history}
	s.metrics = metrics.New(metrics.Sources{CountSessions: s.countMCPSessions, ListServers: host.Status})
	s.MCPServer = mcpserver.New(mcpserver.Options{
		Host: host, Version: options.Version, Limits: options.Limits, Log: options.Log, Ask: ask,
		OnYield: s.history.MarkYielded, OnDelivered: options.OnDelivered, Approvals: options.Approvals, GetCatalog: options.GetCatalog,
	})
	s.api = &httpapi.API{
		Host: host, History: s.history, Usage: s.usage, Limits: options.Limits,
		Ask: ask, ExportRecording: options.ExportRecording, RedactScript: options.RedactScript, WithShutdown: s.MCPServer.WithShutdown,
	}
	if options.Mode == HTTP {
		s.mcpHTTP = s.MCPServer.NewHTTPTransport()
	} else {
		s.runLogLevel = slog.LevelDebug
	}
	if options.Mode != Stdio {
		s.mux = s.newMux()
	}
	return s, nil
}

// Close closes the MCP sessions and the history. Call it after the host's runs have ended.
func (s *Service) Close() {
	s.MCPServer.Close()
	if s.options.Approvals != nil {
		s.options.Approvals.Close()
	}
	if s.mcpHTTP != nil {
		s.mcpHTTP.CloseSessions()
	}
	s.usage.Save()
	s.history.Close()
}

func (s *Service) countMCPSessions() int {
	if s.mcpHTTP == nil {
		return 0
	}
	return s.mcpHTTP.CountSessions()
}

// askThroughAPI lists question in the Session API and the inspector, and waits for its answer.
func (s *Service) askThroughAPI(ctx context.Context, question run.Question) (run.Answer, error) {
	ctx, cancel := s.MCPServer.WithShutdown(ctx)
	defer cancel()
	s.metrics.OpenQuestions.Inc()
	defer s.metrics.OpenQuestions.Dec()
	s.options.Log.Info("a call waits for an answer in the inspector",
		"run", question.Run, "caller", question.Caller, "server", question.Server, "tool", question.Tool)
	return s.history.Ask(ctx, question)
}

// A persistingHost writes each run to the history directory before it returns the result.
// It also tells the history while a run waits for a person.
type persistingHost struct {
	httpapi.Host
	history *history.Store
}

func (h persistingHost) Execute(ctx context.Context, request run.Request) (*run.Record, error) {
	if ask := request.Ask; ask != nil {
		request.Ask = func(ctx context.Context, question run.Question) (run.Answer, error) {
			unmark := h.history.MarkWaiting(question.Caller, question.Run)
			defer unmark()
			return ask(ctx, question)
		}
	}
	record, err := h.Host.Execute(ctx, request)
	if err == nil {
		h.history.FlushRun(record)
	}
	return record, err
}

// RunStarted implements run.Observer.
func (s *Service) RunStarted(record *run.Record, interrupt func()) {
	s.metrics.RunStarted(record, interrupt)
	if s.isKnownCaller(record.Caller) {
		s.history.RunStarted(record, interrupt)
	}
}

// CallStarted implements run.Observer.
func (s *Service) CallStarted(record *run.Record, call *run.Call) {
	s.metrics.CallStarted(record, call)
	if s.isKnownCaller(record.Caller) {
		s.history.CallStarted(record, call)
	}
}

// CallEnded implements run.Observer.
func (s *Service) CallEnded(record *run.Record, call *run.Call) {
	s.metrics.CallEnded(record, call)
	if s.isKnownCaller(record.Caller) {
		s.history.CallEnded(record, call)
	}
}

// RunEnded implements run.Observer. Its log line contains no script text or tool data.
func (s *Service) RunEnded(record *run.Record) {
	s.metrics.RunEnded(record)
	if s.isKnownCaller(record.Caller) {
		s.usage.AddRun(record)
		s.history.RunEnded(record)
	}
	s.options.Log.LogAttrs(context.Background(), s.runLogLevel, "run ended",
		slog.String("run", record.ID),
		slog.String("caller", record.Caller),
		slog.String("session", record.Session),
		slog.Bool("failed", record.Failed()),
		slog.Int("calls", len(record.Calls)),
		slog.Int64("ms", record.Ended.Sub(record.Started).Milliseconds()))
}
