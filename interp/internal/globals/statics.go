package globals

import (
	"math"
	"strconv"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

func (r *realm) extendArray(array goja.Value) goja.Value {
	gojaunsafe.DefineBuiltin(array.ToObject(r.vm), "fromAsync", r.newFunction("fromAsync", 1, func(call goja.FunctionCall) goja.Value {
		return r.call(r.loadModule("array").Get("fromAsync"), call.This, call.Arguments...)
	}))
	return array
}

const stackTraceLimit = 10

func (r *realm) extendError(class goja.Value) goja.Value {
	constructor := class.ToObject(r.vm)
	gojaunsafe.DefineBuiltin(constructor, "stackTraceLimit", r.vm.ToValue(stackTraceLimit))
	gojaunsafe.DefineBuiltin(constructor, "captureStackTrace", r.newFunction("captureStackTrace", 2, func(call goja.FunctionCall) goja.Value {
		target, ok := call.Argument(0).(*goja.Object)
		if !ok {
			panic(r.vm.NewTypeError("Error.captureStackTrace takes an object"))
		}
		var stack goja.StringBuilder
		stack.WriteUTF8String(r.call(constructor.Get("prototype").ToObject(r.vm).Get("toString"), target).String())
		for _, frame := range r.vm.CaptureCallStack(stackTraceLimit+1, nil)[1:] {
			stack.WriteUTF8String("\n\tat ")
			frame.WriteToValueBuilder(&stack)
		}
		gojaunsafe.DefineBuiltin(target, "stack", stack.String())
		return goja.Undefined()
	}))
	return class
}

// extendSymbol adds Symbol.dispose and Symbol.asyncDispose, with the Symbol.for keys that esbuild's lowering of "using" falls back to.
func (r *realm) extendSymbol(class goja.Value) goja.Value {
	constructor := class.ToObject(r.vm)
	for _, name := range []string{"dispose", "asyncDispose"} {
		gojaunsafe.DefineBuiltin(constructor, name, r.call(constructor.Get("for"), class, r.vm.ToValue("Symbol."+name)))
	}
	return class
}

// patchMath makes Math.log10 exact for powers of ten. Go's math.Log10(1e15) is 14.999999999999998, and scripts
// use log10 to count digits.
func (r *realm) patchMath(object goja.Value) goja.Value {
	mathPatches().Apply(r.vm, object.ToObject(r.vm))
	return object
}

var mathPatches = sync.OnceValue(func() *gojaunsafe.Patches {
	return gojaunsafe.NewPatches(gojaunsafe.Patch{Name: "log10", Build: func(vm *goja.Runtime, log10 goja.Value) goja.Value {
		gojaunsafe.WrapFunction(log10, func(gojaunsafe.Function) gojaunsafe.Function {
			return func(call goja.FunctionCall) goja.Value {
				x := call.Argument(0).ToFloat()
				log := math.Log10(x)
				if power := math.Round(log); math.Abs(log-power) < 1e-9 && isPowerOfTen(x, int(power)) {
					log = power
				}
				return vm.ToValue(log)
			}
		})
		return log10
	}})
})

func isPowerOfTen(x float64, power int) bool {
	exact, err := strconv.ParseFloat("1e"+strconv.Itoa(power), 64) // math.Pow10 is inexact for large exponents
	return err == nil && exact == x
}

func (r *realm) newPerformance(goja.Value) goja.Value {
	origin := sync.OnceValue(r.env.Now)
	object := r.vm.NewObject()
	gojaunsafe.DefineBuiltin(object, "now", r.newFunction("now", 0, func(goja.FunctionCall) goja.Value {
		start := origin()
		return r.vm.ToValue(r.env.Now().Sub(start).Milliseconds())
	}))
	gojaunsafe.Must(object.DefineAccessorProperty("timeOrigin", r.newFunction("timeOrigin", 0, func(goja.FunctionCall) goja.Value {
		return r.vm.ToValue(origin().UnixMilli())
	}), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return object
}
