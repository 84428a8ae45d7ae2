// Package gojaunsafe accesses the private types of goja. It is the only package that depends on their memory layout.
//
// A mirror is a struct with the same field names, offsets and types as a private type of goja. compatibility.go compares
// every mirror with the real type by reflection. There is no fallback: if one differs, CheckLayout returns an error.
//
//   - layout.go declares the mirrors of objects, properties and strings.
//   - values.go accesses existing functions, arrays, strings and regular expressions; maps.go accesses Map entries.
//   - allocate.go and strings.go create objects, arrays and strings with fewer allocations than goja's API.
//   - patch.go and globals.go define built-in properties lazily; define.go defines them eagerly.
//   - instructions.go replaces two bytecode instructions with faster ones; operators.go adds a hook to the operators.
//   - failedaccess.go finds the operand of an instruction that throws a TypeError.
//   - walk.go traverses a syntax tree.
package gojaunsafe

import (
	"reflect"
	"unsafe"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// An interfaceHeader is the memory representation of a non-empty interface value. Its itab identifies the dynamic type.
type interfaceHeader struct{ itab, data unsafe.Pointer }

// Each mirror declares a prefix of the fields of a goja type. Field names must equal goja's; blank fields are padding.
type (
	objectPrefix struct{ self interfaceHeader }

	baseObject struct {
		class      string
		val        *goja.Object
		prototype  *goja.Object
		extensible bool
		values     map[unistring.String]goja.Value
		propNames  []unistring.String

		lastSortedPropLen, idxPropCount int

		_ [2]unsafe.Pointer
	}

	valueProperty struct {
		value                                        goja.Value
		writable, configurable, enumerable, accessor bool
		getterFunc                                   *goja.Object
		_                                            *goja.Object
	}

	templatedObject struct {
		baseObject
		tmpl *objectTemplate
	}

	objectTemplate struct {
		propNames []unistring.String
		props     map[unistring.String]func(*goja.Runtime) goja.Value
	}

	nativeFuncObject struct {
		_         baseObject
		_         valueProperty
		f         Function
		construct Construct
	}

	arrayObject struct {
		baseObject
		values                   []goja.Value
		length                   uint32
		objCount, propValueCount int
		lengthProp               valueProperty
	}

	regexpObject struct {
		baseObject
		pattern  *regexpPattern
		source   goja.String
		standard bool
	}

	regexpPattern struct {
		_                                                      string
		global, ignoreCase, multiline, dotAll, sticky, unicode bool
		regexp2Wrapper                                         *struct{ rx *regexp2.Regexp }
	}

	importedString struct {
		s string
		u []uint16
	}
)

func objectHeader(o *goja.Object) interfaceHeader { return (*objectPrefix)(unsafe.Pointer(o)).self }

func valueHeader(v goja.Value) interfaceHeader { return *(*interfaceHeader)(unsafe.Pointer(&v)) }

// implementationType returns the private goja type that implements o.
func implementationType(o *goja.Object) reflect.Type {
	return reflect.ValueOf(o).Elem().Field(0).Elem().Type()
}
