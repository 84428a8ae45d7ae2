package savedscript

import "slices"

// A typeScope holds a script's named types. Each is translated on first use.
type typeScope struct {
	declared  map[string][]func() schema // an interface may have several merged declarations
	resolved  map[string]schema
	resolving map[string]bool
	depth     int
}

func newTypeScope() *typeScope {
	return &typeScope{declared: map[string][]func() schema{}, resolved: map[string]schema{}, resolving: map[string]bool{}}
}

func (s *typeScope) resolveType(name string) schema {
	if s.resolving[name] {
		return schema{ref: name}
	} else if found, done := s.resolved[name]; done {
		return found
	}
	var result schema
	s.resolving[name] = true
	for i, translate := range s.declared[name] {
		part := translate()
		if i == 0 {
			result = part
		} else {
			result = newIntersection(result, part)
		}
	}
	delete(s.resolving, name)
	s.resolved[name] = result
	return result
}

// A tokenReader is a cursor over tokens. It does not advance past the EOF token.
type tokenReader struct {
	*typeScope
	tokens             []token
	index              int
	typeParameterNames map[string]bool // of the current declaration; they are unconstrained
}

func (r *tokenReader) peek(ahead int) token {
	return r.tokens[max(min(r.index+ahead, len(r.tokens)-1), 0)]
}

func (r *tokenReader) is(texts ...string) bool { return slices.Contains(texts, r.peek(0).text) }

func (r *tokenReader) next() token {
	t := r.peek(0)
	r.index = min(r.index+1, len(r.tokens)-1)
	return t
}

func (r *tokenReader) accept(texts ...string) bool {
	found := r.is(texts...)
	if found {
		r.next()
	}
	return found
}

// skipBalanced skips one token or, at an opening bracket, all tokens through the matching bracket.
func (r *tokenReader) skipBalanced() {
	for depth := 0; ; {
		if r.is("(", "[", "{") {
			depth++
		} else if r.is(")", "]", "}") {
			depth--
		}
		r.next()
		if depth <= 0 || r.is("") {
			return
		}
	}
}

// skipTo advances to one of texts, or to the closing bracket of the enclosing group.
func (r *tokenReader) skipTo(texts ...string) {
	for !r.is(texts...) && !r.is("", ")", "]", "}") {
		r.skipBalanced()
	}
}

// readTypeParameters reads a list in angle brackets, and returns the names that it declares.
func (r *tokenReader) readTypeParameters() map[string]bool {
	names := map[string]bool{}
	for depth := 0; r.is("<") || depth > 0 && !r.is(""); r.skipBalanced() {
		if r.is("<") {
			depth++
		} else if r.is(">") {
			depth--
		}
		if depth == 1 && r.is("<", ",") {
			names[r.peek(1).text] = true
		}
	}
	return names
}

// skipType skips a type without resolving its names, which may be declared later.
func (r *tokenReader) skipType() {
	unscoped := tokenReader{typeScope: newTypeScope(), tokens: r.tokens, index: r.index}
	unscoped.readType()
	r.index = unscoped.index
}
