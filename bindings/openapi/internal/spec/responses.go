package spec

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// binaryResultSchema is the schema of a response whose media type is neither JSON nor text.
const binaryResultSchema = `{"type":"object","properties":{"contentType":{"type":"string"},"base64":{"type":"string"}},"required":["contentType","base64"]}`

// A declaredResponse is the successful responses of an operation.
type declaredResponse struct {
	schema   node        // of the first one that has a body
	byStatus []mediaType // the preferred media type of each one that has a body
	isEmpty  bool        // the status is 204, which has no body
	err      error
}

// readResponse also sets the Accept header of the plan, and lets the input choose it if there are several media types.
func (o *operationReader) readResponse() (response declaredResponse) {
	var successes []node
	responses := o.get("responses")
	for status, reference := range responses.members() {
		if status == "204" {
			response.isEmpty = true
		} else if strings.HasPrefix(status, "2") {
			successes = append(successes, reference)
		}
	}
	if fallback := responses.get("default"); successes == nil && !response.isEmpty && fallback.exists() {
		successes = append(successes, fallback)
	}
	for _, reference := range successes {
		object, err := o.resolve(reference)
		response.err = cmp.Or(response.err, err)
		o.convertedBytes += len(object.data)
		mediaTypes := o.listMediaTypes(object.get("content"))
		if schema := object.get("schema"); o.isSwagger && schema.exists() {
			mediaTypes = o.listSwaggerTypes("produces", schema)
		}
		if len(mediaTypes) == 0 {
			continue
		}
		if response.byStatus == nil {
			response.schema = mediaTypes[0].schema
			o.addAccept(mediaTypes)
		}
		response.byStatus = append(response.byStatus, mediaTypes[0])
	}
	return response
}

func (o *operationReader) addAccept(mediaTypes []mediaType) {
	// Many documents list fewer media types than the API has, so the others stay acceptable.
	o.plan.Accept = mediaTypes[0].contentType + ", */*;q=0.1"
	isDeclared := slices.ContainsFunc(o.plan.Parameters, func(p Parameter) bool { return strings.EqualFold(p.Key, "accept") })
	if len(mediaTypes) == 1 || isDeclared || o.isSupplied(declaredParameter{name: "Accept", in: InHeader}) {
		return
	}
	o.plan.Parameters = append(o.plan.Parameters, Parameter{Key: "accept", Name: "Accept", In: InHeader, Style: Simple})
	o.startProperty("accept", false)
	o.input.json = fmt.Appendf(o.input.json, `{"enum":%s}`, rawjson.Strings(listContentTypes(mediaTypes)))
}

// buildOutputSchema returns the union of the bodies of response, or nil if the document describes none.
func (o *operationReader) buildOutputSchema(response declaredResponse) ([]byte, error) {
	union := fragment{err: response.err}
	var schemas [][]byte
	for _, m := range response.byStatus[:min(len(response.byStatus), maxMediaTypes)] {
		converted := o.convertResponseSchema(m)
		union.err = cmp.Or(union.err, converted.err)
		isDuplicate := slices.ContainsFunc(schemas, func(schema []byte) bool { return bytes.Equal(schema, converted.json) })
		if !isDuplicate && string(converted.json) != "{}" {
			schemas = append(schemas, converted.json)
			union.references = append(union.references, converted.references...)
		}
	}
	switch {
	case o.method == http.MethodHead || response.isEmpty && response.byStatus == nil:
		return []byte(`{"type":"null"}`), nil
	case schemas == nil:
		return nil, union.err
	case response.isEmpty:
		schemas = append(schemas, []byte(`{"type":"null"}`))
	}
	union.json = schemas[0]
	if len(schemas) > 1 {
		union.json = fmt.Appendf(nil, `{"anyOf":[%s]}`, bytes.Join(schemas, []byte(",")))
	}
	return o.bundle(&union, inResponse, outputBudget)
}

func (o *operationReader) convertResponseSchema(m mediaType) *fragment {
	switch {
	case m.encoding == JSON && !isBinarySchema(m.schema):
		converted := o.convertSchema(m.schema, variant{inResponse, true})
		if len(converted.json) > outputBudget.documentedBytes {
			return o.convertSchema(m.schema, variant{inResponse, false})
		}
		return converted
	case m.encoding == JSON || m.encoding == Binary || m.encoding == Multipart:
		// The media type of the actual response decides, and a download is often text.
		return &fragment{json: []byte(`{"anyOf":[` + binaryResultSchema + `,{"type":"string"}]}`)}
	}
	return &fragment{json: []byte(`{"type":"string"}`)}
}
