package gojaunsafe

import (
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// This file wraps two goja instructions with fast paths. Each wrapper handles the common case, and otherwise
// calls the original instruction before it has had any side effect.

type (
	instruction interface{ exec(*machine) }
	program     struct{ code []instruction }

	machine struct {
		r         *goja.Runtime
		prg       *goja.Program
		pc        int
		stack     []goja.Value
		sp        int
		_         [7]uintptr
		iterStack []iterStackItem
	}
	iterStackItem struct {
		val  goja.Value
		_    unsafe.Pointer
		iter *iteratorRecord
		_    unsafe.Pointer
	}
	iteratorRecord struct {
		iterator *goja.Object
		_        Function
		nextRes  func(goja.Value) (goja.Value, bool) // set if next is the iterator's own built-in
	}
	arrayIterObject struct {
		baseObject
		obj     *goja.Object
		nextIdx int64
		kind    int
	}
)

func programCode(p *goja.Program) []instruction { return (*program)(unsafe.Pointer(p)).code }

// OptimizeProgram optimizes for-of loops over arrays and method calls on strings, in p and its nested functions. p must not be running.
func OptimizeProgram(p *goja.Program) {
	types := gojaLayout()
	replaceInstructions(p, func(original instruction, value reflect.Value) instruction {
		switch { // the reference to original.exec also stops the linker from discarding the wrappers' exec methods
		case value.Type() == types.iterNextType:
			return &arrayIterNext{types, original.exec}
		case value.Type() == types.getPropCalleeType && value.String() != "length":
			return &getStringMethod{types, original.exec, unistring.String(value.String())}
		}
		return original
	})
}

// replaceInstructions replaces each instruction in p and its nested functions with the result of replace.
// value is the reflect.Value of original.
func replaceInstructions(p *goja.Program, replace func(original instruction, value reflect.Value) instruction) {
	if p == nil {
		return
	}
	code := programCode(p)
	for pc, original := range code {
		switch value := reflect.ValueOf(original); {
		case !value.IsValid():
		case value.Kind() == reflect.Pointer:
			for _, nested := range findNestedPrograms(value.Elem()) {
				replaceInstructions(nested, replace)
			}
		default:
			code[pc] = replace(original, value)
		}
	}
}

// findNestedPrograms returns the programs of an instruction that creates a function or a class.
func findNestedPrograms(fields reflect.Value) (programs []*goja.Program) {
	if fields.Type() == reflect.TypeFor[*goja.Program]() && !fields.IsNil() {
		return []*goja.Program{(*goja.Program)(fields.UnsafePointer())}
	}
	if fields.Kind() == reflect.Struct {
		for i := range fields.NumField() {
			programs = append(programs, findNestedPrograms(fields.Field(i))...)
		}
	}
	return programs
}

// arrayIterNext is one iteration of for-of over an array. It avoids goja's try frame and length lookup for each element.
type arrayIterNext struct {
	*layout
	original func(*machine)
}

func (n *arrayIterNext) exec(vm *machine) {
	loop := &vm.iterStack[len(vm.iterStack)-1]
	iterator := castObject[arrayIterObject](loop.iter.iterator, n.arrayIterator)
	if iterator == nil || loop.iter.nextRes == nil || iterator.kind != n.valueIterationKind {
		n.original(vm)
		return
	}
	array := castObject[arrayObject](iterator.obj, n.array)
	if array == nil || iterator.nextIdx >= int64(len(array.values)) {
		n.original(vm)
		return
	}
	element := array.values[iterator.nextIdx]
	if element == nil || valueHeader(element).itab == n.property {
		n.original(vm)
		return
	}
	loop.val = element
	iterator.nextIdx++
	vm.pc++
}

// getStringMethod resolves the callee of a call such as text.trim(). It avoids initializing a wrapper object for the string.
type getStringMethod struct {
	*layout
	original func(*machine)
	name     unistring.String
}

func (s *getStringMethod) exec(vm *machine) {
	if itab := valueHeader(vm.stack[vm.sp-1]).itab; (itab == s.ascii || itab == s.unicode || itab == s.imported) && vm.sp < len(vm.stack) {
		if method := s.lookUpMethod(vm.r); method != nil {
			vm.stack[vm.sp] = method
			vm.sp++
			vm.pc++
			return
		}
	}
	s.original(vm)
}

// lookUpMethod returns nil unless the method is a data property of String.prototype.
func (s *getStringMethod) lookUpMethod(vm *goja.Runtime) goja.Value {
	singleton := *(**baseObject)(unsafe.Add(unsafe.Pointer(vm), s.stringSingletonOffset))
	if singleton == nil {
		return nil
	}
	prototype := castObject[baseObject](singleton.prototype, s.templated)
	if prototype == nil {
		return nil
	}
	method := prototype.values[s.name]
	header := valueHeader(method)
	if header.itab != s.property {
		return method
	}
	if property := (*valueProperty)(header.data); !property.accessor {
		return property.value
	}
	return nil
}
