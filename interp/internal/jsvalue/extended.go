package jsvalue

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// A EncodedValue is the JSON serialization of a value that a script passes to the host. It also represents the types that
// JSON.stringify writes as {}: Map, Set and other iterables, Error, RegExp, ArrayBuffer and Promise.
//
// The value is read once, by Encode. Only a pending promise is serialized later; until then, JSON has a placeholder for it.
type EncodedValue struct {
	JSON []byte // nil for a value that JSON omits, such as undefined

	// OnRejected returns the value to serialize for a rejected promise, or throws.
	OnRejected func(promise *goja.Promise) goja.Value
	// ForLog writes a cycle as "[Circular]" instead of throwing, does not wait for promises, and does not consume iterators.
	ForLog bool
	// OnFunction, if set, is called for each function in the value, which JSON omits. It may throw.
	OnFunction func()

	HasNonFiniteNumber bool // NaN or an infinity was written as null

	placeholders []placeholder
	settledCount int // number of leading placeholders whose promises are known to be settled
}

// A placeholder is one byte in the JSON that will be replaced with the value of a promise.
type placeholder struct {
	offset  int
	promise *goja.Object
}

// Encode serializes value into encoded.
func (r *Realm) Encode(value goja.Value, encoded *EncodedValue) {
	e := encoder{Realm: r, extended: encoded, out: make([]byte, 0, 64)}
	written := e.writeValue(propertyKey{}, value)
	if written {
		encoded.JSON = e.out
	}
}

// IsComplete reports whether the JSON has no placeholders.
func (encoded *EncodedValue) IsComplete() bool { return len(encoded.placeholders) == 0 }

// NextPendingPromise returns the first pending promise that has a placeholder, or nil if all have settled.
func (encoded *EncodedValue) NextPendingPromise() *goja.Object {
	for ; encoded.settledCount < len(encoded.placeholders); encoded.settledCount++ {
		if promise := encoded.placeholders[encoded.settledCount].promise; promise.Export().(*goja.Promise).State() == goja.PromiseStatePending {
			return promise
		}
	}
	return nil
}

// FillPlaceholders replaces each placeholder with the value of its promise, which must have settled. Those values may add new placeholders.
func (r *Realm) FillPlaceholders(encoded *EncodedValue) {
	e := encoder{Realm: r, extended: encoded}
	placeholders := encoded.placeholders
	copied := 0
	encoded.placeholders = nil
	encoded.settledCount = 0
	for _, h := range placeholders {
		e.out = append(e.out, encoded.JSON[copied:h.offset]...)
		copied = h.offset + 1
		written := e.writeValue(propertyKey{}, h.promise)
		if !written {
			e.out = append(e.out, "null"...)
		}
	}
	encoded.JSON = append(e.out, encoded.JSON[copied:]...)
}

func (e *encoder) writeExtendedObject(k propertyKey, object *goja.Object) bool {
	kind := object.ExportType()
	class := object.ClassName()
	switch {
	case object.Prototype() == e.objectPrototype:
		e.writeMembers(object)
	case kind == typePromise:
		return e.writePromise(k, object)
	case kind == typeMap:
		e.writeMap(object)
	case class == "Error":
		e.writeError(object)
	case class == "RegExp":
		e.out = appendString(e.out, object.ToString())
	case toStringTag(object) == "ArrayBuffer":
		bytes, err := e.vm.New(e.vm.Get("Uint8Array"), object)
		gojaunsafe.Must(err)
		e.writeArray(bytes)
	case toStringTag(object) == "DataView":
		bytes, err := e.vm.New(e.vm.Get("Uint8Array"), object.Get("buffer"), object.Get("byteOffset"), object.Get("byteLength"))
		gojaunsafe.Must(err)
		e.writeArray(bytes)
	case object.GetSymbol(goja.SymIterator) != nil && (toStringTag(object) == "Set" || object.Get("BYTES_PER_ELEMENT") != nil || len(object.Keys()) == 0):
		e.writeList(e.collectIterable(object))
	case toStringTag(object) == "AsyncGenerator" || object.GetSymbol(goja.SymAsyncIterator) != nil:
		e.out = append(e.out, `"[async iterator: collect it with await Array.fromAsync]"`...)
	default:
		e.writeMembers(object)
	}
	return true
}

func toStringTag(object *goja.Object) string {
	return orUndefined(object.GetSymbol(goja.SymToStringTag)).String()
}

func (e *encoder) writePromise(k propertyKey, object *goja.Object) bool {
	switch promise := object.Export().(*goja.Promise); {
	case promise.State() == goja.PromiseStateFulfilled:
		written := e.writeValue(k, promise.Result())
		if !written { // the same output as for a promise that settles later
			e.out = append(e.out, "null"...)
		}
	case promise.State() == goja.PromiseStateRejected:
		return e.writeValue(k, e.extended.OnRejected(promise))
	case e.extended.ForLog:
		e.out = append(e.out, `"[pending promise: await it]"`...)
	default:
		// The space makes the container non-empty, so that beginMember writes a comma before the next member.
		e.extended.placeholders = append(e.extended.placeholders, placeholder{len(e.out), object})
		e.out = append(e.out, ' ')
	}
	return true
}

func (e *encoder) collectIterable(iterable *goja.Object) (values []goja.Value) {
	if iterable.Get("next") != nil && e.extended.ForLog {
		return []goja.Value{e.vm.ToValue("[" + toStringTag(iterable) + "]")}
	}
	e.vm.ForOf(iterable, func(value goja.Value) bool {
		values = append(values, value)
		return true
	})
	return values
}

func (e *encoder) writeList(values []goja.Value) {
	start := e.beginContainer('[')
	for i, value := range values {
		e.beginMember(start)
		written := e.writeValue(propertyKey{index: int64(i) + 1}, value)
		if !written {
			e.out = append(e.out, "null"...)
		}
	}
	e.endContainer(start, ']')
}

// writeMap writes a Map as an object, or as an array of pairs if a key is an object or two keys convert to the same string.
func (e *encoder) writeMap(m *goja.Object) {
	pairs := e.collectIterable(m)
	names := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		name := pair.ToObject(e.vm).GetIdx(0)
		if _, isObject := name.(*goja.Object); isObject || names[name.String()] {
			e.writeList(pairs)
			return
		}
		names[name.String()] = true
	}
	start := e.beginContainer('{')
	for _, pair := range pairs {
		entry := pair.ToObject(e.vm)
		e.writeMember(start, propertyKey{name: entry.GetIdx(0).String()}, nil, entry.GetIdx(1))
	}
	e.endContainer(start, '}')
}

func (e *encoder) writeError(errorObject *goja.Object) {
	start := e.beginContainer('{')
	names := []string{"name", "message", "cause", "errors"}
	for _, name := range errorObject.Keys() {
		if name != "stack" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		e.writeMember(start, propertyKey{name: name}, nil, errorObject.Get(name))
	}
	e.endContainer(start, '}')
}
