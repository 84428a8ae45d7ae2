package savedscript

import (
	"cmp"
	"strings"
)

// readObjectType reads the members between braces.
func (r *tokenReader) readObjectType() schema {
	s := schema{kind: "object"}
	inner := *r
	r.skipBalanced()
	var fields []field
	for inner.next(); inner.index < r.index && !inner.is("}", ""); inner.accept(";", ",") {
		start := inner.peek(0)
		if next := inner.peek(1).text; next != ":" && next != "?" {
			inner.accept("readonly")
		}
		if inner.is("[") { // an index signature, or a mapped type
			s.elements = new(inner.readMember().schema)
			continue
		}
		f := inner.readMember()
		if f.name != "" {
			trailingComment := cmp.Or(inner.peek(-1).trailingComment, inner.peek(0).trailingCommentIf(";", ","))
			f.description, f.defaultJSON = parseMemberComment(start.comments, trailingComment)
			fields = append(fields, f)
		}
	}
	if len(fields) == 0 && s.elements == nil {
		return schema{} // {} allows any value
	}
	return s.withFields(fields...)
}

func (t token) trailingCommentIf(texts ...string) string {
	for _, text := range texts {
		if t.text == text {
			return t.trailingComment
		}
	}
	return ""
}

// readMember reads one member, and always consumes at least one token. For a method, f.name is empty.
func (r *tokenReader) readMember() (f field) {
	if r.peek(0).kind != punctuationToken {
		f.name = r.peek(0).unquote()
	}
	r.skipBalanced()
	optional := r.accept("?")
	if r.is("(", "<") {
		r.readTypeParameters()
		r.skipBalanced()
		f.name = ""
	}
	if r.accept(":") {
		f.schema = r.readType()
	}
	if !r.is(";", ",", "}") && !r.peek(0).startsLine { // unsupported syntax: make the field optional and unconstrained
		r.skipTo(";", ",")
		f = field{name: f.name, schema: schema{optional: true}}
	}
	f.optional = f.optional || optional
	return f
}

func parseMemberComment(comments []string, trailingComment string) (description, defaultJSON string) {
	if len(comments) > 0 {
		trailingComment = comments[len(comments)-1]
	}
	description, tags := splitTags(trailingComment)
	for _, tag := range tags {
		if name, value, _ := strings.Cut(tag, " "); name == "default" || name == "defaultValue" {
			defaultJSON = parseLiteral(value)
		}
	}
	return description, defaultJSON
}

// parseLiteral returns text as JSON if it is a single literal, or else "".
func parseLiteral(text string) string {
	r := tokenReader{tokens: tokenize(text)}
	json := r.readLiteral()
	if r.is("") {
		return json
	}
	return ""
}
