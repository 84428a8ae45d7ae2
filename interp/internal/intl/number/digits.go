package number

import "github.com/codemode/codemode/interp/internal/intl/cldr"

// Digits has the rounding and padding options of ECMA-402.
type Digits struct {
	MinInteger                     int
	MinFraction, MaxFraction       int
	MinSignificant, MaxSignificant int    // 0 if only fraction digits limit the precision
	Priority                       string // "auto" lets significant digits decide if they are set
	Mode                           string
	Increment                      int
	StripIfInteger                 bool
}

// PluralCategory returns the plural category of d after rounding with these options.
func (o *Digits) PluralCategory(rules cldr.PluralRules, d Decimal) string {
	if d.special != "" {
		return "other"
	}
	fractionDigits := o.applyRounding(&d)
	return rules.Select(d.pluralOperands(fractionDigits, 0))
}

// applyRounding rounds d in place, and returns the number of fraction digits to display.
func (o *Digits) applyRounding(d *Decimal) int {
	fractionDigits := o.MinFraction
	switch {
	case o.Increment > 1:
		d.roundToIncrement(o.Increment, -o.MaxFraction, o.Mode)
	case o.MaxSignificant == 0:
		d.round(-o.MaxFraction, o.Mode)
	case o.Priority == "auto":
		d.round(d.magnitude()-o.MaxSignificant+1, o.Mode)
		fractionDigits = o.MinSignificant - d.magnitude() - 1
	default:
		byFraction := -o.MaxFraction
		bySignificant := d.magnitude() - o.MaxSignificant + 1
		more := o.Priority == "morePrecision"
		before := d.magnitude()
		if more {
			d.round(min(byFraction, bySignificant), o.Mode)
		} else {
			d.round(max(byFraction, bySignificant), o.Mode)
		}
		if !d.isZero() && d.magnitude() != before && byFraction == bySignificant+1 {
			bySignificant++ // 9.99 became 10.0
		}
		if more == (bySignificant <= byFraction) {
			fractionDigits = o.MinSignificant - d.magnitude() - 1
		}
	}
	if o.StripIfInteger && d.fractionDigitCount() == 0 {
		return 0
	}
	return max(fractionDigits, d.fractionDigitCount())
}

// scaleAndRound divides d by the power of ten that exponentFor returns for its magnitude, and rounds it.
func (o *Digits) scaleAndRound(d *Decimal, exponentFor func(magnitude int) int) (fractionDigits, exponent int) {
	if d.digits == "" {
		return o.applyRounding(d), 0
	}
	magnitude := d.magnitude()
	exponent = exponentFor(magnitude)
	d.shift(-exponent)
	fractionDigits = o.applyRounding(d)
	if next := exponentFor(magnitude + 1); !d.isZero() && d.magnitude() != magnitude-exponent && next != exponent {
		d.shift(exponent - next) // 999.9K became 1M
		return o.applyRounding(d), next
	}
	return fractionDigits, exponent
}
