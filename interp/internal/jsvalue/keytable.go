package jsvalue

import (
	"hash/maphash"
	"math/bits"

	"github.com/codemode/codemode/internal/alloc"
)

// A keyTable is an open-addressing hash table of the keys of a large object. Unlike a Go map, it contains no pointers.
// Keys that are accessed in source order are found without hashing.
type keyTable struct {
	seed      maphash.Seed
	slots     []keySlot // at most half full
	lastFound int       // index of the member that was last found
}

type keySlot struct{ hash, member uint32 } // member is the index plus 1, or 0 in an empty slot

// newKeyTable returns nil if v has a duplicate key.
func newKeyTable(v *view) *keyTable {
	members := v.doc.members(v.node)
	size := 2 << bits.Len(uint(len(members)-1))
	t := &keyTable{seed: maphash.MakeSeed(), slots: alloc.Make[keySlot](size)[:size]}
	clear(t.slots)
	for i, member := range members {
		slot := t.findSlot(v, v.doc.rawKey(member))
		if slot.member != 0 {
			return nil
		}
		slot.member = uint32(i + 1)
	}
	return t
}

// findSlot returns the slot of key. If key is absent, it returns an empty slot and stores the hash of key in it.
func (t *keyTable) findSlot(v *view, key string) *keySlot {
	members := v.doc.members(v.node)
	hash := maphash.String(t.seed, key)
	for i := hash; ; i++ {
		switch slot := &t.slots[i&uint64(len(t.slots)-1)]; {
		case slot.member == 0:
			slot.hash = uint32(hash >> 32)
			return slot
		case slot.hash == uint32(hash>>32) && v.doc.rawKey(members[slot.member-1]) == key:
			return slot
		}
	}
}

func (t *keyTable) findMember(v *view, key string) int {
	members := v.doc.members(v.node)
	for i := t.lastFound; i < min(t.lastFound+2, len(members)); i++ {
		if v.doc.rawKey(members[i]) == key {
			t.lastFound = i
			return i
		}
	}
	i := int(t.findSlot(v, key).member) - 1
	t.lastFound = max(i, 0)
	return i
}
