package catalog

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxDocLength  = 8_000
	maxNoteLength = 120
)

// annotateType copies the schema's description to t, and adds notes for the constraints that a type cannot express.
func annotateType(t *typescript.Type, k keywords) {
	if doc := rawjson.Text(k.get("description")); doc != "" {
		t.Doc = typescript.Truncate(doc, maxDocLength)
	}
	var notes []string
	addNote := func(label, value string) {
		if value != "" {
			notes = append(notes, typescript.FormatLine(label+value, maxNoteLength))
		}
	}
	if string(k.get("deprecated")) == "true" {
		addNote("", "deprecated")
	}
	if kind := k.get("type"); bytes.Contains(kind, []byte(`"integer"`)) && !bytes.Contains(kind, []byte(`"number"`)) {
		addNote("", "integer")
	}
	format := rawjson.Text(k.get("format"))
	addNote("", format)
	// Omit a pattern that would be truncated, which would be misleading, or that is redundant with a format.
	if pattern := rawjson.Text(k.get("pattern")); format == "" && len(pattern) <= maxNoteLength-len("pattern ") {
		addNote("pattern ", pattern)
	}
	lowerBound := formatBound(k, "minimum", "exclusiveMinimum", ">")
	upperBound := formatBound(k, "maximum", "exclusiveMaximum", "<")
	if strings.HasPrefix(lowerBound, ">=") && strings.HasPrefix(upperBound, "<=") {
		addNote("", lowerBound[2:]+".."+upperBound[2:])
	} else {
		addNote("", lowerBound)
		addNote("", upperBound)
	}
	addNote("multiple of ", formatNumber(k.get("multipleOf")))
	addNote("", formatSizeRange(k.get("minLength"), k.get("maxLength"), "chars"))
	if !k.hasAny("prefixItems") {
		addNote("", formatSizeRange(k.get("minItems"), k.get("maxItems"), "items"))
	}
	if string(k.get("uniqueItems")) == "true" {
		addNote("", "unique")
	}
	if value := k.get("default"); string(value) != "null" {
		addNote("default ", compactJSON(value))
	}
	for example := range rawjson.Elements(k.get("examples")) {
		addNote("e.g. ", compactJSON(example))
		break
	}
	t.Notes = slices.Concat(t.Notes, notes)
}

// formatBound returns a bound such as ">=1", or "". In draft 4, the exclusive keyword is a boolean that modifies the inclusive one.
func formatBound(k keywords, inclusive, exclusive, operator string) string {
	limit := formatNumber(k.get(inclusive))
	exclusiveValue := k.get(exclusive)
	switch {
	case formatNumber(exclusiveValue) != "":
		return operator + formatNumber(exclusiveValue)
	case limit == "" || strings.TrimPrefix(limit, "-") == "9007199254740991": // Zod adds the safe integer bounds to every integer
		return ""
	case string(exclusiveValue) == "true":
		return operator + limit
	}
	return operator + "=" + limit
}

// formatSizeRange returns a note such as "1..3 items" for the JSON numbers minimum and maximum, or "".
func formatSizeRange(minimum, maximum []byte, unit string) string {
	minCount, _ := parseCount(minimum)
	maxCount, hasMaximum := parseCount(maximum)
	switch {
	case hasMaximum && minCount == maxCount:
		return strconv.Itoa(maxCount) + " " + unit
	case hasMaximum && minCount > 0:
		return strconv.Itoa(minCount) + ".." + strconv.Itoa(maxCount) + " " + unit
	case hasMaximum:
		return "<=" + strconv.Itoa(maxCount) + " " + unit
	case minCount == 1:
		return "non-empty"
	case minCount > 1:
		return ">=" + strconv.Itoa(minCount) + " " + unit
	}
	return ""
}

// formatNumber returns the text of value without a trailing ".0", or "" if value is not a JSON number.
func formatNumber(value []byte) string {
	if len(value) == 0 || jsontext.Value(value).Kind() != '0' {
		return ""
	}
	return strings.TrimSuffix(string(value), ".0")
}

func parseCount(value []byte) (n int, present bool) {
	text := formatNumber(value)
	if text == "" {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func compactJSON(value []byte) string {
	if len(value) == 0 {
		return ""
	}
	compacted, err := jsontext.AppendFormat(nil, value)
	if err != nil {
		return ""
	}
	return string(compacted)
}
