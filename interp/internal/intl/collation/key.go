package collation

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// The high byte of a primary weight is the character class.
const (
	punctuationClass uint32 = (iota + 1) << 24
	symbolClass
	numberClass // a run of digits, if Numeric is set
	digitClass
	reorderedScriptClass
	letterClass

	classMask = 0xff << 24
)

// The base collator's weights for an unaccented lowercase character.
const commonSecondary, commonTertiary = 0x20, 2

type collationElement struct {
	primary   uint32
	secondary uint16
	tertiary  byte
}

var getSymbolElements = sync.OnceValue(func() map[rune]collationElement {
	order := cldr.Symbols()
	all := make(map[rune]collationElement, len(order.Symbols)/4)
	for class, list := range map[uint32]string{punctuationClass: order.Punctuation, symbolClass: order.Symbols} {
		weight := collationElement{primary: class}
		for list != "" {
			switch list[0] {
			case '1':
				weight = collationElement{weight.primary + 1, commonSecondary, commonTertiary}
			case '2':
				weight = collationElement{weight.primary, weight.secondary + 1, commonTertiary}
			case '3':
				weight.tertiary++
			}
			r, size := utf8.DecodeRuneInString(list[1:])
			all[r] = weight
			list = list[1+size:]
		}
	}
	return all
})

// The bounds of the CJK Unified Ideographs block, and the smallest three-byte weight, to which Han ranks are added.
const firstHan, lastHan, minHanWeight = 0x4e00, 0x9fff, 1 << 15

// minKanjiWeight is the base collator's smallest weight for Han characters that a language tailors.
const minKanjiWeight = 0x160000

type hanRanks [lastHan - firstHan + 1]uint16

func buildHanRanks(order string) *hanRanks {
	ranks := new(hanRanks)
	for rank, r := range []rune(order) {
		ranks[r-firstHan] = uint16(rank)
	}
	return ranks
}

var (
	radicalRanks = sync.OnceValue(func() *hanRanks { return buildHanRanks(cldr.HanByRadical()) })
	pinyinRanks  = sync.OnceValue(func() *hanRanks { return buildHanRanks(cldr.HanByPinyin()) })
)

// weights has a string's weights by level: primary (base letters), secondary (accents) and tertiary (case and
// variants).
type weights struct {
	primary   []uint32
	secondary []uint16
	tertiary  []byte
}

// buildSortKey returns a key whose byte order is the collation order of s.
func (c *Collator) buildSortKey(s string) string {
	var w weights
	c.appendWeights(&w, s)
	key := make([]byte, 0, 4*len(w.primary)+2*len(w.secondary)+len(w.tertiary)+3)
	for _, weight := range w.primary {
		key = binary.BigEndian.AppendUint32(key, weight)
	}
	key = append(key, 0)
	if c.Sensitivity == "accent" || c.Sensitivity == "variant" {
		if c.backwards {
			slices.Reverse(w.secondary)
		}
		for _, weight := range w.secondary {
			key = binary.BigEndian.AppendUint16(key, weight)
		}
		key = append(key, 0, 0)
	}
	if c.Sensitivity == "case" || c.Sensitivity == "variant" && c.CaseFirst != "false" {
		key = append(c.appendCaseLevel(key, s), 0)
	}
	if c.Sensitivity == "variant" {
		key = append(key, w.tertiary...)
	}
	return string(key)
}

// appendCaseLevel appends a case weight for each primary weight of each letter in s.
func (c *Collator) appendCaseLevel(key []byte, s string) []byte {
	for _, r := range s {
		if !unicode.IsLetter(r) {
			continue
		}
		caseWeight := byte(1)
		if unicode.IsUpper(r) != (c.CaseFirst == "upper") {
			caseWeight = 2
		}
		var w weights
		c.appendWeights(&w, string(r))
		for range w.primary {
			key = append(key, caseWeight)
		}
	}
	return key
}

func (c *Collator) appendWeights(w *weights, s string) {
	table := getSymbolElements()
	isSymbol := func(r rune) bool { return table[r].primary != 0 }
	start := 0 // offset of the text that has no weights yet
	for offset := 0; offset < len(s); {
		r, size := utf8.DecodeRuneInString(s[offset:])
		element, listed := table[r]
		switch {
		case listed && (c.language != "ja" || !unicode.Is(unicode.Lm, r)): // ー and ゝ repeat the preceding sound
			c.appendBaseWeights(w, s[start:offset])
			if !c.IgnorePunctuation || element.primary&classMask != punctuationClass {
				w.add(element)
			}
		case c.getHanRanks != nil && firstHan <= r && r <= lastHan:
			c.appendBaseWeights(w, s[start:offset])
			weight := minHanWeight + uint32(c.getHanRanks()[r-firstHan])
			w.add(collationElement{c.classifyWeight(weight) | weight, commonSecondary, commonTertiary})
		case c.Numeric && unicode.IsDigit(r):
			c.appendBaseWeights(w, s[start:offset])
			size = len(s[offset:]) - len(strings.TrimLeftFunc(s[offset:], unicode.IsDigit))
			c.appendNumericWeights(w, s[offset:offset+size])
		case r >= utf8.RuneSelf && !unicode.IsLetter(r) && strings.ContainsFunc(norm.NFKD.String(string(r)), isSymbol):
			c.appendBaseWeights(w, s[start:offset])
			from := len(w.tertiary)
			c.appendWeights(w, norm.NFKD.String(string(r))) // … sorts as a variant of ...
			for i := from; i < len(w.tertiary); i++ {
				w.tertiary[i]++
			}
		default:
			offset += size
			continue
		}
		offset += size
		start = offset
	}
	c.appendBaseWeights(w, s[start:])
}

func (w *weights) add(element collationElement) {
	w.primary = append(w.primary, element.primary)
	w.secondary = append(w.secondary, element.secondary)
	w.tertiary = append(w.tertiary, element.tertiary)
}

// appendNumericWeights appends weights that order numbers by digit count and then by digits.
func (c *Collator) appendNumericWeights(w *weights, digits string) {
	var number weights
	c.appendBaseWeights(&number, digits)
	for len(number.primary) > 0 && number.primary[0] == digitClass|c.zeroWeight {
		number.primary = number.primary[1:]
	}
	w.add(collationElement{numberClass | uint32(min(len(number.primary), 1<<24-1)), commonSecondary, commonTertiary})
	w.primary = append(w.primary, number.primary...)
}

// appendBaseWeights appends the base collator's weights for s. It parses the base sort key, in which two zero bytes
// separate the levels.
func (c *Collator) appendBaseWeights(w *weights, s string) {
	if s == "" {
		return
	}
	if c.language == "da" || c.language == "nb" {
		s = norm.NFD.String(s) // aâ starts with aa, which is å
	}
	c.buffer.Reset()
	key := c.base.KeyFromString(&c.buffer, s)
	for binary.BigEndian.Uint16(key) != 0 {
		var weight uint32
		weight, key = cutPrimary(key)
		if c.language == "ja" && minHanWeight <= weight && weight < minKanjiWeight {
			weight |= 1 << 23 // characters that Japanese does not use follow those that it does
		}
		w.primary = append(w.primary, c.classifyWeight(weight)|weight)
	}
	for key = key[2:]; binary.BigEndian.Uint16(key) != 0; key = key[2:] {
		w.secondary = append(w.secondary, binary.BigEndian.Uint16(key))
	}
	w.tertiary = append(w.tertiary, key[2:]...)
}

// cutPrimary reads a weight of two bytes, or of three if the top bit is set.
func cutPrimary(key []byte) (weight uint32, rest []byte) {
	if key[0] < 0x80 {
		return uint32(binary.BigEndian.Uint16(key)), key[2:]
	}
	return uint32(key[0]&0x7f)<<16 | uint32(binary.BigEndian.Uint16(key[1:])), key[3:]
}

func (c *Collator) getFirstPrimary(s string) uint32 {
	c.buffer.Reset()
	weight, _ := cutPrimary(c.base.KeyFromString(&c.buffer, s))
	return weight
}

func (c *Collator) classifyWeight(weight uint32) uint32 {
	if weight < c.zeroWeight+10 {
		return digitClass
	}
	for _, script := range c.reorderedRanges {
		if script[0] <= weight && weight < script[1] {
			return reorderedScriptClass
		}
	}
	return letterClass
}
