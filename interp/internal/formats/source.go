package formats

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

type sourceKind uint8

const (
	kindOmitted sourceKind = iota // undefined, a function or a symbol
	kindNull
	kindBoolean
	kindNumber
	kindBigInt
	kindString
	kindDate
	kindList
	kindMap
)

// A source is a value to stringify, after toJSON. A Map counts as an object, and any other iterable as an array.
type source struct {
	kind   sourceKind
	text   string       // the string form of a primitive or a date
	object *goja.Object // of kindList and kindMap
}

// A member is an entry of a source of kindMap.
type member struct {
	key string
	source
}

func (r *Realm) readSource(value goja.Value) source {
	object, isObject := value.(*goja.Object)
	if isObject && object.Get("toJSON") != nil {
		if _, isFunction := goja.AssertFunction(object.Get("toJSON")); isFunction {
			value = r.callMethod(object, "toJSON")
			if object.ClassName() == "Date" && goja.IsString(value) {
				return source{kind: kindDate, text: value.String()}
			}
			object, isObject = value.(*goja.Object)
		}
	}
	if !isObject {
		return readPrimitive(value)
	}
	_, isFunction := goja.AssertFunction(object)
	switch class := object.ClassName(); {
	case isFunction:
		return source{}
	case object.Prototype() == r.objectPrototype || isJavaScriptMap(object):
		return source{kind: kindMap, object: object}
	case object.ExportType() == reflect.TypeFor[*goja.Promise]():
		panic(r.vm.NewTypeError("Cannot stringify a promise: await it first."))
	case class == "Number":
		return readPrimitive(object.ToNumber())
	case class == "Boolean":
		return readPrimitive(r.vm.ToValue(object.Export()))
	case class == "String" || class == "RegExp" || class == "Error":
		return source{kind: kindString, text: object.String()}
	case object.GetSymbol(goja.SymIterator) != nil:
		return source{kind: kindList, object: object}
	}
	return source{kind: kindMap, object: object}
}

func readPrimitive(value goja.Value) source {
	_, isSymbol := value.(*goja.Symbol)
	switch {
	case value == nil || isSymbol || goja.IsUndefined(value):
		return source{}
	case goja.IsNull(value):
		return source{kind: kindNull}
	case goja.IsString(value):
		return source{kind: kindString, text: value.String()}
	case goja.IsNumber(value):
		return source{kind: kindNumber, text: value.String()}
	case goja.IsBigInt(value):
		return source{kind: kindBigInt, text: value.String()}
	}
	return source{kind: kindBoolean, text: value.String()}
}

func isJavaScriptMap(object *goja.Object) bool {
	return object.ExportType() == reflect.TypeFor[[][2]any]()
}

// readElements returns the elements of a source of kindList.
func (r *Realm) readElements(list source) (elements []source) {
	if gojaunsafe.IsArray(list.object) {
		for i := range list.object.Get("length").ToInteger() {
			elements = append(elements, r.readSource(list.object.GetIdx(i)))
		}
		return elements
	}
	r.vm.ForOf(list.object, func(element goja.Value) bool {
		elements = append(elements, r.readSource(element))
		return true
	})
	return elements
}

// readMembers returns the entries of a source of kindMap, except those of kindOmitted.
func (r *Realm) readMembers(parent source) (members []member) {
	add := func(key string, value goja.Value) {
		child := r.readSource(value)
		if child.kind != kindOmitted {
			members = append(members, member{key, child})
		}
	}
	if isJavaScriptMap(parent.object) {
		r.vm.ForOf(parent.object, func(entry goja.Value) bool {
			pair := entry.ToObject(r.vm)
			add(pair.GetIdx(0).String(), pair.GetIdx(1))
			return true
		})
		return members
	}
	keys := parent.object.Keys()
	members = make([]member, 0, len(keys))
	for _, key := range keys {
		add(key, parent.object.Get(key))
	}
	return members
}

// checkDepth throws if the nesting of a value to stringify exceeds maxDepth.
func (r *Realm) checkDepth(function string, depth int) {
	if depth > maxDepth {
		panic(r.vm.NewTypeError("%s got a value that is circular, or nested more than %d levels deep", function, maxDepth))
	}
}
