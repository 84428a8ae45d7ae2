package catalog

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/typescript"
)

// restrictToDeclaredTypes removes the members of t that the "type" keyword excludes, such as the null in
// {"type": "string", "enum": ["a", null]}, since the validator rejects them. It keeps t if that leaves nothing.
func restrictToDeclaredTypes(t *typescript.Type, k keywords) *typescript.Type {
	if t.Kind != typescript.Union || k.get("type") == nil {
		return t
	}
	names := getTypeNames(k)
	members := slices.DeleteFunc(slices.Clone(t.Members), func(member *typescript.Type) bool { return isExcludedByTypes(member, names) })
	if len(members) == 0 || len(members) == len(t.Members) {
		return t
	}
	return typescript.NewUnion(members...)
}

func isExcludedByTypes(t *typescript.Type, names []string) bool {
	var allowedBy []string
	switch {
	case t.Kind == typescript.Object:
		allowedBy = []string{"object"}
	case t.Kind == typescript.Array || t.Kind == typescript.Tuple:
		allowedBy = []string{"array"}
	case t.Kind != typescript.Atom:
		return false
	case t.Is("null"):
		allowedBy = []string{"null"}
	case t.Is("boolean") || t.Is("true") || t.Is("false"):
		allowedBy = []string{"boolean"}
	case t.Is("string") || strings.HasPrefix(t.Text, `"`):
		allowedBy = []string{"string"}
	default:
		allowedBy = []string{"number", "integer"}
	}
	return !slices.ContainsFunc(allowedBy, func(name string) bool { return slices.Contains(names, name) })
}
