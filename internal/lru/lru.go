// Package lru provides a least-recently-used table whose entries can be exempt from eviction while they are in use.
package lru

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Table orders its entries by last use, and never evicts by itself: its owner calls Evict when it needs capacity.
// It is not safe for concurrent use.
type Table[K comparable, V any] struct {
	*simplelru.LRU[K, V]
	inUse func(V) bool
}

// New returns an empty table. Evict skips the entries for which inUse returns true.
func New[K comparable, V any](inUse func(V) bool) *Table[K, V] {
	entries, _ := simplelru.NewLRU[K, V](math.MaxInt, nil) // It fails only for a size below 1.
	return &Table[K, V]{LRU: entries, inUse: inUse}
}

// FindOldestIdle returns the least recently used entry that is not in use.
// The entries that it skips are in use now, so they become the most recently used.
func (t *Table[K, V]) FindOldestIdle() (key K, value V, found bool) {
	for range t.Len() {
		oldestKey, oldest, _ := t.GetOldest()
		if !t.inUse(oldest) {
			return oldestKey, oldest, true
		}
		t.Get(oldestKey)
	}
	return key, value, false
}

// Evict removes and returns the least recently used entry that is not in use.
func (t *Table[K, V]) Evict() (key K, value V, evicted bool) {
	key, value, evicted = t.FindOldestIdle()
	if evicted {
		t.Remove(key)
	}
	return key, value, evicted
}
