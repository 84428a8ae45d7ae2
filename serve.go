package codemode

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/host"
	"github.com/codemode/codemode/internal/server"
	"github.com/codemode/codemode/internal/server/approval"
	"github.com/codemode/codemode/internal/server/mcpserver"
	"github.com/codemode/codemode/replay"
)

// ServeOptions configure a way of serving a Host.
type ServeOptions struct {
	// Tokens holds each caller's bearer token by the caller's name. HTTP needs at least one, or OIDC.
	// The runs of a stdio client belong to the caller "".
	Tokens map[string]string
	// OIDC, if set, also accepts the JWTs of an identity provider. The caller of one is "oidc:" and its subject.
	OIDC *OIDC

	AllowedHosts   []string // names in the Host header, beside loopback
	AllowedOrigins []string // other sites whose pages may send requests

	// Updates, if set, delivers options whose Tokens, OIDC, AllowedHosts and AllowedOrigins replace these. If a caller's token
	// is removed or replaced, its streams end and its runs stop at their next call. An invalid update is logged and ignored.
	Updates <-chan ServeOptions

	History string // a directory that keeps runs across restarts; without it they are kept in memory

	// ApproveFromTerminal lets `codemode approve` answer the approvals of MCP clients' runs, through a socket that only
	// the process's user can open. A run whose client cannot ask then waits and yields, instead of failing.
	ApproveFromTerminal bool
	// ConfigPath is the configuration file in which that command may save a rule.
	ConfigPath string
}

// OIDC names the identity provider whose JWTs a service accepts.
type OIDC struct {
	Issuer     string   // exactly as in the claim "iss"
	Audience   string   // must be in the claim "aud"
	RolesClaim string   // the name or dotted path of the claim with the caller's roles; may be empty
	Resource   string   // the public URL of /mcp; by default it is derived from each request
	Scopes     []string // the scopes that clients are told to request
}

// Mount adds the execute tool to an MCP server of your own. If that server checks bearer tokens
// with the SDK's auth package, the token's user is the caller.
func (h *Host) Mount(server *mcp.Server) {
	mcpServer := mcpserver.New(mcpserver.Options{Host: h.host, Version: Version(), Limits: h.host.Limits(), Log: h.host.Logger(), GetCatalog: h.host.GetCatalog})
	mcpServer.Mount(server)
	h.host.Subscribe(host.Subscriber{OnToolsChanged: mcpServer.NotifyToolsChanged, Close: mcpServer.Close})
}

// Handler returns what Serve serves, for an http.ServeMux of your own: MCP at /mcp, the Session API
// under /api, the inspector at /, /metrics and /healthz. Under a prefix, wrap it in http.StripPrefix.
// Its streams end when the host is closed.
func (h *Host) Handler(options ServeOptions) (http.Handler, error) {
	service, _, err := h.newService(server.HTTP, options)
	if err != nil {
		return nil, err
	}
	return service, nil
}

// Serve serves HTTP until the context ends. It then closes the listener and lets the runs in flight finish.
func (h *Host) Serve(ctx context.Context, listener net.Listener, options ServeOptions) error {
	service, unsubscribe, err := h.newService(server.HTTP, options)
	if err != nil {
		return err
	}
	defer unsubscribe()
	return service.Serve(ctx, listener)
}

// ServeStdio serves one MCP client until its input or the context ends.
// If inspector is not nil, it serves the inspector and the Session API there meanwhile.
func (h *Host) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, inspector net.Listener, options ServeOptions) error {
	kind := server.Stdio
	if inspector != nil {
		kind = server.StdioWithInspector
	}
	service, unsubscribe, err := h.newService(kind, options)
	if err != nil {
		return err
	}
	defer unsubscribe()
	return service.ServeStdio(ctx, in, out, inspector)
}

// newService returns a service that is subscribed to the host until unsubscribe is called or the host is closed.
func (h *Host) newService(kind server.Mode, options ServeOptions) (service *server.Service, unsubscribe func(), err error) {
	tokens := slices.Collect(maps.Values(options.Tokens))
	h.host.AddSecrets(tokens) // otherwise a caller could read another's token through a tool
	var approvals *approval.Broker
	if directory := approval.GetDirectory(); options.ApproveFromTerminal && directory != "" {
		approvals = approval.NewBroker(directory, options.ConfigPath)
	}
	h.host.SetHistoryDirectory(options.History)
	service, err = server.New(server.Options{
		Login: h.host.Login, Approvals: approvals, GetCatalog: h.host.GetCatalog,
		Mode: kind, Host: h.host, Version: Version(), Limits: h.host.Limits(), Log: h.host.Logger(), HistoryDirectory: options.History,
		OnDelivered: h.host.MarkDelivered,
		Tokens:      options.Tokens, OIDC: (*server.OIDC)(options.OIDC), AllowedHosts: options.AllowedHosts, AllowedOrigins: options.AllowedOrigins,
		RedactScript: func(code string) string { return h.host.RedactText(code, tokens...) },
		ExportRecording: func(ctx context.Context, result *Result, revealRandomValues bool) ([]byte, error) {
			return h.RecordingWithOptions(ctx, result, replay.Options{Secrets: tokens, RevealRandomValues: revealRandomValues})
		},
	})
	if err != nil {
		return nil, nil, err
	}
	if options.OIDC != nil {
		h.host.DeclareSeveralCallers()
	}
	for caller := range options.Tokens {
		h.host.AddCaller(caller)
	}
	stopUpdates := h.followUpdates(service, kind, options.Updates)
	closeService := func() {
		stopUpdates()
		service.Close()
	}
	unsubscribe = h.host.Subscribe(host.Subscriber{Observer: service, OnToolsChanged: service.MCPServer.NotifyToolsChanged, FormatLoginLink: service.FormatLoginLink, Close: closeService})
	return service, unsubscribe, nil
}
