package redact

import (
	"bytes"
	"strings"
	"unicode"
)

// IsPlain reports whether text is likely to occur in ordinary data: it is short, a number, or a few words with digits
// at one end at most.
func IsPlain(text string) bool {
	switch {
	case len(text) < 8:
		return true
	case isNumber(text):
		return len(text) < 20
	case len(text) >= 16:
		return false
	}
	classChanges := 0
	caseChanges := 0
	var previous rune
	for _, r := range text {
		if strings.ContainsRune("-_. ", r) {
			continue
		}
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return false
		}
		if previous != 0 && unicode.IsDigit(previous) != unicode.IsDigit(r) {
			classChanges++
		}
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			caseChanges++
		}
		previous = r
	}
	return classChanges <= 1 && caseChanges <= 2
}

// isWholeToken reports whether text[start:end] is not a part of a longer word or number.
func isWholeToken(text []byte, start, end int) bool {
	before := text[:start]
	after := text[end:]
	if endsWithWord(before) && isDigit(before[start-1]) == isDigit(text[start]) && !bytes.HasSuffix(before, []byte(" -p")) {
		return false
	}
	if len(after) > 0 && isAlphanumeric(after[0]) && isDigit(after[0]) == isDigit(text[end-1]) {
		return false
	}
	isFraction := isDigit(text[start]) && start > 1 && before[start-1] == '.' && isDigit(before[start-2])
	hasFraction := isDigit(text[end-1]) && len(after) > 1 && after[0] == '.' && isDigit(after[1])
	return !isFraction && !hasFraction
}

// endsWithWord reports whether text ends with a letter or digit that is not a part of a JSON or URL escape.
func endsWithWord(text []byte) bool {
	n := len(text)
	isEscape := n >= 2 && text[n-2] == '\\' || n >= 3 && text[n-3] == '%' || n >= 6 && string(text[n-6:n-4]) == `\u`
	return n > 0 && isAlphanumeric(text[n-1]) && !isEscape
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
