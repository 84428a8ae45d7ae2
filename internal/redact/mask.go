package redact

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
)

const (
	// Mask is the text that replaces a secret. It is visible ASCII, so that a model that copies it keeps it intact.
	Mask = "[redacted:" + maskTag + "]"

	// maskTag is random, so ordinary text does not contain it. It has only letters and digits, which no parser or
	// escaping changes. The literal is split so that a script can write this file.
	maskTag = "q7zk4x" + "w9vj2m"
)

// maskIndex searches for maskTag in the encodings that a script may apply to a text before it writes it.
var maskIndex = sync.OnceValue(func() *index {
	hexadecimal := hex.EncodeToString([]byte(maskTag))
	byteArray := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(maskTag)), "[]"), " ", ",")
	patterns := []string{maskTag, strings.ToUpper(maskTag), hexadecimal, strings.ToUpper(hexadecimal), byteArray}
	for _, once := range listBase64Forms("", maskTag) {
		patterns = append(patterns, once.fragment)
		for _, twice := range listBase64Forms("", once.fragment) {
			patterns = append(patterns, twice.fragment)
		}
	}
	return newIndex(patterns)
})

// ContainsMask reports whether the JSON text data contains Mask: verbatim, escaped, in upper case, as an array of bytes,
// in hexadecimal, or in up to two levels of base64 at any alignment. An encoding may be wrapped into lines.
func ContainsMask(data []byte) bool {
	index := maskIndex()
	if len(index.findAll(data)) > 0 {
		return true
	}
	return bytes.Contains(data, []byte(`\n`)) && len(index.findAll(removeWhitespace(data))) > 0
}

// removeWhitespace returns a copy of the JSON text data without whitespace, escaped or not, and without backslashes.
func removeWhitespace(data []byte) []byte {
	kept := make([]byte, 0, len(data))
	isEscaped := false
	for _, c := range data {
		if c > ' ' && c != '\\' && (!isEscaped || c != 'n' && c != 'r' && c != 't') {
			kept = append(kept, c)
		}
		isEscaped = c == '\\'
	}
	return kept
}
