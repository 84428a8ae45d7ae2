// Package upstream implements bindings.Source for MCP servers. It starts and supervises them, and passes tool calls
// through as raw bytes.
//
// A Pool has one server for each Config. A server has one shared instance, or one for each session, and each instance
// has one connection. The files are grouped by job:
//
// Scheduling: scheduler.go takes a call (call.go) through the concurrency limit to an instance, and completes it.
//
// Supervision: server.go and instance.go start, restart and evict instances. status.go and liveness.go report their state, and
// state_loss.go tells a session that its instance was replaced.
//
// JSON-RPC client: connect.go and handshake.go open a connection, connection.go sends requests, and receive.go and
// notifications.go handle incoming messages. headers.go and param_headers.go add HTTP headers. pacing.go obeys rate
// limits, and tasks.go waits for a call that runs as a task.
//
// Requests of a server: attribution.go and input_required.go find their call, and client_requests.go forwards them.
// elicit.go and url_elicitation.go handle user input. roots.go selects an instance by a session's roots, and
// roots_sync.go updates those of an instance.
//
// Tool lists: tools.go fetches them, tool_expiry.go renews them, cache.go persists them, session_tools.go keeps those
// of one session apart, and synthetic_tools.go exposes resources and prompts as tools.
//
// The parts that stand alone are in bindings/internal: fairlimit, ratelimit, rpc, toolcache, transport, process and oauth.
package upstream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/fairlimit"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/limits"
)

// Options are the settings that a Pool's servers share. All are optional.
type Options struct {
	CacheDir string // directory of the tool list cache; empty disables the cache
	LoginDir string // directory of the stored OAuth logins
	Fresh    bool   // start every server now, and use no cached list

	// Redactor receives the secrets of the servers, and masks them in errors, logs and tool lists.
	// Results are returned unmasked: the dispatcher masks them with the same Redactor.
	Redactor *bindings.Redactor

	Limits  *limits.Limits
	Logger  *slog.Logger
	Version string // the client version in the handshake and the User-Agent header

	// HasSeveralCallers, if it returns true, keeps a shared server's standard error out of errors and statuses, since it
	// may hold any caller's inputs. The log still has it.
	HasSeveralCallers func() bool

	// FormatLoginAdvice, if set, says how to log in. By default the error of a missing login names `codemode login`.
	FormatLoginAdvice func() string

	// OnChange is called when the result of Servers changes, before any Await that waits for the change returns.
	// It may run on several goroutines at once, and before New has returned.
	OnChange func()
}

// A Pool starts, supervises and calls a fixed set of servers. It is safe for concurrent use.
type Pool struct {
	options  Options
	limits   limits.Limits
	redactor *bindings.Redactor
	servers  []*server
	byName   map[string]*server

	ctx       context.Context // cancelled by Close
	cancel    context.CancelFunc
	tasks     sync.WaitGroup
	pruneOnce sync.Once

	mu     sync.Mutex          // guards tokens
	tokens map[string][]string // each server's latest OAuth tokens, oldest first
}

var (
	_ bindings.SessionSource  = (*Pool)(nil)
	_ bindings.ExpiringSource = (*Pool)(nil)
)

// New returns without waiting for any server. It starts those whose tool lists are not in the cache.
func New(configs []Config, options Options) *Pool {
	p := &Pool{
		options:  options,
		limits:   limits.Default(),
		redactor: cmp.Or(options.Redactor, bindings.NewRedactor(nil)),
		byName:   map[string]*server{},
		tokens:   map[string][]string{},
	}
	if options.Limits != nil {
		p.limits = options.Limits.OrDefault()
	}
	if options.Logger == nil {
		p.options.Logger = slog.New(slog.DiscardHandler)
	}
	p.options.Version = cmp.Or(options.Version, "devel")
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for _, config := range configs {
		s := newServer(p, config)
		p.servers = append(p.servers, s)
		p.byName[config.Name] = s
	}
	p.updateRedactor()
	for _, s := range p.servers {
		s.loadOrFetchTools()
	}
	p.tasks.Go(p.refreshStaleLists)
	return p
}

// Servers returns each server with its tools as they are now known, in the order of the configurations.
func (p *Pool) Servers() []catalog.Server {
	servers := make([]catalog.Server, len(p.servers))
	for i, s := range p.servers {
		servers[i] = s.getCatalogEntry()
	}
	return servers
}

// AwaitStartup waits until the first start of each server that New started has succeeded or failed, or ctx ends.
func (p *Pool) AwaitStartup(ctx context.Context) {
	for _, s := range p.servers {
		if s.firstStart != nil {
			select {
			case <-s.firstStart:
			case <-ctx.Done():
			}
		}
	}
}

// Await blocks until the named server has listed its tools to this pool. It starts a server whose list came from the
// cache, and restarts a failed one, subject to backoff.
func (p *Pool) Await(ctx context.Context, server string) error {
	s := p.byName[server]
	if s == nil {
		return newUnknownServerError(server)
	}
	return s.ensureToolsCurrent(ctx, true)
}

// IsCurrent reports whether the server itself has listed its tools to this pool, and their ttlMs has not passed.
func (p *Pool) IsCurrent(server string) bool {
	s := p.byName[server]
	return s != nil && s.toolsCurrent.Load() && !s.hasExpiredTools()
}

// Start sends the calls, and never blocks. Calls to one stdio server keep their order, and go out in one write.
func (p *Pool) Start(invocations ...*bindings.Invocation) {
	calls := make([]*callState, len(invocations))
	for i, invocation := range invocations {
		call := &callState{Invocation: invocation}
		call.ticket = fairlimit.Ticket[*callState]{Key: invocation.Run, Value: call}
		call.pacing = ratelimit.Ticket{Run: invocation.Run, Clock: invocation.Clock, ReadOnly: invocation.ReadOnly}
		calls[i] = call
		invocation.Cancel = func() { p.cancelCall(call) }
	}
	var buffer [8]*server // avoids a heap allocation
	started := buffer[:0]
	for i, call := range calls {
		s := p.byName[call.Server]
		if s == nil {
			call.Done(bindings.Result{Err: newUnknownServerError(call.Server)})
		} else if !slices.Contains(started, s) {
			started = append(started, s)
			s.startCalls(calls[i:])
		}
	}
}

// cancelCall sends a cancellation to the server, and ends the call with an error unless it has ended.
func (p *Pool) cancelCall(call *callState) {
	if s := p.byName[call.Server]; s != nil {
		s.abortCall(call, errCancelled)
	}
}

// Close ends every call and server. When it returns, no goroutine or process of the pool is left.
func (p *Pool) Close() {
	p.cancel()
	for _, s := range p.servers {
		s.close()
	}
	p.tasks.Wait()
	for _, s := range p.servers {
		if s.tokens != nil {
			p.tasks.Go(s.tokens.Close)
		}
	}
	p.tasks.Wait()
}

// notifyChange calls Options.OnChange unless the pool is closed. The caller must not hold a server's lock.
func (p *Pool) notifyChange() {
	if p.options.OnChange != nil && p.ctx.Err() == nil {
		p.options.OnChange()
	}
}

func newUnknownServerError(name string) error { return fmt.Errorf("there is no server %q", name) }
