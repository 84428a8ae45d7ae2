package formats

import (
	"encoding/binary"

	"github.com/dop251/goja"
)

// A datum is parsed data: a goja.Value, a *pendingArray or a *pendingObject. A container becomes a goja object only when the
// script reaches it, because a goja array takes over 500 bytes.
type datum = any

type pendingArray struct{ elements []datum }

type pendingObject struct {
	shape  *shape
	values []datum
}

// A shape is the table of the objects that have the same keys. Its rows are those that the script has reached.
type shape struct {
	table
	rows [][]datum
}

// An objectBuilder creates the objects of one parsed text.
type objectBuilder struct {
	realm     *Realm
	shapes    map[string]*shape // by the length-prefixed keys
	signature []byte            // reused buffer for a key of shapes
}

func (r *Realm) newObjectBuilder() *objectBuilder {
	return &objectBuilder{realm: r, shapes: map[string]*shape{}}
}

// newObject returns an object with the given keys and values. It takes ownership of both.
func (b *objectBuilder) newObject(keys keyList, values []datum) *pendingObject {
	b.signature = b.signature[:0]
	for _, key := range keys.keys {
		b.signature = append(binary.AppendUvarint(b.signature, uint64(len(key))), key...)
	}
	shared := b.shapes[string(b.signature)]
	if shared == nil {
		shared = &shape{table: table{keyList: keys, realm: b.realm}}
		shared.readCell = shared.resolveCell
		b.shapes[string(b.signature)] = shared
	}
	return &pendingObject{shared, values}
}

func (s *shape) resolveCell(index, column int) goja.Value {
	value := s.realm.resolveDatum(s.rows[index][column])
	s.rows[index][column] = value
	return value
}

// resolveDatum converts data to a value. It must be called at most once for a container.
func (r *Realm) resolveDatum(data datum) goja.Value {
	switch data := data.(type) {
	case *pendingArray:
		elements := make([]goja.Value, len(data.elements))
		for i, element := range data.elements {
			elements[i] = r.resolveDatum(element)
			data.elements[i] = nil
		}
		return r.arrays.New(elements)
	case *pendingObject:
		data.shape.rows = append(data.shape.rows, data.values)
		return data.shape.newRow(new(row), len(data.shape.rows)-1)
	}
	return data.(goja.Value)
}
