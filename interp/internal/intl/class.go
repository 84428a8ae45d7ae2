package intl

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// newFunction creates a built-in function. body is any Go function that goja accepts.
func (r *realm) newFunction(name string, length int, body any) *goja.Object {
	return gojaunsafe.NewFunction(r.vm, name, length, body)
}

func (r *realm) newConstructor(name string, length int, body func(goja.ConstructorCall) *goja.Object) *goja.Object {
	return r.newFunction(name, length, body)
}

func (r *realm) defineFunction(target *goja.Object, name string, length int, body gojaunsafe.Function) {
	gojaunsafe.DefineBuiltin(target, name, r.newFunction(name, length, body))
}

func (r *realm) setToStringTag(target *goja.Object, name string) {
	_ = target.DefineDataPropertySymbol(goja.SymToStringTag, r.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE) // cannot fail on a new object
}

// A class is an Intl constructor. Each instance stores a State in the property keyed by the symbol slot.
type class[State any] struct {
	*realm
	name        string
	constructor *goja.Object
	prototype   *goja.Object
	slot        *goja.Symbol
}

type instance[State any] struct {
	state       State
	boundMethod goja.Value
}

// newClass defines a constructor on intl. build creates the State of each instance.
func newClass[State any](r *realm, intl *goja.Object, name string, length int, build func(goja.ConstructorCall) State) *class[State] {
	c := &class[State]{realm: r, name: "Intl." + name}
	c.slot = goja.NewSymbol(c.name)
	c.constructor = r.newConstructor(name, length, func(call goja.ConstructorCall) *goja.Object {
		created := &instance[State]{state: build(call)}
		object := call.This
		if call.NewTarget == nil { // called without new, so call.This is Intl
			object = r.vm.CreateObject(c.prototype)
		}
		_ = object.DefineDataPropertySymbol(c.slot, r.vm.ToValue(created), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // cannot fail on a new object
		return object
	})
	c.prototype = c.constructor.Get("prototype").(*goja.Object)
	r.setToStringTag(c.prototype, c.name)
	gojaunsafe.DefineBuiltin(intl, name, c.constructor)
	return c
}

// newServiceClass defines what ECMA-402 calls a service constructor: it takes locales and options, and has
// resolvedOptions and supportedLocalesOf.
func newServiceClass[State any](r *realm, intl *goja.Object, name string, build func(*locale, optionReader) State, resolveOptions func(State) *goja.Object) *class[State] {
	c := newClass(r, intl, name, 0, func(call goja.ConstructorCall) State {
		return build(r.resolveLocale(call.Argument(0)), r.newOptionReader("Intl."+name, call.Argument(1)))
	})
	r.defineFunction(c.constructor, "supportedLocalesOf", 1, func(call goja.FunctionCall) goja.Value {
		return r.newStringArray(slices.DeleteFunc(r.readLocaleList(call.Argument(0)), func(tag string) bool { return !isSupported(tag) }))
	})
	c.defineMethod("resolvedOptions", 0, func(state State, _ goja.FunctionCall) goja.Value { return resolveOptions(state) })
	return c
}

func (c *class[State]) requireInstance(this goja.Value, method string) *instance[State] {
	if object, ok := this.(*goja.Object); ok {
		if slot := object.GetSymbol(c.slot); slot != nil {
			if found, ok := slot.Export().(*instance[State]); ok {
				return found
			}
		}
	}
	panic(c.vm.NewTypeError("Method %s.prototype.%s called on incompatible receiver", c.name, method))
}

func (c *class[State]) defineMethod(name string, length int, body func(State, goja.FunctionCall) goja.Value) {
	c.defineFunction(c.prototype, name, length, func(call goja.FunctionCall) goja.Value {
		return body(c.requireInstance(call.This, name).state, call)
	})
}

// defineRangeMethod defines a method that throws a TypeError if its start or end argument is undefined.
func (c *class[State]) defineRangeMethod(name string, body func(state State, start, end goja.Value) goja.Value) {
	c.defineMethod(name, 2, func(state State, call goja.FunctionCall) goja.Value {
		start := call.Argument(0)
		end := call.Argument(1)
		if goja.IsUndefined(start) || goja.IsUndefined(end) {
			panic(c.vm.NewTypeError("%s.prototype.%s needs a start and an end", c.name, name))
		}
		return body(state, start, end)
	})
}

// defineBoundMethod defines a method that is bound to its instance, as in names.sort(collator.compare).
func (c *class[State]) defineBoundMethod(name string, length int, body func(State, goja.FunctionCall) goja.Value) {
	c.defineGetter(name, func(this *instance[State]) goja.Value {
		if this.boundMethod == nil {
			this.boundMethod = c.newFunction("", length, func(call goja.FunctionCall) goja.Value { return body(this.state, call) })
		}
		return this.boundMethod
	})
}

func (c *class[State]) defineGetter(name string, get func(*instance[State]) goja.Value) {
	getter := c.newFunction("get "+name, 0, func(call goja.FunctionCall) goja.Value { return get(c.requireInstance(call.This, name)) })
	_ = c.prototype.DefineAccessorProperty(name, getter, nil, goja.FLAG_TRUE, goja.FLAG_FALSE) // cannot fail on a new prototype
}

// cacheDefaultState wraps build for a method such as toLocaleString, which needs a State on every call. The returned
// function reuses the State between calls that have no options and the same primitive locales argument.
func cacheDefaultState[State any](r *realm, callerName string, build func(*locale, optionReader) State) func(locales, options goja.Value) State {
	var cachedState State
	var cachedLocales goja.Value
	return func(locales, options goja.Value) State {
		if _, isList := locales.(*goja.Object); isList || !goja.IsUndefined(options) {
			return build(r.resolveLocale(locales), r.newOptionReader(callerName, options))
		}
		if cachedLocales == nil || !locales.SameAs(cachedLocales) {
			cachedState = build(r.resolveLocale(locales), r.newOptionReader(callerName, options))
			cachedLocales = locales
		}
		return cachedState
	}
}
