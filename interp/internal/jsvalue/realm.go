// Package jsvalue converts between JSON and JavaScript values.
//
//   - index.go validates JSON and records the offsets of its values, in one pass.
//   - decode.go builds JavaScript values from that index.
//   - view.go implements views: objects that decode each member on access. keytable.go indexes the keys of large views.
//   - encode.go serializes values. It copies the source bytes of unmodified views.
//   - extended.go serializes values that JSON.stringify would lose, such as maps, errors and promises.
//   - json.go implements JSON.parse and JSON.stringify.
//   - strings.go converts strings and preserves lone surrogates.
package jsvalue

import (
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// A Realm converts values for one runtime. Like goja's functions, its methods throw JavaScript exceptions by panicking.
type Realm struct {
	vm *goja.Runtime

	// EnableViews enables decoding objects as views. A view cannot be frozen or have accessors, symbol keys or
	// private fields, so set it only for a script that uses none of these.
	EnableViews bool

	objectPrototype *goja.Object
	texts           *gojaunsafe.StringAllocator
	arrays          gojaunsafe.ArrayAllocator
}

// NewRealm returns the realm of a new runtime.
func NewRealm(vm *goja.Runtime) *Realm {
	return &Realm{vm: vm, objectPrototype: vm.NewObject().Prototype(), texts: gojaunsafe.NewStringAllocator(vm), arrays: gojaunsafe.NewArrayAllocator(vm)}
}

// NewError returns an instance of the built-in error class named kind, such as "RangeError".
func (r *Realm) NewError(kind, message string) *goja.Object {
	errorObject, err := r.vm.New(r.vm.Get(kind), r.vm.ToValue(message))
	if err != nil { // the script replaced the constructor
		return r.vm.NewTypeError("%s", message)
	}
	return errorObject
}

// callOrThrow calls function and rethrows its exception.
func callOrThrow(function goja.Callable, this goja.Value, args ...goja.Value) goja.Value {
	result, err := function(this, args...)
	gojaunsafe.Must(err)
	return result
}

// lookUpBuiltin returns a static method of a global, such as Object.entries.
func (r *Realm) lookUpBuiltin(global, method string) goja.Callable {
	function, ok := goja.AssertFunction(r.vm.Get(global).ToObject(r.vm).Get(method))
	if !ok {
		panic(r.vm.NewTypeError("%s.%s is not a function", global, method))
	}
	return function
}

func orUndefined(value goja.Value) goja.Value {
	if value == nil {
		return goja.Undefined()
	}
	return value
}
