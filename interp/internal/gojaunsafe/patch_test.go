package gojaunsafe

import (
	"testing"

	"github.com/dop251/goja"
)

func TestPatchesAreLazyAndHaveBuiltinAttributes(t *testing.T) {
	for name, prepare := range map[string]func(*goja.Runtime){
		"untouched": func(*goja.Runtime) {},
		"touched":   func(vm *goja.Runtime) { DefineBuiltin(vm.GlobalObject(), "earlier", vm.Get("isNaN")) },
	} {
		t.Run(name, func(t *testing.T) {
			made := 0
			patches := NewPatches(
				Patch{"added", func(vm *goja.Runtime, existing goja.Value) goja.Value { made++; return vm.ToValue(existing == nil) }},
				Patch{"isNaN", func(vm *goja.Runtime, existing goja.Value) goja.Value { return existing.ToObject(vm).Get("name") }},
			)
			vm := goja.New()
			prepare(vm)
			patches.Apply(vm, vm.GlobalObject())
			if made != 0 {
				t.Fatal("the value was built before its first access")
			}
			got, err := vm.RunString(`JSON.stringify([Object.getOwnPropertyNames(this).filter(name => name === "added"),
				Object.getOwnPropertyDescriptor(this, "added"), added, isNaN, delete added, typeof added])`)
			expected := `[["added"],{"value":true,"writable":true,"enumerable":false,"configurable":true},true,"isNaN",true,"undefined"]`
			if err != nil || got.String() != expected || made != 1 {
				t.Errorf("got %v, %v, made %d times", got, err, made)
			}
			if goja.New().Get("added") != nil {
				t.Error("the patch is visible in another runtime")
			}
		})
	}
}

func TestApplyPanicsForOrdinaryObject(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Apply accepted an object that has no template")
		}
	}()
	vm := goja.New()
	NewPatches().Apply(vm, vm.NewObject())
}
