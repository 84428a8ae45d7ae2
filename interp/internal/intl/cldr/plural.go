package cldr

import (
	"cmp"
	"slices"
)

// PluralForms maps a plural category to a text.
type PluralForms map[string]string

// Select returns the text for category, or the text for "other" if there is none.
func (f PluralForms) Select(category string) string {
	if text, ok := f[category]; ok {
		return text
	}
	return f["other"]
}

// PluralRanges maps the categories of a range's start and end, as in "one-few", to the category of the range.
type PluralRanges map[string]string

// Select returns the category of a range.
func (p PluralRanges) Select(start, end string) string {
	return cmp.Or(p[start+"-"+end], "other")
}

// Operands has the plural operands of a formatted number, as UTS #35 defines them.
type Operands struct {
	Integer        int64
	Fraction       int64 // the visible fraction digits, as an integer
	FractionDigits int64
	Exponent       int64
}

// PluralRules assigns plural categories to numbers. The first rule whose conditions are all true applies.
type PluralRules []struct {
	Category   string
	Conditions []condition
}

type condition struct {
	Operand string
	Modulus int64
	Not     bool
	Ranges  [][2]int64
}

// Select returns a number's category.
func (r PluralRules) Select(n Operands) string {
	for _, rule := range r {
		if !slices.ContainsFunc(rule.Conditions, n.violates) {
			return rule.Category
		}
	}
	return "other"
}

// Categories lists the categories that Select can return: sorted, but with "other" last.
func (r PluralRules) Categories() []string {
	var all []string
	for _, rule := range r {
		all = append(all, rule.Category)
	}
	return append(slices.Compact(all), "other")
}

func (n Operands) violates(c condition) bool {
	var value int64
	switch c.Operand {
	case "n":
		if n.Fraction != 0 { // ranges contain only integers
			return !c.Not
		}
		value = n.Integer
	case "i":
		value = n.Integer
	case "v":
		value = n.FractionDigits
	case "f":
		value = n.Fraction
	case "t":
		for value = n.Fraction; value != 0 && value%10 == 0; {
			value /= 10
		}
	case "e":
		value = n.Exponent
	}
	if c.Modulus != 0 {
		value %= c.Modulus
	}
	return c.Not == slices.ContainsFunc(c.Ranges, func(r [2]int64) bool { return r[0] <= value && value <= r[1] })
}
