package intl

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// arrayToLocaleString implements Array.prototype.toLocaleString. Unlike goja's method, it passes the locales and
// options arguments to each element.
func arrayToLocaleString(r *realm, _ gojaunsafe.Function) gojaunsafe.Function {
	var visiting []*goja.Object // for cycle detection: a cyclic reference is formatted as ""
	return func(call goja.FunctionCall) goja.Value {
		array := call.This.ToObject(r.vm)
		var text goja.StringBuilder
		if slices.Contains(visiting, array) {
			return text.String()
		}
		visiting = append(visiting, array)
		defer func() { visiting = visiting[:len(visiting)-1] }()
		for i := range getLength(array) {
			if i > 0 {
				text.WriteRune(',')
			}
			if item := array.Get(strconv.FormatInt(i, 10)); item != nil && !goja.IsUndefined(item) && !goja.IsNull(item) {
				text.WriteUTF8String(r.toString(r.invokeMethod(item, "toLocaleString", call.Argument(0), call.Argument(1))))
			}
		}
		return text.String()
	}
}

// patchTypedArray installs arrayToLocaleString on the prototype that all typed arrays share.
func patchTypedArray(vm *goja.Runtime, constructor goja.Value) goja.Value {
	shared := constructor.ToObject(vm).Get("prototype").ToObject(vm).Prototype()
	newMethodPatch("toLocaleString", arrayToLocaleString).Build(vm, shared.Get("toLocaleString"))
	return constructor
}
