package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseJSON parses JSON that may have comments and trailing commas. The returned tree aliases text. The error is a
// *SyntaxError. It never quotes a value, because the value may be a secret.
func ParseJSON(text []byte, maxDepth int) (hujson.Value, error) {
	if offset := findExcessiveNesting(text, maxDepth); offset >= 0 { // hujson has no recursion limit.
		return hujson.Value{}, &SyntaxError{Line: LineAt(text, offset), Reason: fmt.Sprintf("the text nests deeper than %d levels", maxDepth)}
	}
	if bytes.Contains(text[bytes.LastIndexByte(text, '\n')+1:], []byte("//")) { // hujson requires a newline after a line comment.
		text = append(text[:len(text):len(text)], '\n')
	}
	tree, err := hujson.Parse(text)
	if err == nil {
		return tree, nil
	}
	syntaxErr := &SyntaxError{Reason: errors.Unwrap(err).Error()}
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &syntaxErr.Line, &syntaxErr.Column)
	switch {
	case strings.HasPrefix(syntaxErr.Reason, `invalid literal: "`):
		syntaxErr.Reason = `this string has a line break or a bad escape. Close its quotes, and write each backslash as \\`
	case strings.HasPrefix(syntaxErr.Reason, "invalid literal"):
		syntaxErr.Reason = `expected a string in straight double quotes, a number, true, false or null`
	case errors.Is(err, io.ErrUnexpectedEOF):
		syntaxErr.Reason = "the file ends too soon. Look for a bracket, string or comment that is not closed"
	}
	return tree, syntaxErr
}

// findExcessiveNesting returns the offset of the first bracket that is nested deeper than maxDepth, or -1. It
// ignores brackets in strings and comments.
func findExcessiveNesting(text []byte, maxDepth int) int {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			depth++
			if depth > maxDepth {
				return i
			}
		case ']', '}':
			depth = max(depth-1, 0)
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			terminator := []byte("\n")
			if bytes.HasPrefix(text[i:], []byte("/*")) {
				i += 2
				terminator = []byte("*/")
			}
			length := bytes.Index(text[i:], terminator)
			if length < 0 {
				return -1
			}
			i += length + len(terminator) - 1
		}
	}
	return -1
}
