package request

import (
	"strconv"
	"strings"

	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/rawjson"
)

// maxBracketDepth bounds the nesting of a deepObject. A deeper value is sent as JSON.
const maxBracketDepth = 32

// An escapeFunc escapes text for one location of a request.
type escapeFunc func(text string) string

// Escape percent-encodes every byte of text that is not unreserved in RFC 3986.
func Escape(text string) string { return escapeExcept(text, "") }

func keepText(text string) string { return text }

// escapeCookie keeps the characters that a cookie allows, since not every server decodes one.
func escapeCookie(text string) string { return escapeExcept(text, "!#$&'()*+/:<=>?@[]^`{|}") }

// selectEscape keeps only those reserved characters that cannot end or split a query parameter.
func selectEscape(p spec.Parameter) escapeFunc {
	if p.AllowReserved {
		return func(text string) string { return escapeExcept(text, ":/?@!$'()*,") }
	}
	return Escape
}

func escapeExcept(text, kept string) string {
	const hexDigits = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		isAlphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if isAlphanumeric || c == '-' || c == '.' || c == '_' || c == '~' || strings.IndexByte(kept, c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return string(escaped)
}

// formatScalar returns the content of a string, "" for null, and the JSON of any other value.
func formatScalar(value []byte) string {
	switch value[0] {
	case '"':
		return rawjson.Text(value)
	case 'n':
		return ""
	}
	return string(value)
}

// formatContent serializes the value of a parameter that has a media type instead of a style.
func formatContent(contentType string, value []byte) string {
	if spec.DetectEncoding(contentType) == spec.JSON {
		return string(value)
	}
	return formatScalar(value)
}

// listItems returns the escaped elements of an array, the members of an object, or else value itself.
// A member is its key and its value, with assignment between them.
func listItems(value []byte, assignment string, escape escapeFunc) (items []string) {
	if !rawjson.StartsContainer(value) {
		return []string{escape(formatScalar(value))}
	}
	for element := range rawjson.Elements(value) {
		items = append(items, escape(formatScalar(element)))
	}
	for key, member := range rawjson.Members(value) {
		items = append(items, escape(string(key))+assignment+escape(formatScalar(member)))
	}
	return items
}

func getDelimiter(style string, escape escapeFunc) string {
	switch style {
	case spec.SpaceDelimited:
		return escape(" ")
	case spec.PipeDelimited:
		return escape("|")
	case spec.TabDelimited:
		return escape("\t")
	}
	return ","
}

// formatText serializes a path or header parameter.
func formatText(p spec.Parameter, value []byte, escape escapeFunc) string {
	if p.ContentType != "" {
		return escape(formatContent(p.ContentType, value))
	}
	delimiter := getDelimiter(p.Style, escape)
	assignment := delimiter
	if p.Explode {
		assignment = "="
	}
	items := listItems(value, assignment, escape)
	prefix := ""
	switch p.Style {
	case spec.Label:
		prefix = "."
	case spec.Matrix:
		prefix = ";" + escape(p.Name) + "="
		if p.Explode && value[0] == '{' {
			prefix = ";"
		} else if strings.Join(items, "") == "" {
			return ";" + escape(p.Name)
		}
	}
	if p.Explode && prefix != "" {
		delimiter = prefix
	}
	return prefix + strings.Join(items, delimiter)
}

// formatPairs serializes a query parameter, a cookie or a field of a form.
func formatPairs(p spec.Parameter, value []byte, escape escapeFunc) (pairs []Pair) {
	name := escapeName(p.Name, escape)
	switch {
	case p.ContentType != "":
		return []Pair{{name, escape(formatContent(p.ContentType, value))}}
	case p.In != "" && (string(value) == "[]" || string(value) == "{}"):
		return nil
	case p.Style == spec.DeepObject:
		return appendBracketPairs(nil, p.Name, value, escape, 0)
	case !p.Explode || !rawjson.StartsContainer(value):
		delimiter := getDelimiter(p.Style, escape)
		return []Pair{{name, strings.Join(listItems(value, delimiter, escape), delimiter)}}
	}
	for element := range rawjson.Elements(value) {
		pairs = append(pairs, Pair{name, escape(formatScalar(element))})
	}
	for key, member := range rawjson.Members(value) {
		if member[0] == '[' {
			pairs = append(pairs, formatPairs(spec.Parameter{Name: string(key), Explode: true}, member, escape)...)
		} else if !isAbsent(member) {
			pairs = append(pairs, Pair{escapeName(string(key), escape), escape(formatScalar(member))})
		}
	}
	return pairs
}

// escapeName escapes a name that comes from the input. Unlike a value, it cannot contain an equals sign.
func escapeName(name string, escape escapeFunc) string {
	return strings.ReplaceAll(escape(name), "=", "%3D")
}

// appendBracketPairs serializes value as name[key][0]=text. The specification defines only one level of objects;
// this is the convention of Stripe, Rails, PHP and qs, in which an empty container is an empty text.
func appendBracketPairs(pairs []Pair, name string, value []byte, escape escapeFunc, depth int) []Pair {
	switch {
	case string(value) == "[]" || string(value) == "{}":
		return append(pairs, Pair{escapeName(name, escape), ""})
	case !rawjson.StartsContainer(value) || depth == maxBracketDepth:
		return append(pairs, Pair{escapeName(name, escape), escape(formatScalar(value))})
	}
	index := 0
	for element := range rawjson.Elements(value) {
		pairs = appendBracketPairs(pairs, name+"["+strconv.Itoa(index)+"]", element, escape, depth+1)
		index++
	}
	for key, member := range rawjson.Members(value) {
		pairs = appendBracketPairs(pairs, name+"["+string(key)+"]", member, escape, depth+1)
	}
	return pairs
}
