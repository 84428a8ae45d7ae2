// Package typescript prints TypeScript types within a length limit.
//
// type.go defines the type tree, print.go prints it in a Style, and text.go escapes untrusted text for use as a
// property key, a string literal or a comment.
package typescript

import "slices"

// A Kind determines which fields of a Type are used.
type Kind byte

// The kinds of type.
const (
	Atom         Kind = iota // Text: a keyword or a literal
	Object                   // Fields, and Rest for the values of any other keys
	Array                    // Rest: the elements
	Tuple                    // Fields, without names, and Rest for any further elements
	Union                    // Members
	Intersection             // Members
	Reference                // Target
)

// A Type is a TypeScript type. Types form a tree, apart from references.
type Type struct {
	Kind    Kind
	Text    string
	Fields  []Field
	Rest    *Type
	Members []*Type
	Target  *Definition
	Doc     string   // the description
	Notes   []string // constraints that the type cannot express, such as "default 10"
}

// A Field is a property of an object or an element of a tuple.
type Field struct {
	Name     string
	Optional bool
	Type     *Type
}

// A Definition is the target of references.
type Definition struct {
	Name   string // a capitalized identifier; the Printer makes it unique
	Type   *Type
	Shared bool // declared once by name instead of inlined at each use; required for a recursive type
}

// NewAtom returns the keyword or literal type text.
func NewAtom(text string) *Type { return &Type{Text: text} }

// Unknown returns the type of any value.
func Unknown() *Type { return NewAtom("unknown") }

// Is reports whether t is the given keyword or literal.
func (t *Type) Is(text string) bool { return t.Kind == Atom && t.Text == text }

// Resolved returns the type that t refers to, or t itself.
func (t *Type) Resolved() *Type {
	for t.Kind == Reference {
		t = t.Target.Type
	}
	return t
}

// NewUnion returns the flattened, deduplicated union of types. It takes ownership of its arguments.
func NewUnion(types ...*Type) *Type { return combineTypes(Union, "never", "unknown", types) }

// NewIntersection returns the flattened, deduplicated intersection of types. It takes ownership of its arguments.
func NewIntersection(types ...*Type) *Type {
	return combineTypes(Intersection, "unknown", "never", types)
}

// combineTypes builds a union or intersection. It drops the atom identity, and returns the atom absorbing if it occurs.
func combineTypes(kind Kind, identity, absorbing string, types []*Type) *Type {
	var members []*Type
	atomIndexes := map[string]int{}
	for _, t := range types {
		parts := []*Type{t}
		if t.Kind == kind && t.Doc == "" && t.Notes == nil {
			parts = t.Members
		}
		for _, part := range parts {
			if part.Is(absorbing) {
				return part
			}
			if part.Is(identity) {
				continue
			}
			if i, seen := atomIndexes[part.Text]; seen {
				// A note on only one of two equal members, such as "integer", does not apply to their union.
				if kind == Union && !slices.Equal(members[i].Notes, part.Notes) {
					members[i] = &Type{Text: part.Text, Doc: members[i].Doc}
				}
				continue
			}
			if part.Kind == Atom {
				atomIndexes[part.Text] = len(members)
			}
			members = append(members, part)
		}
	}
	switch len(members) {
	case 0:
		return NewAtom(identity)
	case 1:
		return members[0]
	}
	return &Type{Kind: kind, Members: slices.Clip(members)}
}
