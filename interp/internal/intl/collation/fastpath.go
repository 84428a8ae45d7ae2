package collation

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentinel weights of the fast path. All are less than any real weight.
const (
	weightNotCached   uint32 = iota // not computed yet
	weightEndOfString               // the string has no more characters
	weightIgnorable                 // the character has no primary weight
	weightContextual                // the character has several weights, or they depend on adjacent characters
)

// compareFast compares primary weights one character at a time. It returns 0 if they do not determine the order.
func (c *Collator) compareFast(a, b string) int {
	for {
		weightA, restA := c.cutFastWeight(a)
		weightB, restB := c.cutFastWeight(b)
		switch {
		case weightA == weightContextual || weightB == weightContextual:
			return 0
		case weightA == numberClass && weightB == numberClass:
			var numberA, numberB string
			numberA, restA = cutNumber(a)
			numberB, restB = cutNumber(b)
			if order := cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB)); order != 0 {
				return c.confirmOrder(order, restA, restB)
			}
		case weightA != weightB:
			return c.confirmOrder(cmp.Compare(weightA, weightB), restA, restB)
		case weightA == weightEndOfString:
			return 0
		}
		a = restA
		b = restB
	}
}

// confirmOrder returns order, or 0 if restA or restB starts with a character that could change the weight of the
// preceding one, such as the combining ring of a Swedish å.
func (c *Collator) confirmOrder(order int, restA, restB string) int {
	for _, rest := range [...]string{restA, restB} {
		if rest != "" && rest[0] >= utf8.RuneSelf {
			if weight, _ := c.cutFastWeight(rest); weight == weightContextual {
				return 0
			}
		}
	}
	return order
}

// cutNumber returns the first run of ASCII digits without its leading zeros, and what follows it.
func cutNumber(s string) (number, rest string) {
	start := 0
	for s[start] < '0' || s[start] > '9' {
		start++
	}
	end := start
	for end < len(s) && '0' <= s[end] && s[end] <= '9' {
		end++
	}
	return strings.TrimLeft(s[start:end], "0"), s[end:]
}

// cutFastWeight returns the weight of the first non-ignorable character of s, and the text after it.
func (c *Collator) cutFastWeight(s string) (weight uint32, rest string) {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r > 0xffff {
			return weightContextual, ""
		}
		page := c.fastWeights[r>>8]
		if page == nil {
			page = new([256]uint32)
			c.fastWeights[r>>8] = page
		}
		weight = page[r&0xff]
		if weight == weightNotCached {
			weight = c.computeFastWeight(r)
			page[r&0xff] = weight
		}
		s = s[size:]
		if weight != weightIgnorable {
			return weight, s
		}
	}
	return weightEndOfString, ""
}

// computeFastWeight returns the primary weight of r if it is independent of context, and a sentinel weight
// otherwise.
func (c *Collator) computeFastWeight(r rune) uint32 {
	if c.Numeric && '0' <= r && r <= '9' {
		return numberClass
	}
	isContextFree := r < utf8.RuneSelf || unicode.In(r, unicode.P, unicode.S, unicode.Z) ||
		unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lo) &&
			unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana)
	if !isContextFree || strings.ContainsRune(getContractionStarters(c.language), unicode.ToLower(r)) {
		return weightContextual
	}
	var w weights
	c.appendWeights(&w, string(r))
	switch len(w.primary) {
	case 0:
		return weightIgnorable
	case 1:
		return w.primary[0]
	}
	return weightContextual
}

// getContractionStarters returns the letters that start a contraction in language: a sequence that sorts as one
// letter, such as the Czech "ch".
func getContractionStarters(language string) string {
	switch language {
	case "cs":
		return "c"
	case "da", "nb":
		return "a"
	case "hu":
		return "cdglnstz"
	}
	return ""
}
