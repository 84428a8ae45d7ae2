package savedscript

import "strconv"

// readDeclaration reads what follows the name of an interface, a type alias or an enum.
func (r tokenReader) readDeclaration(keyword string) schema {
	r.typeParameterNames = r.readTypeParameters()
	switch keyword {
	case "enum":
		return r.readEnum()
	case "type":
		r.accept("=")
		s := r.readType()
		if r.is(";", "") || r.peek(0).startsLine {
			return s
		}
		return schema{}
	}
	result := schema{kind: "object"}
	for r.accept("extends", ",") {
		result = newIntersection(result, r.readPostfixType())
	}
	if r.is("{") && r.peek(1).text != "}" {
		result = newIntersection(result, r.readObjectType())
	}
	return result
}

func (r *tokenReader) readEnum() (s schema) {
	for nextValue := 0; r.accept("{", ",") && !r.is("}"); nextValue++ {
		value := strconv.Itoa(nextValue)
		r.next()
		if r.accept("=") {
			value = r.readLiteral()
			nextValue, _ = strconv.Atoi(value)
		}
		if value == "" || !r.is(",", "}") {
			return schema{}
		}
		s.enum = append(s.enum, value)
	}
	return s
}

// readObjectPattern reads the property names and default values of a destructuring pattern.
func (r *tokenReader) readObjectPattern() (s schema) {
	inner := *r
	r.skipBalanced()
	var fields []field
	for inner.next(); !inner.is("}", ")", "]", ""); inner.accept(",") {
		if inner.is("...", "[") {
			s.elements = &schema{}
			inner.skipTo(",")
			continue
		}
		f := field{name: inner.peek(0).unquote(), schema: schema{optional: true}}
		inner.skipTo(",", "=")
		if inner.accept("=") {
			f.defaultJSON = inner.readLiteral()
			if !inner.is(",", "}") {
				f.defaultJSON = ""
			}
			inner.skipTo(",")
		}
		fields = append(fields, f)
	}
	return s.withFields(fields...)
}
