package rawjson

import (
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// shortEscapes maps the character after a backslash to the byte that it encodes.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendUnquoted appends the content of the JSON string quoted to dst, and reports whether the decoding was exact.
// It is not exact if quoted is malformed, or if U+FFFD replaced a lone surrogate or invalid UTF-8.
func AppendUnquoted(dst, quoted []byte) ([]byte, bool) {
	if last := len(quoted) - 1; last > 0 && quoted[0] == '"' && quoted[last] == '"' {
		dst = slices.Grow(dst, last)
		n := unescapeInto(dst[len(dst):len(dst)+last], quoted[1:last])
		if n >= 0 && utf8.Valid(dst[len(dst):len(dst)+n]) {
			return dst[:len(dst)+n], true
		}
	}
	dst, err := jsontext.AppendUnquote(dst, quoted)
	return dst, err == nil
}

// unescapeInto decodes the string content in into out. It returns the decoded length, or -1 for an invalid escape or
// a lone surrogate. It locates all backslashes of a block first, which removes the data dependency between escapes.
func unescapeInto(out, in []byte) (n int) {
	copied := 0 // the number of bytes of in that are consumed
	var padded block
	for start := 0; start < len(in); start += blockSize {
		for found := blockAt(in[start:], &padded).backslashMask(); found != 0; found &= found - 1 {
			i := start + bits.TrailingZeros64(found)
			if i < copied { // an escaped backslash
				continue
			} else if i+1 == len(in) {
				return -1
			}
			if i-copied <= 32 && copied+32 <= len(in) {
				chunk := [32]byte(in[copied:]) // a fixed-size copy needs no call to memmove
				*(*[32]byte)(out[n:]) = chunk
			} else {
				copy(out[n:], in[copied:i])
			}
			n += i - copied
			if c := shortEscapes[in[i+1]]; c != 0 {
				out[n] = c
				copied = i + 2
				n++
			} else if r, size := decodeUnicodeEscape(in[i:]); size > 0 {
				copied = i + size
				n += utf8.EncodeRune(out[n:], r)
			} else {
				return -1
			}
		}
	}
	return n + copy(out[n:], in[copied:])
}

// decodeUnicodeEscape decodes one \uXXXX escape, or two that form a surrogate pair. size is 0 for any other input.
func decodeUnicodeEscape(in []byte) (r rune, size int) {
	r = CodeUnit(in)
	if r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	r = utf16.DecodeRune(r, CodeUnit(in[6:]))
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

// CodeUnit returns the UTF-16 code unit of the \uXXXX escape at the start of text, or -1 if there is none.
func CodeUnit[T string | []byte](text T) (unit rune) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for i := 2; i < 6; i++ {
		switch c := text[i]; {
		case c-'0' < 10:
			unit = unit<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			unit = unit<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return unit
}
