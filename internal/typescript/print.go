package typescript

import (
	"slices"
	"strconv"
	"strings"
)

// A Style sets the level of detail of a printed type. Omitted parts are widened, never narrowed.
type Style struct {
	MaxDocLength int  // maximum length of each description; 0 omits descriptions
	IncludeNotes bool // whether defaults and constraints are written
	MaxDepth     int  // levels of nested objects that are printed; deeper objects are printed as "object"
	MaxMembers   int  // maximum number of fields of an object, or of members of a union
}

const (
	unlimited  = 1 << 20
	maxNesting = 64 // well below the recursion limit of the TypeScript compiler
)

// Styles lists the styles from the most detailed to the least.
var Styles = [...]Style{
	{unlimited, true, 24, unlimited}, {240, true, 8, 200}, {120, true, 5, 60}, {60, true, 3, 40}, {0, true, 4, 40},
	{0, false, 4, 40}, {0, false, 2, 24}, {0, false, 1, 24}, {0, false, 1, 12}, {0, false, 1, 8},
	{0, false, 1, 5}, {0, false, 1, 3}, {0, false, 0, 2},
}

// FirstUncommentedStyle is the index in Styles of the most detailed style without comments.
const FirstUncommentedStyle = 5

// PrintWithinLimit calls write with each of styles in turn, and returns the first output that is no longer than limit.
func PrintWithinLimit(styles []Style, limit int, write func(*Printer)) (text string, ok bool) {
	var p Printer
	for _, style := range styles {
		p = Printer{Style: style, limit: limit, out: p.out[:0]}
		write(&p)
		if !p.isOverLimit() {
			return string(p.out), true
		}
	}
	return "", false
}

// A Printer writes types. It stops once its output exceeds its limit, so its running time is bounded for any type.
type Printer struct {
	Style
	Indent      string // newline and indentation before each field; if empty, the output is one line
	ForCompiler bool   // the output is compiled, so an object with omitted fields needs an index signature
	NameSuffix  string // appended to the names of shared types, to avoid collisions with the output of other printers

	// OmitStringTypes writes a field of type string without its type. The output is then not TypeScript.
	OmitStringTypes bool

	// IsRedundant, if set, reports whether doc, the description of a field, is left out of its comment.
	IsRedundant func(field, doc string) bool

	out           []byte
	length, limit int
	nesting       int
	names         map[*Definition]string
	usedNames     map[string]bool
	undeclared    []*Definition
	inDeclaration bool
}

func (p *Printer) isOverLimit() bool { return p.length > p.limit }

// WriteText writes parts verbatim.
func (p *Printer) WriteText(parts ...string) {
	for _, part := range parts {
		if !p.isOverLimit() {
			p.out = append(p.out, part...)
			p.length += Length(part)
		}
	}
}

// WriteType writes t in the printer's style.
func (p *Printer) WriteType(t *Type) { p.writeType(t, p.MaxDepth, false) }

// WriteDeclarations writes "type Name = ..." for each shared type used so far, each enclosed by before and after.
func (p *Printer) WriteDeclarations(before, after string) {
	p.inDeclaration = true
	for ; len(p.undeclared) > 0 && !p.isOverLimit(); p.undeclared = p.undeclared[1:] {
		p.WriteText(before, "type ", p.names[p.undeclared[0]], " = ")
		p.WriteType(p.undeclared[0].Type)
		p.WriteText(after)
	}
}

// writeType writes t with at most depth levels of objects. If isOperand is true, a union or intersection is parenthesized.
func (p *Printer) writeType(t *Type, depth int, isOperand bool) {
	if p.isOverLimit() {
		return
	}
	p.nesting++
	switch {
	case t.Kind == Atom:
		p.WriteText(t.Text)
	case p.nesting > maxNesting:
		p.WriteText("unknown")
	case t.Kind == Reference && t.Target.Shared && depth > 0:
		p.WriteText(p.assignName(t.Target))
	case t.Kind == Reference && t.Target.Shared:
		p.WriteText(widenToKeyword(t.Resolved()))
	case t.Kind == Reference:
		p.writeType(t.Target.Type, depth, isOperand)
	case t.Kind == Object:
		p.writeObject(t, depth)
	case t.Kind == Array:
		p.writeType(t.Rest, depth, true)
		p.WriteText("[]")
	case t.Kind == Tuple:
		p.writeTuple(t, depth)
	default:
		p.writeMembers(t, depth, isOperand)
	}
	p.nesting--
}

// widenToKeyword returns a one-word supertype of t, such as string, object or unknown[].
func widenToKeyword(t *Type) string {
	switch {
	case t.Kind == Object:
		return "object"
	case t.Kind == Array || t.Kind == Tuple:
		return "unknown[]"
	case t.Kind == Atom && t.Text[0] == '"':
		return "string"
	case t.Kind == Atom && (t.Text[0] == '-' || '0' <= t.Text[0] && t.Text[0] <= '9'):
		return "number"
	case t.Kind == Atom:
		return t.Text
	}
	if len(t.Members) > 256 {
		return "unknown"
	}
	common := ""
	for _, m := range t.Members {
		m = m.Resolved()
		if m.Members != nil || common != "" && widenToKeyword(m) != common {
			return "unknown"
		}
		common = widenToKeyword(m)
	}
	return common
}

// assignName returns the unique name of d. On first use it queues d for WriteDeclarations.
func (p *Printer) assignName(d *Definition) string {
	if p.names == nil {
		p.names = map[*Definition]string{}
		p.usedNames = map[string]bool{"Record": true, "Promise": true}
	}
	if p.names[d] == "" {
		name := d.Name
		for n := 2; p.usedNames[name]; n++ {
			name = d.Name + strconv.Itoa(n)
		}
		p.names[d] = name + p.NameSuffix
		p.usedNames[name] = true
		p.undeclared = append(p.undeclared, d)
	}
	return p.names[d]
}

func (p *Printer) writeMembers(t *Type, depth int, isOperand bool) {
	members := t.Members
	separator := " & "
	omittedCount := 0
	if t.Kind == Union {
		separator = " | "
		omittedCount = len(members) - p.MaxMembers
		if omittedCount > 1 {
			members = slices.Clone(members[:p.MaxMembers])
			for _, m := range t.Members[p.MaxMembers:] {
				members = append(members, NewAtom(widenToKeyword(m.Resolved())))
			}
		}
	}
	if depth == 0 || omittedCount > 1 {
		members = slices.Clone(members)
		for i, m := range members {
			if depth == 0 && m.Resolved().Kind == Object {
				members[i] = NewAtom("object")
			}
		}
		if simplified := combineTypes(t.Kind, "", "", members); simplified.Kind == t.Kind {
			members = simplified.Members
		} else {
			members = []*Type{simplified}
		}
	}
	isOperand = isOperand && len(members) > 1
	if isOperand {
		p.WriteText("(")
	}
	for i, m := range members {
		if i > 0 {
			p.WriteText(separator)
		}
		p.writeType(m, depth, t.Kind == Intersection || len(members) == 1)
		if doc := FormatComment(m.Doc, p.MaxDocLength); doc != "" {
			p.WriteText(" /* ", doc, " */")
		}
	}
	if omittedCount > 1 {
		p.WriteText(" /* ", strconv.Itoa(omittedCount), " more */")
	}
	if isOperand {
		p.WriteText(")")
	}
}

func (p *Printer) writeTuple(t *Type, depth int) {
	if len(t.Fields) > p.MaxMembers {
		p.WriteText("unknown[]")
		return
	}
	p.WriteText("[")
	for i, f := range t.Fields {
		if i > 0 {
			p.WriteText(", ")
		}
		if comment := p.formatTypeComment(f.Type); comment != "" {
			p.WriteText("/* ", comment, " */ ")
		}
		if f.Optional {
			p.writeOptionalOrRestElement(f.Type, depth)
			p.WriteText("?")
		} else {
			p.writeType(f.Type, depth, false)
		}
	}
	if t.Rest != nil {
		p.WriteText(", ...")
		p.writeOptionalOrRestElement(t.Rest, depth)
		p.WriteText("[]")
	}
	p.WriteText("]")
}

// writeOptionalOrRestElement writes an optional or rest element of a tuple.
// In those positions, TypeScript allows a recursive reference only inside an object type.
func (p *Printer) writeOptionalOrRestElement(t *Type, depth int) {
	if p.inDeclaration && t.Resolved().Kind != Object {
		depth = 0
	}
	p.writeType(t, depth, true)
}

func (p *Printer) writeObject(t *Type, depth int) {
	if depth == 0 {
		p.WriteText("object")
		return
	}
	// TypeScript does not allow a recursive reference through Record.
	if len(t.Fields) == 0 && t.Rest != nil && (!p.inDeclaration || t.Rest.Kind == Atom) {
		p.WriteText("Record<string, ")
		p.writeType(t.Rest, depth, false)
		p.WriteText(">")
		return
	}
	outerIndent := p.Indent
	isFirst := true
	if outerIndent != "" {
		p.Indent += "  "
	}
	startMember := func(comment string) {
		if !isFirst {
			p.WriteText(",")
		}
		separator := p.Indent
		if separator == "" {
			separator = " "
		}
		if !isFirst || outerIndent != "" {
			p.WriteText(separator)
		}
		isFirst = false
		if comment != "" {
			p.WriteText("/** ", comment, " */", separator)
		}
	}
	p.WriteText("{")
	fields := selectFields(t.Fields, p.MaxMembers)
	for _, f := range fields {
		if p.isOverLimit() {
			break
		}
		startMember(p.formatFieldComment(f))
		p.WriteText(FormatKey(f.Name))
		if f.Optional {
			p.WriteText("?")
		}
		if !p.OmitStringTypes || !f.Type.Resolved().Is("string") {
			p.WriteText(": ")
			p.writeType(f.Type, depth-1, false)
		}
	}
	switch omittedCount := len(t.Fields) - len(fields); {
	case omittedCount > 0 && !p.ForCompiler:
		p.WriteText(" /* ", strconv.Itoa(omittedCount), " more */")
	case omittedCount > 0:
		startMember(strconv.Itoa(omittedCount) + " more")
		p.WriteText("[key: string]: unknown")
	case t.Rest != nil:
		startMember("")
		p.WriteText("[key: string]: ")
		p.writeType(buildIndexSignatureType(t), depth-1, false)
	}
	p.Indent = outerIndent
	p.WriteText(outerIndent, "}")
}

// selectFields returns at most limit fields, in their original order. Required fields have priority.
func selectFields(fields []Field, limit int) []Field {
	if len(fields) <= limit {
		return fields
	}
	optionalSlots := limit
	for _, f := range fields {
		if !f.Optional {
			optionalSlots--
		}
	}
	selected := make([]Field, 0, limit)
	for _, f := range fields {
		if f.Optional {
			optionalSlots--
		}
		if len(selected) < limit && (!f.Optional || optionalSlots >= 0) {
			selected = append(selected, f)
		}
	}
	return selected
}

// buildIndexSignatureType returns the value type of t's index signature, which TypeScript requires to cover every field.
func buildIndexSignatureType(t *Type) *Type {
	if len(t.Fields) == 0 {
		return t.Rest
	}
	members := []*Type{t.Rest}
	for _, f := range t.Fields {
		members = append(members, NewAtom(widenToKeyword(f.Type.Resolved())))
		if f.Optional {
			members = append(members, NewAtom("undefined"))
		}
	}
	return NewUnion(members...)
}

// formatFieldComment returns the comment of f, which has only the notes if the description is redundant.
func (p *Printer) formatFieldComment(f Field) string {
	if p.IsRedundant == nil || p.MaxDocLength == 0 || f.Type.Doc == "" || !p.IsRedundant(f.Name, f.Type.Doc) {
		return p.formatTypeComment(f.Type)
	}
	notesOnly := Printer{Style: Style{IncludeNotes: p.IncludeNotes}}
	return notesOnly.formatTypeComment(f.Type)
}

// formatTypeComment returns the description and notes of t, including the notes of its elements and union members.
func (p *Printer) formatTypeComment(t *Type) string {
	if !p.IncludeNotes {
		return ""
	}
	var doc string
	var notes []string
	var collectNotes func(t *Type, prefix string, depth int)
	collectNotes = func(t *Type, prefix string, depth int) {
		for _, note := range t.Notes {
			note = prefix + note
			if len(notes) < 12 && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		switch {
		case depth == 0:
		case t.Kind == Reference:
			collectNotes(t.Target.Type, prefix, depth-1)
		case t.Kind == Array && prefix == "":
			collectNotes(t.Rest, "each ", depth-1)
		case len(t.Members) <= 4:
			for _, m := range t.Members {
				collectNotes(m, prefix, depth-1)
			}
		}
	}
	collectNotes(t, "", 4)
	for _, source := range []*Type{t, t.Resolved(), t.Resolved().Rest} {
		if doc == "" && source != nil && p.MaxDocLength > 0 {
			doc = FormatComment(source.Doc, p.MaxDocLength)
		}
	}
	note := FormatComment(strings.Join(notes, ", "), unlimited)
	if doc != "" && note != "" {
		return doc + " (" + note + ")"
	}
	return doc + note
}
