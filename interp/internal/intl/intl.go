// Package intl implements the built-ins that depend on a locale or a time zone: Intl, the toLocale methods,
// localeCompare, and Date parsing and local time conversion. Results match Node.js. An unsupported feature throws a
// RangeError.
//
// This package has the goja bindings. intl.go installs them, realm.go and class.go create JavaScript objects,
// options.go and locales.go parse arguments, and each other file implements one class and the built-in methods that
// use it. The algorithms are in the packages number, datetime, collation and jsdate, and the locale data is in cldr.
package intl

import (
	"math/big"
	"sync"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/number"
)

// Install adds Intl and the related methods to a new runtime. Each is initialized on first use. now becomes the
// runtime's time source. The local time zone is time.Local, which must be set before a script runs.
// warn receives a note whenever a locale is replaced by its language.
func Install(vm *goja.Runtime, now func() time.Time, warn func(message string)) {
	vm.SetTimeSource(now)
	p := getPatches()
	warnSlot.Set(vm, &warn)
	p.global.Apply(vm, vm.GlobalObject())
	p.number.Apply(vm, vm.ToValue(0).ToObject(vm).Prototype())
	p.bigInt.Apply(vm, vm.ToValue(new(big.Int)).ToObject(vm).Prototype())
	p.string.Apply(vm, vm.ToValue("").ToObject(vm).Prototype())
	p.array.Apply(vm, vm.NewArray().Prototype())
}

var warnSlot = gojaunsafe.NewSlot[func(message string)]()

type patchSet struct{ global, number, bigInt, string, array *gojaunsafe.Patches }

var getPatches = sync.OnceValue(func() patchSet {
	global := []gojaunsafe.Patch{{Name: "Intl", Build: newIntl}, {Name: "Date", Build: patchDate}}
	for _, kind := range []string{"Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64", "BigInt64", "BigUint64"} {
		global = append(global, gojaunsafe.Patch{Name: kind + "Array", Build: patchTypedArray})
	}
	return patchSet{
		global: gojaunsafe.NewPatches(global...),
		number: gojaunsafe.NewPatches(newMethodPatch("toLocaleString", numberToLocaleString("Number"))),
		bigInt: gojaunsafe.NewPatches(newMethodPatch("toLocaleString", numberToLocaleString("BigInt"))),
		array:  gojaunsafe.NewPatches(newMethodPatch("toLocaleString", arrayToLocaleString)),
		string: gojaunsafe.NewPatches(newMethodPatch("localeCompare", localeCompare),
			newMethodPatch("toLocaleLowerCase", toLocaleLowerCase), newMethodPatch("toLocaleUpperCase", toLocaleUpperCase)),
	}
})

// A methodFactory creates the replacement for a built-in method. original is goja's implementation.
type methodFactory func(r *realm, original gojaunsafe.Function) gojaunsafe.Function

func newMethodPatch(name string, replace methodFactory) gojaunsafe.Patch {
	return gojaunsafe.Patch{Name: name, Build: func(vm *goja.Runtime, existing goja.Value) goja.Value {
		gojaunsafe.WrapFunction(existing, func(original gojaunsafe.Function) gojaunsafe.Function { return replace(newRealm(vm), original) })
		return existing
	}}
}

func newIntl(vm *goja.Runtime, _ goja.Value) goja.Value {
	r := newRealm(vm)
	intl := vm.NewObject()
	r.setToStringTag(intl, "Intl")
	r.defineFunction(intl, "getCanonicalLocales", 1, func(call goja.FunctionCall) goja.Value {
		return r.newStringArray(r.readLocaleList(call.Argument(0)))
	})
	r.defineFunction(intl, "supportedValuesOf", 1, r.supportedValuesOf)
	for _, add := range []func(*realm, *goja.Object){
		addDateTimeFormat, addNumberFormat, addCollator, addPluralRules, addRelativeTimeFormat, addDurationFormat, addListFormat, addDisplayNames, addSegmenter, addLocale,
	} {
		add(r, intl)
	}
	return intl
}

func (r *realm) supportedValuesOf(call goja.FunctionCall) goja.Value {
	switch key := r.toString(call.Argument(0)); key {
	case "timeZone":
		return r.newStringArray(cldr.TimeZones().Listed)
	case "unit":
		return r.newStringArray(number.Units())
	default:
		panic(r.newUnsupportedError("Intl.supportedValuesOf("+quoteTruncated(key)+")", `use "timeZone" or "unit"`))
	}
}
