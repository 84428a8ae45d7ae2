package gojaunsafe

import (
	"math/rand/v2"
	"testing"

	"github.com/dop251/goja"
)

func TestAllocatedArrayMatchesGojaArray(t *testing.T) {
	steps := []string{
		`a.push(4)`, `a.pop()`, `a.length = 1`, `a.length = 9`, `a.x = 1`, `a.y = 2`, `delete a.x`, `delete a.length`, `delete a[0]`, `a[5000] = 1`,
		`for (const key in a) a["z" + key.length] = 1`, `Object.freeze(a)`, `Object.defineProperty(a, "length", {writable: false})`,
		`new WeakMap([[a, 1]]).get(a)`, `a.reverse()`, `a instanceof Array`, `a.hasOwnProperty("length")`, `Object.prototype.toString.call(a)`,
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		script := "const seen = [];"
		for range 6 {
			script += "try { seen.push(String(eval(`" + steps[r.IntN(len(steps))] + "`)).length) } catch (e) { seen.push(e.name) }"
		}
		run := func(array func(*goja.Runtime) *goja.Object) string {
			vm := goja.New()
			Must(vm.Set("a", array(vm)))
			value, err := vm.RunString(script + "JSON.stringify([seen, Object.getOwnPropertyDescriptors(a)])")
			Must(err)
			return value.String()
		}
		actual := run(func(vm *goja.Runtime) *goja.Object {
			return NewArrayAllocator(vm).New([]goja.Value{vm.ToValue(1), vm.ToValue("b")})
		})
		if expected := run(func(vm *goja.Runtime) *goja.Object { return vm.NewArray(1, "b") }); actual != expected {
			t.Fatalf("%s\ngot %s\nexpected %s", script, actual, expected)
		}
	}
}
