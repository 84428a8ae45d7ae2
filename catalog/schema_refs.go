package catalog

import (
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/schemaref"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxDefinitions = 500
	// The TypeScript compiler distributes an intersection over unions, and rejects a result with too many members.
	maxAlternatives = 2_000
	// The TypeScript compiler resolves a chain of type aliases recursively.
	maxAliasChain = 32
)

// references holds the definition of each $ref target in a document, keyed by the address of the target's first byte.
type references struct {
	definitions    []*definition
	bySchema       map[*byte]*definition
	resolver       *schemaref.Resolver
	expansionCosts map[*typescript.Definition]expansionCost
}

type definition struct {
	typescript.Definition
	schema   []byte
	useCount int
}

// convertReference returns a reference to the type of ref's target, or unknown if the target is not in the document.
func (c *converter) convertReference(ref string) *typescript.Type {
	schema := c.resolver.ResolveWithAnchors(ref)
	if len(schema) == 0 {
		return typescript.Unknown()
	}
	target := c.bySchema[&schema[0]]
	if target == nil {
		if len(c.definitions) == maxDefinitions {
			return typescript.Unknown()
		}
		if c.bySchema == nil {
			c.bySchema = map[*byte]*definition{}
		}
		target = &definition{Definition: typescript.Definition{Name: deriveTypeName(ref)}, schema: schema}
		c.bySchema[&schema[0]] = target
		c.definitions = append(c.definitions, target)
	}
	target.useCount++
	return &typescript.Type{Kind: typescript.Reference, Target: &target.Definition}
}

// convertDefinitions converts each referenced schema once.
func (c *converter) convertDefinitions() {
	for i := 0; i < len(c.definitions); i++ { // convert may append to c.definitions
		c.definitions[i].Type = c.convert(c.definitions[i].schema, 0)
	}
	c.expansionCosts = map[*typescript.Definition]expansionCost{}
	for _, target := range c.definitions {
		c.limitExpansion(&typescript.Type{Kind: typescript.Reference, Target: &target.Definition})
	}
	for _, target := range c.definitions {
		c.limitNestedExpansion(target.Type)
		target.Shared = target.useCount > 1 && (target.Type.Kind != typescript.Atom || len(target.Type.Text) > 40)
	}
}

// An expansionCost measures how far the TypeScript compiler expands a type before it reaches an object or an array.
type expansionCost struct{ alternatives, aliasDepth int }

// limitExpansion replaces with unknown the parts of t that the TypeScript compiler would reject: a circular type alias,
// and a type that exceeds the expansion limits. It returns the cost of the resulting type.
func (c *converter) limitExpansion(t *typescript.Type) expansionCost {
	cost := expansionCost{alternatives: 1}
	switch t.Kind {
	case typescript.Reference:
		var cached bool
		cost, cached = c.expansionCosts[t.Target]
		if !cached {
			c.expansionCosts[t.Target] = expansionCost{aliasDepth: maxAliasChain} // makes a cycle exceed the limit
			cost = c.limitExpansion(t.Target.Type)
			c.expansionCosts[t.Target] = cost
		}
		cost.aliasDepth++
		if cost.aliasDepth > maxAliasChain || cost.alternatives > maxSchemaNodes {
			*t = typescript.Type{Text: "unknown", Doc: t.Doc, Notes: t.Notes}
			return expansionCost{alternatives: 1}
		}
	case typescript.Union, typescript.Intersection:
		for i, member := range t.Members {
			memberCost := c.limitExpansion(member)
			switch {
			case i == 0:
				cost = memberCost
			case t.Kind == typescript.Union:
				cost.alternatives += memberCost.alternatives
			case cost.alternatives*memberCost.alternatives <= maxAlternatives:
				cost.alternatives *= memberCost.alternatives
			default:
				*member = *typescript.Unknown()
			}
			cost.aliasDepth = max(cost.aliasDepth, memberCost.aliasDepth)
		}
	}
	return cost
}

// limitNestedExpansion applies limitExpansion to every field and element type within t.
func (c *converter) limitNestedExpansion(t *typescript.Type) {
	for _, member := range t.Members {
		c.limitNestedExpansion(member)
	}
	for _, f := range t.Fields {
		c.limitExpansion(f.Type)
		c.limitNestedExpansion(f.Type)
	}
	if t.Rest != nil {
		c.limitExpansion(t.Rest)
		c.limitNestedExpansion(t.Rest)
	}
}

// deriveTypeName returns an identifier for the last segment of ref. It is capitalized, so it cannot be a keyword.
func deriveTypeName(ref string) string {
	var name string
	for word := range fuzzy.Words(ref[strings.LastIndexAny(ref, "/#")+1:]) {
		if len(name)+len(word) <= 40 && typescript.IsIdentifier("_"+word) {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	if !typescript.IsIdentifier(name) {
		return "Type" + name
	}
	return name
}
