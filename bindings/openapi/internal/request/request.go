// Package request serializes a tool's input into the parts of an HTTP request, by the plan of its operation.
//
// Every value is escaped for its location or else refused, so an input cannot add a path segment, a parameter or a header.
// request.go has the path, query and headers, and style.go their serialization. body.go and multipart.go have the body.
package request

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/rawjson"
)

// A Request is the parts of an HTTP request that depend on the input.
type Request struct {
	Path    string // percent-encoded
	Query   []Pair
	Cookies []Pair
	Header  http.Header
	Body    []byte
}

// A Pair is a query parameter, a cookie or a field of a form. Both parts are percent-encoded.
type Pair struct{ Name, Value string }

// JoinPairs returns name=value for each pair, with separator between them.
func JoinPairs(pairs []Pair, separator string) string {
	parts := make([]string, len(pairs))
	for i, pair := range pairs {
		parts[i] = pair.Name + "=" + pair.Value
	}
	return strings.Join(parts, separator)
}

// Build serializes input, a compact JSON object.
func Build(plan *spec.Plan, input []byte) (*Request, error) {
	values := indexMembers(input)
	path, err := buildPath(plan, values)
	if err != nil {
		return nil, err
	}
	r := &Request{Path: path, Header: http.Header{}}
	if plan.Accept != "" {
		r.Header.Set("Accept", plan.Accept)
	}
	for _, p := range plan.Parameters {
		value := values[p.Key]
		if isAbsent(value) {
			continue
		}
		switch p.In {
		case spec.InQuery:
			r.Query = append(r.Query, formatPairs(p, value, selectEscape(p))...)
		case spec.InCookie:
			r.Cookies = append(r.Cookies, formatPairs(p, value, escapeCookie)...)
		case spec.InHeader:
			text := formatText(p, value, keepText)
			if !httpguts.ValidHeaderFieldValue(text) {
				return nil, fmt.Errorf("%s is sent as a header, and so cannot contain a line break or a control character", p.Key)
			}
			r.Header.Set(p.Name, text)
		}
	}
	if body := values[spec.BodyKey]; len(plan.Bodies) > 0 && body != nil {
		err = r.setBody(selectBody(plan.Bodies, rawjson.Text(values[spec.ContentTypeKey]), body), body)
	}
	return r, err
}

// BuildPath returns the Path of the request that Build returns.
func BuildPath(plan *spec.Plan, input []byte) (string, error) {
	return buildPath(plan, indexMembers(input))
}

func buildPath(plan *spec.Plan, values map[string][]byte) (string, error) {
	var path strings.Builder
	var segmentKey string // a parameter in the current segment
	segmentStart := 0
	checkSegment := func() error {
		// A server would remove such a segment, and so address another resource.
		if segment := path.String()[segmentStart:]; segmentKey != "" && (segment == "" || segment == "." || segment == "..") {
			return fmt.Errorf("%s is a path segment, and so cannot be %q", segmentKey, segment)
		}
		return nil
	}
	for rest := plan.Path; rest != ""; {
		p, length := findPathParameter(plan, rest)
		switch {
		case p != nil && isAbsent(values[p.Key]):
			return "", fmt.Errorf("%s is required", p.Key)
		case p != nil:
			path.WriteString(formatText(*p, values[p.Key], Escape))
			segmentKey = p.Key
		case rest[0] == '/':
			if err := checkSegment(); err != nil {
				return "", err
			}
			path.WriteByte('/')
			segmentStart = path.Len()
			segmentKey = ""
		case len(rest) > 2 && rest[0] == '%' && strings.Trim(rest[1:3], "0123456789abcdefABCDEF") == "":
			path.WriteByte('%')
		default:
			path.WriteString(escapeExcept(rest[:1], "!$&'()*+,;=:@"))
		}
		rest = rest[max(length, 1):]
	}
	return path.String(), checkSegment()
}

// findPathParameter returns the parameter whose variable template starts with, and the length of that variable.
func findPathParameter(plan *spec.Plan, template string) (*spec.Parameter, int) {
	if template[0] != '{' {
		return nil, 0
	}
	for i, p := range plan.Parameters {
		if p.In == spec.InPath && strings.HasPrefix(template, "{"+p.Name+"}") {
			return &plan.Parameters[i], len(p.Name) + len("{}")
		}
	}
	return nil, 0
}

func indexMembers(object []byte) map[string][]byte {
	values := map[string][]byte{}
	for key, value := range rawjson.Members(object) {
		values[string(key)] = value
	}
	return values
}

func isAbsent(value []byte) bool { return value == nil || string(value) == "null" }
