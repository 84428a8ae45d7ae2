package gojaunsafe

import "github.com/dop251/goja"

// LazyGlobals is a set of global variables, each built on first access from a Go value of type T that is attached to the runtime.
// It is safe for concurrent use by many runtimes.
type LazyGlobals[T any] struct {
	slot    Slot[T]
	patches *Patches
}

// A Builder returns the value of a global. existing is goja's global of the same name, or nil.
type Builder[T any] = func(owner *T, existing goja.Value) goja.Value

// NewLazyGlobals returns the globals that declare adds.
func NewLazyGlobals[T any](declare func(add func(name string, build Builder[T]))) LazyGlobals[T] {
	slot := NewSlot[T]()
	var list []Patch
	declare(func(name string, build Builder[T]) {
		list = append(list, Patch{Name: name, Build: func(vm *goja.Runtime, existing goja.Value) goja.Value {
			return build(slot.Get(vm), existing)
		}})
	})
	return LazyGlobals[T]{slot, NewPatches(list...)}
}

// Install adds the globals to vm and attaches owner. Call it once for each runtime, before any script runs.
func (g LazyGlobals[T]) Install(vm *goja.Runtime, owner *T) {
	g.slot.Set(vm, owner)
	g.patches.Apply(vm, vm.GlobalObject())
}

// A Slot attaches a Go value to each runtime.
type Slot[T any] struct{ key *goja.Symbol }

// NewSlot returns a slot that is distinct from all others.
func NewSlot[T any]() Slot[T] { return Slot[T]{goja.NewSymbol("host")} }

// Set attaches value to vm. Call it once for each runtime, before any script runs.
func (s Slot[T]) Set(vm *goja.Runtime, value *T) {
	holder := vm.NewDynamicObject(&hostValueHolder[T]{value})
	_ = vm.GlobalObject().DefineDataPropertySymbol(s.key, holder, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // cannot fail: the key is unique
}

// Get returns the value that Set attached to vm.
func (s Slot[T]) Get(vm *goja.Runtime) *T {
	return vm.GlobalObject().GetSymbol(s.key).Export().(*hostValueHolder[T]).value
}

// A hostValueHolder stores a Go value in the runtime. To a script it is an empty object.
type hostValueHolder[T any] struct{ value *T }

func (*hostValueHolder[T]) Get(string) goja.Value       { return nil }
func (*hostValueHolder[T]) Set(string, goja.Value) bool { return false }
func (*hostValueHolder[T]) Has(string) bool             { return false }
func (*hostValueHolder[T]) Delete(string) bool          { return true }
func (*hostValueHolder[T]) Keys() []string              { return nil }
