package source

import (
	"strings"

	"github.com/codemode/codemode/internal/typescript"
)

// mayHaveTypeArguments reports whether the text might hold something like f<T>(x),
// which is also JavaScript and then means two comparisons.
func mayHaveTypeArguments(text string) bool {
	first := strings.IndexByte(text, '<')
	for i := first + 1; first >= 0 && i < len(text); i++ {
		if text[i] == '>' && text[i-1] != '=' {
			if rest := strings.TrimLeft(text[i+1:], " \t"); rest == "" || rest[0] >= 0x80 || strings.IndexByte("(`/\r\n\v\f", rest[0]) >= 0 {
				return true
			}
		}
	}
	return false
}

// minLongNumberLength is the length of the shortest literals of 2**53, in decimal and in hexadecimal.
const minLongNumberLength = 16

// hasLongNumber reports whether text may contain an integer literal above 2**53.
func hasLongNumber(text string) bool {
	for start := 0; start < len(text); start++ {
		word := readWord(text[start:])
		if len(word) >= minLongNumberLength && word[0]-'0' < 10 {
			return true
		}
		start += len(word)
	}
	return false
}

// readWord returns the identifier characters, which include digits, at the start of text.
func readWord(text string) string {
	end := 0
	for end < len(text) && typescript.IsIdentifierByte(text[end]) {
		end++
	}
	return text[:end]
}

// declaresTypes reports whether a line starts with TypeScript-only syntax, in which case parsing as JavaScript would fail.
func declaresTypes(text string) bool {
	for line := range strings.Lines(text) {
		keyword, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
		nameLength := len(readWord(rest))
		if nameLength > 0 && (keyword == "interface" || keyword == "type" || (keyword == "const" || keyword == "let") && strings.HasPrefix(rest[nameLength:], ":")) {
			return true
		}
	}
	return false
}

// isReflective reports whether text references any API that can freeze an object or give it
// accessors, symbol keys or private fields. False positives are allowed.
func isReflective(text string) bool {
	for start := 0; start < len(text); start++ {
		end := start + len(readWord(text[start:]))
		switch text[start:end] {
		case "Object":
			if !startsWithNonReflectiveMember(text[end:]) {
				return true
			}
		case "constructor":
			if !strings.HasPrefix(text[end:], ".name") && (!strings.HasPrefix(text[end:], "(") || strings.HasSuffix(text[:start], ".")) {
				return true
			}
		case "extends":
			if strings.Contains(text, "#") {
				return true
			}
		case "Symbol", "Reflect", "Proxy", "Function", "eval", "globalThis", "__proto__", "__defineGetter__", "__defineSetter__",
			"freeze", "seal", "preventExtensions", "defineProperty", "defineProperties", "captureStackTrace":
			return true
		}
		start = end
	}
	return false
}

func startsWithNonReflectiveMember(text string) bool {
	for _, member := range []string{".keys", ".values", ".entries", ".fromEntries", ".assign", ".groupBy", ".hasOwn", ".is", ".create", ".prototype.hasOwnProperty", ".prototype.toString"} {
		if strings.HasPrefix(text, member) {
			return true
		}
	}
	return false
}
