package globals_test

import (
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/globals"
)

// testdata/node compares the globals with Node.js. These tests cover behaviour that is specific to codemode.

// newRuntime returns a runtime whose clock advances 5 ms on each read and whose random bytes are 0, 1, 2 and so on.
func newRuntime() *goja.Runtime {
	vm := goja.New()
	clock := time.UnixMilli(1000)
	next := byte(0)
	globals.Install(vm, globals.Env{
		Now: func() time.Time { clock = clock.Add(5 * time.Millisecond); return clock },
		Random: func(out []byte, _ bool) {
			for i := range out {
				out[i] = next
				next++
			}
		},
	})
	return vm
}

func assertResult(t *testing.T, script, expected string) {
	t.Helper()
	if got, err := newRuntime().RunString(script); err != nil || got.String() != expected {
		t.Errorf("%s\n got %v, %v\nexpected %s", script, got, err, expected)
	}
}

func TestTimeAndRandomnessComeFromEnv(t *testing.T) {
	assertResult(t, `[performance.now(), performance.now(), performance.timeOrigin]`, "5,10,1005")
	assertResult(t, `[crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(2))]`, "00010203-0405-4607-8809-0a0b0c0d0e0f,16,17")
}

func TestGlobalsHaveBuiltinAttributes(t *testing.T) {
	assertResult(t, `Object.keys(globalThis).length`, "0")
	assertResult(t, `Object.getOwnPropertyNames(globalThis).filter(name => {
		const {writable, configurable, enumerable} = Object.getOwnPropertyDescriptor(globalThis, name);
		return !writable || !configurable || enumerable;
	})`, "NaN,undefined,Infinity")
	assertResult(t, `URL = 1; delete Buffer; [URL, typeof Buffer, new URLSearchParams({a: 1}), Object.keys(Array), Object.keys(Error)]`, "1,undefined,a=1,,")
	assertResult(t, `[typeof fetch, typeof process, typeof require]`, "undefined,undefined,undefined")
}

func TestRuntimesShareNoState(t *testing.T) {
	for range 2 {
		assertResult(t, `const seen = [Buffer.mark, URL.prototype.mark, Array.fromAsync.mark];
			Buffer.mark = URL.prototype.mark = Array.fromAsync.mark = 1; seen`, ",,")
	}
}

func TestErrorMessagesSuggestFix(t *testing.T) {
	for call, expected := range map[string]string{
		`btoa("€")`:                              "Buffer.from(text)",
		`atob("a-_b")`:                           "base64url",
		`Buffer.from({a: 1})`:                    "JSON.stringify",
		`new TextDecoder("shift_jis")`:           "windows-1252",
		`new TextDecoder().decode("a")`:          "TextEncoder",
		`crypto.createHash("sha3-256").digest()`: "SHA-256",
		`let deep = []; for (let i = 0; i < 2e4; i++) deep = [deep]; structuredClone(deep)`: "too deeply",
	} {
		assertResult(t, `try { `+call+` } catch (e) { e.message.includes("`+expected+`") || e.message }`, "true")
	}
}

func TestCreateHash(t *testing.T) { // the test vectors of RFC 1321 and FIPS 180
	// The second case of RFC 4231.
	assertResult(t, `crypto.createHmac("sha256", "Jefe").update("what do ya want ").update("for nothing?").digest("hex")`, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
	assertResult(t, `crypto.createHash("md5").update("abc").digest("hex")`, "900150983cd24fb0d6963f7d28e17f72")
	assertResult(t, `crypto.createHash("sha1").update("a").update(Buffer.from("bc")).digest().toString("hex")`, "a9993e364706816aba3e25717850c26c9cd0d89d")
}

func BenchmarkInstall(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		globals.Install(goja.New(), globals.Env{})
	}
}
