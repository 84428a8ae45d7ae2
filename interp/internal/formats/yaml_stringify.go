package formats

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/internal/yamlvalue"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxImplicitKeyBytes is the length above which a key needs the explicit form "? key". YAML allows 1,024 characters.
const maxImplicitKeyBytes = 1000

// A yamlWriter writes block-style YAML in one pass. The library's encoder needs a tree of nodes, which is 20 times the size of the text.
type yamlWriter struct {
	*Realm
	out []byte
}

// stringifyYAML implements YAML.stringify(value).
func (r *Realm) stringifyYAML(call goja.FunctionCall) goja.Value {
	w := yamlWriter{Realm: r}
	w.writeValue(r.readSource(call.Argument(0)), 0, false)
	return r.vm.ToValue(gojaunsafe.AsString(w.out))
}

// writeValue writes value and a line break. Its entries are indented by depth levels.
// If followsKey is false, the output is at that indentation already, at the start or after "- ".
func (w *yamlWriter) writeValue(value source, depth int, followsKey bool) {
	w.checkDepth("YAML.stringify", depth)
	var members []member
	if value.kind == kindMap {
		members = w.readMembers(value)
	}
	if isTaggedValue(members) {
		w.beginInline(followsKey)
		w.out = append(w.out, members[0].text...)
		followsKey = true
		value = members[1].source
		members = nil
		if value.kind == kindMap {
			members = w.readMembers(value)
		}
	}
	var elements []source
	if value.kind == kindList {
		elements = w.readElements(value)
	}
	if len(members)+len(elements) == 0 {
		w.beginInline(followsKey)
		w.writeScalar(value, depth)
		w.out = append(w.out, '\n')
		return
	}
	if followsKey {
		w.out = append(w.out, '\n')
	}
	for i, element := range elements {
		if i > 0 || followsKey {
			w.writeIndent(depth)
		}
		w.out = append(w.out, "- "...)
		w.writeValue(element, depth+1, false)
	}
	for i, entry := range members {
		if i > 0 || followsKey {
			w.writeIndent(depth)
		}
		w.writeKey(entry.key, depth)
		w.writeValue(entry.source, depth+1, true)
	}
}

// isTaggedValue reports whether members are those that YAML.parse gives a value with an application-specific tag.
func isTaggedValue(members []member) bool {
	if len(members) != 2 || members[0].key != yamlvalue.TagKey || members[1].key != yamlvalue.TagValueKey {
		return false
	}
	name, isTag := strings.CutPrefix(members[0].text, "!")
	name = strings.TrimPrefix(name, "!")
	return isTag && name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isBareKeyCharacter(r) && !strings.ContainsRune(".:/", r) })
}

func (w *yamlWriter) beginInline(followsKey bool) {
	if followsKey {
		w.out = append(w.out, ' ')
	}
}

func (w *yamlWriter) writeIndent(depth int) {
	for range depth {
		w.out = append(w.out, "  "...)
	}
}

func (w *yamlWriter) writeKey(key string, depth int) {
	if !isPlainScalar(key) {
		key = string(appendQuoted(nil, key))
	}
	if len(key) > maxImplicitKeyBytes {
		w.out = append(w.out, "? "+key+"\n"...)
		w.writeIndent(depth)
	} else {
		w.out = append(w.out, key...)
	}
	w.out = append(w.out, ':')
}

// writeScalar writes a primitive, a date or an empty container.
func (w *yamlWriter) writeScalar(value source, depth int) {
	text := value.text
	switch value.kind {
	case kindOmitted, kindNull:
		text = "null"
	case kindList:
		text = "[]"
	case kindMap:
		text = "{}"
	case kindNumber:
		text = formatNumber(text, ".inf", ".nan")
	case kindString:
		if isLiteralScalar(text) {
			w.writeLiteral(text, max(depth, 1))
			return
		}
		if !isPlainScalar(text) {
			w.out = appendQuoted(w.out, text)
			return
		}
	}
	w.out = append(w.out, text...)
}

func (w *yamlWriter) writeLiteral(text string, depth int) {
	body, endsWithLineBreak := strings.CutSuffix(text, "\n")
	w.out = append(w.out, '|')
	if !endsWithLineBreak {
		w.out = append(w.out, '-')
	}
	for line := range strings.SplitSeq(body, "\n") {
		w.out = append(w.out, '\n')
		if line != "" {
			w.writeIndent(depth)
			w.out = append(w.out, line...)
		}
	}
}

// isLiteralScalar reports whether text has several lines that a literal block represents without further indicators.
func isLiteralScalar(text string) bool {
	return strings.Contains(text, "\n") && text[0] > ' ' && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && needsEscape(r) })
}

// isPlainScalar reports whether text is a string without quotes, in YAML 1.2 and also in YAML 1.1, which many programs read.
func isPlainScalar(text string) bool {
	if text == "" || strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@` ") || strings.ContainsAny(text[len(text)-1:], ": ") ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.ContainsFunc(text, needsEscape) {
		return false
	}
	if text == "-" || strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") || yamlvalue.ResolvePlainScalar(text) != "!!str" {
		return false
	}
	if len(text) <= len("yes") {
		switch strings.ToLower(text) {
		case "y", "n", "yes", "no", "on", "off", "<<", "=":
			return false
		}
	}
	unsigned := numeral.TrimSign(text)
	if unsigned == "" || !strings.ContainsAny(unsigned[:1], "0123456789.") {
		return true
	}
	// YAML 1.1 also has numbers with underscores, in base 2 and base 60, and timestamps.
	_, base := numeral.SplitRadix(strings.ToLower(unsigned))
	isVersion := strings.Count(text, ".") > 1 && strings.Trim(text, "0123456789.") == ""
	return isVersion || base == 10 && strings.Trim(unsigned, "0123456789_.:+-eETtZ ") != ""
}

// formatNumber converts the JavaScript form of a number to one that YAML 1.1, YAML 1.2 and TOML all read as the same number.
func formatNumber(text, infinity, notANumber string) string {
	switch {
	case text == "NaN":
		return notANumber
	case strings.HasSuffix(text, "Infinity"):
		return strings.TrimSuffix(text, "Infinity") + infinity
	case strings.Contains(text, "."):
		return text
	case strings.Contains(text, "e"):
		return strings.Replace(text, "e", ".0e", 1)
	case len(numeral.TrimSign(text)) > len("9007199254740991") || len(numeral.TrimSign(text)) == len("9007199254740991") && numeral.TrimSign(text) > "9007199254740991":
		return text + ".0" // as an integer, it would be read as a BigInt
	}
	return text
}

func needsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
}

// appendQuoted appends text as a double-quoted string of YAML or TOML. Both forbid characters that JSON leaves unescaped.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		if short := strings.IndexRune("\"\\\n\t\r", r); short >= 0 {
			out = append(out, '\\', `"\ntr`[short])
		} else if needsEscape(r) {
			out = fmt.Appendf(out, `\u%04X`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
