// Package number implements the formatting of Intl.NumberFormat.
//
// decimal.go implements exact decimal arithmetic, digits.go applies the rounding options, format.go selects a
// locale's patterns, write.go formats one number, range.go formats a range, and unit.go builds unit patterns.
package number

import (
	"cmp"
	"strings"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// Options are the resolved options of ECMA-402, with its values.
type Options struct {
	Digits
	Style                                   string
	Currency, CurrencyDisplay, CurrencySign string
	Unit, UnitDisplay                       string // a unit that IsUnit accepts
	Notation, CompactDisplay                string
	Grouping                                string // "always", "auto", "min2", or empty for none
	SignDisplay                             string
}

// DefaultOptions returns the options that apply when none is set.
func DefaultOptions() Options {
	return Options{
		Digits: Digits{MinInteger: 1, MaxFraction: 3, Priority: "auto", Mode: "halfExpand", Increment: 1},
		Style:  "decimal", Notation: "standard", Grouping: "auto", SignDisplay: "auto",
	}
}

// A Format formats numbers for one locale and one set of options.
type Format struct {
	Options
	locale         *cldr.Locale
	pattern        string
	compact        []cldr.PluralForms // nil unless the notation is compact
	outerPatterns  cldr.PluralForms   // the unit or currency name, with {0} for the number; may be nil
	outerKind      string
	symbol         string // of the currency
	decimal, group string

	primaryGroupSize, secondaryGroupSize int // the primary group is next to the decimal separator
	minGroupedDigits                     int // the minimum number of integer digits for grouping to apply
}

// New returns a Format for locale and o.
func New(locale *cldr.Locale, o Options) *Format {
	numbers := &locale.Numbers
	f := &Format{Options: o, locale: locale, pattern: numbers.Decimal, decimal: numbers.Symbols.Decimal, group: numbers.Symbols.Group}
	compact := o.Notation == "compact"
	if compact {
		f.compact = numbers.CompactShort
		if o.CompactDisplay == "long" {
			f.compact = numbers.CompactLong
		}
	}
	switch {
	case o.Style == "currency":
		f.configureCurrency()
	case o.Style == "percent" && compact:
		f.outerPatterns = getUnitPatterns(locale, "percent", "short")
		f.outerKind = "unit"
	case o.Style == "percent", o.Style == "unit" && strings.HasPrefix(o.Unit, "percent") && o.UnitDisplay != "long" && !compact:
		f.pattern = numbers.Percent // even for percent-per-year, as in ICU
	case o.Style == "unit":
		f.outerPatterns = getUnitPatterns(locale, o.Unit, o.UnitDisplay)
		f.outerKind = "unit"
	}
	f.configureGrouping()
	return f
}

func (f *Format) configureCurrency() {
	numbers := &f.locale.Numbers
	currency := f.locale.Currencies[f.Currency]
	f.decimal = cmp.Or(currency.Decimal, numbers.Symbols.CurrencyDecimal, f.decimal)
	f.group = cmp.Or(currency.Group, numbers.Symbols.CurrencyGroup, f.group)
	f.symbol = f.Currency
	switch f.CurrencyDisplay {
	case "name":
		f.outerPatterns = cldr.PluralForms{}
		f.outerKind = "currency"
		for _, category := range f.locale.Cardinal.Categories() {
			name := cmp.Or(currency.Names.Select(category), currency.Name, f.Currency)
			f.outerPatterns[category] = strings.Replace(numbers.CurrencyName.Select(category), "{1}", name, 1)
		}
		f.pattern = cmp.Or(currency.Pattern, f.pattern)
		f.symbol = cmp.Or(currency.Symbol, f.Currency)
		return
	case "symbol":
		f.symbol = cmp.Or(currency.Symbol, f.Currency)
	case "narrowSymbol":
		f.symbol = cmp.Or(currency.Narrow, currency.Symbol, f.Currency)
	}
	f.pattern = cmp.Or(currency.Pattern, numbers.Currency)
	if f.CurrencySign == "accounting" {
		f.pattern = cmp.Or(currency.Pattern, numbers.Accounting)
	}
	if f.compact != nil {
		f.compact = numbers.CompactCurrency
	}
}

func (f *Format) configureGrouping() {
	positive, _, _ := strings.Cut(f.pattern, ";")
	_, digits, _ := splitPattern(positive)
	integer, _, _ := strings.Cut(digits, ".")
	groups := strings.Split(integer, ",")
	f.primaryGroupSize = len(groups[len(groups)-1])
	f.secondaryGroupSize = f.primaryGroupSize
	if len(groups) > 2 {
		f.secondaryGroupSize = len(groups[len(groups)-2])
	}
	f.minGroupedDigits = f.primaryGroupSize + 1
	switch {
	case f.Grouping == "min2", f.Grouping == "auto" && f.compact != nil:
		f.minGroupedDigits = f.primaryGroupSize + 2
	case f.Grouping == "auto":
		f.minGroupedDigits = f.primaryGroupSize + f.locale.Numbers.MinimumGrouping
	}
}

// A preparedNumber is a scaled and rounded number with its pattern.
type preparedNumber struct {
	Decimal
	fractionDigits, exponent int
	sign                     string // "minusSign", "plusSign" or empty
	approximate              bool
	prefix, suffix           string // of the pattern
	hasDigits                bool   // the Italian "mille" has none
	pattern                  string
	affixKind                string
	category                 string // the plural category, which selects from outerPatterns
}

func (f *Format) prepareNumber(d Decimal) preparedNumber {
	if f.Style == "percent" {
		d.shift(2)
	}
	pattern := f.pattern
	affixKind := parts.Literal
	var fractionDigits, exponent int
	unscaled := d
	switch f.Notation {
	case "standard":
		fractionDigits = f.applyRounding(&d)
	case "scientific":
		fractionDigits, exponent = f.scaleAndRound(&d, func(magnitude int) int { return magnitude })
	case "engineering":
		fractionDigits, exponent = f.scaleAndRound(&d, func(magnitude int) int { return magnitude - (magnitude%3+3)%3 })
	case "compact":
		fractionDigits, exponent = f.scaleAndRound(&d, f.compactExponent)
		if compact := f.compactPattern(d, fractionDigits, exponent); compact != "" {
			pattern = compact
			affixKind = "compact"
		}
	}

	n := preparedNumber{Decimal: d, fractionDigits: fractionDigits, exponent: exponent, sign: f.selectSign(d), pattern: pattern, affixKind: affixKind, category: "other"}
	n.selectAffixes()
	switch {
	case f.outerPatterns == nil:
	case f.compact != nil:
		n.category = f.PluralCategory(f.locale.Cardinal, unscaled)
	case d.special == "":
		n.category = f.locale.Cardinal.Select(d.pluralOperands(fractionDigits, exponent))
	}
	return n
}

// selectAffixes sets prefix and suffix. If a sign is displayed, a "-" in one of them marks its position.
func (n *preparedNumber) selectAffixes() {
	pattern, negative, _ := strings.Cut(n.pattern, ";")
	switch {
	case n.sign == "" && !n.approximate:
	case n.sign == "minusSign" && negative != "", strings.Contains(negative, "-"):
		pattern = negative
	default:
		pattern = "-" + pattern
	}
	prefix, digits, suffix := splitPattern(pattern)
	n.prefix = prefix
	n.hasDigits = digits != ""
	n.suffix = suffix
}

func (f *Format) isScientific() bool {
	return f.Notation == "scientific" || f.Notation == "engineering"
}

// compactExponent returns the power of ten that the compact suffix for magnitude represents, such as 3 for "12K".
func (f *Format) compactExponent(magnitude int) int {
	magnitude = min(magnitude, len(f.compact)-1)
	if magnitude < 0 {
		return 0
	}
	pattern, _, _ := strings.Cut(f.compact[magnitude]["other"], ";")
	if pattern == "" || pattern == "0" {
		return 0
	}
	return magnitude + 1 - strings.Count(pattern, "0")
}

// compactPattern returns the compact pattern for the scaled number d, or "" if it is not abbreviated.
func (f *Format) compactPattern(d Decimal, fractionDigits, exponent int) string {
	if exponent == 0 {
		return ""
	}
	forms := f.compact[max(0, min(d.magnitude()+exponent, len(f.compact)-1))]
	if exact, ok := forms["1"]; ok && d.digits == "1" && d.point == 1 && !d.negative {
		return exact
	}
	return forms.Select(f.locale.Cardinal.Select(d.pluralOperands(fractionDigits, 0)))
}
