package spec

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
)

// The properties of a tool's input that are not parameters.
const (
	BodyKey        = "body"
	ContentTypeKey = "contentType" // present if an operation accepts several media types
)

// A declaredOperation is an operation as the document has it.
type declaredOperation struct {
	node
	item         node // its path item
	method, path string
	name         string
	err          error
}

// An operationReader converts one operation.
type operationReader struct {
	*reader
	*declaredOperation
	plan     Plan
	input    schemaWriter // the members of the input's "properties"
	keys     map[string]bool
	required []string
}

// addOperation adds source to the API's operations, its problems, or both.
func (r *reader) addOperation(source *declaredOperation) {
	o := &operationReader{reader: r, declaredOperation: source, keys: map[string]bool{}}
	o.input = schemaWriter{reader: r, variant: variant{inRequest, true}}
	tool := catalog.Tool{Name: source.name, Endpoint: source.method + " " + source.path, Tags: listTexts(source.get("tags"))}
	problem := Problem{Name: tool.Name, Endpoint: tool.Endpoint, Tags: tool.Tags}
	parameters, err := o.readRequest()
	if err != nil {
		problem.Reason = err.Error()
		problem.Skipped = true
		r.api.Problems = append(r.api.Problems, problem)
		return
	}
	response := o.readResponse()

	var inputErr, outputErr error
	tool.InputSchema, inputErr = o.buildInputSchema()
	tool.OutputSchema, outputErr = o.buildOutputSchema(response)
	if err := cmp.Or(inputErr, outputErr); err != nil {
		problem.Reason = err.Error()
		r.api.Problems = append(r.api.Problems, problem)
	}
	tool.Title, tool.Description = o.buildDescription(o.describePaging(parameters, response.schema))
	o.setEffect(&tool)
	o.readSecurity()
	plan, _ := json.Marshal(&o.plan, jsontext.AllowInvalidUTF8(true)) // Plan has no field that can fail to marshal.
	server := cmp.Or(readServer(source.get("servers")), readServer(source.item.get("servers")))
	r.api.Operations = append(r.api.Operations, Operation{Tool: tool, Server: server, Plan: plan})
}

// readRequest fills in the plan and the input, and returns the operation's parameters.
func (o *operationReader) readRequest() ([]declaredParameter, error) {
	if o.err != nil {
		return nil, o.err
	}
	// Some documents append a fragment or a query to a path, to have several operations with one path and method.
	path, _, _ := strings.Cut(o.path, "#")
	path, query, _ := strings.Cut(path, "?")
	o.plan = Plan{Method: o.method, Path: "/" + strings.TrimPrefix(path, "/"), Query: query}
	parameters, err := o.listParameters(o.declaredOperation)
	if err != nil {
		return nil, err
	}
	body, err := o.readBody(parameters)
	if err != nil {
		return nil, err
	}
	o.input.writeText(`{"type":"object","properties":{`)
	o.keys[BodyKey] = len(body.alternatives) > 0
	o.keys[ContentTypeKey] = len(body.alternatives) > 1
	if err := o.addParameters(parameters); err != nil {
		return nil, err
	}
	o.addBody(body)
	return parameters, nil
}

// startProperty writes the key of a property of the input. The caller writes its schema.
func (o *operationReader) startProperty(key string, isRequired bool) {
	o.keys[key] = true
	o.input.writeKey(key)
	if isRequired {
		o.required = append(o.required, key)
	}
}

func (o *operationReader) buildInputSchema() ([]byte, error) {
	o.input.writeText("}")
	if len(o.required) > 0 {
		o.input.writeMember("required", rawjson.Strings(o.required))
	}
	// Another property would not be sent. It is usually a field that belongs in the body.
	o.input.writeText(`,"additionalProperties":false}`)
	usage := inRequest
	if slices.ContainsFunc(o.plan.Bodies, func(body Body) bool { return body.Encoding == Multipart }) {
		usage = inMultipart
	}
	return o.bundle(&o.input.fragment, usage, inputBudget)
}

func (o *operationReader) setEffect(tool *catalog.Tool) {
	tool.EffectOrigin = catalog.Declared
	tool.Idempotent = o.method != http.MethodPost && o.method != http.MethodPatch
	switch o.method {
	case http.MethodPut, http.MethodPatch, http.MethodDelete:
		tool.Effect = catalog.Destructive
	case http.MethodPost:
		// A generated name has the nouns of the path, which InferEffect could take for verbs.
		tool.Effect, tool.EffectOrigin = catalog.InferEffect(o.getText("operationId"), tool.Title)
	default:
		tool.Effect = catalog.ReadOnly
	}
}

func (o *operationReader) readSecurity() {
	requirements := o.get("security")
	if !requirements.exists() {
		requirements = o.getIndexed(o.root, "security")
	}
	for requirement := range requirements.elements() {
		var schemes []string
		for scheme := range requirement.members() {
			schemes = append(schemes, scheme)
		}
		if schemes != nil {
			o.plan.Security = append(o.plan.Security, schemes)
		}
	}
	o.plan.Anonymous = requirements.isArray() && o.plan.Security == nil
}
