package gojaunsafe

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dop251/goja"
)

// The functions in this file inspect the running instruction, so they are valid only while it creates its TypeError.

func getMachine(vm *goja.Runtime) *machine {
	return *(**machine)(unsafe.Add(unsafe.Pointer(vm), gojaLayout().machineOffset))
}

// FindReadTarget returns the value whose property the running instruction reads, or nil if it reads no property.
func FindReadTarget(vm *goja.Runtime) goja.Value {
	m := getMachine(vm)
	if m.prg == nil || uint(m.pc) >= uint(len(programCode(m.prg))) {
		return nil
	}
	running := programCode(m.prg)[m.pc]
	if _, ok := running.(*getStringMethod); ok {
		return m.stack[m.sp-1]
	}
	switch reflect.TypeOf(running).Name() {
	case "getProp", "getPropCallee":
		return m.stack[m.sp-1]
	case "_getElem", "_getElemCallee", "_getElemKeepKey", "_getKey":
		return m.stack[m.sp-2]
	}
	return nil
}

// FindReceiverOfMissingMethod returns the receiver of the innermost call of a method that does not exist, or nil.
func FindReceiverOfMissingMethod(vm *goja.Runtime) goja.Value {
	m := getMachine(vm)
	for i, value := range slices.Backward(m.stack[:m.sp]) {
		if i > 0 && value != nil && reflect.TypeOf(value).Name() == "memberUnresolved" {
			return m.stack[i-1]
		}
	}
	return nil
}
