package builtins

import (
	"encoding/binary"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// newCaseConverter returns a fast path that maps each code unit with convert, and calls the original method if convert returns -1.
// In an ASCII string it flips the case of the 26 letters that start at firstLetter. For other strings, goja converts to UTF-8
// and creates a transformer on each call.
func newCaseConverter(firstLetter byte, convert func(rune) rune) func(*goja.Runtime, gojaunsafe.Function) gojaunsafe.Function {
	return func(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
		texts := gojaunsafe.NewStringAllocator(vm)
		return func(call goja.FunctionCall) goja.Value {
			var text gojaunsafe.CodeUnits
			isString := text.Load(call.This)
			if !isString {
				return original(call)
			}
			if text.UTF16 == nil {
				return texts.FromBytes(flipASCIICase(texts.AllocateBytes(len(text.ASCII)), text.ASCII, firstLetter))
			}
			units := make([]uint16, len(text.UTF16))
			for i, unit := range text.UTF16 {
				r := convert(rune(unit))
				if r < 0 {
					return original(call)
				}
				units[i] = uint16(r)
			}
			return goja.StringFromUTF16(units)
		}
	}
}

// flipASCIICase copies in to out, eight bytes at a time, and flips the case of the 26 letters that start at firstLetter.
func flipASCIICase(out, in []byte, firstLetter byte) []byte {
	const ones = 0x0101010101010101
	flip := func(word uint64) uint64 {
		from := ones * uint64(0x80-firstLetter) // adding it sets the high bit of each byte >= firstLetter
		return word ^ (word+from)&^(word+from-26*ones)&(0x80*ones)>>2
	}
	i := 0
	for ; i+8 <= len(in); i += 8 {
		binary.LittleEndian.PutUint64(out[i:], flip(binary.LittleEndian.Uint64(in[i:])))
	}
	for ; i < len(in); i++ {
		out[i] = byte(flip(uint64(in[i])))
	}
	return out
}

func toLowerRune(r rune) rune {
	if r >= utf8.RuneSelf && (r == 'İ' || r == 'Σ' || isCasedHighSurrogate(r)) { // İ maps to two code units, and Σ depends on its position in the word
		return -1
	}
	return unicode.ToLower(r)
}

func toUpperRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
	case r == 'ß', r == 'ŉ', r == 'ǰ', r == 'ΐ', r == 'ΰ', r == 'և', // these map to several characters
		'ẖ' <= r && r <= 'ẚ', 'ὐ' <= r && r <= 'ῼ', 'ﬀ' <= r && r <= 'ﬗ', isCasedHighSurrogate(r):
		return -1
	}
	return unicode.ToUpper(r)
}

// isCasedHighSurrogate reports whether r is a high surrogate whose range may contain cased letters. It excludes emoji.
func isCasedHighSurrogate(r rune) bool {
	return utf16.IsSurrogate(r) && r < 0xD83C
}
