package rawjson

import (
	"bytes"
	"slices"
	"strconv"
)

// maxComparisonDepth is the nesting limit of ComparisonKey. Real schemas are not nested this deeply.
const maxComparisonDepth = 128

// Equal reports whether the valid JSON texts a and b encode the same value. Two empty texts are equal.
func Equal(a, b []byte) bool {
	return bytes.Equal(a, b) || bytes.Equal(ComparisonKey(a), ComparisonKey(b))
}

// ComparisonKey returns the canonical form of value. If Canonical fails, it returns value without whitespace,
// prefixed so that it cannot equal a canonical form.
func ComparisonKey(value []byte) []byte {
	if form, ok := Canonical(nil, value, maxComparisonDepth); ok {
		return form
	}
	return AppendCompact([]byte{'!'}, value)
}

// Canonical appends to dst an encoding of value that is identical for equal values, regardless of key order, string
// escapes and number notation. The encoding is not JSON, but a string without escapes encodes as itself.
//
// It fails for a lone surrogate, and for nesting deeper than maxDepth, which bounds how often a byte is copied.
func Canonical(dst, value []byte, maxDepth int) (form []byte, ok bool) {
	form, end := appendCanonicalAt(dst, value, SkipSpace(value, 0), maxDepth)
	return form, end >= 0
}

func appendCanonicalAt(dst, data []byte, start, depth int) (form []byte, end int) {
	if depth < 0 || start >= len(data) {
		return dst, -1
	}
	switch data[start] {
	case '[':
		dst = append(dst, '[')
		end = WalkArray(data, start, func(start int) (end int) {
			dst, end = appendCanonicalAt(append(dst, ','), data, start, depth-1)
			return end
		})
		return append(dst, ']'), end
	case '{':
		var members [][]byte
		end = WalkObject(data, start, func(key []byte, start int) int {
			member, end := appendCanonicalAt(AppendQuoted(nil, key), data, start, depth-1)
			members = append(members, member)
			return end
		})
		slices.SortFunc(members, bytes.Compare)
		return append(append(append(dst, '{'), bytes.Join(members, []byte(","))...), '}'), end
	}
	end = SkipValue(data, start)
	if end < 0 {
		return dst, -1
	}
	switch scalar := data[start:end]; {
	case scalar[0] == '"' && bytes.IndexByte(scalar, '\\') >= 0:
		text, exact := AppendUnquoted(nil, scalar)
		if !exact {
			return dst, -1
		}
		return AppendQuoted(dst, text), end
	case scalar[0] == '-' || scalar[0]-'0' < 10:
		d := ParseDecimal(scalar)
		dst = append(append(dst, "-0+"[d.Sign+1]), d.Digits...)
		return strconv.AppendInt(append(dst, 'e'), d.Exponent, 10), end
	default:
		return append(dst, scalar...), end
	}
}
