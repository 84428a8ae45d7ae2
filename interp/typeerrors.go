package interp

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// patchTypeErrors rewrites goja's misleading messages as each TypeError is created, so that a catch block sees them too.
func (r *Runner) patchTypeErrors() {
	gojaunsafe.WrapConstruct(r.vm.Get("TypeError"), func(original gojaunsafe.Construct) gojaunsafe.Construct {
		return func(args []goja.Value, newTarget *goja.Object) *goja.Object {
			if len(args) == 1 && goja.IsString(args[0]) {
				if message := r.rewriteTypeError(args[0].String()); message != "" {
					args = []goja.Value{r.vm.ToValue(message)}
				}
			}
			return original(args, newTarget)
		}
	})
}

// rewriteTypeError returns the replacement for message, or "" to keep it.
func (r *Runner) rewriteTypeError(message string) string {
	if strings.HasPrefix(message, "Cannot read property '") {
		if target := gojaunsafe.FindReadTarget(r.vm); goja.IsNull(target) || goja.IsUndefined(target) {
			return message[:strings.LastIndexByte(message, '\'')] + "' of " + target.String()
		}
	}
	quotedName, isMissingMethod := strings.CutPrefix(message, "Object has no member ")
	if !isMissingMethod {
		return ""
	}
	receiver := gojaunsafe.FindReceiverOfMissingMethod(r.vm)
	if receiver == nil {
		return ""
	}
	if object, ok := receiver.(*goja.Object); ok && object.ExportType() == reflect.TypeFor[*namespaceObject]() {
		path := append([]string{"tools"}, object.Export().(*namespaceObject).path...)
		return strings.Join(append(path, strings.Trim(quotedName, "'")), ".") + " is not an available tool"
	}
	return "The value has no method " + quotedName // the receiver is often a string, not an object
}
