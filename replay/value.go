package replay

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// A value is JSON parsed for comparison. Key order and the notation of scalars are ignored.
// Unlike rawjson.Canonical it follows JavaScript: a fraction is a double, and the last duplicate key wins.
type value struct {
	raw    []byte
	kind   byte   // {, [, " or, for any other scalar, 0
	text   string // a scalar's content
	items  []*value
	fields map[string]*value
}

// parseValue reads JSON that is known to be valid.
func parseValue(data []byte) *value {
	v, _ := parseValueAt(data, rawjson.SkipSpace(data, 0))
	return v
}

func parseValueAt(data []byte, start int) (v *value, end int) {
	v = &value{}
	if start >= len(data) {
		return v, -1
	}
	switch data[start] {
	case '{':
		v.kind = '{'
		v.fields = map[string]*value{}
		end = rawjson.WalkObject(data, start, func(key []byte, start int) (end int) {
			v.fields[string(key)], end = parseValueAt(data, start)
			return end
		})
	case '[':
		v.kind = '['
		end = rawjson.WalkArray(data, start, func(start int) int {
			item, end := parseValueAt(data, start)
			v.items = append(v.items, item)
			return end
		})
	default:
		end = rawjson.SkipValue(data, start)
		if end > 0 {
			v.setScalar(data[start:end])
		}
	}
	v.raw = data[start:max(start, end)]
	return v, end
}

func (v *value) setScalar(raw []byte) {
	if raw[0] == '"' {
		v.kind = '"'
		v.text = rawjson.Text(raw)
		return
	}
	// Digits alone may be a BigInt, which a double would round.
	v.text = string(raw)
	if bytes.ContainsAny(raw, ".eE") {
		if number, err := strconv.ParseFloat(v.text, 64); err == nil && number == math.Trunc(number) {
			v.text = strconv.FormatFloat(number, 'f', -1, 64)
		} else if err == nil {
			v.text = strconv.FormatFloat(number, 'g', -1, 64)
		}
	}
	if v.text == "-0" {
		v.text = "0"
	}
}

func newStringValue(text string) *value {
	return &value{kind: '"', text: text, raw: rawjson.AppendQuoted(nil, text)}
}

func newStringValues(texts []string) (values []*value) {
	for _, text := range texts {
		values = append(values, newStringValue(text))
	}
	return values
}

// getComparisonKey returns a string that is identical for two values if and only if they are equal.
func (v *value) getComparisonKey() string {
	var out strings.Builder
	v.writeComparisonKey(&out)
	return out.String()
}

func (v *value) writeComparisonKey(out *strings.Builder) {
	writeWithLength := func(text string) { out.WriteString(strconv.Itoa(len(text)) + ":" + text) }
	out.WriteByte(v.kind)
	writeWithLength(v.text)
	for _, item := range v.items {
		item.writeComparisonKey(out)
	}
	if v.fields != nil {
		for _, key := range slices.Sorted(maps.Keys(v.fields)) {
			writeWithLength(key)
			v.fields[key].writeComparisonKey(out)
		}
	}
	out.WriteByte(';')
}
