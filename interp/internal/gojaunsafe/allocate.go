package gojaunsafe

import (
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// This file creates the objects and arrays of parsed data with fewer allocations than goja's API.

type (
	completeObject struct {
		self    interfaceHeader
		runtime *goja.Runtime
	}
	arrayAllocation struct {
		object         goja.Object
		implementation arrayObject
		names          [1]unistring.String
	}
	baseDynamicObject struct{ val, prototype *goja.Object }
	dynamicObject     struct {
		baseDynamicObject
		d goja.DynamicObject
	}
)

// An EmbeddedObject is storage for a goja.Object. Embedding it in a goja.DynamicObject lets the two share one allocation.
type EmbeddedObject struct {
	object         goja.Object
	implementation dynamicObject
}

// Init is equivalent to vm.NewDynamicObject(handler). prototype must be Object.prototype.
func (d *EmbeddedObject) Init(vm *goja.Runtime, prototype *goja.Object, handler goja.DynamicObject) *goja.Object {
	itab := gojaLayout().dynamic
	d.implementation = dynamicObject{baseDynamicObject{&d.object, prototype}, handler}
	*(*completeObject)(unsafe.Pointer(&d.object)) = completeObject{interfaceHeader{itab, unsafe.Pointer(&d.implementation)}, vm}
	return &d.object
}

// ArrayAllocator creates arrays for one runtime, with half as many allocations as goja.
type ArrayAllocator struct {
	vm        *goja.Runtime
	Prototype *goja.Object
}

// NewArrayAllocator returns an array allocator for vm.
func NewArrayAllocator(vm *goja.Runtime) ArrayAllocator {
	return ArrayAllocator{vm, vm.NewArray().Prototype()}
}

// New returns an array that takes ownership of elements.
func (a ArrayAllocator) New(elements []goja.Value) *goja.Object {
	itab := gojaLayout().array
	allocation := &arrayAllocation{names: [1]unistring.String{"length"}}
	object := (*completeObject)(unsafe.Pointer(&allocation.object))
	implementation := &allocation.implementation
	object.self = interfaceHeader{itab, unsafe.Pointer(implementation)}
	object.runtime = a.vm
	implementation.class = "Array"
	implementation.val = &allocation.object
	implementation.prototype = a.Prototype
	implementation.extensible = true
	length := interfaceHeader{gojaLayout().property, unsafe.Pointer(&implementation.lengthProp)}
	implementation.baseObject.values = map[unistring.String]goja.Value{"length": *(*goja.Value)(unsafe.Pointer(&length))}
	implementation.propNames = allocation.names[:]
	implementation.lengthProp.writable = true
	(*DenseArray)(implementation).SetElements(elements)
	return &allocation.object
}

// AddProperty adds an ordinary data property to a new object from vm.NewObject or vm.CreateObject that no script has accessed.
// size is the final number of properties, for preallocation.
func AddProperty(object *goja.Object, size int, key string, value goja.Value) {
	o := castObject[baseObject](object, gojaLayout().plain)
	if o.propNames == nil {
		o.values = make(map[unistring.String]goja.Value, size)
		o.propNames = make([]unistring.String, 0, size)
	}
	name := unistring.NewFromString(key)
	o.values[name] = value
	if len(o.values) > len(o.propNames) {
		o.propNames = append(o.propNames, name)
	}
}
