package replay

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxReportedDifferences = 12  // differences in one diff
	maxReportedValueBytes  = 200 // bytes of each side
	lookAhead              = 8   // items searched for the end of an insertion or a removal
)

// A matcher compares recorded values with a script's.
type matcher struct {
	matchesMasks bool     // redact.Mask in the expected value matches any non-empty text
	maskedTexts  []string // the texts that masks have matched
}

func (m *matcher) equal(expected, actual *value) bool {
	known := len(m.maskedTexts)
	same := m.matchValue(expected, actual)
	if !same {
		m.maskedTexts = m.maskedTexts[:known]
	}
	return same
}

func (m *matcher) matchValue(expected, actual *value) bool {
	switch {
	case expected.kind == '"' && actual.kind == '"':
		return m.matchText(expected.text, actual.text)
	case expected.kind != actual.kind: // a secret may be a number
		return actual.kind == 0 && (expected.text == redact.Mask || expected.text == shortMask) && strings.ContainsAny(actual.text, "0123456789") && m.matchText(expected.text, actual.text)
	case len(expected.fields) != len(actual.fields) || expected.text != actual.text:
		return false
	}
	for key, field := range expected.fields {
		if other, found := m.findMatchingKey(key, expected, actual); !found || !m.matchValue(field, actual.fields[other]) {
			return false
		}
	}
	return slices.EqualFunc(expected.items, actual.items, m.matchValue)
}

func (m *matcher) matchText(expected, actual string) bool {
	if expected == actual || !m.matchesMasks || !containsMask(expected) {
		return expected == actual
	}
	parts := splitAtMasks(expected)
	rest, starts := strings.CutPrefix(actual, parts[0])
	rest, ends := strings.CutSuffix(rest, parts[len(parts)-1])
	var maskedTexts []string
	for _, part := range parts[1 : len(parts)-1] {
		at := strings.Index(rest[min(1, len(rest)):], part) + 1
		if at == 0 || rest == "" {
			return false
		}
		maskedTexts = append(maskedTexts, rest[:at])
		rest = rest[at+len(part):]
	}
	if !starts || !ends || rest == "" {
		return false
	}
	m.maskedTexts = append(append(m.maskedTexts, maskedTexts...), rest)
	return true
}

// findMatchingKey returns the key of actual that matches key, a possibly masked key of expected.
func (m *matcher) findMatchingKey(key string, expected, actual *value) (string, bool) {
	if actual.fields[key] != nil || !m.matchesMasks || !containsMask(key) {
		return key, actual.fields[key] != nil
	}
	for _, other := range slices.Sorted(maps.Keys(actual.fields)) {
		if expected.fields[other] == nil && m.matchText(key, other) {
			return other, true
		}
	}
	return key, false
}

// A diff lists the paths at which an actual value differs from the expected one.
type diff struct {
	*matcher
	count int
	lines []string
}

// addDifference records a difference at path. A nil value means that the path is absent on that side.
func (d *diff) addDifference(path string, expected, actual *value) {
	d.count++
	if d.count > maxReportedDifferences {
		return
	}
	d.lines = append(d.lines, truncate.Text(path, maxReportedValueBytes))
	skip := 0 // long strings are shown from shortly before their first difference
	if expected != nil && actual != nil && expected.kind == '"' && actual.kind == '"' && max(len(expected.raw), len(actual.raw)) > maxReportedValueBytes {
		for skip < min(len(expected.text), len(actual.text)) && expected.text[skip] == actual.text[skip] {
			skip++
		}
		for skip = max(skip-maxReportedValueBytes/4, 0); skip > 0 && !utf8.RuneStart(expected.text[skip]); {
			skip--
		}
	}
	looksIdentical := expected != nil && actual != nil && expected.kind == '"' && actual.kind == '"' && normalizeAppearance(expected.text) == normalizeAppearance(actual.text)
	for i, side := range []*value{expected, actual} {
		if side != nil && skip > 0 {
			side = newStringValue("…" + side.text[skip:])
		}
		if looksIdentical {
			d.lines = append(d.lines, "  "+"-+"[i:i+1]+" "+truncate.Text(strconv.QuoteToASCII(side.text), maxReportedValueBytes))
		} else if side != nil {
			d.lines = append(d.lines, "  "+"-+"[i:i+1]+" "+abbreviateJSON(side.raw))
		}
	}
}

// normalizeAppearance applies NFC, maps space separators to U+0020, and removes invisible characters.
func normalizeAppearance(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		} else if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(text))
}

func abbreviateJSON(data []byte) string {
	return truncate.Text(string(rawjson.AppendCompact(nil, data)), maxReportedValueBytes)
}

func (d *diff) compare(path string, expected, actual *value) {
	switch {
	case expected.kind == '{' && actual.kind == '{':
		d.compareFields(path, expected, actual)
	case expected.kind == '[' && actual.kind == '[':
		d.compareItems(expected.items, actual.items, func(i int) string { return fmt.Sprintf("%s[%d]", path, i) })
	case d.equal(expected, actual):
	case expected.kind == '"' && actual.kind == '"' && strings.Contains(expected.text, "\n") && strings.Contains(actual.text, "\n"):
		lines := func(v *value) []*value { return newStringValues(strings.Split(v.text, "\n")) }
		d.compareItems(lines(expected), lines(actual), func(i int) string { return fmt.Sprintf("%s, line %d", path, i+1) })
	default:
		d.addDifference(path, expected, actual)
	}
}

func (d *diff) compareFields(path string, expected, actual *value) {
	added := maps.Clone(actual.fields)
	for _, key := range slices.Sorted(maps.Keys(expected.fields)) {
		if other, found := d.findMatchingKey(key, expected, actual); found {
			delete(added, other)
			d.compare(path+typescript.FormatMember(key), expected.fields[key], actual.fields[other])
		} else {
			d.addDifference(path+typescript.FormatMember(key), expected.fields[key], nil)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(added)) {
		d.addDifference(path+typescript.FormatMember(key), nil, added[key])
	}
}

// compareItems aligns two arrays, so that an insertion or a removal is reported as one difference.
func (d *diff) compareItems(expected, actual []*value, path func(int) string) {
	for len(expected) > 0 && len(actual) > 0 && len(expected) != len(actual) && d.equal(expected[len(expected)-1], actual[len(actual)-1]) {
		expected = expected[:len(expected)-1]
		actual = actual[:len(actual)-1]
	}
	for expectedIndex, actualIndex := 0, 0; expectedIndex < len(expected) || actualIndex < len(actual); {
		ahead := func(list []*value, from int) []*value { return list[from:min(from+lookAhead, len(list))] }
		switch surplus := (len(actual) - actualIndex) - (len(expected) - expectedIndex); {
		case expectedIndex == len(expected) || surplus > 0 && slices.IndexFunc(ahead(actual, actualIndex), func(v *value) bool { return d.equal(expected[expectedIndex], v) }) > 0:
			d.addDifference(path(actualIndex), nil, actual[actualIndex])
			actualIndex++
		case actualIndex == len(actual) || surplus < 0 && slices.IndexFunc(ahead(expected, expectedIndex), func(v *value) bool { return d.equal(v, actual[actualIndex]) }) > 0:
			d.addDifference(path(expectedIndex), expected[expectedIndex], nil)
			expectedIndex++
		default:
			d.compare(path(actualIndex), expected[expectedIndex], actual[actualIndex])
			expectedIndex++
			actualIndex++
		}
	}
}

// formatWithHeading returns the differences, indented below heading.
func (d *diff) formatWithHeading(heading string) string {
	lines := append([]string{heading}, d.lines...)
	if d.count > maxReportedDifferences {
		lines = append(lines, fmt.Sprintf("and %d more", d.count-maxReportedDifferences))
	}
	return strings.Join(lines, "\n  ")
}

func (m *matcher) diffJSON(path string, expected, actual []byte) *diff {
	d := &diff{matcher: m}
	d.compare(path, parseValue(expected), parseValue(actual))
	return d
}

// pickSmallerDiff returns the diff with fewer differences, or first on a tie. first may be nil.
func pickSmallerDiff(first, second *diff) *diff {
	if first == nil || second.count < first.count {
		return second
	}
	return first
}
