package savedscript

import (
	"github.com/codemode/codemode/internal/rawjson"
)

func (r *tokenReader) readType() schema {
	r.depth++
	if r.depth > maxNestingDepth {
		r.depth--
		r.skipTo(";")
		return schema{}
	}
	defer func() { r.depth-- }()
	var members []schema
	for r.accept("|"); len(members) == 0 || r.accept("|"); {
		r.accept("&")
		member := r.readPostfixType()
		for r.accept("&") {
			member = newIntersection(member, r.readPostfixType())
		}
		members = append(members, member)
	}
	if !r.peek(0).startsLine && r.accept("extends") { // a conditional type
		for r.readType(); r.accept("?"); r.readType() {
			r.readType()
			r.accept(":")
		}
		return schema{}
	}
	return newUnion(members)
}

func (r *tokenReader) readPostfixType() schema {
	hasTypeOperator := false
	for r.is("readonly", "keyof", "typeof", "infer", "unique", "new") {
		hasTypeOperator = r.next().text != "readonly" || hasTypeOperator
	}
	s := r.readPrimaryType()
	for nested := 0; r.is("[") && !r.peek(0).startsLine; r.skipBalanced() {
		nested++
		if r.peek(1).text == "]" && nested < maxNestingDepth {
			s = schema{kind: "array", elements: new(s)}
		} else {
			s = schema{}
		}
	}
	if hasTypeOperator {
		return schema{}
	}
	return s
}

func (r *tokenReader) readPrimaryType() schema {
	literal := r.readLiteral()
	if literal == "null" {
		return schema{kind: "null"}
	} else if literal != "" {
		return schema{enum: []string{literal}}
	}
	switch t := r.peek(0); {
	case t.kind == identifierToken:
		return r.readTypeReference()
	case r.is("{"):
		return r.readObjectType()
	case r.is("["):
		return r.readTupleType()
	case r.is("(", "<"):
		return r.readParenthesizedType()
	case t.kind == templateOrRegExpToken && t.text[0] == '`':
		r.next()
		return schema{kind: "string"}
	case r.is("?") && r.peek(1).kind == identifierToken: // JSDoc's nullable
		r.next()
		return newUnion([]schema{r.readPrimaryType(), {kind: "null"}})
	case t.kind == numberToken || r.is("*", "?"):
		r.next()
	}
	return schema{}
}

// readLiteral reads a literal and returns it as JSON. For any other token it consumes nothing and returns "".
func (r *tokenReader) readLiteral() (json string) {
	switch t := r.peek(0); {
	case t.kind == stringToken:
		json = string(rawjson.AppendQuoted(nil, t.unquote()))
	case r.is("true", "false", "null"):
		json = t.text
	case t.kind == numberToken:
		json = numberToJSON(t.text)
	case r.is("-") && r.peek(1).kind == numberToken:
		json = numberToJSON("-" + r.peek(1).text)
		if json != "" {
			r.next()
		}
	}
	if json != "" {
		r.next()
	}
	return json
}

func (r *tokenReader) readParenthesizedType() schema {
	r.readTypeParameters()
	inner := *r
	r.skipBalanced()
	if r.accept("=>") { // a function
		r.readType()
		return schema{}
	}
	inner.next()
	s := inner.readType()
	if inner.is(")") {
		return s
	}
	return schema{}
}

func (r *tokenReader) readTupleType() schema {
	inner := *r
	s := schema{kind: "array"}
	r.skipBalanced()
	for inner.next(); !inner.is("]"); {
		if inner.is("...") {
			return s // a rest element leaves the remaining items unconstrained
		} else if inner.peek(1).text == ":" || inner.peek(1).text == "?" && inner.peek(2).text == ":" {
			inner.skipTo(":")
			inner.next()
		}
		s.tuple = append(s.tuple, inner.readType())
		inner.accept("?")
		if !inner.accept(",") && !inner.is("]") {
			return schema{kind: "array"}
		}
	}
	return s
}

func (r *tokenReader) readTypeReference() schema {
	name := r.next().text
	for r.accept(".") && r.peek(0).kind == identifierToken { // JSDoc also writes Array.<T>
		name = "." + r.next().text
	}
	var arguments []schema
	if !r.peek(0).startsLine && r.accept("<") {
		for arguments = append(arguments, r.readType()); r.accept(","); {
			arguments = append(arguments, r.readType())
		}
		r.accept(">")
	}
	switch {
	case r.typeParameterNames[name]:
		return schema{}
	case r.declared[name] != nil:
		return r.resolveType(name)
	}
	return translateBuiltinType(name, append(arguments, schema{}, schema{}))
}

func translateBuiltinType(name string, arguments []schema) schema {
	first := arguments[0]
	second := arguments[1]
	switch name {
	case "string", "number", "boolean":
		return schema{kind: name}
	case "bigint":
		return schema{kind: "integer"}
	case "undefined", "void", "never":
		return newUndefinedSchema()
	case "Array", "ReadonlyArray":
		return schema{kind: "array", elements: &first}
	case "Readonly", "NonNullable":
		return first
	case "Record", "Object":
		if len(arguments) == 2 {
			return schema{}
		} else if first.enum == nil {
			return schema{kind: "object", elements: &second}
		}
		var fields []field
		for _, key := range first.enum {
			fields = append(fields, field{name: decodeKey(key), schema: second})
		}
		return schema{}.withFields(fields...)
	case "Partial", "Required", "Pick", "Omit":
		return applyUtilityType(name, first, second)
	}
	return schema{}
}

func decodeKey(json string) string {
	if json[0] != '"' {
		return json
	}
	return rawjson.Text([]byte(json))
}

func applyUtilityType(utilityName string, object, keys schema) schema {
	if object.kind != "object" || (utilityName == "Pick" || utilityName == "Omit") && keys.enum == nil {
		return schema{}
	}
	listed := map[string]bool{}
	for _, key := range keys.enum {
		listed[decodeKey(key)] = true
	}
	var fields []field
	for _, f := range object.fields {
		if utilityName == "Partial" || utilityName == "Required" {
			f.optional = utilityName == "Partial"
		} else if listed[f.name] != (utilityName == "Pick") {
			continue
		}
		fields = append(fields, f)
	}
	object.fields = fields
	return object
}
