package host

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/search"
)

const (
	maxDescribedUsedTools = 64
	maxUsageSnapshots     = 4096
)

// usageSnapshots keep the usage from which a description was first built, so that its text changes only with the tools.
// A change in between would invalidate the client's prompt cache. The zero value is ready.
type usageSnapshots struct {
	mu    sync.Mutex
	seed  maphash.Seed
	byKey *simplelru.LRU[usageSnapshotKey, []catalog.UsedTool]
}

type usageSnapshotKey struct {
	caller    string
	toolsHash uint64
}

// describeTools returns the description of tools for caller.
func (h *Host) describeTools(caller string, tools *catalog.Catalog) (string, error) {
	options := h.description.Load()
	return tools.DescribeWithUsage(options.budget, options.pin, h.getUsageSnapshot(caller, tools.Entries()))
}

func (h *Host) getUsageSnapshot(caller string, entries []*catalog.Entry) []catalog.UsedTool {
	s := &h.usageSnapshots
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.seed = maphash.MakeSeed()
		s.byKey, _ = simplelru.NewLRU[usageSnapshotKey, []catalog.UsedTool](maxUsageSnapshots, nil) // fails only for a size below 1
	}
	key := usageSnapshotKey{caller: caller}
	for _, entry := range entries {
		key.toolsHash += maphash.Comparable(s.seed, [2]string{entry.Path, entry.Identity})
	}
	used, found := s.byKey.Get(key)
	if !found {
		used = h.listUsedTools(caller, entries)
		s.byKey.Add(key, used)
	}
	return used
}

// listUsedTools returns the entries that caller has used, the most used first.
func (h *Host) listUsedTools(caller string, entries []*catalog.Entry) (used []catalog.UsedTool) {
	countUses := h.resultTypes.GetUseCounter(caller)
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry *catalog.Entry) bool { return countUses(entry) == 0 })
	slices.SortStableFunc(entries, func(a, b *catalog.Entry) int { return cmp.Compare(countUses(b), countUses(a)) })
	for _, entry := range entries[:min(len(entries), maxDescribedUsedTools)] {
		used = append(used, catalog.UsedTool{Path: entry.Path, ResultType: h.resultTypes.FormatShortType(caller, entry)})
	}
	return used
}

// getSearchUsage returns what a search knows of caller.
func (h *Host) getSearchUsage(caller string) search.Usage {
	return search.Usage{ResultType: h.resultTypes.ForCaller(caller), CountUses: h.resultTypes.GetUseCounter(caller)}
}
