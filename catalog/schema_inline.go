package catalog

import (
	"slices"
	"strconv"

	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxAbridgedLiterals = 4
	maxMergeCount       = 5_000 // of members; merging recursive types can create new intersections without end
)

// An inliner copies a type without its references. The copy may have cycles, but each passes through an object,
// so the MaxDepth of a printer ends it.
type inliner struct {
	abridge    bool
	copies     map[*typescript.Type]*typescript.Type // nil while the copy is being made
	objects    []*typescript.Type                    // copies whose fields are still those of the original
	mergeCount int
}

// inlineTypes returns t, which may be nil, without named types, and with the objects of each intersection merged.
// If abridge is set, a long union of strings keeps only its first members, and a union of objects becomes one object.
func inlineTypes(t *typescript.Type, abridge bool) *typescript.Type {
	if t == nil {
		return nil
	}
	n := inliner{abridge: abridge, copies: map[*typescript.Type]*typescript.Type{}}
	root := n.copyType(t)
	for i := 0; i < len(n.objects); i++ { // copyChildren may append to n.objects
		n.copyChildren(n.objects[i])
	}
	return root
}

func (n *inliner) copyType(t *typescript.Type) *typescript.Type {
	copied, seen := n.copies[t]
	switch {
	case t.Kind == typescript.Atom:
		return t
	case seen && copied == nil:
		return typescript.Unknown()
	case seen:
		return copied
	}
	n.copies[t] = nil
	copied = new(*n.simplifyType(t))
	switch copied.Kind {
	case typescript.Reference:
		copied.Target = &typescript.Definition{Type: n.copyType(copied.Target.Type)}
	case typescript.Object:
		n.objects = append(n.objects, copied)
	default:
		n.copyChildren(copied)
	}
	n.copies[t] = copied
	return copied
}

// copyChildren replaces the types directly within t with their copies.
func (n *inliner) copyChildren(t *typescript.Type) {
	var fields []typescript.Field
	for _, f := range t.Fields {
		f.Type = n.copyType(f.Type)
		fields = append(fields, f)
	}
	var members []*typescript.Type
	for _, member := range t.Members {
		members = append(members, n.copyType(member))
	}
	t.Fields = fields
	t.Members = members
	if t.Rest != nil {
		t.Rest = n.copyType(t.Rest)
	}
}

func (n *inliner) simplifyType(t *typescript.Type) *typescript.Type {
	simplified := *t
	switch {
	case t.Kind == typescript.Union && n.abridge && len(t.Members) > 2*maxAbridgedLiterals && areStringLiterals(t.Members):
		rest := typescript.NewAtom("string /* " + strconv.Itoa(len(t.Members)-maxAbridgedLiterals) + " more */")
		simplified.Members = append(t.Members[:maxAbridgedLiterals:maxAbridgedLiterals], rest)
	case n.mergeCount >= maxMergeCount:
	case t.Kind == typescript.Intersection:
		simplified = *intersectTypes(n.flattenMembers(t))
		simplified.Doc = t.Doc
	case t.Kind == typescript.Union && n.abridge:
		members := n.flattenMembers(t)
		if len(members) > 1 && !slices.ContainsFunc(members, func(m *typescript.Type) bool { return m.Kind != typescript.Object || m.Fields == nil }) {
			return uniteObjects(members)
		}
	}
	return &simplified
}

// flattenMembers returns the resolved and simplified members of a union or an intersection.
func (n *inliner) flattenMembers(t *typescript.Type) (members []*typescript.Type) {
	n.mergeCount += len(t.Members)
	for _, member := range t.Members {
		member = n.simplifyType(member.Resolved())
		if member.Kind == t.Kind {
			members = append(members, member.Members...)
		} else {
			members = append(members, member)
		}
	}
	return members
}

// uniteObjects returns one object type that has the fields of all objects. A field is required if each of them requires it.
func uniteObjects(objects []*typescript.Type) *typescript.Type {
	var names []string
	typesByName := map[string][]*typescript.Type{}
	requiredCounts := map[string]int{}
	for _, object := range objects {
		for _, f := range object.Fields {
			types := typesByName[f.Name]
			if types == nil {
				names = append(names, f.Name)
			}
			if resolved := f.Type.Resolved(); !slices.Contains(types, resolved) {
				typesByName[f.Name] = append(types, resolved)
			}
			if !f.Optional {
				requiredCounts[f.Name]++
			}
		}
	}
	united := &typescript.Type{Kind: typescript.Object}
	for _, name := range names {
		united.Fields = append(united.Fields, typescript.Field{Name: name, Optional: requiredCounts[name] < len(objects), Type: typescript.NewUnion(removeDuplicateTypes(typesByName[name])...)})
	}
	return united
}

// removeDuplicateTypes removes each type that has the same short text as an earlier one.
func removeDuplicateTypes(types []*typescript.Type) []*typescript.Type {
	const maxLength = 200
	seen := map[string]bool{}
	var distinct []*typescript.Type
	for _, t := range types {
		text, ok := typescript.PrintWithinLimit([]typescript.Style{{MaxDepth: 2, MaxMembers: 40}}, maxLength, func(p *typescript.Printer) { p.WriteType(t) })
		if !ok || !seen[text] {
			distinct = append(distinct, t)
		}
		seen[text] = true
	}
	return distinct
}

func areStringLiterals(types []*typescript.Type) bool {
	for _, t := range types {
		if t.Kind != typescript.Atom || t.Text[0] != '"' {
			return false
		}
	}
	return true
}
