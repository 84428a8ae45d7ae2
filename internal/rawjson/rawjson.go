// Package rawjson traverses JSON without decoding or copying it.
//
// It checks only structure: brackets and quotes must balance, but the tokens between them are not validated. The
// code that decodes a value validates it, so bytes that are only forwarded are scanned once.
//
// rawjson.go iterates over objects and arrays, scan.go finds the end of a value, and unquote.go decodes strings.
// text.go encodes small values, pointer.go resolves JSON Pointers, and canonical.go and decimal.go compare values.
// valid.go does full validation, for bytes that are output without being decoded.
package rawjson

import (
	"bytes"
	"iter"
)

// Members yields the keys and values of the object in data, in order.
// It stops at the first syntax error, and yields nothing if data is another type of value.
func Members(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		WalkObject(data, SkipSpace(data, 0), func(key []byte, start int) int {
			if end := SkipValue(data, start); end >= 0 && yield(key, data[start:end:end]) {
				return end
			}
			return -1
		})
	}
}

// WalkObject calls visit for each member of the object at data[i], and returns the index just past the object, or
// -1. visit receives the start index of the member's value and returns its end index, or -1 to abort. Because visit
// finds the end, a recursive traversal scans each byte once.
func WalkObject(data []byte, i int, visit func(key []byte, start int) (end int)) int {
	return walkContainer(data, i, '{', func(start int) int {
		key, start := KeyAt(data, start)
		if start < 0 {
			return -1
		}
		return visit(key, start)
	})
}

// WalkArray is WalkObject for the elements of an array.
func WalkArray(data []byte, i int, visit func(start int) (end int)) int {
	return walkContainer(data, i, '[', visit)
}

func walkContainer(data []byte, i int, opener byte, visit func(start int) int) int {
	closer := opener + 2 // in ASCII, '['+2 is ']' and '{'+2 is '}'
	for first := true; i < len(data) && data[i] == opener; first, opener = false, ',' {
		i = SkipSpace(data, i+1)
		if i == len(data) {
			break
		} else if !first || data[i] != closer {
			i = visit(i)
			if i < 0 {
				break
			}
			i = SkipSpace(data, i)
		}
		if i < len(data) && data[i] == closer {
			return i + 1
		}
	}
	return -1
}

// KeyAt parses the key and colon at or after data[i]. It returns the decoded key and the start index of its value.
// The index is -1 on a syntax error.
func KeyAt(data []byte, i int) (key []byte, value int) {
	i = SkipSpace(data, i)
	if i >= len(data) || data[i] != '"' {
		return nil, -1
	}
	end := skipString(data, i)
	if end < 0 {
		return nil, -1
	}
	key = data[i+1 : end-1]
	if bytes.IndexByte(key, '\\') >= 0 {
		key, _ = AppendUnquoted(nil, data[i:end])
	}
	end = SkipSpace(data, end)
	if end >= len(data) || data[end] != ':' {
		return nil, -1
	}
	return key, SkipSpace(data, end+1)
}

// Elements yields the values of the array in data, in order.
// It stops at the first syntax error, and yields nothing if data is another type of value.
func Elements(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		WalkArray(data, SkipSpace(data, 0), func(start int) int {
			if end := SkipValue(data, start); end >= 0 && yield(data[start:end:end]) {
				return end
			}
			return -1
		})
	}
}

// Get returns the value of the first member of that name in the object in data, or nil.
func Get(data []byte, name string) []byte {
	for key, value := range Members(data) {
		if string(key) == name {
			return value
		}
	}
	return nil
}

// SkipSpace returns the index of the first byte at or after i that is not whitespace.
func SkipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// SkipValue returns the index just past the value that starts at data[i], or -1 if there is none.
func SkipValue(data []byte, i int) int {
	if i < 0 || i >= len(data) {
		return -1
	}
	switch data[i] {
	case '"':
		return skipString(data, i)
	case '{', '[':
		return skipContainer(data, i)
	}
	start := i
	for i < len(data) && data[i] > ' ' && data[i] != ',' && data[i] != '}' && data[i] != ']' {
		i++
	}
	if i == start {
		return -1
	}
	return i
}

// StartsContainer reports whether data starts as an object or an array does.
func StartsContainer(data []byte) bool {
	i := SkipSpace(data, 0)
	return i < len(data) && (data[i] == '{' || data[i] == '[')
}
