package jsvalue

import (
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/alloc"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

var (
	typeInt     = reflect.TypeFor[int64]()
	typeFloat   = reflect.TypeFor[float64]()
	typeBool    = reflect.TypeFor[bool]()
	typeBigInt  = reflect.TypeFor[*big.Int]()
	typeView    = reflect.TypeFor[*view]()
	typePromise = reflect.TypeFor[*goja.Promise]()
	typeMap     = reflect.TypeFor[[][2]any]()
)

// maxScannedAncestors is the depth up to which cycle detection scans a slice. Deeper containers are looked up in a map.
const maxScannedAncestors = 32

// An encoder serializes one value as JSON.stringify does, except that it writes a BigInt as a number.
type encoder struct {
	*Realm
	out           []byte
	ancestors     []*goja.Object        // the containers that are being written, outermost first
	deepAncestors map[*goja.Object]bool // the ancestors beyond maxScannedAncestors

	indent      string
	replacer    goja.Callable
	allowedKeys []string      // if not nil, the only keys to write
	extended    *EncodedValue // if not nil, types that JSON.stringify would lose are serialized too

	canCopyState int8 // cached result of canCopySource: 0 if unknown, 1 if true, -1 if false
}

// A propertyKey identifies a value in its holder, for toJSON and the replacer. An index is formatted only on demand.
type propertyKey struct {
	holder *goja.Object
	name   string
	index  int64 // the array index plus 1, or 0 if the key is name
}

func (e *encoder) keyValue(k propertyKey) goja.Value {
	if k.index > 0 {
		return e.vm.ToValue(strconv.FormatInt(k.index-1, 10))
	}
	return e.vm.ToValue(k.name)
}

// writeValue serializes value. It writes nothing and returns false for a value that JSON omits, such as undefined.
func (e *encoder) writeValue(k propertyKey, value goja.Value) bool {
	copied := e.tryCopyView(value)
	if copied {
		return true
	}
	if _, isObject := value.(*goja.Object); isObject || goja.IsBigInt(value) {
		if toJSON, ok := goja.AssertFunction(value.ToObject(e.vm).Get("toJSON")); ok {
			value = callOrThrow(toJSON, value, e.keyValue(k))
		}
	}
	if e.replacer != nil {
		value = callOrThrow(e.replacer, k.holder, e.keyValue(k), orUndefined(value))
	}
	switch value := value.(type) {
	case nil, *goja.Symbol:
		return false
	case goja.String:
		e.out = appendString(e.out, value)
		return true
	case *goja.Object:
		return e.writeObject(k, value)
	}
	return e.writePrimitive(value)
}

func (e *encoder) writePrimitive(value goja.Value) bool {
	switch value.ExportType() {
	case typeInt:
		e.out = strconv.AppendInt(e.out, value.ToInteger(), 10)
	case typeFloat:
		if float := value.ToFloat(); math.IsNaN(float) || math.IsInf(float, 0) {
			value = goja.Null()
			if e.extended != nil {
				e.extended.HasNonFiniteNumber = true
			}
		}
		fallthrough
	default:
		if goja.IsUndefined(value) {
			return false
		}
		e.out = append(e.out, value.String()...)
	}
	return true
}

func (e *encoder) writeObject(k propertyKey, object *goja.Object) bool {
	if _, callable := goja.AssertFunction(object); callable {
		if e.extended != nil && e.extended.OnFunction != nil {
			e.extended.OnFunction()
		}
		return false
	}
	kind := object.ExportType()
	class := object.ClassName()
	switch {
	case class == "String":
		e.out = appendString(e.out, object.ToString())
		return true
	case class == "Number":
		return e.writePrimitive(object.ToNumber())
	case kind == typeBool || kind == typeBigInt:
		return e.writePrimitive(e.vm.ToValue(object.Export()))
	case class == "RawJSON":
		e.out = append(e.out, object.Get("rawJSON").String()...)
		return true
	}
	if slices.Contains(e.ancestors[:min(len(e.ancestors), maxScannedAncestors)], object) || e.deepAncestors[object] {
		return e.writeCycle(k)
	}
	if len(e.ancestors) >= maxDepth {
		panic(e.NewError("RangeError", errTooDeep.Error()))
	}
	e.ancestors = append(e.ancestors, object)
	if len(e.ancestors) > maxScannedAncestors {
		if e.deepAncestors == nil {
			e.deepAncestors = map[*goja.Object]bool{}
		}
		e.deepAncestors[object] = true
	}
	written := true
	switch {
	case kind == typeView:
		e.writeView(object)
	case gojaunsafe.IsArray(object):
		e.writeArray(object)
	case e.extended != nil:
		written = e.writeExtendedObject(k, object)
	default:
		e.writeMembers(object)
	}
	e.ancestors = e.ancestors[:len(e.ancestors)-1]
	delete(e.deepAncestors, object)
	return written
}

func (e *encoder) writeCycle(k propertyKey) bool {
	if e.extended == nil || !e.extended.ForLog {
		panic(e.vm.NewTypeError("Converting circular structure to JSON: property '%s' closes the circle", e.keyValue(k)))
	}
	e.out = append(e.out, `"[Circular]"`...)
	return true
}

// beginMember writes the separator and indentation before a member. start is the result of beginContainer.
func (e *encoder) beginMember(start int) {
	if size := len(e.out); cap(e.out)-size < size/16 { // append grows a long slice by only a quarter
		e.out = append(alloc.Make[byte](2*size), e.out...)
	}
	if len(e.out) > start {
		e.out = append(e.out, ',')
	}
	e.writeNewline(len(e.ancestors))
}

func (e *encoder) writeNewline(depth int) {
	if e.indent != "" {
		e.out = append(e.out, '\n')
		for range depth {
			e.out = append(e.out, e.indent...)
		}
	}
}

func (e *encoder) beginContainer(bracket byte) (start int) {
	e.out = append(e.out, bracket)
	return len(e.out)
}

func (e *encoder) endContainer(start int, bracket byte) {
	if len(e.out) > start {
		e.writeNewline(len(e.ancestors) - 1)
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) writeArray(array *goja.Object) {
	start := e.beginContainer('[')
	for i := range array.Get("length").ToInteger() {
		e.beginMember(start)
		written := e.writeValue(propertyKey{holder: array, index: i + 1}, array.GetIdx(i))
		if !written {
			e.out = append(e.out, "null"...)
		}
	}
	e.endContainer(start, ']')
}

func (e *encoder) writeMembers(object *goja.Object) {
	start := e.beginContainer('{')
	names := e.allowedKeys
	if names == nil {
		names = object.Keys()
	}
	if e.allowedKeys == nil && slices.ContainsFunc(names, mayContainLoneSurrogate) {
		e.vm.ForOf(callOrThrow(e.lookUpBuiltin("Object", "entries"), nil, object), func(entry goja.Value) bool {
			pair := entry.ToObject(e.vm)
			e.writeMember(start, propertyKey{holder: object, name: pair.GetIdx(0).String()}, pair.GetIdx(0), pair.GetIdx(1))
			return true
		})
	} else {
		for _, name := range names {
			e.writeMember(start, propertyKey{holder: object, name: name}, nil, object.Get(name))
		}
	}
	e.endContainer(start, '}')
}

// writeMember writes a key and its value, or nothing if JSON omits the value. The key is exactKey if that is not nil, otherwise k.name.
func (e *encoder) writeMember(start int, k propertyKey, exactKey, value goja.Value) {
	rollbackLength := len(e.out)
	e.beginMember(start)
	if exactKey != nil {
		e.out = append(appendString(e.out, exactKey), ':')
	} else {
		e.out = append(appendEscaped(append(e.out, '"'), k.name), '"', ':')
	}
	if e.indent != "" {
		e.out = append(e.out, ' ')
	}
	written := e.writeValue(k, value)
	if !written {
		e.out = e.out[:rollbackLength]
	}
}

// tryCopyView copies the source bytes of value if it is an unmodified view in canonical form, and reports whether it did.
func (e *encoder) tryCopyView(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	if !ok || object.ExportType() != typeView {
		return false
	}
	v := object.Export().(*view)
	if v.materialized != nil || v.cachedMembers != nil || !v.doc.isCanonical(v.node) || object.Prototype() != e.objectPrototype || !e.canCopySource() {
		return false
	}
	e.out = append(e.out, v.doc.text[v.node.start:v.node.end]...)
	return true
}

// writeView serializes a view. It copies the source bytes of each canonical member that the script cannot have modified.
func (e *encoder) writeView(object *goja.Object) {
	v := object.Export().(*view)
	if v.materialized != nil || !e.canCopySource() {
		e.writeMembers(object)
		return
	}
	doc := v.doc
	start := e.beginContainer('{')
	for i, member := range doc.members(v.node) {
		quoted := doc.quotedKey(member)
		name := quoted[1 : len(quoted)-1]
		switch {
		case v.materialized != nil: // modified by a nested getter or toJSON
			e.writeMember(start, propertyKey{holder: object, name: name}, nil, object.Get(name))
		case (v.cachedMembers == nil || v.cachedMembers[i] == nil) && doc.isCanonical(member):
			e.beginMember(start)
			e.out = append(append(append(e.out, quoted...), ':'), doc.text[member.start:member.end]...)
		default:
			e.writeMember(start, propertyKey{holder: object, name: name}, nil, v.memberValue(i))
		}
	}
	e.endContainer(start, '}')
}

// canCopySource reports whether no indent, replacer, key list or inherited toJSON affects the serialization of plain data.
func (e *encoder) canCopySource() bool {
	if e.canCopyState == 0 {
		e.canCopyState = -1
		if e.indent == "" && e.replacer == nil && e.allowedKeys == nil && e.objectPrototype.Get("toJSON") == nil && e.arrays.Prototype.Get("toJSON") == nil {
			e.canCopyState = 1
		}
	}
	return e.canCopyState > 0
}

func (d *document) isCanonical(n node) bool {
	if d.isContainer(n) {
		return d.containers[n.detail].flags&flagNonCanonical == 0
	}
	return n.detail&flagNonCanonical == 0
}
