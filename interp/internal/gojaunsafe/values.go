package gojaunsafe

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

type (
	// A Function is the Go implementation of a built-in function.
	Function = func(goja.FunctionCall) goja.Value

	// A Construct is the Go implementation of a built-in constructor, called by the new operator.
	Construct = func(args []goja.Value, newTarget *goja.Object) *goja.Object
)

// Argument is equivalent to FunctionCall.Argument. That method copies the whole FunctionCall, which costs more than a small fast path.
func Argument(arguments []goja.Value, i int) goja.Value {
	if i < len(arguments) {
		return arguments[i]
	}
	return goja.Undefined()
}

// castObject returns the implementation of value as a *Mirror, or nil unless value is an object whose implementation has the given itab.
func castObject[Mirror any](value goja.Value, itab unsafe.Pointer) *Mirror {
	if o, ok := value.(*goja.Object); ok && o != nil && objectHeader(o).itab == itab {
		return (*Mirror)(objectHeader(o).data)
	}
	return nil
}

// WrapFunction replaces the implementation of a built-in function, which keeps its identity, name and length.
// It has no effect on any other value.
func WrapFunction(function goja.Value, wrap func(original Function) Function) {
	if native := castObject[nativeFuncObject](function, gojaLayout().native); native != nil {
		native.f = wrap(native.f)
	}
}

// WrapConstruct replaces the implementation that the new operator calls. It has no effect unless function is a built-in constructor.
func WrapConstruct(function goja.Value, wrap func(original Construct) Construct) {
	if native := castObject[nativeFuncObject](function, gojaLayout().native); native != nil && native.construct != nil {
		native.construct = wrap(native.construct)
	}
}

// RegExpGetter returns the getter of a property of RegExp.prototype, or nil.
func RegExpGetter(prototype *goja.Object, name string) goja.Value {
	types := gojaLayout()
	if o := castObject[baseObject](prototype, types.guarded); o != nil {
		if header := valueHeader(o.values[unistring.String(name)]); header.itab == types.property {
			return (*valueProperty)(header.data).getterFunc
		}
	}
	return nil
}

// IsArray implements Array.isArray, which is also true for a proxy of an array.
func IsArray(object *goja.Object) bool {
	for object != nil && object.ExportType() == reflect.TypeFor[goja.Proxy]() { // a revoked proxy has a nil target
		object = object.Export().(goja.Proxy).Target()
	}
	return object != nil && object.ClassName() == "Array"
}

// A DenseArray is an extensible array whose length is writable and whose elements are all ordinary data properties.
type DenseArray arrayObject

// AsDenseArray returns nil if value is not a DenseArray, or if goja's element count shows that it has holes.
func AsDenseArray(value goja.Value) *DenseArray {
	a := castObject[DenseArray](value, gojaLayout().array)
	// goja can leave objCount too high, so a hole (nil) among the elements is rare but possible.
	if a == nil || !a.extensible || !a.lengthProp.writable || a.propValueCount != 0 ||
		int(a.length) != len(a.values) || a.objCount < len(a.values) {
		return nil
	}
	return a
}

// Elements returns the backing slice of the array, not a copy.
func (a *DenseArray) Elements() []goja.Value { return a.values }

// SetElements replaces the backing slice. Entries between its length and its capacity must be nil.
func (a *DenseArray) SetElements(elements []goja.Value) {
	a.objCount += len(elements) - len(a.values)
	a.values = elements
	a.length = uint32(len(elements))
}

// MayInheritElements reports whether a prototype may have an indexed property, such as a setter. goja's built-in prototypes
// have none initially. idxPropCount counts only the names that goja has sorted, so the unsorted names are scanned too.
func (a *DenseArray) MayInheritElements() bool {
	types := gojaLayout()
	for prototype := a.prototype; prototype != nil; prototype = prototype.Prototype() {
		header := objectHeader(prototype)
		if header.itab != types.templated && header.itab != types.templatedArray {
			return true
		}
		o := (*baseObject)(header.data)
		if o.idxPropCount > 0 || slices.ContainsFunc(o.propNames[min(o.lastSortedPropLen, len(o.propNames)):], startsWithDigit) {
			return true
		}
	}
	return false
}

func startsWithDigit(name unistring.String) bool { return name != "" && name[0]-'0' < 10 }

// CodeUnits gives read-only access to the storage of a string. UTF16 is nil for an ASCII string, and ASCII is nil for any other.
type CodeUnits struct {
	goja.String
	ASCII []byte
	UTF16 []uint16
}

// Load sets t to the code units of value. It returns false if value is not a string.
func (t *CodeUnits) Load(value goja.Value) (ok bool) {
	t.String, ok = value.(goja.String)
	if !ok {
		return false
	}
	types := gojaLayout()
	if valueHeader(value).itab != types.ascii && t.Length() > 0 {
		t.CharAt(0) // flattens a concatenated string, and scans a string imported from Go
		value = t.ToString()
		t.String = value.(goja.String)
	}
	switch header := valueHeader(value); {
	case header.itab == types.unicode:
		t.ASCII = nil
		t.UTF16 = (*(*[]uint16)(header.data))[1:] // skip the byte-order mark
	case header.itab == types.imported && (*importedString)(header.data).u != nil:
		t.ASCII = nil
		t.UTF16 = (*importedString)(header.data).u[1:]
	case header.itab == types.imported, header.itab == types.ascii:
		ascii := value.String()
		t.ASCII = unsafe.Slice(unsafe.StringData(ascii), len(ascii))
		t.UTF16 = nil
	default:
		return false
	}
	return true
}

// A RegExp is a regular expression object.
type RegExp regexpObject

// AsRegExp returns nil if value is not a RegExp object.
func AsRegExp(value goja.Value) *RegExp { return castObject[RegExp](value, gojaLayout().regexp) }

// Object returns r as a goja object.
func (r *RegExp) Object() *goja.Object { return r.val }

// IsUnmodified reports whether the properties that affect matching are unmodified, on the object and on its prototype.
// goja tracks such modifications.
func (r *RegExp) IsUnmodified() bool {
	return r.standard && castObject[baseObject](r.prototype, gojaLayout().guarded) != nil
}

// Source returns the pattern as written in the script.
func (r *RegExp) Source() goja.String { return r.source }

// SetSource sets the result of Source. It does not affect matching.
func (r *RegExp) SetSource(source goja.String) { r.source = source }

// Compiled returns the compiled pattern. A RegExp and its copies share it.
func (r *RegExp) Compiled() *regexp2.Regexp { return r.pattern.regexp2Wrapper.rx }

// Flags are the regular expression flags that goja supports.
type Flags struct{ Global, IgnoreCase, Multiline, DotAll, Sticky, Unicode bool }

// Flags returns the flags that r was constructed with.
func (r *RegExp) Flags() Flags {
	p := r.pattern
	return Flags{p.global, p.ignoreCase, p.multiline, p.dotAll, p.sticky, p.unicode}
}
