// Package collation implements the string comparison of Intl.Collator.
//
// Letter weights come from golang.org/x/text/collate, called the base collator here. key.go builds sort keys and
// adds what the base collator lacks: the current CLDR order of symbols, emoji, Han characters and scripts, and the
// options numeric, ignorePunctuation and caseFirst. fastpath.go decides most comparisons without building a sort
// key.
package collation

import (
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Options are the resolved options of ECMA-402.
type Options struct {
	Sensitivity       string
	Numeric           bool
	CaseFirst         string
	IgnorePunctuation bool
}

// A Collator compares strings. It is not safe for concurrent use.
type Collator struct {
	Options
	language        string
	backwards       bool // accents are compared from the end of the string, as in Canadian French
	base            *collate.Collator
	buffer          collate.Buffer
	getHanRanks     func() *hanRanks // nil if base orders Han characters correctly
	zeroWeight      uint32           // the primary weight of "0" in base
	reorderedRanges [][2]uint32      // ranges of base weights that sort before other scripts

	fastWeights  [256]*[256]uint32 // indexed by the high and low byte of a rune; see computeFastWeight
	keyCache     map[string]string
	keyCacheSize int
}

// maxKeyCacheSize is the limit in bytes of the sort key cache, which lets a sort build each key once. It is enough
// for about 200,000 names.
const maxKeyCacheSize = 32 << 20

// New returns a Collator. locale is an ID from cldr.ID.
func New(locale string, o Options) *Collator {
	c := &Collator{Options: o, backwards: locale == "fr-CA", keyCache: map[string]string{}}
	c.language, _, _ = strings.Cut(locale, "-")
	table := c.language
	if strings.HasPrefix(locale, "zh-Hant") {
		table = "zh-Hant"
	}
	c.getHanRanks = radicalRanks
	switch table {
	case "nb": // x/text has no table for Bokmål, and Nynorsk has the same order
		table = "nn"
	case "zh":
		c.getHanRanks = pinyinRanks
	case "zh-Hant", "ja", "ko":
		c.getHanRanks = nil
	}
	c.base = collate.New(language.MustParse(table))
	c.zeroWeight = c.getFirstPrimary("0")
	c.reorderedRanges = c.getReorderedRanges()
	return c
}

// getReorderedRanges returns the weights of the scripts that the language sorts first.
func (c *Collator) getReorderedRanges() [][2]uint32 {
	script := func(first, afterLast string) [2]uint32 {
		return [2]uint32{c.getFirstPrimary(first), c.getFirstPrimary(afterLast)}
	}
	han := [2]uint32{minHanWeight, 1 << 24}
	switch c.language {
	case "el":
		return [][2]uint32{script("α", "ⲁ")}
	case "ru", "uk":
		return [][2]uint32{script("а", "ⰰ")}
	case "hi":
		return [][2]uint32{script("ॐ", "অ")}
	case "ja":
		return [][2]uint32{script("a", "α"), script("ぁ", "ㄅ"), han}
	case "ko":
		return [][2]uint32{script("ᄀ", "ぁ"), han}
	case "zh":
		return [][2]uint32{han}
	}
	return nil
}

// Compare returns -1, 0 or 1.
func (c *Collator) Compare(a, b string) int {
	if a == b {
		return 0
	}
	if order := c.compareFast(a, b); order != 0 {
		return order
	}
	return strings.Compare(c.getSortKey(a), c.getSortKey(b))
}

func (c *Collator) getSortKey(s string) string {
	key, ok := c.keyCache[s]
	if !ok {
		const entryOverhead = 48 // bytes per map entry
		key = c.buildSortKey(s)
		c.keyCacheSize += len(s) + len(key) + entryOverhead
		if c.keyCacheSize > maxKeyCacheSize {
			clear(c.keyCache)
			c.keyCacheSize = 0
		}
		c.keyCache[s] = key
	}
	return key
}
