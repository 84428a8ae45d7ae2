package gojaunsafe

import "github.com/dop251/goja"

// DefineBuiltin adds a property with the attributes of a built-in: writable, configurable and not enumerable.
// It has no effect on a frozen object.
func DefineBuiltin(target *goja.Object, name string, value goja.Value) {
	_ = target.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// DefineData adds a writable, configurable and enumerable property without calling inherited setters.
// It has no effect on a frozen object.
func DefineData(target *goja.Object, name string, value goja.Value) {
	_ = target.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}

// NewFunction returns a function with the name and length properties of a built-in. body is any Go function that goja accepts.
func NewFunction(vm *goja.Runtime, name string, length int, body any) *goja.Object {
	function := vm.ToValue(body).(*goja.Object)
	_ = function.DefineDataProperty("name", vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE) // cannot fail on a new function
	if length > 0 {
		_ = function.DefineDataProperty("length", vm.ToValue(length), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return function
}

// Must panics if err is not nil. goja rethrows a JavaScript exception in the script, and propagates an interrupt or a stack overflow.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
