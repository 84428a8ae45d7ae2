package lru

import (
	"slices"
	"testing"
)

func TestEvictSkipsEntriesInUse(t *testing.T) {
	table := New[string](func(inUse bool) bool { return inUse })
	table.Add("busy", true)
	table.Add("touched", false)
	table.Add("oldest", false)
	table.Get("touched")
	var evictedKeys []string
	for range 3 {
		key, _, evicted := table.Evict()
		if evicted {
			evictedKeys = append(evictedKeys, key)
		}
	}
	if !slices.Equal(evictedKeys, []string{"oldest", "touched"}) || !table.Contains("busy") {
		t.Errorf("evicted %q, and %q remain", evictedKeys, table.Keys())
	}
}
