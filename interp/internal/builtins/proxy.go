package builtins

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// patchProxy gives each call of an apply or construct trap a new array of arguments. goja's array shares its storage
// with the call stack, or with the array passed to Function.prototype.apply, so later calls overwrite its elements.
func patchProxy(vm *goja.Runtime, constructor goja.Value) goja.Value {
	gojaunsafe.WrapConstruct(constructor, func(original gojaunsafe.Construct) gojaunsafe.Construct {
		return func(args []goja.Value, newTarget *goja.Object) *goja.Object {
			return original(wrapProxyHandler(vm, args), newTarget)
		}
	})
	gojaunsafe.WrapFunction(constructor.ToObject(vm).Get("revocable"), func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			call.Arguments = wrapProxyHandler(vm, call.Arguments)
			return original(call)
		}
	})
	return constructor
}

// wrapProxyHandler returns the arguments of new Proxy, with a copyingHandler if the target is a function.
func wrapProxyHandler(vm *goja.Runtime, args []goja.Value) []goja.Value {
	_, isFunction := goja.AssertFunction(gojaunsafe.Argument(args, 0))
	handler, isObject := gojaunsafe.Argument(args, 1).(*goja.Object)
	if !isFunction || !isObject {
		return args
	}
	wrapper := vm.NewDynamicObject(&copyingHandler{vm, gojaunsafe.NewArrayAllocator(vm), handler})
	return []goja.Value{args[0], wrapper}
}

// A copyingHandler forwards each trap to the script's handler. Only goja accesses it, and only with Get.
type copyingHandler struct {
	vm      *goja.Runtime
	arrays  gojaunsafe.ArrayAllocator
	handler *goja.Object
}

func (h *copyingHandler) Get(name string) goja.Value {
	value := h.handler.Get(name)
	trap := asFunction(value)
	if trap == nil {
		return value
	}
	return h.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		switch name {
		case "apply":
			call.Arguments[2] = h.copyArray(call.Arguments[2])
		case "construct":
			call.Arguments[1] = h.copyArray(call.Arguments[1])
		}
		call.This = h.handler
		return trap(call)
	})
}

func (h *copyingHandler) copyArray(array goja.Value) goja.Value {
	return h.arrays.New(slices.Clone(gojaunsafe.AsDenseArray(array).Elements()))
}

func (*copyingHandler) Has(string) bool             { return false }
func (*copyingHandler) Keys() []string              { return nil }
func (*copyingHandler) Set(string, goja.Value) bool { return false }
func (*copyingHandler) Delete(string) bool          { return false }
