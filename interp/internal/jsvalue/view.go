package jsvalue

import (
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxUncachedValueBytes is the source length up to which decoding a primitive again is cheaper than caching it.
const maxUncachedValueBytes = 64

// A view is a JSON object that decodes each member on access.
// The first modification copies all members into an ordinary object, which handles every later access.
type view struct {
	gojaunsafe.EmbeddedObject
	doc           *document
	node          node
	cachedMembers []goja.Value // by member index: decoded containers, whose identity must be stable, and long primitives
	table         *keyTable    // nil unless the object has more than maxLinearSearchMembers members
	materialized  *goja.Object // nil until the first modification; has no prototype, so lookups find only own properties
}

// newView returns a view of the object n, or nil if views are disabled or its keys are not supported.
func (d *document) newView(n node) *goja.Object {
	g := d.containers[n.detail]
	if !d.realm.EnableViews || g.flags&flagNoView != 0 {
		return nil
	}
	v := &view{doc: d, node: n}
	if g.count > maxLinearSearchMembers {
		v.table = newKeyTable(v)
		if v.table == nil {
			return nil
		}
	}
	return v.Init(d.realm.vm, d.realm.objectPrototype, v)
}

// findMember returns the index of the member named key, or -1. The keys of a view contain no escapes.
func (v *view) findMember(key string) int {
	if v.table != nil {
		return v.table.findMember(v, key)
	}
	text := v.doc.text
	for i, member := range v.doc.members(v.node) {
		if end := int(member.keyOffset) + len(key); end < int(member.start) && text[end] == '"' && text[member.keyOffset:end] == key {
			return i
		}
	}
	return -1
}

func (v *view) memberValue(i int) goja.Value {
	if v.cachedMembers != nil && v.cachedMembers[i] != nil {
		return v.cachedMembers[i]
	}
	members := v.doc.members(v.node)
	n := members[i]
	value := v.doc.decodeValue(n)
	if v.doc.isContainer(n) || n.end-n.start > maxUncachedValueBytes {
		if v.cachedMembers == nil {
			v.cachedMembers = make([]goja.Value, len(members))
		}
		v.cachedMembers[i] = value
	}
	return value
}

func (v *view) Get(key string) goja.Value {
	if v.materialized != nil {
		return v.materialized.Get(key)
	}
	if i := v.findMember(key); i >= 0 {
		return v.memberValue(i)
	}
	return nil
}

func (v *view) Has(key string) bool {
	if v.materialized != nil {
		return v.materialized.Get(key) != nil
	}
	return v.findMember(key) >= 0
}

func (v *view) Keys() []string {
	if v.materialized != nil {
		return v.materialized.Keys()
	}
	members := v.doc.members(v.node)
	keys := make([]string, len(members))
	for i, member := range members {
		keys[i] = v.doc.rawKey(member)
	}
	return keys
}

func (v *view) Set(key string, value goja.Value) bool {
	gojaunsafe.DefineData(v.materialize(), key, value)
	return true
}

func (v *view) Delete(key string) bool {
	err := v.materialize().Delete(key)
	return err == nil
}

func (v *view) materialize() *goja.Object {
	if v.materialized == nil {
		object := v.doc.realm.vm.CreateObject(nil)
		keys := v.Keys()
		for i, key := range keys {
			gojaunsafe.AddProperty(object, len(keys), key, v.memberValue(i))
		}
		v.materialized = object
		v.cachedMembers = nil
		v.table = nil
	}
	return v.materialized
}
