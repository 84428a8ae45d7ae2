package gojaunsafe

import (
	"hash/maphash"
	"unsafe"

	"github.com/dop251/goja"
)

type (
	mapObject struct {
		_ baseObject
		m *orderedMap
	}
	orderedMap struct {
		hash      *maphash.Hash
		hashTable map[uint64]*mapEntry
	}
	mapEntry struct{ key, value goja.Value }
)

// A MapEntryCache looks up Map entries whose keys are ASCII strings. It caches recent entries, because
// counting code typically gets and then sets the same key, and has few distinct keys.
type MapEntryCache struct {
	mapItab, asciiItab unsafe.Pointer
	currentMap         *orderedMap
	recent             [64]*mapEntry
}

// NewMapEntryCache returns a cache for one runtime.
func NewMapEntryCache() *MapEntryCache {
	return &MapEntryCache{mapItab: gojaLayout().mapObject, asciiItab: gojaLayout().ascii}
}

// FindValue returns a pointer to the value of key in the Map m. A nil result is inconclusive: m may still contain key.
func (f *MapEntryCache) FindValue(m, key goja.Value) *goja.Value {
	object := castObject[mapObject](m, f.mapItab)
	header := valueHeader(key)
	if object == nil || header.itab != f.asciiItab || *(*string)(header.data) == "" {
		return nil
	}
	if f.currentMap != object.m {
		f.currentMap = object.m
		f.recent = [64]*mapEntry{} // stale entries would keep the previous Map reachable
	}
	text := *(*string)(header.data)
	entry := &f.recent[(uint(len(text))*11+uint(text[0])*5+uint(text[len(text)-1]))%uint(len(f.recent))]
	if !f.entryHasKey(*entry, text) {
		*entry = object.m.hashTable[maphash.String(object.m.hash.Seed(), text)]
		if !f.entryHasKey(*entry, text) {
			return nil
		}
	}
	return &(*entry).value
}

// entryHasKey reports whether the key of entry equals text. It is false for a deleted entry, because goja clears its key.
func (f *MapEntryCache) entryHasKey(entry *mapEntry, text string) bool {
	if entry == nil {
		return false
	}
	header := valueHeader(entry.key)
	return header.itab == f.asciiItab && *(*string)(header.data) == text
}
