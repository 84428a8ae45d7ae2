package limits

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A Size is a number of bytes.
type Size int64

// Binary units of Size.
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
)

var units = map[string]Size{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": KiB, "mib": MiB, "gib": GiB}

// ParseSize reads a size such as "256MiB", "1.5 GB" or "4096".
func ParseSize(text string) (Size, error) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	bytes := number * float64(units[strings.ToLower(text[len(digits):])])
	if err != nil || math.IsNaN(bytes) || bytes < 1 || bytes > 1<<50 {
		return 0, fmt.Errorf(`%q is not a size: write a number of bytes, or one with a unit such as "50KB" or "256MiB"`, text)
	}
	return Size(bytes), nil
}

// String gives the size in the unit that suits it, to one decimal.
func (s Size) String() string {
	switch {
	case s >= GiB && s%GiB == 0:
		return fmt.Sprintf("%d GiB", s/GiB)
	case s >= MiB && s%MiB == 0:
		return fmt.Sprintf("%d MiB", s/MiB)
	case s >= 1e6:
		return strconv.FormatFloat(math.Round(float64(s)/1e5)/10, 'f', -1, 64) + " MB"
	case s >= 1e3:
		return strconv.FormatFloat(math.Round(float64(s)/1e2)/10, 'f', -1, 64) + " KB"
	}
	return fmt.Sprintf("%d B", int64(s))
}
