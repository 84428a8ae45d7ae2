package jsvalue

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// newRuntime returns a runtime with this package's functions as the globals parse and stringify. The global JSON is goja's.
func newRuntime(views bool) (*goja.Runtime, *Realm) {
	vm := goja.New()
	realm := NewRealm(vm)
	realm.EnableViews = views
	_ = vm.Set("parse", realm.Parse)
	_ = vm.Set("stringify", realm.Stringify)
	return vm, realm
}

func evaluateScript(views bool, text, script string) string {
	vm, _ := newRuntime(views)
	_ = vm.Set("text", text)
	value, err := vm.RunString(script)
	if err != nil {
		return "threw " + strings.Split(err.Error(), ":")[0]
	}
	return value.String()
}

func pickRandom[T any](r *rand.Rand, all ...T) T { return all[r.IntN(len(all))] }

func randomJSON(r *rand.Rand, depth int) string {
	space := func() string {
		return pickRandom(r, "", "", "", "", "", "", "", "", "", "", "", "", "", "", " ", "\n\t")
	}
	var members []string
	switch kind := r.IntN(6); {
	case depth == 0 || kind < 2:
		return pickRandom(r, "true", "null", "0", "-0", "-7", "1.5", "1.50", "0.0000001", "0.000001", "1e3", "2E-2", "123456789012345", "0.1234567890123456789", "-0.0",
			`""`, `"a"`, `"é🍮"`, `"\u00e9\/"`, `"line\n\"two\"\\"`, `"a string that is too long to be shared"`, `"\ud83c\udf6e"`, `"\u001f"`)
	case kind == 2:
		for range r.IntN(4) {
			members = append(members, space()+randomJSON(r, depth-1))
		}
		return "[" + strings.Join(members, ",") + space() + "]"
	}
	count := pickRandom(r, 0, 1, 2, 3, 3, 4, 4, 5, 60)
	distinct := r.IntN(3) > 0
	repeatAfter := pickRandom(r, 60, 60, 55)
	for i := range count {
		name := pickRandom(r, "a", "b", "c", "d", "ab", "e", "f", "g", "", "é", "1", "0", `\u0061`, `a\":\"b`, "__proto__", "toJSON", "length", "constructor")
		if i > 5 || count > 5 && distinct {
			name = fmt.Sprint("k", i%repeatAfter)
			depth = 1
		}
		members = append(members, space()+`"`+name+`"`+space()+":"+space()+randomJSON(r, depth-1))
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

// randomOperation returns a JavaScript expression that reads or modifies the object o.
func randomOperation(r *rand.Rand) string {
	key := pickRandom(r, `"a"`, `"b"`, `"c"`, `"ab"`, `"z"`, `1`, `""`, `"é"`, `'a":"b'`, `"toString"`, `"length"`, `"k2"`, `"k7"`, `"k57"`)
	return strings.ReplaceAll(pickRandom(r,
		`o[K]`, `K in o`, `Object.hasOwn(o, K)`, `o[K] === o[K]`, `o[K] = 5`, `o[K] = {x: [1]}`, `delete o[K]`, `o[K] = undefined`,
		`Object.keys(o)`, `Object.entries(o)`, `({...o})`, `Object.assign(o, {y: 1, a: 2})`, `Object.getOwnPropertyDescriptor(o, K)`,
		`(() => { const k = []; for (const n in o) { k.push(n); delete o.c; } return k; })()`, `Array.isArray(o) && o.push(1)`,
		`Array.isArray(o) && o.reverse()`, `String(Object.getPrototypeOf(o) === Object.prototype)`, `Object.prototype.toString.call(o)`,
		`o = typeof o[K] === "object" && o[K] || o`, `o = Object.values(o).find(v => v && typeof v === "object") ?? o`, `o = root`,
		`new Set([o, o, root]).size`, `Object.isFrozen(o)`, `Object.create(o)[K]`, `S(root, null, 2)`, `S(root, ["a", "b"])`,
		`S(root, (k, v) => typeof v === "number" ? k : v)`, `(o.toJSON = k => "was " + k, 1)`, `(Array.prototype.toJSON = () => 7, 1)`,
	), "K", key)
}

func TestViewsAndJSONMatchGoja(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 800 {
		text := `{"a":` + randomJSON(r, 3) + `,"b":` + randomJSON(r, 3) + "}"
		script := "const root = P(text), seen = []; let o = root;"
		for range r.IntN(8) {
			script += "try { seen.push(S(" + randomOperation(r) + ")); } catch (e) { seen.push(e.name); }\n"
		}
		script += `seen.join("|") + S(root)`
		expected := evaluateScript(false, text, "const P = JSON.parse, S = JSON.stringify;"+script)
		for _, views := range []bool{false, true} {
			if got := evaluateScript(views, text, "const P = parse, S = stringify;"+script); got != expected {
				t.Fatalf("views=%v\n%s\n%s\n got %s\nexpected %s", views, text, script, got, expected)
			}
		}
	}
}

func TestJSONCasesThatGojaMishandles(t *testing.T) {
	for script, expected := range map[string]string{
		`stringify(parse('["\\ud800", {"\\udc00": "\\ufffd\\ud800x"}]'))`: "[\"\\ud800\",{\"\\udc00\":\"\ufffd\\ud800x\"}]",
		`parse('"' + "\ud800" + '"').charCodeAt(0)`:                       "55296",
		`stringify([1n << 70n, parse("-9007199254740993")])`:              "[1180591620717411303424,-9007199254740993]",
		`typeof parse("9007199254740992") + typeof parse("1e400")`:        "numbernumber",
		`parse("[".repeat(20000))`:                                        "threw RangeError",
		`let a = {}, o = a, loop; for (let i = 0; i < 99; i++) { o = o.n = {}; if (i == 60) loop = o } o.n = loop; stringify(a)`: "threw TypeError",
		`const a = []; a.push({a}); stringify(a)`:                                                           "threw TypeError",
		`stringify([new Number(1), new String("s"), Object(false), new Proxy([2], {}), new Map([[1, 2]])])`: `[1,"s",false,[2],{}]`,
		`stringify(parse('{"a":[1,2],"b":3}', (k, v) => v === 3 ? undefined : v === 2 ? k : v))`:            `{"a":[1,"1"]}`,
	} {
		if got := evaluateScript(true, "", script); got != expected {
			t.Errorf("%s\n got %s\nexpected %s", script, got, expected)
		}
	}
}

func TestDecodeText(t *testing.T) {
	for quoted, expected := range map[string]string{
		`" [1]"`: `[1]`, `"[warn] x"`: `"[warn] x"`, `"42"`: `"42"`, `"\ud800"`: `"\ud800"`, `"[\"\ud800\"]"`: `["\ud800"]`, "\"a\xffb\"": "\"a\ufffdb\"",
	} {
		_, realm := newRuntime(true)
		value, err := realm.DecodeText([]byte(quoted))
		var encoded EncodedValue
		realm.Encode(value, &encoded)
		if got := string(encoded.JSON); err != nil || got != expected {
			t.Errorf("%s returned %s, %v; expected %s", quoted, got, err, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		f.Add(randomJSON(r, 3))
	}
	for _, invalid := range []string{"", "[1,]", `{"a"}`, `{"a":1,}`, "01", "1.", "-", `"\x"`, "\"\t\"", "1 2", "tru", `{,}`, "[", `"\u12"`} {
		f.Add(invalid)
	}
	intentionalDifference := regexp.MustCompile(`(?i)\d{16}|\\ud[89a-f]`)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 5000 {
			return
		}
		got := evaluateScript(true, text, "stringify(parse(text))")
		if valid := json.Valid([]byte(text)); valid == (got == "threw SyntaxError") {
			t.Fatalf("%q is valid: %v; got %s", text, valid, got)
		} else if expected := evaluateScript(false, text, "JSON.stringify(JSON.parse(text))"); valid && got != expected && !intentionalDifference.MatchString(text) {
			t.Fatalf("%q\n got %s\nexpected %s", text, got, expected)
		}
	})
}

func BenchmarkDecodeText(b *testing.B) {
	row := `{"id":%d,"name":"Zürich office %[1]d","open":true,"owner":{"team":"north","id":4},"tags":["a","bc"],"note":"first line\nsecond \"line\""}`
	var rows []string
	for i := range 8000 {
		rows = append(rows, fmt.Sprintf(row, i))
	}
	quoted, _ := json.Marshal("[" + strings.Join(rows, ",") + "]")
	b.SetBytes(int64(len(quoted)))
	for b.Loop() {
		_, realm := newRuntime(true)
		if _, err := realm.DecodeText(quoted); err != nil {
			b.Fatal(err)
		}
	}
}
