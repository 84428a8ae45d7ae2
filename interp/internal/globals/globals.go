// Package globals adds the Node.js and recent ECMAScript globals that goja lacks.
// Each is built on first access, so an unused global costs nothing.
//
// The classes are written in JavaScript, in js/, and modules.go loads them. They call Go for expensive work: encodings.go
// converts between strings and bytes, url.go parses URLs, crypto.go computes hashes, zlib.go compresses, and clone.go copies
// plain data. statics.go adds static members to goja's constructors. Package formats implements the parsers of data formats.
//
// To add a global, register it in declareGlobals and document it in docs/globals.md.
package globals

import (
	"sync"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/formats"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
	"github.com/codemode/codemode/limits"
)

// Env provides the only clock and the only source of random bytes that the globals use, so that a run can be replayed.
type Env struct {
	Now    func() time.Time
	Random func(out []byte, isRandomValues bool) // isRandomValues is true for crypto.getRandomValues

	Values      *jsvalue.Realm     // of the same runtime
	MemoryLimit func() limits.Size // of the current run
}

// Install adds the globals to a new runtime.
func Install(vm *goja.Runtime, env Env) { loadGlobals().Install(vm, &realm{vm: vm, env: env}) }

var loadGlobals = sync.OnceValue(func() gojaunsafe.LazyGlobals[realm] { return gojaunsafe.NewLazyGlobals(declareGlobals) })

func declareGlobals(add func(string, gojaunsafe.Builder[realm])) {
	for _, module := range []struct {
		name    string // of a file in js/
		exports []string
	}{
		{"abort", []string{"AbortController", "AbortSignal", "Event", "EventTarget"}},
		{"blob", []string{"Blob"}},
		{"buffer", []string{"Buffer"}},
		{"crypto", []string{"crypto"}},
		{"exception", []string{"DOMException"}},
		{"headers", []string{"Headers"}},
		{"text", []string{"TextDecoder", "TextEncoder", "atob", "btoa"}},
		{"url", []string{"URL", "URLSearchParams"}},
		{"weak", []string{"FinalizationRegistry", "WeakRef"}},
		{"zlib", []string{"zlib"}},
	} {
		for _, name := range module.exports {
			add(name, func(r *realm, _ goja.Value) goja.Value { return r.loadModule(module.name).Get(name) })
		}
	}
	formats.DeclareGlobals(func(name string, build func(*formats.Realm) goja.Value) {
		add(name, func(r *realm, _ goja.Value) goja.Value { return build(r.loadFormats()) })
	})
	add("global", func(r *realm, _ goja.Value) goja.Value { return r.vm.GlobalObject() })
	add("performance", (*realm).newPerformance)
	add("structuredClone", func(r *realm, _ goja.Value) goja.Value { return r.newFunction("structuredClone", 1, r.structuredClone) })
	add("Array", (*realm).extendArray)
	add("Error", (*realm).extendError)
	add("Math", (*realm).patchMath)
	add("Symbol", (*realm).extendSymbol)
}

// A realm is the state of one runtime's globals.
type realm struct {
	vm      *goja.Runtime
	env     Env
	host    *goja.Object
	modules map[string]*goja.Object
	formats *formats.Realm // nil until first use
}

func (r *realm) loadFormats() *formats.Realm {
	if r.formats == nil {
		r.formats = formats.NewRealm(r.vm, r.env.Values)
	}
	return r.formats
}

func (r *realm) newFunction(name string, length int, body gojaunsafe.Function) *goja.Object {
	return gojaunsafe.NewFunction(r.vm, name, length, body)
}

func (r *realm) call(function, this goja.Value, args ...goja.Value) goja.Value {
	callable, ok := goja.AssertFunction(function)
	if !ok {
		panic(r.vm.NewTypeError("A built-in function has been replaced"))
	}
	result, err := callable(this, args...)
	gojaunsafe.Must(err)
	return result
}

func (r *realm) construct(class string, args ...goja.Value) *goja.Object {
	object, err := r.vm.New(r.vm.Get(class), args...)
	gojaunsafe.Must(err)
	return object
}
