package savedscript

import "slices"

// FindDeclaredInput returns the JSON Schema of the input type that code declares, or nil if it declares none,
// and whether the input may be omitted. Unlike a tool's schema, it is never inferred from usage.
func FindDeclaredInput(code string) (inputSchema []byte, optional bool) {
	o := newOutline(code)
	p, takesParameter := o.readFirstParameter()
	candidates := p.types
	optional = p.optional
	if !takesParameter {
		var isGlobal bool
		isGlobal, optional = o.findGlobalInputUse()
		if !isGlobal {
			return nil, false
		}
		if o.globalInputType != nil {
			candidates = append(candidates, o.globalInputType.readType())
		}
	}
	if o.countIdentifier("Input") <= 1 && (takesParameter || !o.hasFunctions && !o.isEntryUnknown) { // otherwise Input may be a helper's parameter type
		candidates = append(candidates, o.resolveType("Input"))
	}
	for _, s := range candidates {
		if s.kind == "object" || s.anyOf != nil {
			optional = optional || s.optional || slices.ContainsFunc(s.anyOf, func(member schema) bool { return member.kind == "null" })
			return s.encodeJSON(o.resolved), optional
		} else if !s.isAny() {
			break
		}
	}
	return nil, false
}

func (o *outline) countIdentifier(name string) (n int) {
	for _, t := range o.tokens {
		if t.kind == identifierToken && t.text == name {
			n++
		}
	}
	return n
}

// findGlobalInputUse reports whether the script reads the global input, and whether it tests input for presence.
func (o *outline) findGlobalInputUse() (used, tested bool) {
	for i := 1; i+1 < len(o.tokens); i++ {
		before := o.tokens[i-1].text
		after := o.tokens[i+1].text
		if o.tokens[i].text != "input" || before == "." {
			continue
		} else if slices.Contains([]string{"const", "let", "var"}, before) && (i < 2 || o.tokens[i-2].text != "declare") && after != ":" {
			return false, false
		}
		used = true
		// Each character of an operator is a token. A ! without a following = is a non-null assertion, not a test.
		tested = tested || slices.Contains([]string{"?", "|", "&", "="}, after) || after == "!" && o.tokens[i+2].text == "=" ||
			after != "." && (before == "!" || before == "typeof") || after == ")" && i > 1 && o.tokens[i-2].text == "if"
	}
	return used, tested
}
