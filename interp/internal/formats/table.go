package formats

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxLinearSearchKeys is the number of keys up to which a linear search is faster than a map.
const maxLinearSearchKeys = 12

// A keyList is a list of distinct keys.
type keyList struct {
	keys    []string
	indexes map[string]int // nil for up to maxLinearSearchKeys keys
}

// findKey returns the index of key, or -1.
func (l *keyList) findKey(key string) int {
	if l.indexes == nil {
		return slices.Index(l.keys, key)
	}
	return l.indexes[key] - 1
}

// appendKey adds a key that is not in the list.
func (l *keyList) appendKey(key string) {
	l.keys = append(l.keys, key)
	if len(l.keys) <= maxLinearSearchKeys {
		return
	}
	if l.indexes == nil {
		l.indexes = map[string]int{}
	}
	for i := len(l.indexes); i < len(l.keys); i++ {
		l.indexes[l.keys[i]] = i + 1 // 0 means absent
	}
}

// A table holds the data of objects that have the same keys. An ordinary goja object has its own hash map,
// which takes several times as much time and memory.
type table struct {
	keyList
	realm    *Realm
	readCell func(rowIndex, columnIndex int) goja.Value // must preserve the identity of an object
}

// A row is an object that reads its properties from a table. Like a view in package jsvalue, it copies them
// into an ordinary object on the first modification.
type row struct {
	gojaunsafe.EmbeddedObject
	table        *table
	index        int
	materialized *goja.Object // nil until the first modification; has no prototype
}

// newRow returns the object for the row at index. storage must be zero.
func (t *table) newRow(storage *row, index int) *goja.Object {
	r := t.realm
	if !r.values.EnableViews {
		return t.copyRow(r.vm.NewObject(), index)
	}
	storage.table = t
	storage.index = index
	return storage.Init(r.vm, r.objectPrototype, storage)
}

func (t *table) copyRow(target *goja.Object, index int) *goja.Object {
	for column, key := range t.keys {
		gojaunsafe.AddProperty(target, len(t.keys), key, t.readCell(index, column))
	}
	return target
}

func (r *row) Get(key string) goja.Value {
	if r.materialized != nil {
		return r.materialized.Get(key)
	}
	if column := r.table.findKey(key); column >= 0 {
		return r.table.readCell(r.index, column)
	}
	return nil
}

func (r *row) Has(key string) bool {
	if r.materialized != nil {
		return r.materialized.Get(key) != nil
	}
	return r.table.findKey(key) >= 0
}

// Keys returns the keys in source order, followed by those that the script added. An ordinary object would list integer keys first.
func (r *row) Keys() []string {
	if r.materialized == nil {
		return r.table.keys
	}
	original := slices.DeleteFunc(slices.Clone(r.table.keys), func(key string) bool { return !r.Has(key) })
	added := slices.DeleteFunc(r.materialized.Keys(), func(key string) bool { return r.table.findKey(key) >= 0 })
	return append(original, added...)
}

func (r *row) Set(key string, value goja.Value) bool {
	gojaunsafe.DefineData(r.materialize(), key, value)
	return true
}

func (r *row) Delete(key string) bool {
	err := r.materialize().Delete(key)
	return err == nil
}

func (r *row) materialize() *goja.Object {
	if r.materialized == nil {
		r.materialized = r.table.copyRow(r.table.realm.vm.CreateObject(nil), r.index)
	}
	return r.materialized
}
