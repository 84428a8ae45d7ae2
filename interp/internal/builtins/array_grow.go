package builtins

import (
	"iter"
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// goja adds each element to an array with a prototype chain lookup or a property descriptor.
// The fast paths in this file append to the backing slice directly.

func fastPush(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		array := gojaunsafe.AsDenseArray(call.This)
		if array == nil || array.MayInheritElements() || slices.Contains(call.Arguments, nil) {
			return original(call)
		}
		array.SetElements(append(array.Elements(), call.Arguments...))
		return vm.ToValue(len(array.Elements()))
	}
}

func fastConcat(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	arrays := gojaunsafe.NewArrayAllocator(vm)
	return func(call goja.FunctionCall) goja.Value {
		if !hasDefaultSpecies(call.This, arrays.Prototype) {
			return original(call)
		}
		parts := make([][]goja.Value, 0, 1+len(call.Arguments))
		for _, value := range append([]goja.Value{call.This}, call.Arguments...) {
			part := []goja.Value{value}
			if object, ok := value.(*goja.Object); ok {
				array := gojaunsafe.AsDenseArray(object)
				if array == nil || object.GetSymbol(goja.SymIsConcatSpreadable) != nil {
					return original(call)
				}
				part = array.Elements()
			}
			if slices.Contains(part, nil) {
				return original(call)
			}
			parts = append(parts, part)
		}
		return arrays.New(slices.Concat(parts...))
	}
}

func fastFlat(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	arrays := gojaunsafe.NewArrayAllocator(vm)
	return func(call goja.FunctionCall) goja.Value {
		if len(call.Arguments) > 0 || !hasDefaultSpecies(call.This, arrays.Prototype) {
			return original(call)
		}
		var out []goja.Value
		for _, element := range iterateElements(call.This.ToObject(vm)) {
			out = appendFlattened(out, element)
		}
		return arrays.New(out)
	}
}

func fastFlatMap(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	arrays := gojaunsafe.NewArrayAllocator(vm)
	return func(call goja.FunctionCall) goja.Value {
		mapper := asFunction(call.Argument(0))
		if mapper == nil || !hasDefaultSpecies(call.This, arrays.Prototype) {
			return original(call)
		}
		var out []goja.Value
		mapperCall := goja.FunctionCall{This: call.Argument(1), Arguments: make([]goja.Value, 3)}
		for i, element := range iterateElements(call.This.ToObject(vm)) {
			mapperCall.Arguments[0] = element
			mapperCall.Arguments[1] = vm.ToValue(i)
			mapperCall.Arguments[2] = call.This
			out = appendFlattened(out, mapper(mapperCall))
		}
		return arrays.New(out)
	}
}

func appendFlattened(out []goja.Value, value goja.Value) []goja.Value {
	array, ok := value.(*goja.Object)
	if !ok || !gojaunsafe.IsArray(array) {
		return append(out, value)
	}
	for _, element := range iterateElements(array) {
		out = append(out, element)
	}
	return out
}

// iterateElements yields each index and element. It skips holes, and observes modifications made during the iteration.
func iterateElements(array *goja.Object) iter.Seq2[int64, goja.Value] {
	return func(yield func(int64, goja.Value) bool) {
		for i := range array.Get("length").ToInteger() {
			if element := array.GetIdx(i); element != nil && !yield(i, element) {
				return
			}
		}
	}
}

// hasDefaultSpecies reports whether value is a dense array whose Symbol.species constructor creates ordinary arrays.
func hasDefaultSpecies(value goja.Value, prototype *goja.Object) bool {
	if gojaunsafe.AsDenseArray(value) == nil {
		return false
	}
	class, ok := value.(*goja.Object).Get("constructor").(*goja.Object)
	return ok && class.Get("prototype") == prototype && class.GetSymbol(goja.SymSpecies) == class
}
