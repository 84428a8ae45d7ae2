package validate

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

const (
	maxViolations   = 5  // per error
	maxListedValues = 12 // allowed values or property names listed per violation
	maxValueBytes   = 60 // longer values are truncated in messages
	nameCost        = 1024

	omittedValuesText = "another in the schema"
)

// A violation is one failed constraint.
type violation struct {
	path            string
	expected        []string // the allowed types or values, for a type or enum mismatch
	isDiscriminator bool     // exactly one value is allowed
	text            string   // the actual value if expected is set, and otherwise the message
	alternatives    []string // violations of other union branches; fixing any one is sufficient
}

func (v violation) String() string {
	text := v.text
	if v.expected != nil {
		text = "must be " + joinAlternatives(v.expected) + ", not " + text
	}
	return strings.Join(append([]string{cmp.Or(truncate.Prefix(v.path, 200), "the input") + " " + text}, v.alternatives...), ", or ")
}

// describeViolations checks input a second time, collecting violations, and returns the error message.
func (s Schema) describeViolations(input []byte) string {
	c := newChecker(input)
	c.isPartial = s.isPartial
	c.collectViolations = true
	c.checkValue(s.root, input)
	var lines []string
	for _, item := range c.violations {
		if line := item.String(); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) > maxViolations {
		lines = append(lines[:maxViolations], "and more")
	}
	message := cmp.Or(strings.Join(lines, "; "), "the input does not match the tool's schema")
	if s.isPartial {
		return hidePlaceholders(message)
	}
	return message
}

// reportViolation records a violation at the current path if violations are being collected, and returns invalid.
func (c *checker) reportViolation(formatMessage func() string) outcome {
	if !c.collectViolations {
		return invalid
	}
	c.chargeBudget(nameCost)
	if !c.isOverBudget() {
		c.violations = append(c.violations, violation{path: c.path, text: formatMessage()})
	}
	return invalid
}

// reportMismatch is like reportViolation for a value that has the wrong type or, if enum is not nil, is not in enum.
func (c *checker) reportMismatch(n *node, enum *enumSet, value []byte) outcome {
	if !c.collectViolations || n.types == 0 {
		return c.reportViolation(func() string { return "must be omitted" })
	}
	if enum == nil && n.enums != nil {
		enum = n.enums[0]
	}
	item := violation{path: c.path, text: formatValue(value)}
	if enum == nil {
		item.expected = n.types.formatNames()
	} else {
		c.chargeBudget(nameCost * min(len(enum.values), maxRankedValues))
		if c.isOverBudget() {
			return invalid
		}
		item.expected, item.text = enum.formatValues(value)
		item.isDiscriminator = len(enum.values) == 1
	}
	if n.nullable && !slices.Contains(item.expected, "null") {
		item.expected = append(item.expected, "null")
	}
	c.violations = append(c.violations, item)
	return invalid
}

func (types typeSet) formatNames() (names []string) {
	remaining := types
	for _, entry := range typeNames {
		if remaining&entry.types == entry.types {
			names = append(names, entry.withArticle)
			remaining &^= entry.types
		}
	}
	return names
}

// maxRankedValues is the maximum number of enum values that are searched for a similar value.
const maxRankedValues = 2000

// formatValues formats the allowed values and actual. If there are over maxListedValues, those similar to actual come first.
func (enum *enumSet) formatValues(actual []byte) (values []string, actualText string) {
	ranked := enum.values[:min(len(enum.values), maxRankedValues)]
	prefix := findOmittablePrefix(ranked)
	actualText = formatValue(actual)
	if prefix != nil && len(actual) > len(prefix) && bytes.HasPrefix(actual, prefix) {
		actualText = formatExcerpt(actual, len(prefix))
	}
	for _, value := range ranked {
		values = append(values, formatExcerpt(value, len(prefix)))
	}
	if len(values) > maxListedValues {
		values = append(fuzzy.Suggest(actualText, values, 3), values...)
	}
	var listed []string
	for _, value := range values {
		if len(listed) < maxListedValues && !slices.Contains(listed, value) {
			listed = append(listed, value)
		}
	}
	if len(listed) < len(enum.canonical) {
		listed = append(listed, omittedValuesText)
	}
	return listed, actualText
}

// findOmittablePrefix returns the common prefix to omit from long values, so that their excerpts differ, or nil.
func findOmittablePrefix(values [][]byte) []byte {
	const contextBytes = 9 // bytes kept before the first difference
	prefix := values[0]
	hasLongValue := false
	for _, value := range values {
		size := 0
		for size < min(len(prefix), len(value)) && prefix[size] == value[size] {
			size++
		}
		prefix = prefix[:size]
		hasLongValue = hasLongValue || len(value) > maxValueBytes
	}
	if !hasLongValue || len(values) == 1 || len(prefix) < 2*contextBytes {
		return nil
	}
	return prefix[:len(prefix)-contextBytes]
}

func joinAlternatives(options []string) string {
	last := len(options) - 1
	switch {
	case last >= maxListedValues:
		return strings.Join(options[:maxListedValues], ", ") + " or " + omittedValuesText
	case last > 0:
		return strings.Join(options[:last], ", ") + " or " + options[last]
	}
	return options[0]
}

// formatPropertyPath returns the JavaScript expression for the property key of parent.
func formatPropertyPath(parent string, key []byte) string {
	name := truncate.Prefix(string(key), 60)
	isIdentifier := name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$'
	})
	switch {
	case isIdentifier && parent == "":
		return name
	case isIdentifier:
		return parent + "." + name
	case parent == "":
		return string(rawjson.AppendQuoted(nil, name))
	}
	return parent + "[" + string(rawjson.AppendQuoted(nil, name)) + "]"
}

// formatValue returns an excerpt of value, or only its type if it is a large object or array.
func formatValue(value []byte) string {
	switch {
	case len(value) > maxValueBytes && value[0] == '{':
		return "an object"
	case len(value) > maxValueBytes && value[0] == '[':
		return "an array"
	}
	return formatExcerpt(value, 0)
}

// formatExcerpt returns up to maxValueBytes of value, starting at offset.
func formatExcerpt(value []byte, offset int) string {
	text := truncate.Prefix(string(value[offset:min(len(value), offset+maxValueBytes+1)]), maxValueBytes)
	if offset > 0 {
		text = string(value[:1]) + "…" + strings.ToValidUTF8(text, "")
	}
	if len(value) > offset+maxValueBytes && value[0] == '"' {
		text += `"`
	}
	return text
}
