package catalog

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/schemaref"
	"github.com/codemode/codemode/internal/typescript"
)

// The parts of a schema that exceed these limits are converted to unknown.
const (
	maxSchemaNodes = 20_000
	maxSchemaDepth = 40
	maxSchemaBytes = 64 << 20 // total bytes read; a byte counts once for each schema that encloses it
)

// A converter converts one JSON Schema document to a TypeScript type.
type converter struct {
	nodeCount, bytesRead int
	references
}

// convertSchema returns the type of the schema at pointer in document. If the type is recursive, it is declared as name.
func convertSchema(document []byte, pointer, name string) *typescript.Type {
	c := &converter{}
	document = document[rawjson.SkipSpace(document, 0):]
	c.resolver = schemaref.NewResolver(document, func(container []byte) bool {
		c.chargeNode(container)
		return !c.isOverLimit(0)
	})
	root := c.convertReference(pointer)
	if root.Kind == typescript.Reference {
		root.Target.Name = name
	}
	c.convertDefinitions()
	return root
}

// keywords are the members of a schema, in order.
type keywords []keyword

type keyword struct{ name, value []byte }

func (k keywords) get(name string) []byte {
	for _, member := range k {
		if string(member.name) == name {
			return member.value
		}
	}
	return nil
}

func (k keywords) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return k.get(name) != nil })
}

// chargeNode counts one node, with the bytes of raw, against the limits.
func (c *converter) chargeNode(raw []byte) {
	c.nodeCount++
	c.bytesRead += len(raw)
}

func (c *converter) isOverLimit(depth int) bool {
	return c.nodeCount > maxSchemaNodes || c.bytesRead > maxSchemaBytes || depth > maxSchemaDepth
}

// convert returns the type of schema, which is nested depth levels deep in its definition.
func (c *converter) convert(schema []byte, depth int) *typescript.Type {
	if string(schema) == "false" {
		return typescript.NewAtom("never")
	}
	c.chargeNode(schema)
	if c.isOverLimit(depth) {
		return typescript.Unknown()
	}
	k := make(keywords, 0, 8)
	for name, value := range rawjson.Members(schema) {
		k = append(k, keyword{name, value})
	}
	if not := k.get("not"); string(not) == "true" || isEmptyObject(not) {
		return typescript.NewAtom("never")
	}

	own, structured := c.convertOwnKeywords(k, depth)
	var others []*typescript.Type
	if ref := rawjson.Text(k.get("$ref")); ref != "" {
		others = append(others, c.convertReference(ref))
	}
	others = append(others, c.convertEach(k.get("allOf"), depth)...)
	for _, name := range [...]string{"anyOf", "oneOf"} {
		alternatives := c.convertEach(k.get(name), depth)
		if alternatives != nil {
			others = append(others, typescript.NewUnion(alternatives...))
		}
	}
	t := own
	if others != nil {
		if structured {
			t = intersectTypes(append([]*typescript.Type{own}, others...))
		} else {
			// A bare "type" is redundant, unless the combined schemas allow any value.
			t = intersectTypes(others)
			if t.Is("unknown") {
				t = own
			}
		}
	}
	t = restrictToDeclaredTypes(t, k)
	if string(k.get("nullable")) == "true" {
		t = typescript.NewUnion(t, typescript.NewAtom("null"))
	}
	annotateType(t, k)
	return t
}

// convertEach converts a JSON array of schemas. At maxSchemaNodes it appends unknown and stops.
func (c *converter) convertEach(schemas []byte, depth int) []*typescript.Type {
	var types []*typescript.Type
	for schema := range rawjson.Elements(schemas) {
		types = append(types, c.convert(schema, depth+1))
		if c.nodeCount > maxSchemaNodes {
			return append(types, typescript.Unknown())
		}
	}
	return types
}

// convertOwnKeywords converts const, enum and type, but not the keywords that combine schemas.
// structured is true if the result is more specific than a type name.
func (c *converter) convertOwnKeywords(k keywords, depth int) (t *typescript.Type, structured bool) {
	if value := k.get("const"); value != nil {
		return c.convertLiteral(value, depth), true
	}
	var members []*typescript.Type
	for value := range rawjson.Elements(k.get("enum")) {
		c.chargeNode(nil)
		if c.isOverLimit(depth) {
			members = nil
			break
		}
		members = append(members, c.convertLiteral(value, depth))
	}
	if members != nil {
		return typescript.NewUnion(members...), true
	}
	for _, name := range getTypeNames(k) {
		t := typescript.Unknown()
		switch name {
		case "object":
			t = c.convertObject(k, depth)
		case "array":
			t = c.convertArray(k, depth)
		case "integer":
			t.Text = "number"
		case "string", "number", "boolean", "null":
			t.Text = name
		}
		structured = structured || t.Fields != nil || t.Rest != nil && !t.Rest.Is("unknown")
		members = append(members, t)
	}
	return typescript.NewUnion(members...), structured
}

// getTypeNames returns the names in the "type" keyword or, if it is absent, the type that the other keywords imply.
func getTypeNames(k keywords) []string {
	var names []string
	for value := range rawjson.Elements(k.get("type")) {
		if name := rawjson.Text(value); len(names) < 8 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch name := rawjson.Text(k.get("type")); {
	case names != nil:
		return names
	case name != "":
		return []string{name}
	case k.hasAny("properties", "additionalProperties", "patternProperties") || bytes.HasPrefix(k.get("required"), []byte("[")):
		return []string{"object"}
	case k.hasAny("items", "prefixItems"):
		return []string{"array"}
	}
	return []string{""}
}

func (c *converter) convertObject(k keywords, depth int) *typescript.Type {
	t := &typescript.Type{Kind: typescript.Object}
	fieldIndexes := map[string]int{}
	add := func(name string, schema []byte) {
		if _, seen := fieldIndexes[name]; !seen {
			fieldIndexes[name] = len(t.Fields)
			t.Fields = append(t.Fields, typescript.Field{Name: name, Optional: true, Type: c.convert(schema, depth+1)})
		}
	}
	var rest []*typescript.Type
	for name, schema := range rawjson.Members(k.get("properties")) {
		add(string(name), schema)
		if c.nodeCount > maxSchemaNodes {
			rest = append(rest, typescript.Unknown())
			break
		}
	}
	for name := range rawjson.Elements(k.get("required")) {
		if name[0] == '"' && len(t.Fields) < 2*maxSchemaNodes {
			add(rawjson.Text(name), nil)
			t.Fields[fieldIndexes[rawjson.Text(name)]].Optional = false
		}
	}
	for _, schema := range rawjson.Members(k.get("patternProperties")) {
		rest = append(rest, c.convert(schema, depth+1))
		if c.nodeCount > maxSchemaNodes {
			break
		}
	}
	// Most servers omit additionalProperties and accept no other keys, so add an index signature only if there are no fields.
	if schema := k.get("additionalProperties"); schema != nil {
		rest = append(rest, c.convert(schema, depth+1))
	} else if t.Fields == nil && rest == nil {
		rest = append(rest, typescript.Unknown())
	}
	t.Rest = typescript.NewUnion(rest...)
	if t.Rest.Is("never") && t.Fields != nil {
		t.Rest = nil
	}
	return t
}

// convertArray returns an array type, or a tuple type if the schema has positional items.
func (c *converter) convertArray(k keywords, depth int) *typescript.Type {
	if string(k.get("x-codemode-bytes")) == "true" { // A script's Uint8Array is serialized as an array.
		return typescript.NewAtom("Uint8Array")
	}
	prefix := k.get("prefixItems")
	rest := k.get("items")
	if bytes.HasPrefix(rest, []byte("[")) { // draft 7 tuple syntax
		prefix = rest
		rest = k.get("additionalItems")
	}
	t := &typescript.Type{Kind: typescript.Array, Rest: c.convert(rest, depth+1)}
	minItems, present := parseCount(k.get("minItems"))
	for i, element := range c.convertEach(prefix, depth) {
		t.Kind = typescript.Tuple
		t.Fields = append(t.Fields, typescript.Field{Optional: present && i >= minItems, Type: element})
	}
	if maxItems, present := parseCount(k.get("maxItems")); t.Kind == typescript.Tuple && (rest == nil || t.Rest.Is("never") || present && maxItems <= len(t.Fields)) {
		t.Rest = nil
	}
	return t
}

// convertLiteral returns the literal type of the JSON value.
func (c *converter) convertLiteral(value []byte, depth int) *typescript.Type {
	if value[0] == '"' {
		return typescript.NewAtom(typescript.Quote(rawjson.Text(value)))
	}
	c.chargeNode(value)
	if c.isOverLimit(depth) || !jsontext.Value(value).IsValid() {
		return typescript.Unknown()
	}
	if value[0] != '{' && value[0] != '[' {
		return typescript.NewAtom(string(value))
	}
	t := &typescript.Type{Kind: typescript.Tuple}
	for element := range rawjson.Elements(value) {
		t.Fields = append(t.Fields, typescript.Field{Type: c.convertLiteral(element, depth+1)})
	}
	for name, member := range rawjson.Members(value) {
		t.Fields = append(t.Fields, typescript.Field{Name: string(name), Type: c.convertLiteral(member, depth+1)})
	}
	if value[0] == '{' {
		t.Kind = typescript.Object
	}
	return t
}

// intersectTypes returns the intersection of types. Object types are merged into one where the result is equivalent.
func intersectTypes(types []*typescript.Type) *typescript.Type {
	var merged *typescript.Type
	var members []*typescript.Type
	fieldIndexes := map[string]int{}
	for _, t := range types {
		if t.Kind != typescript.Object || t.Rest != nil && !t.Rest.Is("unknown") {
			members = append(members, t)
			continue
		}
		if merged == nil {
			merged = &typescript.Type{Kind: typescript.Object, Rest: t.Rest, Doc: t.Doc, Notes: t.Notes}
			members = append(members, merged)
		} else if t.Rest == nil {
			merged.Rest = nil
		}
		for _, f := range t.Fields {
			if i, ok := fieldIndexes[f.Name]; ok {
				existing := &merged.Fields[i]
				existing.Optional = existing.Optional && f.Optional
				existing.Type = typescript.NewIntersection(existing.Type, f.Type)
			} else {
				fieldIndexes[f.Name] = len(merged.Fields)
				merged.Fields = append(merged.Fields, f)
			}
		}
	}
	return typescript.NewIntersection(members...)
}

func isEmptyObject(value []byte) bool {
	return len(value) >= 2 && value[0] == '{' && rawjson.SkipSpace(value, 1) == len(value)-1
}
