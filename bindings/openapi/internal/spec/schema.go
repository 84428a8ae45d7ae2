package spec

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxSchemaDepth = 64 // a deeper schema accepts any value

	maxInlinedLeafBytes   = 600      // a definition without references is inlined up to this size
	maxInlinedParentBytes = 8 << 10  // likewise for a member of allOf, so that the members' properties merge in a signature
	maxInliningBytes      = 64 << 10 // nothing is inlined into a fragment of this size

	maxInputDocLength  = 1000
	maxOutputDocLength = 160
	maxExampleBytes    = 60
)

// fileSchema is the schema of a binary body or a file in a form, without its closing brace.
// A Uint8Array arrives as an array of numbers, and a Buffer as an object with "data".
const fileSchema = `{"anyOf":[{"type":"string"},{"type":"array","x-codemode-bytes":true},{"type":"object","properties":{` +
	`"filename":{"type":"string"},"contentType":{"type":"string"},"text":{"type":"string"},"base64":{"type":"string"},` +
	`"data":{"type":"array","x-codemode-bytes":true}},"additionalProperties":{}}]`

// A usage is where a schema applies.
type usage int

const (
	inRequest usage = iota
	inMultipart
	inResponse
)

// A variant selects one conversion of a schema.
type variant struct {
	usage      usage
	documented bool // with descriptions
}

// A fragment is a converted schema, whose references have the form #/$defs/NAME.
type fragment struct {
	json       []byte
	references []*definition
	err        error // the first reference that is broken, and so accepts any value
}

// A schemaWriter converts a schema of any OpenAPI version to JSON Schema.
//
// The result accepts at least what the API accepts, since a validation error stops a call. So oneOf becomes anyOf
// (many documents have alternatives that overlap), and keywords such as not and if are left to the API.
type schemaWriter struct {
	*reader
	variant
	fragment
	inlining []*byte // the definitions that are being inlined
}

// A schemaContext is what a schema inherits from its position.
type schemaContext struct {
	depth       int
	description string          // replaces the schema's own
	inlineBytes int             // a definition up to this size is inlined even if it has references
	exempt      map[string]bool // properties that an enclosing allOf exempts from "required"
}

func (r *reader) convertSchema(schema node, v variant) *fragment {
	w := schemaWriter{reader: r, variant: v}
	w.writeSchema(schema, schemaContext{})
	r.convertedBytes += len(schema.data)
	return &w.fragment
}

func (w *schemaWriter) writeText(text string) { w.json = append(w.json, text...) }

// writeKey starts a member of the object that is being written.
func (w *schemaWriter) writeKey(name string) {
	if w.json[len(w.json)-1] != '{' {
		w.writeText(",")
	}
	w.json = append(rawjson.AppendQuoted(w.json, name), ':')
}

func (w *schemaWriter) writeMember(name string, value []byte) {
	w.writeKey(name)
	w.json = append(w.json, value...)
}

func (w *schemaWriter) writeSchema(schema node, context schemaContext) {
	switch {
	case string(schema.data) == "false":
		w.writeText("false")
		return
	case !schema.isObject() || context.depth > maxSchemaDepth:
		w.writeText("{}")
		return
	}
	context.description = cmp.Or(context.description, schema.getText("description"))
	if w.usage == inMultipart && isBinarySchema(schema) {
		w.writeText(fileSchema)
		w.finishSchema(context.description)
		return
	}
	reference := schema.getText("$ref")
	var target node
	if reference != "" {
		var err error
		target, err = w.lookUp(reference, schema.file)
		w.err = cmp.Or(w.err, err)
	}
	if target.exists() && w.canInline(schema, target, context) {
		w.convertedBytes += len(target.data)
		w.inlining = append(w.inlining, &target.data[0])
		context.depth++
		w.writeSchema(target, context)
		w.inlining = w.inlining[:len(w.inlining)-1]
		return
	}
	w.writeText("{")
	if target.exists() {
		definition := w.getOrCreateDefinition(reference, target)
		w.references = append(w.references, definition)
		w.writeMember("$ref", []byte(`"#/$defs/`+definition.name+`"`))
	}
	w.writeKeywords(schema, context)
	w.finishSchema(context.description)
}

// canInline reports whether target can replace schema, which refers to it.
func (w *schemaWriter) canInline(schema, target node, context schemaContext) bool {
	if len(target.data) > max(context.inlineBytes, maxInlinedLeafBytes) || len(w.json) > maxInliningBytes || slices.Contains(w.inlining, &target.data[0]) {
		return false
	}
	for key := range schema.members() {
		if key != "$ref" && key != "description" {
			return false
		}
	}
	return context.inlineBytes > 0 || !bytes.Contains(target.data, []byte(`"$ref"`))
}

func (w *schemaWriter) finishSchema(description string) {
	if w.documented && description != "" {
		limit := maxInputDocLength
		if w.usage == inResponse {
			limit = maxOutputDocLength
		}
		w.writeKey("description")
		w.json = rawjson.AppendQuoted(w.json, typescript.FormatLine(description, limit))
	}
	w.writeText("}")
}

func (w *schemaWriter) writeKeywords(schema node, context schemaContext) {
	child := schemaContext{depth: context.depth + 1}
	sibling := schemaContext{depth: context.depth + 1, exempt: context.exempt}
	written := make([]string, 0, 8)
	for keyword, value := range schema.members() {
		keyword = normalizeKeyword(keyword)
		if slices.Contains(written, keyword) {
			continue
		}
		lengthBefore := len(w.json)
		switch keyword {
		case "properties", "patternProperties":
			w.writeProperties(keyword, value, child)
		case "items", "prefixItems", "additionalProperties":
			w.writeSubschemas(keyword, value, child)
		case "anyOf":
			w.writeSubschemas(keyword, value, sibling)
		case "allOf":
			w.writeAllOf(schema, value, sibling)
		case "required":
			w.writeRequired(schema, value, context.exempt)
		default:
			w.writeSimpleKeyword(keyword, value.data)
		}
		if len(w.json) > lengthBefore {
			written = append(written, keyword)
		}
	}
}

func normalizeKeyword(keyword string) string {
	switch keyword {
	case "oneOf":
		return "anyOf"
	case "x-nullable":
		return "nullable"
	}
	return keyword
}

// writeSimpleKeyword writes a keyword that has no subschema, if the variant needs it.
func (w *schemaWriter) writeSimpleKeyword(keyword string, value []byte) {
	isRequest := w.usage != inResponse
	isNeeded := false
	switch keyword {
	case "type":
		isNeeded = string(value) != `"file"`
	case "enum", "const":
		isNeeded = true
	case "nullable":
		isNeeded = string(value) == "true"
	case "format", "deprecated":
		isNeeded = w.documented
	case "default", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
		isNeeded = isRequest
	case "example":
		if isRequest && w.documented && value[0] == '"' && len(value) <= maxExampleBytes {
			w.writeMember("examples", slices.Concat([]byte("["), value, []byte("]")))
		}
	}
	if isNeeded {
		w.writeMember(keyword, value)
	}
}

func (w *schemaWriter) writeProperties(keyword string, properties node, context schemaContext) {
	w.writeKey(keyword)
	w.writeText("{")
	for name, property := range properties.members() {
		w.writeKey(name)
		w.writeSchema(property, context)
	}
	w.writeText("}")
}

// writeSubschemas writes a keyword whose value is a schema or an array of schemas.
func (w *schemaWriter) writeSubschemas(keyword string, value node, context schemaContext) {
	w.writeKey(keyword)
	if !value.isArray() {
		w.writeSchema(value, context)
		return
	}
	w.writeText("[")
	for element := range value.elements() {
		if w.json[len(w.json)-1] != '[' {
			w.writeText(",")
		}
		w.writeSchema(element, context)
	}
	w.writeText("]")
}

func (w *schemaWriter) writeAllOf(schema, members node, context schemaContext) {
	if len(slices.Collect(members.elements())) > 1 {
		context.inlineBytes = maxInlinedParentBytes
		context.exempt = w.findExemptProperties(schema, context.exempt)
	}
	w.writeSubschemas("allOf", members, context)
}

func (w *schemaWriter) writeRequired(schema, required node, inherited map[string]bool) {
	names := listTexts(required)
	if names == nil {
		return
	}
	exempt := w.findExemptProperties(schema, inherited)
	names = slices.DeleteFunc(names, func(name string) bool { return exempt[name] })
	if len(names) > 0 {
		w.writeMember("required", rawjson.Strings(names))
	}
}

// findExemptProperties adds to inherited the properties that "required" does not apply to: readOnly ones in a request,
// and writeOnly ones in a response.
func (w *schemaWriter) findExemptProperties(schema node, inherited map[string]bool) map[string]bool {
	keyword := "readOnly"
	if w.usage == inResponse {
		keyword = "writeOnly"
	}
	exempt := map[string]bool{}
	for name := range inherited {
		exempt[name] = true
	}
	for name, property := range w.listProperties(schema) {
		if property.isTrue(keyword) || w.hasKeywordInTarget(property, keyword) {
			exempt[name] = true
		}
	}
	return exempt
}

// hasKeywordInTarget reports whether the schema that property refers to, directly or through allOf, sets keyword to true.
func (r *reader) hasKeywordInTarget(property node, keyword string) bool {
	for _, member := range append(slices.Collect(property.get("allOf").elements()), property) {
		if reference := member.getText("$ref"); reference != "" {
			target, _ := r.lookUp(reference, member.file)
			if string(r.getIndexed(target, keyword).data) == "true" {
				return true
			}
		}
	}
	return false
}

// isBinarySchema reports whether schema describes raw bytes, in the notation of any version.
func isBinarySchema(schema node) bool {
	return schema.getText("type") == "file" || schema.getText("format") == "binary" && schema.getText("type") != "array" ||
		schema.get("contentMediaType").exists() && !schema.get("contentEncoding").exists()
}
