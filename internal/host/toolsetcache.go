package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/codemode/codemode/internal/lru"
	"github.com/codemode/codemode/run"
)

// A toolSetCache holds the host's own tool set, and by key those for Options.ToolsFor and for callers.
// It has one reference to each current set, as has each run that uses a set and each set whose parent it is.
type toolSetCache struct {
	openSet func(set *toolSet, key toolSetKey, previous *toolSet) error

	opening sync.Mutex // held while sets are opened, so that none gets a parent that a reload is replacing

	mu     sync.Mutex
	base   *toolSet // replaced under both locks
	keyed  *lru.Table[toolSetKey, *toolSetEntry]
	open   map[*toolSet]bool
	closed bool

	building, closing sync.WaitGroup
}

// A toolSetKey selects a set. The zero value is the host's own.
type toolSetKey struct {
	name        string // from Options.ToolsFor
	isPerCaller bool   // the set has the servers and APIs with caller scope
	caller      string
}

type toolSetEntry struct {
	built     chan struct{} // closed when the build has ended
	set       *toolSet      // nil if the build failed or has not ended
	userCount int
}

func (c *toolSetCache) init(base *toolSet, openSet func(*toolSet, toolSetKey, *toolSet) error) {
	c.base = base
	c.open = map[*toolSet]bool{base: true}
	c.openSet = openSet
	c.keyed = lru.New[toolSetKey](func(entry *toolSetEntry) bool { return entry.userCount > 0 })
}

// getBase returns the host's own set, whose sources a reload may close at any time.
func (c *toolSetCache) getBase() *toolSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.base
}

// acquireBase returns the host's own set, which stays open until release is called.
func (c *toolSetCache) acquireBase() (base *toolSet, release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	base = c.base
	*base.refCount++
	return base, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.releaseSet(base)
	}
}

// releaseSet closes set in the background if that was its last reference. It requires c.mu.
func (c *toolSetCache) releaseSet(set *toolSet) {
	*set.refCount--
	if *set.refCount == 0 {
		c.closeSet(set)
	}
}

// closeSet requires c.mu. It is idempotent.
func (c *toolSetCache) closeSet(set *toolSet) {
	if !c.open[set] {
		return
	}
	delete(c.open, set)
	c.closing.Go(set.releaseSources)
	if set.parent != nil {
		c.releaseSet(set.parent)
	}
}

// addSet registers a set that has been opened. It requires c.mu.
func (c *toolSetCache) addSet(set *toolSet) {
	c.open[set] = true
	if set.parent != nil {
		*set.parent.refCount++
	}
}

// acquire returns the set of key, and calls build if there is none. Concurrent callers wait for one build.
func (c *toolSetCache) acquire(ctx context.Context, key toolSetKey, build func() (ToolSetOptions, error)) (*toolSet, func(), error) {
	for {
		entry, isNew := c.referenceEntry(key)
		if entry == nil {
			return nil, nil, run.ErrClosed
		}
		if isNew {
			if err := c.buildEntry(key, entry, build); err != nil {
				return nil, nil, fmt.Errorf("%w: %w", run.ErrToolSet, err)
			}
		}
		select {
		case <-entry.built:
		case <-ctx.Done():
			c.releaseEntry(key, entry, nil)
			return nil, nil, context.Cause(ctx)
		}
		if set := c.referenceSet(entry); set != nil {
			return set, func() { c.releaseEntry(key, entry, set) }, nil
		}
		// Another caller's build failed, perhaps only because its context ended, so try again.
	}
}

// referenceEntry returns the entry of key with its user count raised, or nil if the cache is closed.
// If the entry is new, the caller must build it.
func (c *toolSetCache) referenceEntry(key toolSetKey) (entry *toolSetEntry, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, false
	}
	entry, found := c.keyed.Get(key)
	if !found {
		c.evictIfFull()
		entry = &toolSetEntry{built: make(chan struct{})}
		c.keyed.Add(key, entry)
		c.building.Add(1)
	}
	entry.userCount++
	return entry, !found
}

// referenceSet returns the current set of entry with its reference count raised, or nil if its build failed.
func (c *toolSetCache) referenceSet(entry *toolSetEntry) *toolSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.set != nil {
		*entry.set.refCount++
	}
	return entry.set
}

func (c *toolSetCache) buildEntry(key toolSetKey, entry *toolSetEntry, build func() (ToolSetOptions, error)) error {
	defer func() { // also after runtime.Goexit, so that no other caller waits for ever
		c.mu.Lock()
		defer c.mu.Unlock()
		if entry.set == nil {
			c.keyed.Remove(key)
		}
		close(entry.built)
		c.building.Done()
	}()
	options, err := build()
	if err != nil {
		return err
	}
	c.opening.Lock()
	defer c.opening.Unlock()
	set := &toolSet{config: c.base.config, options: options, parent: c.base}
	if err := c.openSet(set, key, nil); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addSet(set)
	entry.set = set
	return nil
}

// releaseEntry undoes referenceEntry, and referenceSet unless set is nil.
func (c *toolSetCache) releaseEntry(key toolSetKey, entry *toolSetEntry, set *toolSet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.userCount--
	c.keyed.Get(key) // marks it as recently used
	if set != nil {
		c.releaseSet(set)
	}
}

// evictIfFull requires c.mu.
func (c *toolSetCache) evictIfFull() {
	if c.keyed.Len() < maxKeyedToolSets {
		return
	}
	_, entry, evicted := c.keyed.Evict()
	if evicted {
		c.releaseSet(entry.set)
	}
}

// replaceSets opens a new base with openBase and a successor of each keyed set, and then makes them all current at once.
func (c *toolSetCache) replaceSets(openBase func(previous *toolSet) (*toolSet, error)) error {
	c.opening.Lock()
	defer c.opening.Unlock()
	base, err := openBase(c.base)
	if err != nil {
		return err
	}
	successors := map[*toolSetEntry]*toolSet{}
	for key, entry := range c.pinEntries() {
		set := &toolSet{config: base.config, options: entry.set.options, parent: base}
		_ = c.openSet(set, key, entry.set) // it can reject only options, and it has accepted these before
		successors[entry] = set
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.addSet(base)
	c.releaseSet(c.base)
	c.base = base
	for entry, set := range successors {
		c.addSet(set)
		c.releaseSet(entry.set)
		entry.set = set
		entry.userCount--
	}
	return nil
}

// pinEntries returns the entries that have a set, with their user counts raised so that none is evicted.
func (c *toolSetCache) pinEntries() map[toolSetKey]*toolSetEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries := map[toolSetKey]*toolSetEntry{}
	for _, key := range c.keyed.Keys() {
		if entry, _ := c.keyed.Peek(key); entry.set != nil {
			entry.userCount++
			entries[key] = entry
		}
	}
	return entries
}

// listOpenSets returns the current sets, and the replaced ones that are still in use.
func (c *toolSetCache) listOpenSets() []*toolSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.open))
}

// listSecrets returns the secrets of every set.
func (c *toolSetCache) listSecrets() []string {
	secrets := c.getBase().redactor.ListSecrets()
	for _, set := range c.listOpenSets() {
		if set.parent != nil {
			secrets = append(secrets, set.redactor.ListSecrets()...)
		}
	}
	return secrets
}

// close closes every set, also one that is in use. No reload may be in progress.
func (c *toolSetCache) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.building.Wait()
	c.mu.Lock()
	for set := range c.open {
		c.closeSet(set)
	}
	c.mu.Unlock()
	c.closing.Wait()
}
