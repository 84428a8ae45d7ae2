package validate

import (
	"bytes"
	"cmp"
	"math"
	"math/big"

	"github.com/codemode/codemode/internal/rawjson"
)

func isInteger(number []byte) bool {
	for _, c := range number {
		if c == '.' || c > '9' {
			d := rawjson.ParseDecimal(number)
			return int64(len(d.Digits)) <= d.Exponent
		}
	}
	return true
}

func compareNumbers(a, b []byte) int {
	x := rawjson.ParseDecimal(a)
	y := rawjson.ParseDecimal(b)
	if x.Sign != y.Sign {
		return cmp.Compare(x.Sign, y.Sign)
	}
	return x.Sign * cmp.Or(cmp.Compare(x.Exponent, y.Exponent), bytes.Compare(x.Digits, y.Digits))
}

const (
	divisionCost      = 2048
	maxDivisionDigits = 400 // limits both the length of a number and the magnitude of its exponent
)

func checkMultiple(number, divisor []byte) outcome {
	var exact [2]big.Rat
	for i, text := range [][]byte{number, divisor} {
		d := rawjson.ParseDecimal(text)
		if len(text) > maxDivisionDigits || d.Exponent > maxDivisionDigits || d.Exponent < -maxDivisionDigits {
			return undecided
		}
		if d.Sign == 0 {
			return valid
		}
		_, ok := exact[i].SetString(string(text))
		if !ok {
			return undecided
		}
	}
	quotient := new(big.Rat).Quo(&exact[0], &exact[1])
	if quotient.IsInt() {
		return valid
	}
	// Scripts use binary floating point, so 0.1 * 3 differs from a multiple of 0.1 by a rounding error.
	if approximate, _ := quotient.Float64(); !exact[1].IsInt() && math.Abs(approximate-math.Round(approximate)) <= 1e-12*math.Abs(approximate) {
		return undecided
	}
	return invalid
}
