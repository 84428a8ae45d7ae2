package savedscript

import (
	"maps"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// maxSchemaBytes is the output size after which subschemas are written as {}. Inlined type references can grow exponentially.
const maxSchemaBytes = 64 << 10

// A schema is a type in JSON Schema terms. The zero value allows any value. It is immutable once in use.
type schema struct {
	kind     string   // the keyword "type"
	enum     []string // as JSON
	fields   []field
	elements *schema // additionalProperties of an object, or items of an array
	tuple    []schema
	anyOf    []schema
	ref      string // the name of a recursive type
	optional bool   // it allows undefined
}

type field struct {
	name, description string
	defaultJSON       string // empty if there is no default
	schema
}

func (s schema) isAny() bool { return s.kind == "" && s.enum == nil && s.anyOf == nil && s.ref == "" }

func (s schema) fieldIndex(name string) int {
	return slices.IndexFunc(s.fields, func(f field) bool { return f.name == name })
}

// maxFields limits the number of fields described for one object.
const maxFields = 1000

// withFields returns a copy of s with fields added, replacing existing fields of the same name.
func (s schema) withFields(fields ...field) schema {
	s.kind = "object"
	s.fields = slices.Clone(s.fields)
	for _, f := range fields {
		if i := s.fieldIndex(f.name); i >= 0 {
			s.fields[i] = f
		} else if len(s.fields) < maxFields {
			s.fields = append(s.fields, f)
		}
	}
	return s
}

// newUndefinedSchema returns the type undefined, which only affects unions.
func newUndefinedSchema() schema { return schema{kind: "undefined", optional: true} }

func newUnion(members []schema) (result schema) {
	var kept []schema
	enumIndex := -1 // index in kept of the merged enum
	for _, member := range members {
		result.optional = result.optional || member.optional
		switch {
		case member.kind == "undefined":
		case member.enum != nil && enumIndex >= 0 && kept[enumIndex].isAny(): // the merged enum exceeded its size limit
		case member.enum != nil && enumIndex >= 0:
			kept[enumIndex].enum = append(kept[enumIndex].enum, member.enum...)
			if len(kept[enumIndex].enum) > maxSchemaBytes/8 {
				kept[enumIndex] = schema{}
			}
		case member.enum != nil:
			enumIndex = len(kept)
			kept = append(kept, schema{enum: slices.Clone(member.enum)})
		default:
			kept = append(kept, member)
		}
	}
	switch {
	case len(kept) == 0 || slices.ContainsFunc(kept, schema.isAny):
	case len(kept) == 1:
		kept[0].optional = result.optional
		return kept[0]
	default:
		result.anyOf = kept
	}
	return result
}

// newIntersection merges two objects. For other types it returns one operand, which is a superset of the intersection.
func newIntersection(a, b schema) schema {
	if b.kind == "object" && a.kind != "object" && (a.isAny() || a.anyOf != nil || a.ref != "") {
		a, b = b, a
	}
	switch {
	case a.kind == "object" && b.kind == "object":
		if a.elements == nil {
			a.elements = b.elements
		}
		return a.withFields(b.fields...)
	case a.kind == "object": // b may have fields that are unknown here
		a.elements = &schema{}
	case a.isAny():
		return b
	}
	return a
}

// A schemaWriter encodes a schema as JSON.
type schemaWriter struct {
	out             []byte
	referencedNames map[string]bool // targets of $ref, to be written in $defs
}

func (s schema) encodeJSON(named map[string]schema) []byte {
	w := schemaWriter{referencedNames: map[string]bool{}}
	w.writeSchema(field{schema: s})
	for written := map[string]bool{}; len(written) < len(w.referencedNames); {
		for _, name := range slices.Sorted(maps.Keys(w.referencedNames)) {
			if written[name] {
				continue
			} else if len(written) == 0 {
				w.out = append(w.out[:len(w.out)-1], `,"$defs":{`...)
			} else {
				w.out = w.out[:len(w.out)-2]
			}
			written[name] = true
			w.writeKey(name)
			w.writeSchema(field{schema: named[name]})
			w.out = append(w.out, "}}"...)
		}
	}
	return w.out
}

func (w *schemaWriter) writeKey(name string) {
	w.writeSeparator()
	w.out = append(rawjson.AppendQuoted(w.out, name), ':')
}

func (w *schemaWriter) writeSeparator() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *schemaWriter) writeString(key, text string) {
	if text != "" {
		w.writeKey(key)
		w.out = rawjson.AppendQuoted(w.out, text)
	}
}

func (w *schemaWriter) writeRaw(key, json string) {
	if json != "" {
		w.writeKey(key)
		w.out = append(w.out, json...)
	}
}

func (w *schemaWriter) writeList(key string, schemas []schema) {
	if len(schemas) > 0 {
		w.writeRaw(key, "[")
		for _, s := range schemas {
			w.writeSeparator()
			w.writeSchema(field{schema: s})
		}
		w.out = append(w.out, ']')
	}
}

func (w *schemaWriter) writeSchema(f field) {
	w.out = append(w.out, '{')
	if len(w.out) < maxSchemaBytes && f.kind != "undefined" {
		w.writeConstraints(f.schema)
		w.writeString("description", f.description)
		w.writeRaw("default", f.defaultJSON)
	}
	w.out = append(w.out, '}')
}

func (w *schemaWriter) writeConstraints(s schema) {
	if s.ref != "" {
		w.referencedNames[s.ref] = true
		w.writeString("$ref", "#/$defs/"+s.ref)
	}
	w.writeString("type", s.kind)
	if s.enum != nil {
		w.writeRaw("enum", "["+strings.Join(s.enum, ",")+"]")
	}
	w.writeList("anyOf", s.anyOf)
	w.writeList("prefixItems", s.tuple)
	if s.fields != nil {
		var required []string
		w.writeRaw("properties", "{")
		for _, f := range s.fields {
			w.writeKey(f.name)
			w.writeSchema(f)
			if !f.optional {
				required = append(required, f.name)
			}
		}
		w.out = append(w.out, '}')
		if required != nil {
			w.writeRaw("required", string(rawjson.Strings(required)))
		}
	}
	if s.elements != nil {
		w.writeKey(map[string]string{"array": "items", "object": "additionalProperties"}[s.kind])
		w.writeSchema(field{schema: *s.elements})
	}
}
