package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/internal/fuzzy"
)

// The locations of a parameter.
const (
	InPath   = "path"
	InQuery  = "query"
	InHeader = "header"
	InCookie = "cookie"

	inBody     = "body"     // Swagger 2.0
	inFormData = "formData" // Swagger 2.0
)

// The styles of a parameter.
const (
	Simple         = "simple"
	Label          = "label"
	Matrix         = "matrix"
	Form           = "form"
	SpaceDelimited = "spaceDelimited"
	PipeDelimited  = "pipeDelimited"
	TabDelimited   = "tabDelimited" // Swagger 2.0's tsv
	DeepObject     = "deepObject"
)

// minTokenOperations is the number of operations from which findTokenParameter applies.
const minTokenOperations = 10

// GetVariablePattern returns the pattern of a variable in a path template or a server URL.
var GetVariablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })

// A declaredParameter is a parameter as the document has it.
type declaredParameter struct {
	node
	name, in string
}

// listParameters returns the parameters of an operation, followed by those of its path item that it does not override.
func (r *reader) listParameters(operation *declaredOperation) (parameters []declaredParameter, _ error) {
	seen := map[[2]string]bool{}
	for _, list := range []node{operation.get("parameters"), operation.item.get("parameters")} {
		if list.exists() && !list.isArray() {
			return nil, errors.New(`"parameters" is not an array`)
		}
		for reference := range list.elements() {
			resolved, err := r.resolveObject(reference)
			if err != nil {
				return nil, fmt.Errorf("a parameter is invalid: %w", err)
			}
			r.convertedBytes += len(resolved.data)
			p := declaredParameter{resolved, resolved.getText("name"), resolved.getText("in")}
			identity := [2]string{p.in, p.name}
			if p.in == InHeader {
				identity[1] = strings.ToLower(p.name)
			}
			if !seen[identity] {
				seen[identity] = true
				parameters = append(parameters, p)
			}
		}
	}
	return parameters, nil
}

// getSchema returns the schema of p. In Swagger 2.0 the parameter itself has the schema's keywords.
func (p declaredParameter) getSchema() node {
	for _, mediaType := range p.get("content").members() {
		return mediaType.get("schema")
	}
	if schema := p.get("schema"); schema.exists() {
		return schema
	}
	return p.node
}

// addParameters adds the parameters to the plan and the input. Path parameters are first, and so keep their names.
func (o *operationReader) addParameters(parameters []declaredParameter) error {
	var ordered []declaredParameter
	declaredInPath := map[string]node{}
	for _, p := range parameters {
		if p.in == InPath {
			declaredInPath[p.name] = p.node
		}
	}
	isAdded := map[string]bool{}
	for _, variable := range GetVariablePattern().FindAllString(o.plan.Path, -1) {
		// A variable that the document does not declare accepts any value.
		name := variable[1 : len(variable)-1]
		if !isAdded[name] {
			isAdded[name] = true
			ordered = append(ordered, declaredParameter{declaredInPath[name], name, InPath})
		}
	}
	names := map[string]bool{}
	for _, p := range parameters {
		names[p.name] = true
		isBody := o.isSwagger && (p.in == inBody || p.in == inFormData)
		if p.in != InPath && !isBody && !o.isSupplied(p) {
			ordered = append(ordered, p)
		}
	}
	for _, p := range ordered {
		parameter, err := o.convertParameter(p)
		if err != nil {
			return err
		}
		parameter.Key = p.name
		for o.keys[parameter.Key] || parameter.Key != p.name && names[parameter.Key] {
			parameter.Key = p.in + "_" + parameter.Key
		}
		o.plan.Parameters = append(o.plan.Parameters, parameter)
		o.startProperty(parameter.Key, p.in == InPath || p.isTrue("required"))
		o.input.writeSchema(p.getSchema(), schemaContext{description: p.getText("description")})
	}
	return nil
}

func (r *reader) convertParameter(p declaredParameter) (Parameter, error) {
	parameter := Parameter{Name: p.name, In: p.in, AllowReserved: p.isTrue("allowReserved")}
	defaultStyle := Form
	switch {
	case p.name == "":
		return Parameter{}, errors.New("a parameter has no name")
	case (p.in == InHeader || p.in == InCookie) && !httpguts.ValidHeaderFieldName(p.name):
		return Parameter{}, fmt.Errorf("%.80q is not a valid %s name", p.name, p.in)
	case p.in == InPath || p.in == InHeader:
		defaultStyle = Simple
	case p.in != InQuery && p.in != InCookie && (p.in != inFormData || !r.isSwagger):
		return Parameter{}, fmt.Errorf("the parameter %.80q has the unknown location %.20q", p.name, p.in)
	}
	for contentType := range p.get("content").members() {
		parameter.ContentType = contentType
	}
	if r.isSwagger {
		parameter.Style, parameter.Explode = convertCollectionFormat(p.getText("collectionFormat"), defaultStyle)
		return parameter, nil
	}
	parameter.Style, parameter.Explode = readStyle(p.node, defaultStyle)
	if !slices.Contains([]string{Simple, Label, Matrix, Form, SpaceDelimited, PipeDelimited, DeepObject}, parameter.Style) {
		return Parameter{}, fmt.Errorf("the parameter %.80q has the unknown style %.20q", p.name, parameter.Style)
	}
	return parameter, nil
}

// readStyle reads a parameter or an encoding object of OpenAPI 3.
func readStyle(object node, defaultStyle string) (style string, explode bool) {
	style = cmp.Or(object.getText("style"), defaultStyle)
	if object.get("explode").exists() {
		return style, object.isTrue("explode")
	}
	return style, style == Form
}

func convertCollectionFormat(format, defaultStyle string) (style string, explode bool) {
	switch format {
	case "ssv":
		return SpaceDelimited, false
	case "pipes":
		return PipeDelimited, false
	case "tsv":
		return TabDelimited, false
	}
	return defaultStyle, format == "multi"
}

// isSupplied reports whether the value of p comes from the configuration or the HTTP client, and never from a script.
func (r *reader) isSupplied(p declaredParameter) bool {
	isSameName := func(name string) bool { return strings.EqualFold(name, p.name) }
	if p.in == InHeader && (isReservedHeader(p.name) || slices.ContainsFunc(r.options.Headers, isSameName)) {
		return true
	}
	for _, name := range r.options.Schemes {
		if scheme := r.api.Schemes[name]; scheme.In == p.in && isSameName(scheme.Name) {
			return true
		}
	}
	return p.name == r.tokenParameter && p.name != "" && p.in != inBody
}

// isReservedHeader reports whether a header routes or frames a request.
func isReservedHeader(name string) bool {
	switch strings.ToLower(name) {
	case "host", "content-length", "content-type", "transfer-encoding", "connection", "upgrade", "te", "trailer", "expect",
		"accept-encoding", "proxy-authorization", "cookie":
		return true
	}
	return false
}

// findTokenParameter returns the name of a parameter that duplicates the configured credential, or "". Some documents,
// such as Slack's, declare the access token as a required parameter of most operations, which a script cannot supply.
func (r *reader) findTokenParameter(operations []*declaredOperation) string {
	hasAuthorization := slices.ContainsFunc(r.options.Headers, func(name string) bool { return strings.EqualFold(name, "Authorization") })
	if len(operations) < minTokenOperations || !hasAuthorization && len(r.options.Schemes) == 0 {
		return ""
	}
	counts := map[string]int{}
	for _, operation := range operations {
		parameters, _ := r.listParameters(operation) // addOperation reports the error.
		for _, p := range parameters {
			if p.in != InPath && slices.Contains([]string{"token", "accesstoken", "authtoken", "oauthtoken"}, fuzzy.Fold(p.name)) {
				counts[p.name]++
			}
			if counts[p.name] > len(operations)/2 {
				return p.name
			}
		}
	}
	return ""
}
