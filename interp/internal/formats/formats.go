// Package formats implements the globals that read and write data formats: CSV, YAML, TOML, DOMParser and unifiedDiff.
//
//   - formats.go creates the globals, and arguments.go reads their arguments.
//   - csv.go, yaml.go and toml.go parse text. toml_date.go and numbers.go convert scalars.
//     table.go and values.go build the resulting objects.
//   - csv_stringify.go, yaml_stringify.go and toml_stringify.go write text. source.go reads the values that they write.
//   - dom.go, dom_properties.go and dom_methods.go expose a parsed HTML or XML tree as a read-only DOM.
//
// The sub-packages csv, dom and diff do not depend on goja.
package formats

import (
	"fmt"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/yamlvalue"
	"github.com/codemode/codemode/interp/internal/formats/diff"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

// maxDepth limits the nesting of the YAML and TOML values that are read or written.
const maxDepth = yamlvalue.MaxDepth

// A Realm holds the format globals of one runtime. Its methods throw JavaScript exceptions by panicking.
type Realm struct {
	vm              *goja.Runtime
	values          *jsvalue.Realm
	texts           *gojaunsafe.StringAllocator
	arrays          gojaunsafe.ArrayAllocator
	objectPrototype *goja.Object

	tomlDates *tomlDateClass // nil until first use
	dom       *domClasses    // nil until first use
}

// NewRealm returns the realm of vm. values must belong to the same runtime.
func NewRealm(vm *goja.Runtime, values *jsvalue.Realm) *Realm {
	return &Realm{
		vm: vm, values: values, texts: gojaunsafe.NewStringAllocator(vm), arrays: gojaunsafe.NewArrayAllocator(vm),
		objectPrototype: vm.NewObject().Prototype(),
	}
}

// DeclareGlobals calls add with the name of each global and the function that builds it.
func DeclareGlobals(add func(name string, build func(*Realm) goja.Value)) {
	add("CSV", (*Realm).newCSV)
	add("YAML", (*Realm).newYAML)
	add("TOML", (*Realm).newTOML)
	add("DOMParser", (*Realm).newDOMParser)
	add("XMLSerializer", (*Realm).newXMLSerializer)
	add("Node", func(r *Realm) goja.Value { return r.loadDOM().nodeClass })
	add("unifiedDiff", func(r *Realm) goja.Value { return gojaunsafe.NewFunction(r.vm, "unifiedDiff", 2, r.diffTexts) })
}

func (r *Realm) newCSV() goja.Value {
	object := r.vm.NewObject()
	r.defineMethod(object, "parse", r.parseCSV)
	r.defineMethod(object, "stringify", r.stringifyCSV)
	return object
}

func (r *Realm) newYAML() goja.Value {
	object := r.vm.NewObject()
	r.defineMethod(object, "parse", r.parseYAML)
	r.defineMethod(object, "parseAll", r.parseAllYAML)
	r.defineMethod(object, "stringify", r.stringifyYAML)
	for name, replacement := range map[string]string{"load": "parse", "safeLoad": "parse", "loadAll": "parseAll", "parseAllDocuments": "parseAll", "dump": "stringify"} {
		r.defineMethod(object, name, func(goja.FunctionCall) goja.Value {
			panic(r.vm.NewTypeError("YAML.%s is not supported. Use YAML.%s.", name, replacement))
		})
	}
	return object
}

func (r *Realm) newTOML() goja.Value {
	object := r.vm.NewObject()
	r.defineMethod(object, "parse", r.parseTOML)
	r.defineMethod(object, "stringify", r.stringifyTOML)
	return object
}

// diffTexts implements unifiedDiff(before, after, options).
func (r *Realm) diffTexts(call goja.FunctionCall) goja.Value {
	const function = "unifiedDiff"
	before := r.readExactText(function, call.Argument(0))
	after := r.readExactText(function, call.Argument(1))
	options := r.readOptions(function, call.Argument(2), []string{"context", "from", "to"})
	text, err := diff.FormatUnified(before, after, diff.Options{
		From: options.readString("from", "before"), To: options.readString("to", "after"), Context: options.readCount("context", 3),
	})
	if err != nil {
		panic(r.newError("Error", "%s: %v", function, err))
	}
	return r.vm.ToValue(text)
}

func (r *Realm) defineMethod(target *goja.Object, name string, body gojaunsafe.Function) {
	gojaunsafe.DefineBuiltin(target, name, gojaunsafe.NewFunction(r.vm, name, 1, body))
}

// callMethod calls the method name of object, and rethrows its exception.
func (r *Realm) callMethod(object *goja.Object, name string, arguments ...goja.Value) goja.Value {
	method, ok := goja.AssertFunction(object.Get(name))
	if !ok {
		panic(r.vm.NewTypeError("%s is not a function", name))
	}
	result, err := method(object, arguments...)
	gojaunsafe.Must(err)
	return result
}

func (r *Realm) newError(kind, format string, arguments ...any) *goja.Object {
	return r.values.NewError(kind, fmt.Sprintf(format, arguments...))
}

// newSyntaxError returns the error for invalid input. line is a line of the input, not of the script.
func (r *Realm) newSyntaxError(format string, line int, message string) *goja.Object {
	errorObject := r.newError("SyntaxError", "Cannot parse %s at line %d of the text: %s", format, line, message)
	gojaunsafe.DefineBuiltin(errorObject, "line", r.vm.ToValue(line))
	return errorObject
}
