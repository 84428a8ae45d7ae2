package builtins_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/builtins"
)

func newPatchedRuntime() *goja.Runtime {
	vm := goja.New()
	builtins.Install(vm)
	return vm
}

func compileScript(t testing.TB, script string) *goja.Program {
	t.Helper()
	parsed, err := goja.Parse("test", script)
	if err != nil {
		t.Fatal(err)
	}
	builtins.RewriteRegExpLiterals(parsed, false)
	program, err := goja.CompileAST(parsed, false)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func runProgram(t testing.TB, vm *goja.Runtime, program *goja.Program) string {
	t.Helper()
	value, err := vm.RunProgram(program)
	if err != nil {
		t.Fatal(err)
	}
	return value.String()
}

func TestFastPathsMatchGoja(t *testing.T) {
	generators, err := os.ReadFile("testdata/differential.js")
	if err != nil {
		t.Fatal(err)
	}
	for call, count := range map[string]int{"regexpCall": 1500, "arrayCall": 250, "caseCall": 300} {
		t.Run(call, func(t *testing.T) {
			program := goja.MustCompile("", fmt.Sprintf(`%s; Array.from({length: %d}, (_, n) => (seed(n), %s())).join("\n")`, generators, count, call), false)
			fast := strings.Split(runProgram(t, newPatchedRuntime(), program), "\n")
			original := strings.Split(runProgram(t, goja.New(), program), "\n")
			if len(fast) != count || len(original) != count {
				t.Fatalf("got %d and %d results, expected %d", len(fast), len(original), count)
			}
			for seed := range fast {
				if fast[seed] != original[seed] {
					t.Fatalf("seed %d:\n fast %s\nplain %s", seed, fast[seed], original[seed])
				}
			}
		})
	}
}

func TestCaseConversionMatchesGoja(t *testing.T) {
	program := goja.MustCompile("", `
		const all = [];
		for (let c = 0; c < 0x20000; c += c < 0x10000 ? 1 : 16) { // supplementary letters come in larger blocks
			if (c >= 0x3400 && c < 0xA000 || c >= 0xAC00 && c < 0xF900) continue; // Han, Hangul, surrogates and private use
			const text = "a" + String.fromCodePoint(c).repeat(c < 0x80 ? 9 : 1);
			all.push(text.toLowerCase() + text.toUpperCase());
		}
		all.join("\n")`, false)
	original := strings.Split(runProgram(t, goja.New(), program), "\n")
	for i, fast := range strings.Split(runProgram(t, newPatchedRuntime(), program), "\n") {
		if fast != original[i] {
			t.Errorf("got %+q, expected %+q", fast, original[i])
		}
	}
}

func TestFastPathsRespectModifiedBuiltins(t *testing.T) {
	for _, script := range []string{
		`RegExp.prototype.exec = () => null; ["a,b".split(/,/), "a".replace(/a/g, "b"), "a".match(/a/), /a/.test("a")]`,
		`const r = /a/g; r.exec = () => null; ["bab".replace(r, "-"), "a".match(r), r.test("a")]`,
		`class Never extends RegExp { exec() { return null } }; ["bab".split(new Never("a")), new Never("a").test("a")]`,
		`let made = 0; Object.defineProperty(RegExp, Symbol.species, {value: function (...a) { made++; return new RegExp(...a) }}); ["a,b".split(/,/), made]`,
		`/x/.constructor.prototype[Symbol.split] = () => "mine"; "a,b".split(/,/)`,
		`Object.defineProperty(RegExp.prototype, "global", {get: () => false}); "aa".replace(/a/g, "b")`,
		`let reads = 0; const r = /a/g; r.lastIndex = {valueOf: () => ++reads}; [r.exec("aa").index, reads]`,
		`const r = Object.freeze(/a/g); try { r.exec("a") } catch (e) { e.name }`,
		`[/1/.test(1), /a/.exec({toString: () => "a"})[0], "a1".replace(/\d/, 2), "ab".replace(/./g, () => ({toString: () => "x"}))]`,
		`const r = /a/g; "aba".replace(r, () => "ab".replace(r, "-") + /b/.exec("b").index)`,
		`const r = /a/; [r.test("a"), r.compile("b", "g").test("a"), r.test("b"), r.lastIndex]`,
		`let reads = 0; const r = /,/; r.lastIndex = {valueOf: () => ++reads}; ["a,b".split(r), reads]`,
		`try { "a".replace(/a/, () => Symbol()) } catch (e) { e.name }`,
		`const like = {0: "b", 1: "a", length: 2}; [[].sort.call(like)[0], [].shift.call(like), [].unshift.call(like, 1), [].pop.call(like), like]`,
		`Array.prototype[1] = "inherited"; const a = [0, , 2]; a.shift(); [Object.keys(a), a[0]]`,
		`const a = [1, 2]; Object.defineProperty(a, 1, {get: () => 7, set() {}, configurable: true}); [a.shift(), a]`,
		`let set; Object.defineProperty(Object.prototype, 1, {set(v) { set = v }}); const a = [0]; [a.push(7), set, Object.keys(a)]`,
		`let set; for (const k in {}); Object.defineProperty(Object.prototype, 1, {set(v) { set = v }}); for (const k in {}); const a = [0]; [a.push(7), set]`,
		`let set; for (const k in []); Object.defineProperty(Array.prototype, 1, {set(v) { set = v }}); const a = [0]; [a.push(7), set]`,
		`class List extends Array {}; const l = List.of(1); [l.concat(2), l.flat(), l.flatMap(n => n)].map(r => r instanceof List)`,
		`Object.defineProperty(Array, Symbol.species, {value: Object}); [[1].concat(2), [[1]].flat()].map(r => Array.isArray(r))`,
		`const a = [1]; a[Symbol.isConcatSpreadable] = false; [[0].concat(a), [0].concat({[Symbol.isConcatSpreadable]: true, length: 1, 0: 5})]`,
		`const a = [1, 2, 3]; [a.flatMap(function (n) { a.pop(); return [n, this.x] }, {x: 0}), [new Proxy([1, , 2], {}), new Proxy({}, {})].flat()]`,
		`try { [2, 1].sort(() => { throw new RangeError() }) } catch (e) { e.name }`,
		`[[3, 1, 2].sort(new Proxy((a, b) => b - a, {})), [3, 1, 2].sort(((a, b) => a - b).bind(null))]`,
		`[[].sort, "".split, /a/.exec].map(f => [f.name, f.length, String(f)]).concat(Object.getOwnPropertyDescriptor(Array.prototype, "shift"))`,
		`[Object.getOwnPropertyNames(Array.prototype), Object.getOwnPropertyNames(String.prototype), Object.keys(globalThis)]`,
	} {
		program := goja.MustCompile("", fmt.Sprintf("JSON.stringify(eval(%q))", script), false)
		if fast, original := runProgram(t, newPatchedRuntime(), program), runProgram(t, goja.New(), program); fast != original {
			t.Errorf("%s\n fast %s\nplain %s", script, fast, original)
		}
	}
}

func TestLiteralHoistingIsUnobservable(t *testing.T) {
	calls := []string{`/a/FLAGS.test(x)`, `/(a)/FLAGS.exec(x)`, `x.replace(/a/FLAGS, m => m + x.replace(/b/FLAGS, "-"))`, `x?.trim().split(/a/FLAGS)`}
	for _, method := range []string{"match", "matchAll", "replace", "replaceAll", "search", "split"} {
		calls = append(calls, "x."+method+"(/a/FLAGS)", "new Heir()."+method+"(/a/FLAGS)", `[x][0].`+method+`(/a.?/iFLAGS).valueOf()`)
	}
	for _, call := range append(calls, `new Heir().viaSuper()`) {
		for _, flags := range []string{"", "g", "y", "gy"} {
			script := strings.ReplaceAll(`
				const held = [], keep = r => (held.push(r), [r.exec("aa")?.index, r.lastIndex, r.mark++ || (r.mark = 1), String(r)]);
				class Keeper { match = keep; matchAll = keep; replace = keep; replaceAll = keep; search = keep; split(r) { return keep(r) } }
				class Heir extends Keeper { viaSuper() { return super.split(/a/FLAGS) } }
				const attempt = x => { try { const r = `+call+`; return r?.next ? [...r] : r } catch (e) { return e.name } };
				JSON.stringify([["aab", "aab", "bAa", new String("aa"), new Keeper(), new Keeper(), undefined, 1, "aab"].map(attempt), new Set(held).size])`, "FLAGS", flags)
			if fast, original := runProgram(t, newPatchedRuntime(), compileScript(t, script)), runProgram(t, goja.New(), goja.MustCompile("", script, false)); fast != original {
				t.Errorf("%s with flags %q\n fast %s\nplain %s", call, flags, fast, original)
			}
		}
	}
}

// The expected values are those of Node.js; unpatched goja returns different ones.
func TestGojaBugsAreFixed(t *testing.T) {
	for script, expected := range map[string]string{
		`["b1", "a1", "c2"].sort((a, b) => -(a[1] - b[1]))`:                            "c2,b1,a1",
		`["b1", , "a1", "c2"].sort((a, b) => -(a[1] - b[1]))`:                          "c2,b1,a1,",
		`const a = [3, 2, 1]; a.sort((x, y) => (a.length = 0, x - y))`:                 "1,2,3",
		`/(?=.*(c))(a)/.exec("abc")`:                                                   "a,c,a",
		`Object.keys(/a/.exec("a"))`:                                                   "0,index,input,groups",
		`/(\d+)-(\d+)/.test("at 12-34") && RegExp.$2 + RegExp.$1`:                      "3412",
		`[/[/]/.source, new RegExp("a/b\n"), new RegExp("")]`:                          `[/],/a\/b\n/,/(?:)/`,
		`new RegExp("(?<n>b)(x)?", "dg").exec("ab").indices.groups.n`:                  "1,2",
		`[..."ab".matchAll(new RegExp("b", "gd"))][0].indices`:                         "1,2",
		`const r = new RegExp("\\p{L}", "yvd"); [r.flags, r.unicode, r.test("é")]`:     "dvy,false,true",
		`/(a)/.test("a"); /(\d+)/.test(42); RegExp.$1`:                                 "42",
		`"a1".match("(\\d)"); RegExp.$1`:                                               "1",
		`String(/[^/]+/)`:                                                              "/[^/]+/",
		`/a/.hasIndices`:                                                               "false",
		`new RegExp(new RegExp("a", "d")).hasIndices`:                                  "true",
		`const f = () => /a.\S\W[.]\.\D/gi; [f(), f() === f(), "xAéb-..c".match(f())]`: `/a.\S\W[.]\.\D/gi,false,Aéb-..c`,
		`(RegExp => /a./i.source)(null)`:                                               "a.",
		`try { new RegExp("[a--b]", "v") } catch (e) { e.name }`:                       "SyntaxError",
		`try { RegExp("a", "uv") } catch (e) { e.name }`:                               "SyntaxError",
		`try { new RegExp("(") } catch (e) { e.message.split(": ", 2) }`:               "Invalid regular expression,/(/",
	} {
		if got := runProgram(t, newPatchedRuntime(), compileScript(t, script)); got != expected {
			t.Errorf("%s\n got %s\nexpected %s", script, got, expected)
		}
	}
}

func TestRuntimesShareNoMutableState(t *testing.T) {
	program := compileScript(t, `const before = [typeof [].shift.mark, RegExp.$1, "a b".split(/( )/).length];
		[].shift.mark = 1; String.prototype.split = null; before`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := newPatchedRuntime().RunProgram(program); err != nil || got.String() != "undefined,,3" {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkInstall(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		newPatchedRuntime()
	}
}

// Each script runs on 1,000 lines of 20 words, and on 5,000 numbers.
func BenchmarkScripts(b *testing.B) {
	const data = `let state = 1; const random = n => (state = state * 48271 % 2147483647) % n;
		const vocabulary = "the quick Brown fox %s when Build fails 42 user@example.com 2024-03-05".split(" ");
		const lines = Array.from({length: 1000}, () => Array.from({length: 20}, () => vocabulary[random(11)]).join(" "));
		const text = lines.join("\n"), numbers = Array.from({length: 5000}, () => random(1e6));`
	for _, script := range [][2]string{
		{"split", `for (const line of lines) line.split(/\s+/)`},
		{"match", `for (const line of lines) line.match(/\p{L}+/gu)`},
		{"replace", `for (const line of lines) line.replace(/\s+/g, "-")`},
		{"test", `for (const line of lines) /error|panic|fatal/i.test(line)`},
		{"matchAll", `for (const m of text.matchAll(/(\d+)-(\d+)/g));`},
		{"construct", `for (const line of lines) new RegExp("\\b" + vocabulary[line.length % 4], "i").test(line)`},
		{"lower", `for (const line of lines) line.toLowerCase()`},
		{"sort", `numbers.toSorted((a, b) => a - b)`},
		{"push", `{ const all = []; for (const n of numbers) all.push(n) }`},
		{"concat", `numbers.concat(numbers)`},
		{"flatMap", `[numbers, numbers].flatMap(list => list)`},
		{"shift", `for (const queue = [...numbers]; queue.length;) queue.shift()`},
	} {
		for _, word := range []string{"cafe", "café"} {
			for _, path := range []string{"plain", "fast"} {
				b.Run(script[0]+"/"+word+"/"+path, func(b *testing.B) {
					vm := goja.New()
					program := compileScript(b, script[1])
					if path == "fast" {
						builtins.Install(vm)
					}
					runProgram(b, vm, compileScript(b, strings.Replace(data, "%s", word, 1)))
					b.ReportAllocs()
					for b.Loop() {
						if _, err := vm.RunProgram(program); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}

func TestMapGetAndSetMatchGoja(t *testing.T) {
	const script = `
		let seed = 1; const pick = all => all[(seed = seed * 48271 % 2147483647) % all.length];
		const maps = [new Map(), new Map()], keys = ["a", "b", "é", "", 1, "1", "a".repeat(40), "a".repeat(20) + "a".repeat(20)], seen = [];
		for (let i = 0; i < 20000; i++) {
			const method = pick(["get", "get", "get", "set", "set", "set", "delete", "has", i % 50 ? "get" : "clear"]), map = pick(maps);
			const result = map[method](pick(keys), i);
			seen.push(result === map ? [...map] : result);
		}
		JSON.stringify(seen)`
	original := goja.New()
	fast := goja.New()
	builtins.Install(fast)
	expected, _ := original.RunString(script)
	if got, err := fast.RunString(script); err != nil || got.String() != expected.String() {
		t.Errorf("the results differ: %v", err)
	}
}
