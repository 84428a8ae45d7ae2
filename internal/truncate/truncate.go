// Package truncate shortens and sanitizes text for display.
//
// truncate.go and json.go truncate text and JSON to a size limit, and insert a marker where content was removed.
// terminal.go replaces control characters and invisible characters.
package truncate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// markerSize is the number of bytes reserved for a truncation marker in a string or a container.
const markerSize = 48

// Text truncates text to approximately limit bytes at most. It keeps a long prefix and a short suffix.
func Text(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	budget := max(limit-markerSize, 0)
	head := budget - budget/8
	tail := len(text) - budget/8
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s…[%d characters truncated]…%s", text[:head], utf8.RuneCountInString(text[head:tail]), text[tail:])
}

// Prefix returns text if it has at most size bytes, and otherwise its first size bytes followed by an ellipsis.
func Prefix(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
