package builtins

import (
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// patchMap speeds up get and set for a string key that the Map already has.
func patchMap(vm *goja.Runtime, constructor goja.Value) goja.Value {
	prototype := constructor.ToObject(vm).Get("prototype").ToObject(vm)
	cache := gojaunsafe.NewMapEntryCache()
	gojaunsafe.WrapFunction(prototype.Get("get"), func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if value := cache.FindValue(call.This, gojaunsafe.Argument(call.Arguments, 0)); value != nil {
				return *value
			}
			return original(call)
		}
	})
	gojaunsafe.WrapFunction(prototype.Get("set"), func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if value := cache.FindValue(call.This, gojaunsafe.Argument(call.Arguments, 0)); value != nil {
				*value = gojaunsafe.Argument(call.Arguments, 1)
				return call.This
			}
			return original(call)
		}
	})
	return constructor
}
