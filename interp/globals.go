package interp

import (
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// installGlobals defines the globals that depend on the Runner. Each is built on first access.
func (r *Runner) installGlobals() { scriptGlobals().Install(r.vm, r) }

var scriptGlobals = sync.OnceValue(func() gojaunsafe.LazyGlobals[Runner] { return gojaunsafe.NewLazyGlobals(declareGlobals) })

func declareGlobals(addValue func(string, gojaunsafe.Builder[Runner])) {
	addObject := func(name string, build func(*Runner) goja.DynamicObject) {
		addValue(name, func(r *Runner, _ goja.Value) goja.Value { return r.vm.NewDynamicObject(build(r)) })
	}
	addFunction := func(name string, body func(*Runner, goja.FunctionCall) goja.Value) {
		addValue(name, func(r *Runner, _ goja.Value) goja.Value {
			return r.newFunction(name, 1, func(c goja.FunctionCall) goja.Value { return body(r, c) })
		})
	}
	addObject("tools", func(r *Runner) goja.DynamicObject { return &namespaceObject{Runner: r} })
	addObject("session", func(r *Runner) goja.DynamicObject { return &sessionObject{Runner: r} })
	addObject("console", func(r *Runner) goja.DynamicObject { return &consoleObject{Runner: r} })
	addFunction("search", (*Runner).searchTools)
	addFunction("setTimeout", (*Runner).setTimeout)
	addFunction("setInterval", (*Runner).setInterval)
	addFunction("setImmediate", (*Runner).setImmediate)
	addFunction("clearTimeout", (*Runner).clearTimer)
	addFunction("clearInterval", (*Runner).clearTimer)
	addFunction("clearImmediate", (*Runner).clearTimer)
	addFunction("queueMicrotask", (*Runner).queueMicrotask)
	addValue("JSON", func(r *Runner, json goja.Value) goja.Value {
		r.defineMethod(json.(*goja.Object), "parse", 2, r.realm.Parse)
		r.defineMethod(json.(*goja.Object), "stringify", 3, r.realm.Stringify)
		return json
	})
}

func (r *Runner) newFunction(name string, length int, body gojaunsafe.Function) *goja.Object {
	return gojaunsafe.NewFunction(r.vm, name, length, body)
}

func (r *Runner) defineMethod(target *goja.Object, name string, length int, body gojaunsafe.Function) {
	gojaunsafe.DefineBuiltin(target, name, r.newFunction(name, length, body))
}
