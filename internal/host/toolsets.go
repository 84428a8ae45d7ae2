package host

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/store/session"
)

// maxKeyedToolSets bounds the tool sets for Options.ToolsFor and for callers. At the bound, the least recently used idle one is closed.
const maxKeyedToolSets = 256

// maxDescribedCallers bounds the callers for which a set remembers the catalog that it last described.
const maxDescribedCallers = 4096

// ToolSetOptions are the tools of one set.
type ToolSetOptions struct {
	Servers   []upstream.Config
	APIs      []openapi.Config
	Functions []Function
}

// listNames returns the namespaces of the tools.
func (o *ToolSetOptions) listNames() (names []string) {
	for _, function := range o.Functions {
		if !slices.Contains(names, function.Namespace) {
			names = append(names, function.Namespace)
		}
	}
	for _, server := range o.Servers {
		names = append(names, server.Name)
	}
	for _, api := range o.APIs {
		names = append(names, api.Name)
	}
	return names
}

func (o *ToolSetOptions) hasName(name string) bool { return slices.Contains(o.listNames(), name) }

func (o *ToolSetOptions) listSecrets() (secrets []string) {
	for _, server := range o.Servers {
		secrets = append(secrets, server.Secrets...)
	}
	for _, api := range o.APIs {
		secrets = append(secrets, api.Secrets...)
	}
	return secrets
}

// splitByScope separates the servers and APIs that have caller scope.
func (o *ToolSetOptions) splitByScope() (shared, perCaller ToolSetOptions) {
	shared.Functions = o.Functions
	for _, server := range o.Servers {
		if server.ForCaller == nil {
			shared.Servers = append(shared.Servers, server)
		} else {
			perCaller.Servers = append(perCaller.Servers, server)
		}
	}
	for _, api := range o.APIs {
		if api.ForCaller == nil {
			shared.APIs = append(shared.APIs, api)
		} else {
			perCaller.APIs = append(perCaller.APIs, api)
		}
	}
	return shared, perCaller
}

// A toolConfig is the part of Options that a reload replaces.
type toolConfig struct {
	shared, perCaller ToolSetOptions
	callers           policy.Callers

	policy atomic.Pointer[policy.Policy] // a reload replaces it for the runs in flight too
	// removedServerRules has the last rules of each server that a reload has removed. Host.reloading guards it.
	removedServerRules map[string][]policy.Rule
}

func (c *toolConfig) hasCallerScope() bool { return len(c.perCaller.Servers)+len(c.perCaller.APIs) > 0 }

// A toolSet is the tools that some sessions share, under one configuration. A run keeps its set across a reload.
type toolSet struct {
	*bindings.Registry
	*toolSetState
	config   *toolConfig
	options  ToolSetOptions // without the sources that have caller scope
	parent   *toolSet       // nil for the host's own set
	sources  []*sharedSource
	refCount *int // toolSetCache.mu guards it
}

// toolSetState is what a set passes on to the one that replaces it, since the sources that they share refer to it.
type toolSetState struct {
	described *lru.Cache[string, *catalog.Catalog] // by caller, the common catalog at the newest description that it was given
	version   bindings.Version
	redactor  *bindings.Redactor
	scripts   *sharedSource // nil without saved scripts
	onChange  func()
}

// takeCatalogDiff describes how the tools have changed since the session was last told, and marks it as told.
func (t *toolSet) takeCatalogDiff(caller string, state *session.Session) string {
	current := t.Snapshot().Catalog
	previous := state.SwapCatalog(current)
	if previous == nil {
		previous, _ = t.described.Get(caller)
	}
	if previous == nil || previous == current {
		return ""
	}
	return catalog.Diff(previous, current)
}

// newToolSetState returns the state of a set that replaces no other. parent is nil for the host's own set.
func (h *Host) newToolSetState(parent *bindings.Redactor) *toolSetState {
	state := &toolSetState{redactor: bindings.NewRedactor(parent)}
	state.described, _ = lru.New[string, *catalog.Catalog](maxDescribedCallers) // the size is positive
	state.onChange = func() {
		state.version.Increment()
		h.notifyToolsChanged()
	}
	return state
}

// newBaseToolSet returns the host's own set, which alone has the saved scripts. previous is nil unless this is a reload.
func (h *Host) newBaseToolSet(options *Options, previous *toolSet) (*toolSet, error) {
	names := options.Tools.listNames()
	if h.options.ScriptDirectory != "" {
		names = append(names, savedScriptNamespace)
	}
	if err := checkServerNames(names); err != nil {
		return nil, err
	}
	config := &toolConfig{callers: options.Callers, removedServerRules: map[string][]policy.Rule{}}
	config.policy.Store(&policy.Policy{Rules: options.Permissions, Callers: options.Callers})
	config.shared, config.perCaller = options.Tools.splitByScope()
	set := &toolSet{config: config, options: config.shared}
	if err := h.openToolSet(set, toolSetKey{}, previous); err != nil {
		return nil, err
	}
	set.redactor.Add(config.perCaller.listSecrets())
	return set, nil
}

// openToolSet creates the sources of set and starts to connect to its servers. It reuses the equal sources of previous,
// which may be nil. To add a kind of tool, add its Source here.
func (h *Host) openToolSet(set *toolSet, key toolSetKey, previous *toolSet) error {
	functions, err := newFunctionSource(set.options.Functions, h.limits.CallsPerServer, h.log)
	if err != nil {
		return err
	}
	builder := sourceBuilder{host: h, set: set, previous: map[string]*sharedSource{}}
	switch {
	case previous != nil:
		set.toolSetState = previous.toolSetState
		for _, source := range previous.sources {
			builder.previous[source.name] = source
		}
	case set.parent != nil:
		set.toolSetState = h.newToolSetState(set.parent.redactor)
	default:
		set.toolSetState = h.newToolSetState(nil)
		if h.options.ScriptDirectory != "" {
			scripts, err := newSavedScriptSource(h, set.onChange)
			if err != nil {
				return err
			}
			set.scripts = &sharedSource{Source: scripts}
		}
	}

	registry := bindings.RegistryOptions{Version: &set.version, Redactor: set.redactor, GetPolicy: set.config.policy.Load}
	set.redactor.Add(set.options.listSecrets()) // at once, since each new secret rebuilds the matcher
	var directories sourceDirectories           // the servers of Options.ToolsFor have no stored logins and no cache
	if set.parent == nil {
		directories = h.getCallerDirectories("")
	} else {
		registry.Parent = set.parent.Registry
	}
	for _, server := range set.options.Servers {
		builder.addServer(server, directories)
	}
	builder.addSource(&sharedSource{Source: functions})
	if set.scripts != nil {
		builder.addSource(set.scripts)
	}
	for _, api := range set.options.APIs {
		builder.addAPI(api, directories)
	}
	if key.isPerCaller {
		builder.addCallerSources(set.config, key.caller)
	}
	for _, source := range set.sources {
		registry.Sources = append(registry.Sources, source.Source)
	}
	set.Registry = bindings.NewRegistry(registry)
	set.refCount = new(1)
	return nil
}

// releaseSources closes the sources that no other set has, and waits for them.
func (t *toolSet) releaseSources() {
	var closing sync.WaitGroup
	for _, source := range t.sources {
		closing.Go(source.release)
	}
	closing.Wait()
}

// listStatuses asks the sources concurrently, since each may wait for the answer to a ping.
func (t *toolSet) listStatuses() []bindings.Status {
	bySource := make([][]bindings.Status, len(t.sources))
	var asking sync.WaitGroup
	for i, source := range t.sources {
		asking.Go(func() { bySource[i] = source.Status() })
	}
	asking.Wait()
	return append([]bindings.Status{}, slices.Concat(bySource...)...)
}

func checkServerNames(names []string) error {
	slices.Sort(names)
	for i, name := range names {
		if name == "" || i > 0 && name == names[i-1] {
			return fmt.Errorf("the name %q is empty or belongs to two sources of tools", name)
		}
	}
	return nil
}

// acquireTools returns the tools of a session, which stay open until release is called.
func (h *Host) acquireTools(ctx context.Context, caller, sessionID string) (tools *toolSet, release func(), err error) {
	h.AddCaller(caller)
	shared, release, err := h.acquireToolSet(ctx, caller, sessionID)
	if err != nil {
		return nil, nil, err
	}
	view := *shared
	view.Registry = shared.ForSession(caller, sessionID).WithRoles(policy.RolesFromContext(ctx))
	return &view, release, nil
}

// acquireToolSet returns the set that a session shares with others.
func (h *Host) acquireToolSet(ctx context.Context, caller, sessionID string) (tools *toolSet, release func(), err error) {
	defer recoverToError(h.log, &err)
	var key toolSetKey
	var build func(context.Context) (ToolSetOptions, error)
	if h.options.ToolsFor != nil {
		key.name, build = h.options.ToolsFor(caller, sessionID)
	}
	return h.acquireToolSetByKey(ctx, key, caller, build)
}

// acquireToolSetByKey calls build only if key has a name.
func (h *Host) acquireToolSetByKey(ctx context.Context, key toolSetKey, caller string, build func(context.Context) (ToolSetOptions, error)) (*toolSet, func(), error) {
	base, releaseBase := h.toolSets.acquireBase()
	if base.config.hasCallerScope() {
		key.caller = caller
		key.isPerCaller = true
	}
	if key == (toolSetKey{}) {
		return base, releaseBase, nil
	}
	releaseBase()
	return h.toolSets.acquire(ctx, key, func() (ToolSetOptions, error) {
		if key.name == "" {
			return ToolSetOptions{}, nil
		}
		return h.buildKeyedTools(ctx, build)
	})
}

// acquireOwnTools returns the host's own tools as the caller "" has them.
func (h *Host) acquireOwnTools(ctx context.Context) (tools *toolSet, release func(), err error) {
	defer recoverToError(h.log, &err)
	return h.acquireToolSetByKey(ctx, toolSetKey{}, "", nil)
}

// buildKeyedTools calls the embedder's build function, with a context that also ends when the host closes.
func (h *Host) buildKeyedTools(ctx context.Context, build func(context.Context) (ToolSetOptions, error)) (_ ToolSetOptions, err error) {
	defer recoverToError(h.log, &err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(h.dispatch.HostContext, cancel)
	defer stop()
	options, err := build(ctx)
	if err != nil {
		return ToolSetOptions{}, err
	}
	if _, perCaller := options.splitByScope(); len(perCaller.listNames()) > 0 {
		return ToolSetOptions{}, fmt.Errorf("%q sets ForCaller, which is only for Options.Servers and Options.APIs", perCaller.listNames()[0])
	}
	return options, checkServerNames(options.listNames())
}
