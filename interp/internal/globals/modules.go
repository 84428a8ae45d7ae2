package globals

import (
	"embed"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// Each file is a function expression that takes the host object (js/host.d.ts) and returns the module's exports.
//
//go:embed js/*.js
var moduleSources embed.FS

var compiledModules sync.Map // module name to *goja.Program

// loadModule returns the exports of js/<name>.js. A module is compiled once per process and evaluated once per runtime.
func (r *realm) loadModule(name string) *goja.Object {
	if exports := r.modules[name]; exports != nil {
		return exports
	}
	program, ok := compiledModules.Load(name)
	if !ok {
		source, err := moduleSources.ReadFile("js/" + name + ".js")
		gojaunsafe.Must(err)
		program, _ = compiledModules.LoadOrStore(name, goja.MustCompile(name, string(source), true))
	}
	if r.host == nil {
		r.host = r.newHost()
		r.modules = map[string]*goja.Object{}
	}
	body, err := r.vm.RunProgram(program.(*goja.Program))
	gojaunsafe.Must(err)
	r.modules[name] = r.call(body, goja.Undefined(), r.host).ToObject(r.vm)
	return r.modules[name]
}

func (r *realm) newHost() *goja.Object {
	host := r.vm.CreateObject(nil)
	for name, function := range map[string]gojaunsafe.Function{
		"load":            func(call goja.FunctionCall) goja.Value { return r.loadModule(call.Argument(0).String()) },
		"encode":          r.encodeString,
		"decode":          r.decodeBytes,
		"parseURL":        r.parseURL,
		"setURLComponent": r.setURLComponent,
		"fillRandom":      r.fillRandom,
		"digest":          r.computeDigest,
		"compress":        r.compressBytes,
		"decompress":      r.decompressBytes,
	} {
		gojaunsafe.Must(host.Set(name, function))
	}
	return host
}
