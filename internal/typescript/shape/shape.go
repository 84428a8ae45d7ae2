// Package shape infers the type of JSON values. A shape holds field names and types, never a value.
//
// infer.go samples a value, keys.go distinguishes field names from map keys, and shape.go merges and prints shapes.
package shape

import (
	"slices"

	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxDepth  = 10
	maxFields = 128   // an object with more fields is treated as a map
	maxNodes  = 2_000 // per shape; the deepest levels are dropped first
)

// Kinds is a set of JSON types.
type Kinds uint8

// The kinds of value.
const (
	String Kinds = 1 << iota
	Number
	BigInt // an integer that a double cannot hold
	Boolean
	Array
	Object
	Null
)

// A Shape is a type that covers every value it was inferred from. It is immutable and can be marshaled as JSON.
// A nil Shape means that no value has been observed.
type Shape struct {
	Kinds   Kinds   `json:"kinds"`
	Element *Shape  `json:"element,omitempty"` // of arrays
	Fields  []Field `json:"fields,omitempty"`  // of objects
	Values  *Shape  `json:"values,omitempty"`  // of objects, for keys that are data
}

// A Field is a named property of objects.
type Field struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitzero"`
	Shape    *Shape `json:"shape"`
}

// Merge returns a shape that covers both a and b.
func Merge(a, b *Shape) *Shape { return merge(a, b).limitSize() }

func merge(a, b *Shape) *Shape {
	if a == nil || a == b {
		return b
	} else if b == nil {
		return a
	}
	s := &Shape{Kinds: a.Kinds | b.Kinds, Element: merge(a.Element, b.Element), Values: merge(a.Values, b.Values)}
	switch {
	case a.Kinds&Object == 0:
		s.Fields = b.Fields
	case b.Kinds&Object == 0:
		s.Fields = a.Fields
	default:
		s.Fields = slices.Clone(a.Fields)
		for i, f := range s.Fields {
			other := b.findField(f.Name, i)
			s.Fields[i] = Field{f.Name, f.Optional || other.Optional, merge(f.Shape, other.Shape)}
		}
		for i, f := range b.Fields {
			if a.findField(f.Name, i).Shape == nil {
				s.Fields = append(s.Fields, Field{f.Name, true, f.Shape})
			}
		}
		if a.isMap() || b.isMap() || hasVaryingKeys(s.Fields) {
			s.collapseToMap()
		}
	}
	return s
}

// findField returns the field called name, trying indexHint first. For an absent field, Optional is true and Shape is nil.
func (s *Shape) findField(name string, indexHint int) Field {
	if indexHint >= len(s.Fields) || s.Fields[indexHint].Name != name {
		indexHint = slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
	}
	if indexHint < 0 {
		return Field{Optional: true}
	}
	return s.Fields[indexHint]
}

func (s *Shape) isMap() bool { return s.Values != nil && s.Fields == nil }

// collapseToMap merges the shapes of all fields into Values, and discards their names.
func (s *Shape) collapseToMap() {
	for _, f := range s.Fields {
		s.Values = merge(s.Values, f.Shape)
	}
	s.Fields = nil
}

// limitSize returns s without as many of its deepest levels as is needed to fit in maxNodes.
func (s *Shape) limitSize() *Shape {
	for depth := maxDepth; s.countNodes() > maxNodes; depth-- {
		s = s.truncateToDepth(depth)
	}
	return s
}

func (s *Shape) countNodes() int {
	if s == nil {
		return 0
	}
	nodeCount := 1 + s.Element.countNodes() + s.Values.countNodes()
	for _, f := range s.Fields {
		nodeCount += f.Shape.countNodes()
	}
	return nodeCount
}

func (s *Shape) truncateToDepth(depth int) *Shape {
	if s == nil {
		return nil
	} else if depth == 0 {
		return &Shape{Kinds: s.Kinds}
	}
	truncated := &Shape{s.Kinds, s.Element.truncateToDepth(depth - 1), slices.Clone(s.Fields), s.Values.truncateToDepth(depth - 1)}
	for i, f := range truncated.Fields {
		truncated.Fields[i].Shape = f.Shape.truncateToDepth(depth - 1)
	}
	return truncated
}

// FormatTypeScript returns the shape as a type no longer than maxChars, or "unknown" if no style fits.
func (s *Shape) FormatTypeScript(maxChars int) string {
	t := s.toType()
	text, ok := typescript.PrintWithinLimit(typescript.Styles[:], maxChars, func(p *typescript.Printer) {
		p.ForCompiler = true
		p.WriteType(t)
	})
	if !ok {
		return "unknown"
	}
	return text
}

// FormatSummary returns the shape as a type for a model to read, no longer than maxChars, or "" if it is unknown.
func (s *Shape) FormatSummary(maxChars int) string {
	t := s.toType()
	text, _ := typescript.PrintWithinLimit(typescript.Styles[:], maxChars, func(p *typescript.Printer) { p.WriteType(t) })
	if text == "unknown" {
		return ""
	}
	return text
}

func (s *Shape) toType() *typescript.Type {
	if s == nil || s.Kinds == 0 {
		return typescript.Unknown()
	}
	var members []*typescript.Type
	if s.Kinds&Object != 0 {
		object := &typescript.Type{Kind: typescript.Object}
		for _, f := range s.Fields {
			object.Fields = append(object.Fields, typescript.Field{Name: f.Name, Optional: f.Optional, Type: f.Shape.toType()})
		}
		if s.Values != nil || s.Fields == nil {
			object.Rest = s.Values.toType()
		}
		members = append(members, object)
	}
	if s.Kinds&Array != 0 {
		members = append(members, &typescript.Type{Kind: typescript.Array, Rest: s.Element.toType()})
	}
	for i, name := range [...]string{"string", "number", "bigint", "boolean", 6: "null"} {
		if name != "" && s.Kinds&(1<<i) != 0 {
			members = append(members, typescript.NewAtom(name))
		}
	}
	return typescript.NewUnion(members...)
}

// Valid reports whether an unmarshaled shape satisfies the invariants of this package.
func (s *Shape) Valid() bool {
	if s == nil || s.Kinds == 0 || s.Kinds >= Null<<1 || len(s.Fields) > maxFields {
		return false
	}
	for i, f := range s.Fields {
		if !f.Shape.Valid() || slices.ContainsFunc(s.Fields[:i], func(other Field) bool { return other.Name == f.Name }) {
			return false
		}
	}
	return (s.Element == nil || s.Element.Valid()) && (s.Values == nil || s.Values.Valid())
}
