package gojaunsafe

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/dop251/goja"
)

func TestOptimizationCoversNestedFunctions(t *testing.T) {
	for _, wrap := range []string{"%s", "(async () => { %s })", "function* f() { %s }", "class C { m() { %s } }", "class C { constructor() { %s } }"} {
		p := goja.MustCompile("", fmt.Sprintf(wrap, "for (const text of []) text.trim()"), false)
		OptimizeProgram(p)
		if got := countOptimizedInstructions(p); got != 2 {
			t.Errorf("%s has %d optimized instructions, expected 2", wrap, got)
		}
	}
}

func TestOptimizedInstructionsMatchGoja(t *testing.T) {
	sources := []string{
		`a`, `a.values()`, `a.keys()`, `a.entries()`, `it`, `new Set(a)`, `new Proxy(a, {})`, `[].values.call({length: 2, 0: "like"})`,
		`Object.assign(a.values(), {next: () => ({done: true})})`, `Object.assign(a.values(), {next: new Map().keys().next})`,
		`Object.assign(a.values(), {return() { seen.push("closed"); return {} }})`, `new Uint8Array(2)`, `"aé"`,
	}
	steps := []string{
		`a.push("p")`, `a.pop()`, `a.shift()`, `a.length = 1`, `a.length = 7`, `delete a[2]`, `a[3] = undefined`, `a[5000] = 1`, `a.reverse()`,
		`Object.freeze(a)`, `Object.defineProperty(a, 2, {get: () => "got", configurable: true})`, `Object.defineProperty(a, 3, {get() { throw 1 }})`,
		`Array.prototype[2] = "inherited"`, `Object.getPrototypeOf(it).next = () => ({done: true})`, `it.next().value`,
		`v.trim()`, `v.toUpperCase()`, `v.mine()`, `v.length()`, `v.hasOwnProperty("length")`, `(v + "a long tail, to make a sum of strings".repeat(9)).at(0)`,
		`v?.trim?.()`, `"".concat(v, v.concat(v, v.concat(v)))`, `fromGo.trim()`, `new String(v).trim()`,
		`String.prototype.trim = () => "replaced"`, `String.prototype.mine = function () { return typeof this }`, `delete String.prototype.trim`,
		`String.prototype.trim = undefined`, `Object.prototype.trim = () => "inherited"`,
		`Object.defineProperty(String.prototype, "trim", {get() { "use strict"; return () => this + "!" }, configurable: true})`,
	}
	exits := []string{``, ``, `break`, `continue`, `throw 2`, `return`, `yield`}
	r := rand.New(rand.NewPCG(3, 4))
	pick := func(all []string) string { return all[r.IntN(len(all))] }
	for range 1500 {
		var loops strings.Builder
		for range 2 {
			fmt.Fprintf(&loops, "try { let n = 0; for (const v of %s) { seen.push(v); if (++n > 9) break;", pick(sources))
			for range 4 {
				fmt.Fprintf(&loops, "if (n %% 3 != %d) try { seen.push(String(%s)) } catch (e) { seen.push(String(e.stack)) }", r.IntN(3), pick(steps))
			}
			fmt.Fprintf(&loops, "if (n == %d) { %s } } } catch (e) { seen.push(String(e)) }\n", r.IntN(5), pick(exits))
		}
		script := `const seen = [], a = [" a ", "é ", "c", 4, null], it = a.values(), g = (function* () {` + loops.String() + `})();
			g.next(), g.next(), g.next(), JSON.stringify(seen)`
		run := func(change func(*goja.Program)) string {
			vm := goja.New()
			p := goja.MustCompile("", script, false)
			change(p)
			Must(vm.Set("fromGo", " é from Go, and long enough to stay as it came "))
			value, err := vm.RunProgram(p)
			Must(err)
			return value.String()
		}
		if optimized, plain := run(OptimizeProgram), run(func(*goja.Program) {}); optimized != plain {
			t.Fatalf("%s\ngot %.2000s\nexpected %.2000s", script, optimized, plain)
		}
	}
}

func countOptimizedInstructions(p *goja.Program) (count int) {
	for _, step := range programCode(p) {
		switch value := reflect.ValueOf(step); {
		case value.Type() == reflect.TypeFor[*arrayIterNext](), value.Type() == reflect.TypeFor[*getStringMethod]():
			count++
		case value.Kind() == reflect.Pointer:
			for _, nested := range findNestedPrograms(value.Elem()) {
				count += countOptimizedInstructions(nested)
			}
		}
	}
	return count
}
