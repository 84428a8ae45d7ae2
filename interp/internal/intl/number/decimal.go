package number

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A Decimal is an exact number: 0.digits × 10^point.
type Decimal struct {
	digits   string // no leading or trailing zeros; empty for zero
	point    int
	negative bool
	special  string // "nan", "infinity" or empty
}

// FromFloat converts f using its shortest round-trip representation, so that 1.005 is rounded as the decimal 1.005.
func FromFloat(f float64) Decimal {
	switch {
	case math.IsNaN(f):
		return Decimal{special: "nan"}
	case math.IsInf(f, 0):
		return Decimal{special: "infinity", negative: f < 0}
	}
	d, _ := Parse(strconv.FormatFloat(f, 'e', -1, 64))
	return d
}

// Parse parses a decimal literal such as -12.50e3, and reports whether text is valid.
func Parse(text string) (d Decimal, ok bool) {
	text, d.negative = strings.CutPrefix(text, "-")
	if !d.negative {
		text = strings.TrimPrefix(text, "+")
	}
	if index := strings.IndexAny(text, "eE"); index >= 0 {
		exponent, err := strconv.ParseInt(text[index+1:], 10, 32)
		if err != nil {
			return d, false
		}
		text = text[:index]
		d.point = int(exponent)
	}
	integer, fraction, _ := strings.Cut(text, ".")
	digits := integer + fraction
	if digits == "" || strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return d, false
	}
	d.setDigits(digits, d.point+len(integer))
	return d, true
}

func (d *Decimal) setDigits(digits string, point int) {
	trimmed := strings.TrimLeft(digits, "0")
	d.digits = strings.TrimRight(trimmed, "0")
	d.point = point - len(digits) + len(trimmed)
	if d.digits == "" {
		d.point = 0
	}
}

// IsNaN reports whether d is NaN.
func (d Decimal) IsNaN() bool { return d.special == "nan" }

func (d Decimal) isZero() bool { return d.digits == "" && d.special == "" }

// magnitude is the power of ten of the first digit, or 0 for zero.
func (d Decimal) magnitude() int {
	if d.digits == "" {
		return 0
	}
	return d.point - 1
}

// shift multiplies by a power of ten.
func (d *Decimal) shift(power int) {
	if d.digits != "" {
		d.point += power
	}
}

// digitAt returns the digit at a power of ten.
func (d Decimal) digitAt(power int) byte {
	if index := d.point - 1 - power; index >= 0 && index < len(d.digits) {
		return d.digits[index] - '0'
	}
	return 0
}

// fractionDigitCount counts the digits after the point.
func (d Decimal) fractionDigitCount() int { return max(0, len(d.digits)-d.point) }

// round rounds to a multiple of a power of ten.
func (d *Decimal) round(power int, mode string) {
	keep := d.point - power
	if keep >= len(d.digits) || d.digits == "" {
		return
	}
	comparedToHalf := -1
	if keep >= 0 {
		comparedToHalf = strings.Compare(d.digits[keep:], "5")
	}
	kept := d.digits[:max(keep, 0)]
	if !roundsAwayFromZero(mode, d.negative, comparedToHalf, d.digitAt(power)%2 == 1) {
		d.setDigits(kept, d.point)
		return
	}
	incremented := bytes.TrimRight([]byte("0"+kept), "9")
	incremented[len(incremented)-1]++
	d.setDigits(string(incremented), power+len(kept)+1)
}

// roundToIncrement rounds to a multiple of increment times a power of ten.
func (d *Decimal) roundToIncrement(increment, power int, mode string) {
	if d.digits == "" {
		return
	}
	// Count in units of the last digit, of the number or of the step, whichever is smaller.
	unit := min(power, d.point-len(d.digits))
	value, _ := new(big.Int).SetString(d.digits+strings.Repeat("0", d.point-len(d.digits)-unit), 10)
	step, _ := new(big.Int).SetString(strconv.Itoa(increment)+strings.Repeat("0", power-unit), 10)
	steps, remainder := value.QuoRem(value, step, new(big.Int))
	if remainder.Sign() != 0 && roundsAwayFromZero(mode, d.negative, remainder.Lsh(remainder, 1).Cmp(step), steps.Bit(0) == 1) {
		steps.Add(steps, big.NewInt(1))
	}
	digits := steps.Mul(steps, step).String()
	d.setDigits(digits, len(digits)+unit)
}

// roundsAwayFromZero reports whether mode rounds an inexact value away from zero. comparedToHalf is the result of
// comparing the remainder with half a step, and odd is the parity of the truncated value.
func roundsAwayFromZero(mode string, negative bool, comparedToHalf int, odd bool) bool {
	if strings.HasPrefix(mode, "half") && comparedToHalf != 0 {
		return comparedToHalf > 0
	}
	switch mode {
	case "ceil", "halfCeil":
		return !negative
	case "floor", "halfFloor":
		return negative
	case "trunc", "halfTrunc":
		return false
	case "halfEven":
		return odd
	}
	return true
}

// pluralOperands returns the plural operands of d × 10^exponent, where d is displayed with fractionDigits digits.
func (d Decimal) pluralOperands(fractionDigits, exponent int) cldr.Operands {
	const maxInt64Digits = 18
	d.shift(exponent)
	n := cldr.Operands{FractionDigits: int64(max(0, fractionDigits-exponent)), Exponent: int64(exponent)}
	for power := min(d.point, maxInt64Digits) - 1; power >= 0; power-- {
		n.Integer = n.Integer*10 + int64(d.digitAt(power))
	}
	n.Integer = int64(float64(n.Integer)) // ICU applies the rules to a double
	for power := -1; power >= -min(fractionDigits-exponent, maxInt64Digits); power-- {
		n.Fraction = n.Fraction*10 + int64(d.digitAt(power))
	}
	return n
}
