package savedscript

import (
	"cmp"
	"slices"
	"strings"
)

// An outline is what a script declares at its top level.
type outline struct {
	tokenReader
	entry           *entryFunction // nil if there is none, or if isEntryUnknown
	isEntryUnknown  bool           // the script exceeds the parsing limits or does not parse
	hasFunctions    bool
	globalInputType *tokenReader // positioned at the declared type of the global input
	destructured    schema       // the properties destructured from the global input
}

func newOutline(code string) *outline {
	o := &outline{tokenReader: tokenReader{typeScope: newTypeScope(), tokens: tokenize(code)}}
	o.readDeclarations()
	o.readEntry(code)
	return o
}

// describeScript returns a script's description and the JSON Schema of its input.
func describeScript(code string) (description string, inputSchema []byte) {
	o := newOutline(code)
	for _, comment := range append(slices.Clip(o.tokens[0].comments), o.entryComment()) {
		description = cmp.Or(description, extractDescription(comment))
	}
	input := o.inferInputSchema()
	return description, input.encodeJSON(o.resolved)
}

func (o *outline) entryComment() string {
	if o.entry == nil {
		return ""
	}
	return o.entry.comment
}

// extractDescription returns the text of comment without JSDoc tags and tool directives.
func extractDescription(comment string) string {
	lines := slices.DeleteFunc(strings.Split(comment, "\n"), func(line string) bool {
		return slices.ContainsFunc([]string{"@ts-", "<reference", "eslint", "prettier-", "biome-", "deno-", "SPDX-"}, func(directive string) bool {
			return strings.HasPrefix(line, directive)
		})
	})
	text, tags := splitTags(strings.Join(lines, "\n"))
	if strings.HasPrefix(text, "Copyright") {
		return ""
	}
	for _, tag := range tags {
		if name, rest, _ := strings.Cut(tag, " "); name == "description" || name == "file" || name == "fileoverview" {
			text = cmp.Or(text, rest)
		}
	}
	return text
}

func (o *outline) readDeclarations() {
	for ; ; o.skipBalanced() {
		t := o.peek(0)
		for _, comment := range t.comments {
			o.declareTypedefs(comment)
		}
		name := o.peek(1)
		lookahead := o.tokenReader
		lookahead.index += 2
		switch t.text {
		case "":
			return
		case "interface", "type", "enum":
			if isDeclaration := lookahead.is("=", "<") || t.text != "type" && lookahead.is("{", "extends"); name.kind == identifierToken && isDeclaration {
				o.declared[name.text] = append(o.declared[name.text], func() schema { return lookahead.readDeclaration(t.text) })
			}
		case "const", "let", "var":
			o.readVariable()
		case "input":
			if name.text == "as" && o.peek(-1).text != "." {
				o.globalInputType = &lookahead
			}
		}
	}
}

func (o *outline) readVariable() {
	r := o.tokenReader
	r.next()
	name := r.peek(0).text
	pattern := r
	r.skipBalanced()
	annotated := r.accept(":")
	annotation := r
	if annotated {
		r.skipType()
	}
	assigned := r.accept("=")
	switch {
	case name == "input" && annotated && !assigned:
		o.globalInputType = &annotation
	case assigned && r.is("input") && r.peek(1).text != "." && r.peek(1).text != "[" && (r.peek(1).text != "?" || r.peek(2).text != "."):
		if annotated {
			o.globalInputType = &annotation
		}
		if name == "{" {
			o.destructured = pattern.readObjectPattern()
		}
	}
}

// A parameter is the first parameter of the entry function.
type parameter struct {
	types        []schema // from the type annotation, then from @param tags
	destructured schema   // the properties of its destructuring pattern
	optional     bool
}

func (o *outline) readFirstParameter() (p parameter, exists bool) {
	if o.entry == nil || o.entry.parameters.is(")") {
		return p, false
	}
	r := o.entry.parameters
	if r.is("{") {
		p.destructured = r.readObjectPattern()
	} else {
		r.skipBalanced()
	}
	p.optional = r.accept("?")
	if r.accept(":") {
		p.types = append(p.types, r.readType())
	}
	p.types = append(p.types, o.parseFirstParamTag(o.entry.comment))
	p.optional = p.optional || r.is("=")
	return p, true
}

func (o *outline) inferInputSchema() schema {
	p, takesParameter := o.readFirstParameter()
	candidates := p.types
	destructured := p.destructured // the parameter's pattern takes precedence
	if destructured.isAny() {
		destructured = o.destructured
	}
	if o.globalInputType != nil {
		candidates = append(candidates, o.globalInputType.readType())
	}
	candidates = append(candidates, o.resolveType("Input"))
	for _, comment := range o.tokens[0].comments {
		if comment != o.entryComment() && strings.Contains(comment, " input") {
			candidates = append(candidates, o.parseFirstParamTag(comment))
		}
	}
	for _, s := range append(candidates, destructured) {
		if s.anyOf != nil { // a tool's input is always an object
			s = newUnion(slices.DeleteFunc(slices.Clone(s.anyOf), func(member schema) bool { return member.kind == "null" }))
		}
		if s.kind == "object" || s.anyOf != nil {
			s.kind = "object"
			return withDefaults(s, destructured)
		}
	}
	if !takesParameter && !o.isEntryUnknown && !slices.ContainsFunc(o.tokens, func(t token) bool { return strings.Contains(t.text, "input") }) {
		return schema{kind: "object", fields: []field{}}
	}
	return schema{kind: "object", elements: &schema{}}
}

func withDefaults(s, destructured schema) schema {
	s.fields = slices.Clone(s.fields)
	for _, f := range destructured.fields {
		if i := s.fieldIndex(f.name); i >= 0 && f.defaultJSON != "" {
			s.fields[i].defaultJSON = f.defaultJSON
		}
	}
	return s
}
