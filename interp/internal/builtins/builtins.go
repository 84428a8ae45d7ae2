// Package builtins adds fast paths to the built-in methods that data-processing scripts use most.
// Each fast path handles a class of ordinary calls, and delegates every other call to goja's original implementation.
//
//   - map.go: Map.prototype.get and set.
//   - array.go: sort, toSorted, pop, shift and unshift.
//   - array_grow.go: push, concat, flat and flatMap.
//   - lettercase.go: toLowerCase and toUpperCase.
//   - regexp.go: the state of a search, on top of package pattern.
//   - regexp_methods.go: exec, test, search, match, split and replace.
//   - regexp_object.go: the RegExp constructor, and the flags and properties that goja lacks.
//   - literals.go: rewrites regular expression literals so that they use the patched RegExp.
//   - proxy.go: gives each apply and construct trap its own array of arguments.
//   - integers.go: integer literals whose digits a double would change.
package builtins

import (
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// Install adds the fast paths to a new runtime. Each is initialized on first access.
func Install(vm *goja.Runtime) {
	p := loadPatches()
	p.global.Apply(vm, vm.GlobalObject())
	p.arrayPrototype.Apply(vm, vm.NewArray().Prototype())
	p.stringPrototype.Apply(vm, vm.ToValue("").ToObject(vm).Prototype())
}

type patchSet struct{ global, arrayPrototype, stringPrototype *gojaunsafe.Patches }

var loadPatches = sync.OnceValue(func() patchSet {
	text := []gojaunsafe.Patch{newFastPathPatch("toLowerCase", newCaseConverter('A', toLowerRune)), newFastPathPatch("toUpperCase", newCaseConverter('a', toUpperRune))}
	for _, name := range []string{"replace", "replaceAll", "split"} {
		text = append(text, newFastPathPatch(name, withRegExpPatches))
	}
	for _, name := range []string{"match", "matchAll", "search"} { // these convert any argument to a RegExp
		text = append(text, gojaunsafe.Patch{Name: name, Build: func(vm *goja.Runtime, method goja.Value) goja.Value {
			vm.GlobalObject().Get("RegExp")
			return method
		}})
	}
	return patchSet{
		global: gojaunsafe.NewPatches(gojaunsafe.Patch{Name: "RegExp", Build: patchRegExp}, gojaunsafe.Patch{Name: "Map", Build: patchMap},
			gojaunsafe.Patch{Name: "Proxy", Build: patchProxy}),
		arrayPrototype: gojaunsafe.NewPatches(newFastPathPatch("sort", fastSort), newFastPathPatch("toSorted", fastToSorted),
			newFastPathPatch("pop", fastPop), newFastPathPatch("shift", fastShift), newFastPathPatch("unshift", fastUnshift),
			newFastPathPatch("push", fastPush), newFastPathPatch("concat", fastConcat), newFastPathPatch("flat", fastFlat), newFastPathPatch("flatMap", fastFlatMap)),
		stringPrototype: gojaunsafe.NewPatches(text...),
	}
})

func newFastPathPatch(name string, wrap func(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function) gojaunsafe.Patch {
	return gojaunsafe.Patch{Name: name, Build: func(vm *goja.Runtime, method goja.Value) goja.Value {
		gojaunsafe.WrapFunction(method, func(original gojaunsafe.Function) gojaunsafe.Function { return wrap(vm, original) })
		return method
	}}
}

// withRegExpPatches wraps a string method that delegates to a RegExp argument. It reads the global RegExp, which applies its patches.
func withRegExpPatches(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	loaded := false
	return func(call goja.FunctionCall) goja.Value {
		if !loaded && gojaunsafe.AsRegExp(gojaunsafe.Argument(call.Arguments, 0)) != nil {
			loaded = true
			vm.GlobalObject().Get("RegExp")
		}
		return original(call)
	}
}

// asFunction returns the implementation of a function, or nil if value is not callable.
// Unlike a goja.Callable, the result propagates exceptions by panicking.
func asFunction(value goja.Value) gojaunsafe.Function {
	wrapped, ok := goja.AssertFunction(value)
	if !ok {
		return nil
	}
	if direct, ok := value.Export().(gojaunsafe.Function); ok {
		return direct
	}
	return func(call goja.FunctionCall) goja.Value {
		result, err := wrapped(call.This, call.Arguments...)
		gojaunsafe.Must(err)
		return result
	}
}

// toString implements ECMAScript's ToString. Value.ToString returns numbers and other primitives unconverted.
func toString(vm *goja.Runtime, value goja.Value) goja.String {
	value = value.ToString()
	switch value := value.(type) {
	case goja.String:
		return value
	case *goja.Symbol:
		panic(vm.NewTypeError("Cannot convert a Symbol value to a string"))
	}
	return vm.ToValue(value.String()).(goja.String)
}
