package truncate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	minValueLength = 40 // of a shortened value, in bytes
	maxFieldsDepth = 32
)

// Fields returns a JSON value as one line for a person, in about maxLength bytes. Unlike JSON it drops a field only
// when the names alone do not fit: long values are shortened instead, and each omission is marked with its size.
// Invisible characters are escaped. The result is not JSON if anything was omitted.
func Fields(data []byte, maxLength int) string {
	return formatFields(data, maxLength, maxFieldsDepth)
}

// A field is a member of an object, or an element of an array with an empty label.
type field struct {
	label string
	value []byte
}

func formatFields(data []byte, maxLength, remainingDepth int) string {
	if len(data) <= maxLength {
		if text := EscapeInvisible(string(data)); len(text) <= maxLength {
			return text
		}
	}
	if !rawjson.StartsContainer(data) || remainingDepth == 0 {
		return shortenScalar(data, maxLength)
	}
	fields, omittedCount := selectFields(data, maxLength)
	// Short values come first, so that the long ones share what those leave.
	remainingLength := maxLength
	order := make([]int, len(fields))
	for i := range fields {
		order[i] = i
		remainingLength -= len(fields[i].label) + 1
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(fields[a].value) - len(fields[b].value) })
	parts := make([]string, len(fields))
	for rank, i := range order {
		value := formatFields(fields[i].value, max(remainingLength/(len(order)-rank), minValueLength), remainingDepth-1)
		remainingLength -= len(value)
		parts[i] = fields[i].label + value
	}
	if omittedCount > 0 {
		parts = append(parts, fmt.Sprintf("… (%d more)", omittedCount))
	}
	return string(data[:1]) + strings.Join(parts, ",") + string(data[len(data)-1:])
}

// selectFields returns the leading fields of an object or array that fit in maxLength when their values are shortened.
func selectFields(data []byte, maxLength int) (fields []field, omittedCount int) {
	length := 0
	addField := func(f field) {
		length += len(f.label) + min(len(f.value), minValueLength) + 1
		if length > maxLength && len(fields) > 0 {
			omittedCount++
		} else {
			fields = append(fields, f)
		}
	}
	for key, value := range rawjson.Members(data) {
		addField(field{shortenScalar(rawjson.AppendQuoted(nil, key), 2*minValueLength) + ":", value})
	}
	for element := range rawjson.Elements(data) {
		addField(field{value: element})
	}
	return fields, omittedCount
}

func shortenScalar(data []byte, maxLength int) string {
	const markLength = 24
	text := EscapeInvisible(string(data[:min(len(data), maxLength)]))
	if len(data) <= maxLength && len(text) <= maxLength {
		return text
	}
	start := strings.ToValidUTF8(text[:min(len(text), max(maxLength-markLength, 0))], "")
	return fmt.Sprintf("%s… (%d bytes)", start, len(data))
}
