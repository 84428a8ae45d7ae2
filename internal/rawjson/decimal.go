package rawjson

import (
	"bytes"
	"strconv"
)

// A Decimal is the exact value of a JSON number: Sign × 0.Digits × 10^Exponent.
type Decimal struct {
	Sign     int
	Digits   []byte // without leading or trailing zeros
	Exponent int64
}

// ParseDecimal parses a JSON number. number must not be empty.
func ParseDecimal(number []byte) Decimal {
	d := Decimal{Sign: 1}
	if number[0] == '-' {
		d.Sign = -1
		number = number[1:]
	}
	point := -1
	for i, c := range number {
		if c == '.' {
			point = i
		} else if c == 'e' || c == 'E' {
			d.Exponent, _ = strconv.ParseInt(string(number[i+1:]), 10, 48) // ParseInt clamps an out-of-range exponent.
			number = number[:i]
			break
		}
	}
	if point < 0 {
		point = len(number)
	} else {
		number = append(number[:point:point], number[point+1:]...)
	}
	significant := bytes.TrimLeft(number, "0")
	if len(significant) == 0 {
		return Decimal{}
	}
	d.Digits = bytes.TrimRight(significant, "0")
	d.Exponent += int64(point - (len(number) - len(significant)))
	return d
}
