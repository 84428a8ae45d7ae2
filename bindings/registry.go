package bindings

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/search"
)

// startupTimeout is how long after the creation of a registry its description and searches wait for servers that are starting.
const startupTimeout = 8 * time.Second

// A Registry joins the tools of several sources under one set of permission rules. It is safe for concurrent use.
type Registry struct {
	*registryState
	view
	access atomic.Pointer[access]
}

// A view selects the tools of a Registry that one subject sees.
type view struct {
	session      string // the Invocation.Session of a view from ForSession
	caller       string
	requestRoles []string
	script       string
}

// registryState is what the views of a Registry share.
type registryState struct {
	parent      *Registry
	sources     []Source
	redactor    *Redactor
	getPolicy   func() *policy.Policy
	rules       atomic.Pointer[compiledPolicy]
	serverNames []string // of its own sources and the parent's
	created     time.Time

	version  *Version
	building sync.Mutex
	current  atomic.Pointer[toolLists]
}

// A Version counts the changes to the tool lists of some sources. It is created before them, since a source
// may report a change while it starts. Its zero value is ready.
type Version struct{ changeCount atomic.Uint64 }

// Increment records that a tool list has changed, which outdates the snapshots of the registry.
func (v *Version) Increment() { v.changeCount.Add(1) }

// RegistryOptions are the parts of a Registry.
type RegistryOptions struct {
	// Parent, if not nil, contributes its tools too, except for the servers whose names Sources have.
	Parent   *Registry
	Sources  []Source
	Version  *Version  // incremented whenever one of Sources changes its tools
	Redactor *Redactor // masks the results of all calls

	// GetPolicy returns the policy that is in force. It is called for every call, and returns the same pointer until the policy changes.
	GetPolicy func() *policy.Policy
}

// A Snapshot is the tools of a Registry at one time, without those that the rules deny its subject.
type Snapshot struct {
	*catalog.Catalog
	ID    uint64 // unique in this process
	Index func() *search.Index

	// Common is the catalog of a session that has no tools of its own.
	Common *catalog.Catalog

	sources map[string]Source // by server name
}

// toolLists holds the tools of all sources at one version, and their snapshots under one policy.
type toolLists struct {
	version          uint64
	rules            *compiledPolicy
	servers          []catalog.Server            // with their denied tools
	sources          map[string]Source           // by server name
	serversBySession map[string][]catalog.Server // of the sessions that have tools of their own
	getFullCatalog   func() *catalog.Catalog     // of servers
	snapshots        sync.Map                    // snapshotKey to func() *Snapshot
}

// A snapshotKey is equal for the views that see the same tools, so that they share a catalog and its index.
type snapshotKey struct{ visibility, session string }

var lastSnapshotID atomic.Uint64

// NewRegistry returns a registry. The caller closes the sources, which several registries may share.
func NewRegistry(options RegistryOptions) *Registry {
	r := &Registry{registryState: &registryState{
		parent: options.Parent, sources: options.Sources, redactor: options.Redactor, version: options.Version, created: time.Now(),
		getPolicy: options.GetPolicy,
	}}
	if r.parent != nil {
		r.serverNames = slices.Clone(r.parent.serverNames)
	}
	for _, source := range r.sources {
		for _, server := range source.Servers() {
			r.serverNames = append(r.serverNames, server.Name)
		}
	}
	return r
}

// Redactor returns the Redactor that masks the results of the registry's tools.
func (r *Registry) Redactor() *Redactor { return r.redactor }

// Snapshot returns the tools as they are known now.
func (r *Registry) Snapshot() *Snapshot {
	current := r.getAccess()
	return r.getToolLists(current.rules).getSnapshot(current, r.session)
}

func (r *Registry) getToolLists(rules *compiledPolicy) *toolLists {
	var version uint64
	for registry := r; registry != nil; registry = registry.parent {
		version += registry.version.changeCount.Load()
	}
	isUsable := func(lists *toolLists) bool { return lists != nil && lists.version >= version && lists.rules == rules }
	if current := r.current.Load(); isUsable(current) {
		return current
	}
	r.building.Lock()
	defer r.building.Unlock()
	if !isUsable(r.current.Load()) {
		r.current.Store(r.buildToolLists(version, rules))
	}
	return r.current.Load()
}

func (r *Registry) buildToolLists(version uint64, rules *compiledPolicy) *toolLists {
	sources := map[string]Source{}
	var servers []catalog.Server
	for registry := r; registry != nil; registry = registry.parent {
		for _, source := range registry.sources {
			for _, server := range source.Servers() {
				if sources[server.Name] == nil {
					sources[server.Name] = source
					servers = append(servers, server)
				}
			}
		}
	}
	return &toolLists{
		version: version, rules: rules, servers: servers, sources: sources, serversBySession: r.listSessionServers(sources),
		getFullCatalog: sync.OnceValue(func() *catalog.Catalog { return catalog.New(servers) }),
	}
}

// getSnapshot returns the tools that session sees with access a, and builds them on first use.
func (l *toolLists) getSnapshot(a *access, session string) *Snapshot {
	own := l.serversBySession[session]
	key := snapshotKey{visibility: a.visibilityKey}
	if len(own) > 0 {
		key.session = session
	}
	build, exists := l.snapshots.Load(key)
	if !exists {
		build, _ = l.snapshots.LoadOrStore(key, sync.OnceValue(func() *Snapshot {
			snapshot := newSnapshot(a, replaceServers(l.servers, own), l.sources)
			snapshot.Common = snapshot.Catalog
			if len(own) > 0 {
				snapshot.Common = l.getSnapshot(a, "").Catalog
			}
			return snapshot
		}))
	}
	return build.(func() *Snapshot)()
}

// newSnapshot returns a snapshot of servers without the tools that a denies.
func newSnapshot(a *access, servers []catalog.Server, sources map[string]Source) *Snapshot {
	var visible []catalog.Server
	for _, server := range servers {
		allowed := a.filterDeniedTools(server)
		// A server whose tools are all denied is hidden too.
		if len(allowed) > 0 || len(server.Tools) == 0 {
			server.Tools = allowed
			visible = append(visible, server)
		}
	}
	snapshot := &Snapshot{Catalog: catalog.New(visible), ID: lastSnapshotID.Add(1), sources: sources}
	snapshot.Index = sync.OnceValue(func() *search.Index { return search.New(snapshot.Catalog) })
	return snapshot
}

// filterDeniedTools returns the tools of server that no rule denies.
func (a *access) filterDeniedTools(server catalog.Server) []catalog.Tool {
	if len(a.rules.Rules) == 0 {
		return server.Tools
	}
	return slices.DeleteFunc(slices.Clone(server.Tools), func(tool catalog.Tool) bool { return a.isDenied(server.Name, tool.Name) })
}

// AwaitStartup waits up to startupTimeout for servers that are starting, renews expired lists, and returns the tools that are known then.
func (r *Registry) AwaitStartup(ctx context.Context) *Snapshot {
	for registry := r; registry != nil; registry = registry.parent {
		registry.refreshExpiredLists(ctx)
		deadline := registry.created.Add(startupTimeout)
		if time.Now().After(deadline) {
			continue
		}
		bounded, cancel := context.WithDeadline(ctx, deadline)
		for _, source := range registry.sources {
			source.AwaitStartup(bounded)
		}
		cancel()
	}
	return r.Snapshot()
}

// refreshExpiredLists asks the sources concurrently, so that their timeouts do not add up.
func (r *Registry) refreshExpiredLists(ctx context.Context) {
	var refreshes sync.WaitGroup
	for _, source := range r.sources {
		if expiring, ok := source.(ExpiringSource); ok {
			refreshes.Go(func() { expiring.RefreshExpired(ctx) })
		}
	}
	refreshes.Wait()
}

// isStale reports whether the tools of server are unknown, or known only from the cache.
// No call is checked against a cached list: a schema may have changed, or a tool become destructive.
func (s *Snapshot) isStale(server catalog.Server) bool {
	source := s.sources[server.Name]
	return source != nil && (server.UnavailableReason != "" || !source.IsCurrent(server.Name))
}

// Await waits until the server of a namespace has listed its tools, or has failed.
func (r *Registry) Await(ctx context.Context, namespace string) (*Snapshot, error) {
	snapshot := r.Snapshot()
	if server, _ := snapshot.Server(namespace); snapshot.isStale(server) {
		if err := snapshot.sources[server.Name].Await(ctx, server.Name); err != nil {
			return nil, err
		}
	}
	return r.Snapshot(), nil
}

// AwaitServer starts the server with the configured name if that is needed, and waits until it has listed its tools.
func (r *Registry) AwaitServer(ctx context.Context, name string) error {
	source := r.Snapshot().sources[name]
	if source == nil {
		return fmt.Errorf("there is no server %q", name)
	}
	return source.Await(ctx, name)
}
