package bindings

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	// edgeLength is how many significant bytes at each end of a JSON text are compared with the structured content.
	edgeLength = 64
	// sampledWordCount is how many words of any other text are searched for in the structured content.
	sampledWordCount = 20
)

// joinAsArray returns the text blocks as one JSON string that holds an array, if there are several and each holds JSON.
// That is how the Python SDK returns a list. Otherwise it returns nil.
func joinAsArray(texts [][]byte) []byte {
	if len(texts) < 2 {
		return nil
	}
	items := make([][]byte, len(texts))
	var item []byte
	for i, text := range texts {
		item, _ = rawjson.AppendUnquoted(item[:0], text)
		if !rawjson.Valid(rawjson.ReplaceNonFinite(item)) {
			return nil
		}
		items[i] = text[1 : len(text)-1]
	}
	return slices.Concat([]byte(`"[`), bytes.Join(items, []byte(",")), []byte(`]"`))
}

// isRestatedBy reports whether structured has the information of text, a JSON string. Most servers send the same data in
// both forms, as JSON or as prose, and either may be megabytes long, so only samples are compared.
func isRestatedBy(text, structured []byte) bool {
	escaped := text[1 : len(text)-1]
	if len(escaped) >= len(structured)/2 && hasSameEdges(escaped, structured) {
		return true
	}
	missingCount := 0
	words := sampleWords(escaped)
	for _, word := range words {
		if !bytes.Contains(structured, word) {
			missingCount++
		}
	}
	// The labels of a rendering need not be in the data, but a text that is much longer holds more than labels.
	return missingCount == 0 || missingCount <= len(words)/4 && len(escaped) <= 2*len(structured)
}

// hasSameEdges reports whether two texts start and end with the same letters and digits.
func hasSameEdges(a, b []byte) bool {
	const window = 16 * edgeLength
	headA := keepWordBytes(a[:min(len(a), window)])
	headB := keepWordBytes(b[:min(len(b), window)])
	tailA := keepWordBytes(a[max(len(a)-window, 0):])
	tailB := keepWordBytes(b[max(len(b)-window, 0):])
	return bytes.Equal(headA[:min(len(headA), edgeLength)], headB[:min(len(headB), edgeLength)]) &&
		bytes.Equal(tailA[max(len(tailA)-edgeLength, 0):], tailB[max(len(tailB)-edgeLength, 0):])
}

func keepWordBytes(escaped []byte) []byte {
	return bytes.Join(splitWords(escaped), nil)
}

// sampleWords returns up to sampledWordCount words from evenly spaced positions in the body of a JSON string.
func sampleWords(escaped []byte) (sample [][]byte) {
	const window = 64
	if len(escaped) <= window*sampledWordCount {
		words := splitWords(escaped)
		for i := range min(len(words), sampledWordCount) {
			sample = append(sample, words[i*len(words)/min(len(words), sampledWordCount)])
		}
		return sample
	}
	for i := range sampledWordCount {
		start := i * (len(escaped) - window) / (sampledWordCount - 1)
		words := splitWords(escaped[start : start+window])
		if len(words) > 0 {
			sample = append(sample, words[len(words)/2]) // the first may start inside an escape sequence
		}
	}
	return sample
}

// splitWords returns the runs of letters, digits, \u escapes and non-ASCII bytes in JSON text. Any other escape separates them.
func splitWords(escaped []byte) (words [][]byte) {
	start := 0
	for i := 0; i <= len(escaped); i++ {
		if i < len(escaped) && isWordByte(escaped[i]) {
			continue
		}
		if i > start {
			words = append(words, escaped[start:i])
		}
		if i+1 < len(escaped) && escaped[i] == '\\' && escaped[i+1] != 'u' {
			i++
		}
		start = i + 1
	}
	return words
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}
