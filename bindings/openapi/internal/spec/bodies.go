package spec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
)

// JSONPatchType is the media type of a JSON Patch, which is an array whatever schema the document gives it.
const JSONPatchType = "application/json-patch+json"

// A declaredBody is the request body of an operation.
type declaredBody struct {
	alternatives []mediaType
	description  string
	isRequired   bool
	formFields   []Parameter // of Swagger 2.0
}

func (o *operationReader) readBody(parameters []declaredParameter) (declaredBody, error) {
	if o.isSwagger {
		return o.readSwaggerBody(parameters)
	}
	reference := o.get("requestBody")
	if !reference.exists() {
		return declaredBody{}, nil
	}
	object, err := o.resolveObject(reference)
	if err != nil {
		return declaredBody{}, fmt.Errorf("requestBody is invalid: %w", err)
	}
	o.convertedBytes += len(object.data)
	body := declaredBody{alternatives: o.listMediaTypes(object.get("content")), description: object.getText("description"), isRequired: object.isTrue("required")}
	if !body.isRequired {
		// Some generators give every operation a body, with a schema that allows no property.
		body.alternatives = slices.DeleteFunc(body.alternatives, func(m mediaType) bool {
			return string(m.schema.get("properties").data) == "{}" && string(m.schema.get("additionalProperties").data) == "false"
		})
	}
	return body, nil
}

// readSwaggerBody reads the body parameter, or else joins the formData parameters into an object schema.
func (o *operationReader) readSwaggerBody(parameters []declaredParameter) (body declaredBody, _ error) {
	var properties [][]byte
	var required []string
	hasFile := false
	for _, p := range parameters {
		if p.in == inBody {
			return declaredBody{alternatives: o.listSwaggerTypes("consumes", p.get("schema")), description: p.getText("description"), isRequired: p.isTrue("required")}, nil
		}
		if p.in != inFormData || o.isSupplied(p) {
			continue
		}
		field, err := o.convertParameter(p)
		if err != nil {
			return declaredBody{}, err
		}
		field.IsFile = o.isFileProperty(p.node)
		hasFile = hasFile || field.IsFile
		body.formFields = append(body.formFields, field)
		properties = append(properties, slices.Concat(rawjson.AppendQuoted(nil, p.name), []byte(":"), p.getSchema().data))
		if p.isTrue("required") {
			required = append(required, p.name)
		}
	}
	if properties == nil {
		return body, nil
	}
	schema := fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, bytes.Join(properties, []byte(",")), rawjson.Strings(required))
	consumes := listContentTypes(o.listSwaggerTypes("consumes", node{}))
	contentType := "application/x-www-form-urlencoded"
	if hasFile || slices.Contains(consumes, "multipart/form-data") && !slices.Contains(consumes, contentType) {
		contentType = "multipart/form-data"
	}
	body.alternatives = []mediaType{o.newMediaType(contentType, node{schema, o.file})}
	body.isRequired = required != nil
	return body, nil
}

// addBody adds the body to the plan and the input. Its schema is the union of those of its media types.
func (o *operationReader) addBody(body declaredBody) {
	var schemas [][]byte
	for _, m := range body.alternatives {
		planned := Body{ContentType: m.contentType, Encoding: m.encoding, Fields: body.formFields}
		if !o.isSwagger && (m.encoding == URLEncoded || m.encoding == Multipart) {
			planned.Fields = o.listFormFields(m)
		}
		o.plan.Bodies = append(o.plan.Bodies, planned)

		converted := o.convertBodySchema(m, body.description)
		if !slices.ContainsFunc(schemas, func(schema []byte) bool { return bytes.Equal(schema, converted.json) }) {
			schemas = append(schemas, converted.json)
			o.input.references = append(o.input.references, converted.references...)
			o.input.err = cmp.Or(o.input.err, converted.err)
		}
	}
	if schemas == nil {
		return
	}
	o.startProperty(BodyKey, body.isRequired)
	if len(schemas) == 1 {
		o.input.json = append(o.input.json, schemas[0]...)
	} else {
		o.input.json = fmt.Appendf(o.input.json, `{"anyOf":[%s]}`, bytes.Join(schemas, []byte(",")))
	}
	if len(body.alternatives) > 1 {
		o.startProperty(ContentTypeKey, false)
		o.input.json = fmt.Appendf(o.input.json, `{"enum":%s}`, rawjson.Strings(listContentTypes(body.alternatives)))
	}
}

func (o *operationReader) convertBodySchema(m mediaType, description string) *fragment {
	w := schemaWriter{reader: o.reader, variant: variant{inRequest, true}}
	resolved := o.resolveOrAbsent(m.schema)
	switch {
	case m.encoding == Binary || m.encoding != JSON && isBinarySchema(resolved):
		w.writeText(fileSchema)
		w.finishSchema(joinSentences(m.contentType, description))
	case m.encoding == Text:
		w.writeText(`{"type":"string"`)
		w.finishSchema(joinSentences(m.contentType, description))
	case m.encoding == JSONLines:
		w.writeText(`{"type":["string","array"]`)
		w.finishSchema(joinSentences(m.contentType, description))
	case m.contentType == JSONPatchType && resolved.getText("type") == "object" && !resolved.get("properties").exists():
		w.writeText(`{"type":"array"}`)
	default:
		if m.encoding == Multipart {
			w.usage = inMultipart
		}
		w.writeSchema(m.schema, schemaContext{description: description})
	}
	return &w.fragment
}

// listFormFields returns the fields of a form that are files or have an encoding object.
func (r *reader) listFormFields(m mediaType) (fields []Parameter) {
	indexByName := map[string]int{}
	for name, encoding := range m.encodings.members() {
		field := Parameter{Name: name, AllowReserved: encoding.isTrue("allowReserved")}
		if encoding.get("style").exists() || encoding.get("explode").exists() {
			field.Style, field.Explode = readStyle(encoding, Form)
		} else {
			field.ContentType = encoding.getText("contentType")
		}
		indexByName[name] = len(fields)
		fields = append(fields, field)
	}
	if m.encoding != Multipart {
		return fields
	}
	for name, property := range r.listProperties(m.schema) {
		if !r.isFileProperty(property) {
			continue
		}
		if index, exists := indexByName[name]; exists {
			fields[index].IsFile = true
		} else {
			fields = append(fields, Parameter{Name: name, IsFile: true})
		}
	}
	return fields
}

// isFileProperty reports whether a field of a form is a file, an array of files, or an optional one of these.
func (r *reader) isFileProperty(property node) bool {
	property = r.resolveOrAbsent(property)
	candidates := []node{property}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		candidates = slices.AppendSeq(candidates, property.get(keyword).elements())
	}
	return slices.ContainsFunc(candidates, func(candidate node) bool {
		candidate = r.resolveOrAbsent(candidate)
		return isBinarySchema(candidate) || isBinarySchema(r.resolveOrAbsent(candidate.get("items")))
	})
}
