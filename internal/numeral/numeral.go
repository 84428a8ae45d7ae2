// Package numeral inspects the text of numbers in data formats such as YAML, TOML and CSV.
package numeral

import (
	"errors"
	"strings"
)

// MaxDigits bounds an integer of arbitrary size, whose conversion takes more than linear time.
const MaxDigits = 10_000

// ErrTooLong is the error of an integer with more than MaxDigits digits.
var ErrTooLong = errors.New("an integer has more than 10000 digits")

// SplitRadix removes the prefix 0x, 0o or 0b from text and returns the base that it denotes, or else 10.
func SplitRadix(text string) (digits string, base int) {
	if len(text) > 2 && text[0] == '0' {
		if i := strings.IndexByte("xob", text[1]); i >= 0 {
			return text[2:], [...]int{16, 8, 2}[i]
		}
	}
	return text, 10
}

// IsDigits reports whether text consists of one or more digits of base, which is at most 10 or is 16.
func IsDigits(text string, base int) bool {
	digits := "0123456789abcdefABCDEF"
	if base <= 10 {
		digits = digits[:base]
	}
	return text != "" && strings.TrimLeft(text, digits) == ""
}

// TrimSign removes a leading plus or minus sign.
func TrimSign(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}
