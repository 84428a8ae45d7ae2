package rawjson

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Text returns the content of a JSON string, or "" for any other value.
func Text(quoted []byte) string {
	text, _ := AppendUnquoted(nil, quoted)
	return string(text)
}

// AppendQuoted appends text as a JSON string, replacing invalid UTF-8 with U+FFFD.
func AppendQuoted[T ~string | ~[]byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// Strings returns a JSON array of the texts.
func Strings(texts []string) []byte {
	list := append(make([]byte, 0, 64), '[')
	for i, text := range texts {
		if i > 0 {
			list = append(list, ',')
		}
		list = AppendQuoted(list, text)
	}
	return append(list, ']')
}

// Bool returns true or false as JSON.
func Bool(value bool) []byte { return strconv.AppendBool(nil, value) }

// AppendCompact appends JSON without the whitespace between its tokens, so that it fits on one line.
func AppendCompact(dst, data []byte) []byte {
	for i := SkipSpace(data, 0); i < len(data); i = SkipSpace(data, i) {
		end := i + 1
		if data[i] == '"' {
			end = skipString(data, i)
			if end < 0 {
				end = len(data)
			}
		}
		dst = append(dst, data[i:end]...)
		i = end
	}
	return dst
}
