package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	headerKeyword  = "x-mcp-header"
	maxSchemaDepth = 64 // nesting depth to which a schema is searched for headerKeyword
)

// paramHeader is a tool argument that the modern protocol copies into an HTTP header, so that proxies can route on it.
type paramHeader struct {
	header string
	path   []string
}

// extractValue returns the header value for a tool's input, and false if the argument is absent or is not a string, a
// number below 2^53 in magnitude or a boolean.
func (m paramHeader) extractValue(value []byte) (string, bool) {
	for _, key := range m.path {
		value = rawjson.Get(value, key)
	}
	if bytes.HasPrefix(value, []byte(`"`)) {
		return rawjson.Text(value), true
	}
	if number, err := strconv.ParseFloat(string(value), 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64), math.Abs(number) < 1<<53
	}
	return string(value), string(value) == "true" || string(value) == "false"
}

// findParamHeaders returns the arguments that schema annotates with headerKeyword. After an error the tool must not be
// listed.
func findParamHeaders(schema []byte) ([]paramHeader, error) {
	if !bytes.Contains(schema, []byte(headerKeyword)) {
		return nil, nil
	}
	var finder paramHeaderFinder
	finder.walkSchema(schema, nil, true, 0)
	return finder.headers, finder.err
}

type paramHeaderFinder struct {
	headers []paramHeader
	err     error
}

// walkSchema collects the annotations in schema. direct is true if only "properties" keywords lead from the root to
// schema; an annotation is valid only there.
func (f *paramHeaderFinder) walkSchema(schema []byte, path []string, direct bool, depth int) {
	if depth > maxSchemaDepth {
		return
	}
	for element := range rawjson.Elements(schema) {
		f.walkSchema(element, nil, false, depth+1)
	}
	for key, value := range rawjson.Members(schema) {
		switch string(key) {
		case headerKeyword:
			f.err = errors.Join(f.err, f.addHeader(schema, rawjson.Text(value), path, direct))
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for name, inner := range rawjson.Members(value) {
				f.walkSchema(inner, append(slices.Clip(path), string(name)), direct && string(key) == "properties", depth+1)
			}
		case "default", "const", "enum", "examples": // data, not schemas
		default:
			f.walkSchema(value, nil, false, depth+1)
		}
	}
}

// addHeader validates and records one annotation.
func (f *paramHeaderFinder) addHeader(schema []byte, name string, path []string, direct bool) error {
	header := http.CanonicalHeaderKey("Mcp-Param-" + name)
	switch {
	case !direct || len(path) == 0:
		return fmt.Errorf("%s %q is not on a plain property", headerKeyword, name)
	case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }):
		return fmt.Errorf("%s %q is not a valid header name", headerKeyword, name)
	case !slices.Contains([]string{"string", "integer", "boolean"}, rawjson.Text(rawjson.Get(schema, "type"))):
		return fmt.Errorf("%s %q is not on a string, an integer or a boolean", headerKeyword, name)
	case slices.ContainsFunc(f.headers, func(m paramHeader) bool { return m.header == header }):
		return fmt.Errorf("%s %q is used twice", headerKeyword, name)
	}
	f.headers = append(f.headers, paramHeader{header, path})
	return nil
}
