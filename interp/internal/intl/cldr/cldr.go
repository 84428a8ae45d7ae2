// Package cldr embeds locale data from the Unicode Common Locale Data Repository (see data/LICENSE). Each table is
// decoded on first use and must not be modified.
//
// cldr.go loads tables, locale.go defines the data of one locale, plural.go evaluates plural rules, and zones.go
// defines the locale-independent time zone data. generate/generate.js writes data/. Its JSON keys must match the
// field names in this package.
package cldr

import (
	"compress/gzip"
	"embed"
	"maps"
	"slices"
	"sync"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

//go:embed data/*.json.gz
var data embed.FS

// A lazyTable is a file in data/ that is decoded on first use.
type lazyTable[T any] struct {
	once  sync.Once
	value T
}

func (t *lazyTable[T]) load(name string) *T {
	t.once.Do(func() {
		if err := decodeTable(name, &t.value); err != nil {
			panic("cldr: the embedded table " + name + " is corrupt: " + err.Error())
		}
	})
	return &t.value
}

func decodeTable(name string, target any) error {
	file, err := data.Open("data/" + name + ".json.gz")
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return jsonv1.NewDecoder(text).Decode(target)
}

var (
	index lazyTable[struct {
		Tags           map[string]string // maps a tag to a locale ID
		CurrencyDigits map[string]int
	}]
	symbols          lazyTable[SymbolOrder]
	deprecatedCodes  lazyTable[[]string]
	radicals, pinyin lazyTable[string]
	locales          sync.Map // maps a locale ID to a *lazyTable[Locale]
)

// ID returns the ID of the locale for tag, such as "pt" for "pt-BR", or "" if tag is not supported. tag must be in
// canonical case.
func ID(tag string) string {
	return index.load("index").Tags[tag]
}

// Load returns the locale data for tag, which must be supported.
func Load(tag string) *Locale {
	name := ID(tag)
	found, ok := locales.Load(name)
	if !ok {
		found, _ = locales.LoadOrStore(name, new(lazyTable[Locale]))
	}
	return found.(*lazyTable[Locale]).load(name)
}

// IDs returns the sorted IDs of all locales. An ID is the locale's shortest tag.
func IDs() []string {
	return slices.Compact(slices.Sorted(maps.Values(index.load("index").Tags)))
}

// IsDeprecated reports whether a language, script or region code has been replaced by another code.
func IsDeprecated(code string) bool { return slices.Contains(*deprecatedCodes.load("outdated"), code) }

// CurrencyDigits returns the default number of fraction digits for a currency code.
func CurrencyDigits(code string) int {
	if digits, ok := index.load("index").CurrencyDigits[code]; ok {
		return digits
	}
	return 2
}

// SymbolOrder lists the characters that sort before digits, in collation order. Each character is preceded by the
// level at which it differs from the previous one: 1 (primary), 2 (secondary), 3 (tertiary), or 0 if they are equal.
type SymbolOrder struct {
	Punctuation string // includes whitespace
	Symbols     string
}

// Symbols returns the collation order of whitespace, punctuation and symbols.
func Symbols() *SymbolOrder { return symbols.load("symbols") }

// HanByRadical returns the characters U+4E00 to U+9FFF in radical-stroke order, the default for languages without a
// Han tailoring.
func HanByRadical() string { return *radicals.load("radicals") }

// HanByPinyin returns the same characters in pinyin order, the default for simplified Chinese.
func HanByPinyin() string { return *pinyin.load("pinyin") }
