// Package host joins the worker pool, the tool sources and the session store into the execution of a script.
// The root package is its public face.
//
//	host.go          creates and closes a Host
//	execute.go       one run, from admission to its result
//	resume.go        opens and closes the journal of a run
//	lookups.go       answers the script's synchronous requests
//	toolsets.go      creates the sources of a tool set; toolsetcache.go keeps the sets by key
//	sources.go       one source for each server or API, and for each caller where it has caller scope
//	reload.go        replaces the configuration
//	login.go         a caller's OAuth login to a server with caller scope
//	functions.go     the Source for Go functions
//	savedscripts.go  the Source for saved scripts
//	catalog.go       descriptions, search and types
//	usage.go         what a caller has used, for the description and search
//	record.go        turns a run into a recording
//	subscribers.go   notifies the servers of runs and tool changes
//	callers.go       the permission rules, and the callers' roles and variables
//	observability.go the audit log and the tracer
//	hooks.go         calls the embedder's functions, and recovers from their panics
//
// Package report formats the result that a model reads.
package host

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/store/journal"
	"github.com/codemode/codemode/internal/store/resulttypes"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/internal/tracing"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Options configure a Host. The root package documents the fields of the same names.
type Options struct {
	Tools           ToolSetOptions
	ScriptDirectory string
	ToolsFor        func(caller, session string) (key string, build func(context.Context) (ToolSetOptions, error))

	Limits limits.Limits
	Budget int
	Pin    []string

	Permissions      []policy.Rule
	Callers          policy.Callers
	AllowDestructive bool
	Ask              askFunc
	BeforeCall       func(context.Context, *run.Record, run.Call) error
	AfterCall        func(context.Context, *run.Record, run.Call)

	Audit          string
	TracerProvider trace.TracerProvider

	History  string
	CacheDir string
	LoginDir string
	Logger   *slog.Logger // must not be nil
	Version  string
}

// A Host runs scripts. It is safe for concurrent use.
type Host struct {
	options        Options
	log            *slog.Logger
	limits         limits.Limits
	dispatch       bindings.Settings
	workers        *worker.Pool
	gates          [maxNesting]*limits.Gate // by depth, so that a saved script never waits behind its caller
	sessions       *session.Store
	journals       *journal.Store
	resultTypes    *resulttypes.Store
	usageSnapshots usageSnapshots
	defaultSession string // for a request that names none
	toolSets       toolSetCache
	callers        callerTracker
	description    atomic.Pointer[descriptionOptions]
	reloading      sync.Mutex
	cancelHooks    context.CancelFunc
	tracer         *tracing.Tracer // nil without Options.TracerProvider

	mu                 sync.Mutex
	running            map[string]*execution // by run id
	operations         sync.WaitGroup        // runs and recordings in progress
	subscribers        subscribers           // copied on write
	closingSubscribers sync.WaitGroup
	closed             bool
	closeOnce          sync.Once
}

// New returns a host without waiting for its servers, which connect in the background.
func New(options Options) (*Host, error) {
	h := &Host{
		options: options, log: options.Logger, limits: options.Limits.OrDefault(),
		defaultSession: run.NewSessionID(), running: map[string]*execution{},
	}
	h.description.Store(&descriptionOptions{budget: options.Budget, pin: options.Pin})
	if err := interp.CheckCompatibility(); err != nil {
		return nil, err
	}
	auditLog, err := h.openAuditLog()
	if err != nil {
		return nil, err
	}
	workers, err := worker.NewPool(h.limits, h.log)
	if err != nil {
		return nil, err
	}
	base, err := h.newBaseToolSet(&options, nil)
	if err != nil {
		workers.Close()
		return nil, err
	}
	h.workers = workers
	h.toolSets.init(base, h.openToolSet)
	h.sessions = session.NewStore(&h.limits)
	h.journals = journal.NewStore(&h.limits, h.log, h.getSavedScriptServer())
	h.journals.SetDirectory(options.History)
	h.resultTypes = resulttypes.New(options.CacheDir)
	gateLimits := h.limits
	for depth := range h.gates {
		h.gates[depth] = limits.NewGate(gateLimits)
		gateLimits.Queue = gateLimits.Calls // the deeper gates queue saved scripts, each of which is a call
	}
	hostContext, cancelHooks := context.WithCancel(context.Background())
	h.cancelHooks = cancelHooks
	h.dispatch = bindings.Settings{
		Limits: &h.limits, AllowDestructive: options.AllowDestructive, HostContext: hostContext, Audit: auditLog,
		BeforeCall: h.wrapBeforeCall(), AfterCall: h.wrapAfterCall(), LearnResultType: h.resultTypes.RecordResult,
		FormatSignature: func(caller string, tool *catalog.Entry) string {
			return tool.Signature(h.resultTypes.ForCaller(caller))
		},
	}
	h.enableTracing()
	return h, nil
}

// Close stops every script, server and worker, and waits for them. It also waits for Go functions
// and hooks, whose contexts it cancels.
func (h *Host) Close() {
	h.closeOnce.Do(func() {
		h.mu.Lock()
		h.closed = true
		for _, e := range h.running {
			e.stop(run.ErrClosed)
		}
		h.mu.Unlock()
		h.cancelHooks()
		h.operations.Wait()
		h.unsubscribeAll()
		h.workers.Close()
		h.toolSets.close()
		h.dispatch.Goroutines.Wait()
		h.resultTypes.Close()
		h.sessions.Close()
		h.journals.Close()
	})
}

// Limits returns the limits in force, with defaults filled in.
func (h *Host) Limits() limits.Limits { return h.limits }

// Logger returns the host's logger.
func (h *Host) Logger() *slog.Logger { return h.log }

// Status describes each of the servers that every session has. One with caller scope is reported as idle,
// since its state belongs to each caller.
func (h *Host) Status() []bindings.Status {
	base, release := h.toolSets.acquireBase()
	defer release()
	statuses := base.listStatuses()
	for _, name := range base.config.perCaller.listNames() {
		statuses = append(statuses, bindings.Status{Name: name, State: bindings.Idle})
	}
	return statuses
}

// Await starts a server if that is needed, and waits until it has listed its tools.
func (h *Host) Await(ctx context.Context, server string) error {
	tools, release, err := h.acquireOwnTools(ctx)
	if err != nil {
		return err
	}
	defer release()
	return tools.AwaitServer(ctx, server)
}

// AddSecrets masks values in the results of all tools from now on.
func (h *Host) AddSecrets(values []string) { h.toolSets.getBase().Redactor().Add(values) }
