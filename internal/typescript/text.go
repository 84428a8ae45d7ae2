package typescript

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// IsIdentifier reports whether name is valid after a dot. Only ASCII is accepted, because engines differ on other characters.
func IsIdentifier(name string) bool {
	for i := range len(name) {
		if !IsIdentifierByte(name[i]) {
			return false
		}
	}
	return name != "" && (name[0] < '0' || name[0] > '9')
}

// IsIdentifierByte reports whether c is an ASCII identifier character.
func IsIdentifierByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}

// FormatKey returns name as a property key, quoted if necessary.
func FormatKey(name string) string {
	if IsIdentifier(name) {
		return name
	}
	return Quote(name)
}

// FormatMember returns the property accessor for name: .name or ["name"].
func FormatMember(name string) string {
	if IsIdentifier(name) {
		return "." + name
	}
	return "[" + Quote(name) + "]"
}

// Quote returns text as a string literal that is valid in both JSON and TypeScript. Non-printable characters are escaped.
func Quote(text string) string {
	out := append(make([]byte, 0, len(text)+2), '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case unicode.IsPrint(r):
			out = utf8.AppendRune(out, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return string(append(out, '"'))
}

// FormatComment is like FormatLine, but also escapes "*/", so that the result is safe inside a block comment.
func FormatComment(text string, limit int) string {
	return Truncate(strings.ReplaceAll(FormatLine(text, limit), "*/", `*\/`), limit)
}

// FormatLine returns text as one line no longer than limit. Each run of white space and control characters becomes one space.
func FormatLine(text string, limit int) string {
	out := make([]byte, 0, min(len(text), limit+1))
	length := 0
	pendingSpace := false
	for _, r := range text {
		if r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			pendingSpace = length > 0
			continue
		}
		if pendingSpace {
			out = append(out, ' ')
			length++
			pendingSpace = false
		}
		out = utf8.AppendRune(out, r)
		length++
		if length > limit {
			break
		}
	}
	return Truncate(string(out), limit)
}

// Truncate returns text if it is no longer than limit, and otherwise a prefix of it followed by an ellipsis.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if limit < 1 {
		return ""
	}
	length := 0
	end := 0
	for i, r := range text {
		if length < limit {
			end = i
		}
		length += utf16.RuneLen(r)
		if length > limit {
			if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 && space > end-16 {
				end = space
			}
			return text[:end] + "…"
		}
	}
	return text
}

// Length returns the length of text in UTF-16 code units, as in JavaScript. All limits in this package use this unit.
func Length(text string) int {
	length := 0
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}
