package intl_test

import (
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl"
)

func BenchmarkInstall(b *testing.B) {
	b.Run("without", func(b *testing.B) {
		for b.Loop() {
			goja.New()
		}
	})
	b.Run("with", func(b *testing.B) {
		for b.Loop() {
			intl.Install(goja.New(), time.Now, func(string) {})
		}
	})
	for _, global := range []string{"Date", "Intl"} {
		b.Run("using "+global, func(b *testing.B) {
			for b.Loop() {
				newRuntime().Get(global)
			}
		})
	}
}

func benchmarkScripts(b *testing.B, setup string, scripts [][2]string) {
	for _, script := range scripts {
		b.Run(script[0], func(b *testing.B) {
			vm := newRuntime()
			function, err := vm.RunString(setup + "; () => " + script[1])
			if err != nil {
				b.Fatal(err)
			}
			call, _ := goja.AssertFunction(function)
			for b.Loop() {
				if _, err := call(nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCall(b *testing.B) {
	benchmarkScripts(b, `const date = new Date(1772753400000)`, [][2]string{
		{"nothing", `0`},
		{"number", `(1234567.891).toLocaleString()`},
		{"currency", `(1234567.891).toLocaleString("en-US", {style: "currency", currency: "USD"})`},
		{"new NumberFormat", `new Intl.NumberFormat("de-DE", {style: "currency", currency: "EUR"}).format(1234.5)`},
		{"date", `date.toLocaleDateString()`},
		{"date in a zone", `date.toLocaleString("en-US", {dateStyle: "medium", timeStyle: "long", timeZone: "America/New_York"})`},
		{"parse", `new Date("2026-03-05T23:30:00.000Z").getTime()`},
		{"toISOString", `date.toISOString()`},
	})
}

func BenchmarkSort100000(b *testing.B) {
	const setup = `
		const names = letters => Array.from({length: 100000}, (_, i) =>
			Array.from({length: 12}, () => letters[Math.floor(Math.random() * letters.length)]).join("") + i);
		let list`
	benchmarkScripts(b, setup, [][2]string{
		{"code units", `(list ??= names("abcdeFGH ")).toSorted((a, b) => a < b ? -1 : 1)`},
		{"ASCII", `(list ??= names("abcdeFGH ")).toSorted((a, b) => a.localeCompare(b))`},
		{"accents", `(list ??= names("abcdéFGÖ ")).toSorted((a, b) => a.localeCompare(b))`},
		{"numeric", `(list ??= names("abc123GH ")).toSorted((a, b) => a.localeCompare(b, undefined, {numeric: true}))`},
		{"Collator", `(list ??= names("abcdeFGH ")).toSorted(new Intl.Collator("de").compare)`},
	})
}
