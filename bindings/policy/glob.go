package policy

import (
	"strings"
	"unicode/utf8"
)

// matchGlob reports whether pattern matches name, in O(len(pattern) × len(name)): it backtracks only to the last *.
func matchGlob(pattern string, name []byte) bool {
	var afterStar string
	var resume []byte
	for starred := false; len(name) > 0; {
		patternRune, patternSize := utf8.DecodeRuneInString(pattern)
		nameRune, nameSize := utf8.DecodeRune(name)
		switch {
		case patternRune == '*':
			pattern = pattern[1:]
			starred = true
			afterStar = pattern
			resume = name
		case patternSize > 0 && matchesRune(patternRune, nameRune):
			pattern = pattern[patternSize:]
			name = name[nameSize:]
		case starred:
			_, size := utf8.DecodeRune(resume)
			resume = resume[size:]
			pattern = afterStar
			name = resume
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

func matchesRune(patternRune, nameRune rune) bool {
	return patternRune == nameRune || patternRune == '?' || patternRune == '_' && !isAlphanumeric(nameRune)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
