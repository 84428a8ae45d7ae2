package jsvalue

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/rawjson"
)

// decodeString returns the value of a validated JSON string. escaped reports whether it contains a backslash.
func (r *Realm) decodeString(quoted string, escaped bool) goja.Value {
	if !escaped {
		return r.texts.New(quoted[1 : len(quoted)-1])
	}
	content, exact := rawjson.AppendUnquoted(r.texts.AllocateBytes(len(quoted))[:0], unsafe.Slice(unsafe.StringData(quoted), len(quoted)))
	if !exact {
		return goja.StringFromUTF16(decodeUTF16(quoted[1 : len(quoted)-1]))
	}
	return r.texts.FromBytes(content)
}

// decodeUTF16 decodes the content of a validated JSON string to UTF-16, which can represent a lone surrogate.
func decodeUTF16(content string) []uint16 {
	units := make([]uint16, 0, len(content))
	for {
		unescaped, rest, found := strings.Cut(content, `\`)
		for _, r := range unescaped {
			units = utf16.AppendRune(units, r)
		}
		switch {
		case !found:
			return units
		case rest[0] == 'u':
			units = append(units, uint16(rawjson.CodeUnit(content[len(unescaped):])))
			content = rest[5:]
		default:
			units = append(units, uint16("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[0])]))
			content = rest[1:]
		}
	}
}

// mayContainLoneSurrogate reports whether text contains U+FFFD, which goja substitutes for a lone surrogate.
func mayContainLoneSurrogate(text string) bool {
	return strings.Contains(text, "\uFFFD")
}

// escapeLoneSurrogates returns a string's text with each lone surrogate as a JSON escape.
func escapeLoneSurrogates(value goja.Value) string {
	return string(appendWithSurrogateEscapes(nil, value, value.String(), func(out []byte, text string) []byte { return append(out, text...) }))
}

// appendString appends a string as JSON.stringify writes it.
func appendString(out []byte, value goja.Value) []byte {
	return append(appendWithSurrogateEscapes(append(out, '"'), value, value.String(), appendEscaped), '"')
}

// appendWithSurrogateEscapes appends text, the UTF-8 form of value, with appendText. It writes each lone surrogate as a \u escape.
func appendWithSurrogateEscapes(out []byte, value goja.Value, text string, appendText func([]byte, string) []byte) []byte {
	if !mayContainLoneSurrogate(text) {
		return appendText(out, text)
	}
	units := value.(goja.String)
	unit := 0
	start := 0
	for i, r := range text {
		if r == utf8.RuneError && units.CharAt(unit) != utf8.RuneError {
			out = fmt.Appendf(appendText(out, text[start:i]), `\u%04x`, units.CharAt(unit))
			start = i + utf8.RuneLen(r)
		}
		unit += utf16.RuneLen(r)
	}
	return appendText(out, text[start:])
}

func appendEscaped(out []byte, text string) []byte {
	for {
		i := indexSpecialByte(text, 0)
		out = append(out, text[:i]...)
		if i == len(text) {
			return out
		}
		if short := strings.IndexByte("\"\\\n\t\r\b\f", text[i]); short >= 0 {
			out = append(out, '\\', `"\ntrbf`[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, text[i])
		}
		text = text[i+1:]
	}
}
