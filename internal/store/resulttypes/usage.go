package resulttypes

import (
	"fmt"
	"maps"
	"path/filepath"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

const (
	maxCallers = 4096 // applies both in memory and on disk

	// maxUseTotal is the sum of a caller's use counts at which all are halved, so that recent use outweighs old use.
	maxUseTotal = 2048
)

// A useKey identifies a tool in useCounts.
type useKey struct{ server, identity, tool string }

// useCounts holds, by the digest of a useKey, in how many runs a caller used each tool.
type useCounts map[string]int

type usageFile struct {
	Version int       `json:"version"`
	Counts  useCounts `json:"counts"`
}

func (k useKey) computeDigest() string { return computeDigest(fmt.Sprintf("%q", k)) }

// RecordUse counts each tool that succeeded in the ended run once, however often it was called. It does no I/O.
func (s *Store) RecordUse(record *run.Record) {
	used := map[useKey]bool{}
	for _, call := range record.Calls {
		if call.Entry != nil && !call.Cancelled && call.Reply.Kind != run.ReplyError {
			used[useKey{call.Entry.Server, call.Entry.Identity, call.Entry.Name}] = true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(used) == 0 || s.closed {
		return
	}
	if s.pendingUses[record.Caller] == nil {
		s.pendingUses[record.Caller] = map[useKey]int{}
	}
	for key := range used {
		s.pendingUses[record.Caller][key]++
	}
	s.scheduleFlush()
}

// GetUseCounter returns a function that returns in how many runs, until now, caller has used a tool.
func (s *Store) GetUseCounter(caller string) func(*catalog.Entry) int {
	s.flushSamples()
	s.inferenceMu.Lock()
	defer s.inferenceMu.Unlock()
	counts := s.loadUseCounts(caller)
	return func(entry *catalog.Entry) int {
		if len(counts) == 0 {
			return 0
		}
		return counts[useKey{entry.Server, entry.Identity, entry.Name}.computeDigest()]
	}
}

// loadUseCounts returns counts that must not be modified. The caller must hold s.inferenceMu.
func (s *Store) loadUseCounts(caller string) useCounts {
	var stored usageFile
	isRead := s.usageFiles.read(s.getUsagePath(caller), &stored) // another process may have updated the file
	if !isRead || stored.Version != formatVersion {
		counts, _ := s.useCounts.Get(caller)
		return counts
	}
	maps.DeleteFunc(stored.Counts, func(_ string, count int) bool { return count < 1 || count > maxUseTotal })
	return stored.Counts
}

// addUses adds uses to the counts of caller, and persists them. The caller must hold s.inferenceMu.
func (s *Store) addUses(caller string, uses map[useKey]int) {
	counts := useCounts{}
	maps.Copy(counts, s.loadUseCounts(caller))
	for key, count := range uses {
		counts[key.computeDigest()] += count
	}
	for counts.computeTotal() > maxUseTotal {
		counts.halve()
	}
	s.useCounts.Add(caller, counts)
	s.usageFiles.write(s.getUsagePath(caller), usageFile{formatVersion, counts})
}

func (s *Store) getUsagePath(caller string) string {
	return filepath.Join(s.usageFiles.dir, computeDigest(caller)+".json")
}

func (c useCounts) computeTotal() (total int) {
	for _, count := range c {
		total += count
	}
	return total
}

func (c useCounts) halve() {
	for key := range c {
		c[key] /= 2
	}
	maps.DeleteFunc(c, func(_ string, count int) bool { return count == 0 })
}
