package validate

import (
	"bytes"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/schemaref"
)

const (
	maxSchemaSize   = 2 << 20
	maxCompileBytes = 32 << 20 // total bytes read; a byte counts once for each schema that encloses it
)

// A compiler compiles one schema document. It accepts the keywords of every draft from 4 to 2020-12,
// regardless of $schema, because servers mix them.
type compiler struct {
	bytesRead         int
	ignoreRefSiblings bool // before draft 2019-09, the keywords beside $ref are ignored
	nodes             map[*byte]*node
	resolver          *schemaref.Resolver
	references        []pendingReference
	patternWeight     *atomic.Int64 // total weight of the patterns compiled so far
}

type pendingReference struct {
	source *node
	target string
	base   []byte
}

func newNode() *node {
	unrestricted := countRange{0, unbounded}
	return &node{types: typeAny, length: unrestricted, itemCount: unrestricted, propertyCount: unrestricted, containsCount: countRange{1, unbounded}}
}

// newUncheckedNode returns a node for which every value is undecided.
func newUncheckedNode() *node {
	n := newNode()
	n.partial = true
	return n
}

// compileSchema compiles a schema document. An invalid or oversized document yields an unchecked node.
func compileSchema(schema []byte) *node {
	schema = bytes.TrimSpace(schema)
	if len(schema) > maxSchemaSize || !rawjson.Valid(schema) {
		return newUncheckedNode()
	}
	c := compiler{
		ignoreRefSiblings: bytes.Contains(rawjson.Get(schema, "$schema"), []byte("draft-0")),
		nodes:             map[*byte]*node{},
		patternWeight:     new(atomic.Int64),
	}
	c.resolver = schemaref.NewResolver(schema, func(container []byte) bool {
		c.bytesRead += len(container)
		return c.bytesRead <= maxCompileBytes
	})
	root := c.compileNode(schema, schema)
	for i := 0; i < len(c.references); i++ {
		ref := c.references[i]
		target, base := c.resolver.ResolveInResource(ref.target, ref.base)
		ref.source.ref = c.compileNode(target, base)
	}
	for _, n := range c.nodes {
		relaxIntersection(n)
	}
	return root
}

// compileNode compiles the schema in raw, whose references are resolved against base.
func (c *compiler) compileNode(raw, base []byte) *node {
	if len(raw) == 0 {
		return newUncheckedNode()
	}
	if n := c.nodes[&raw[0]]; n != nil {
		return n
	}
	n := newNode()
	c.nodes[&raw[0]] = n
	c.bytesRead += len(raw)
	switch {
	case string(raw) == "true":
	case string(raw) == "false":
		n.types = 0
	case raw[0] != '{' || c.bytesRead > maxCompileBytes:
		n.partial = true
	default:
		c.compileKeywords(n, raw, base)
	}
	return n
}

// keywords are the members of one schema.
type keywords []keyword

type keyword struct{ name, value []byte }

func (k keywords) get(name string) []byte {
	for _, keyword := range slices.Backward(k) {
		if string(keyword.name) == name {
			return keyword.value
		}
	}
	return nil
}

// compileKeywords stores the keywords of the schema object raw in n. A $ref is queued in c.references.
func (c *compiler) compileKeywords(n *node, raw, base []byte) {
	members := make(keywords, 0, 8)
	for name, value := range rawjson.Members(raw) {
		members = append(members, keyword{name, value})
	}
	n.nullable = string(members.get("nullable")) == "true"
	n.hasDefault = members.get("default") != nil
	target := members.get("$ref")
	ignoreSiblings := target != nil && c.ignoreRefSiblings
	if schemaref.IsResourceID(members.get("$id")) && !ignoreSiblings {
		base = raw
	}
	if target != nil {
		c.references = append(c.references, pendingReference{n, rawjson.Text(target), base})
	}
	if ignoreSiblings {
		return
	}
	for _, keyword := range members {
		supported := c.compileKeyword(n, string(keyword.name), keyword.value, base)
		if !supported {
			n.partial = true
		}
	}
	for _, enum := range n.enums {
		if enum.types != 0 && enum.types&n.types == 0 { // No value passes both, so the schema is wrong and the server decides.
			n.types |= enum.types
			n.partial = true
		}
	}
	for i, limit := range n.numericLimits { // Draft 4 marks a limit as exclusive with a second keyword.
		if limit.violatingOrder < 0 && string(members.get("exclusiveMinimum")) == "true" || limit.violatingOrder > 0 && string(members.get("exclusiveMaximum")) == "true" {
			n.numericLimits[i].exclusive = true
		}
	}
	if rest := members.get("additionalItems"); rest != nil && n.items == nil && bytes.HasPrefix(members.get("items"), []byte("[")) {
		n.items = c.compileNode(rest, base)
	}
	if rest := members.get("unevaluatedProperties"); rest != nil && n.additionalProperties == nil && target == nil && !n.hasInPlaceApplicators() && members.get("$dynamicRef") == nil {
		n.additionalProperties = c.compileNode(rest, base)
	}
}

// compileKeyword stores one keyword in n. It returns false if the keyword is malformed or is not fully checked.
func (c *compiler) compileKeyword(n *node, name string, value, base []byte) bool {
	switch name {
	case "type":
		return n.parseType(value)
	case "enum":
		return n.parseEnum(slices.Collect(rawjson.Elements(value)))
	case "const":
		return n.parseEnum([][]byte{value})
	case "minLength":
		return parseCount(&n.length.minimum, value)
	case "maxLength":
		return parseCount(&n.length.maximum, value)
	case "minItems":
		return parseCount(&n.itemCount.minimum, value)
	case "maxItems":
		return parseCount(&n.itemCount.maximum, value)
	case "minContains":
		return parseCount(&n.containsCount.minimum, value)
	case "maxContains":
		return parseCount(&n.containsCount.maximum, value)
	case "minProperties":
		return parseCount(&n.propertyCount.minimum, value)
	case "maxProperties":
		return parseCount(&n.propertyCount.maximum, value)
	case "minimum", "exclusiveMinimum":
		return n.parseLimit(numericLimit{value, -1, name != "minimum"})
	case "maximum", "exclusiveMaximum":
		return n.parseLimit(numericLimit{value, 1, name != "maximum"})
	case "multipleOf":
		if detectType(value)&typeNumber == 0 || compareNumbers(value, []byte("0")) <= 0 {
			return false
		}
		n.multipleOf = value
	case "pattern":
		n.pattern = newPattern(rawjson.Text(value), c.patternWeight)
		return value[0] == '"'
	case "uniqueItems":
		n.uniqueItems = string(value) == "true"
	case "prefixItems":
		return c.compileList(&n.prefixItems, value, base)
	case "items":
		if value[0] == '[' {
			return c.compileList(&n.prefixItems, value, base)
		}
		n.items = c.compileNode(value, base)
	case "contains":
		n.contains = c.compileNode(value, base)
	case "required":
		return n.parseRequired(value)
	case "properties":
		for key, schema := range rawjson.Members(value) {
			n.declaredNames = append(n.declaredNames, string(key))
			n.getOrCreateProperty(n.declaredNames[len(n.declaredNames)-1]).schema = c.compileNode(schema, base)
		}
		return value[0] == '{'
	case "patternProperties":
		for key, schema := range rawjson.Members(value) {
			n.patternProperties = append(n.patternProperties, patternProperty{newPattern(string(key), c.patternWeight), c.compileNode(schema, base)})
		}
		return value[0] == '{'
	case "additionalProperties":
		n.additionalProperties = c.compileNode(value, base)
	case "propertyNames":
		n.propertyNames = c.compileNode(value, base)
	case "dependencies", "dependentRequired", "dependentSchemas":
		for key, dependency := range rawjson.Members(value) {
			n.dependents = append(n.dependents, dependentSchema{string(key), c.compileDependency(dependency, base)})
		}
		return value[0] == '{'
	case "allOf":
		return c.compileList(&n.allOf, value, base)
	case "anyOf":
		return c.compileList(&n.anyOf, value, base)
	case "oneOf":
		return c.compileList(&n.oneOf, value, base)
	case "not":
		n.not = c.compileNode(value, base)
	case "if":
		n.ifSchema = c.compileNode(value, base)
	case "then":
		n.thenSchema = c.compileNode(value, base)
	case "else":
		n.elseSchema = c.compileNode(value, base)
	case "$dynamicRef", "$recursiveRef", "unevaluatedItems", "unevaluatedProperties":
		return false
	case "format", "contentEncoding", "contentMediaType", "contentSchema": // a server may enforce these, and use them to distinguish union branches
		return false
	}
	return true
}

func (n *node) parseType(value []byte) bool {
	names := [][]byte{value}
	if value[0] == '[' {
		names = slices.Collect(rawjson.Elements(value))
	}
	var allowed typeSet
	for _, name := range names {
		valueType := parseTypeName(bytes.Trim(name, `"`))
		if valueType == 0 {
			return false
		}
		allowed |= valueType
	}
	if allowed != 0 {
		n.types = allowed
	}
	return allowed != 0
}

func parseTypeName(name []byte) typeSet {
	for _, entry := range typeNames {
		if entry.name == string(name) {
			return entry.types
		}
	}
	return 0
}

func (n *node) parseEnum(values [][]byte) bool {
	enum := &enumSet{values: values, canonical: make(map[string]bool, len(values))}
	for _, value := range values {
		canonical, ok := rawjson.Canonical(nil, value, maxCanonicalDepth)
		if !ok {
			return false
		}
		enum.canonical[string(canonical)] = true
		enum.types |= detectType(value)
	}
	if len(values) > 0 {
		n.enums = append(n.enums, enum)
	}
	return len(values) > 0
}

func parseCount(count *int, value []byte) bool {
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || number < 0 {
		return false
	}
	*count = int(min(number, unbounded))
	return true
}

func (n *node) parseLimit(l numericLimit) bool {
	if detectType(l.number)&typeNumber == 0 {
		return l.exclusive && detectType(l.number) == typeBoolean
	}
	n.numericLimits = append(n.numericLimits, l)
	return true
}

func (n *node) parseRequired(value []byte) bool {
	for quoted := range rawjson.Elements(value) {
		if quoted[0] != '"' {
			return false
		}
		name := rawjson.Text(quoted)
		property := n.getOrCreateProperty(name)
		if !property.required {
			property.required = true
			n.required = append(n.required, name)
		}
	}
	return value[0] == '['
}

func (n *node) getOrCreateProperty(name string) *property {
	if n.properties == nil {
		n.properties = map[string]*property{}
	}
	if n.properties[name] == nil {
		n.properties[name] = new(property)
	}
	return n.properties[name]
}

func (c *compiler) compileList(list *[]*node, value, base []byte) bool {
	*list = nil
	for schema := range rawjson.Elements(value) {
		*list = append(*list, c.compileNode(schema, base))
	}
	return *list != nil
}

// compileDependency compiles a schema, or a list of names as a schema that requires them.
func (c *compiler) compileDependency(dependency, base []byte) *node {
	if dependency[0] != '[' {
		return c.compileNode(dependency, base)
	}
	n := newNode()
	supported := n.parseRequired(dependency)
	n.partial = !supported
	return n
}

// relaxIntersection stops the object schemas in n.allOf from rejecting each other's properties. Schema generators emit
// additionalProperties: false on each member of an intersection, although no object could then satisfy all of them.
func relaxIntersection(n *node) {
	var objects []*node
	for _, part := range n.allOf {
		if part.ref != nil {
			part = part.ref
		}
		if part.declaredNames != nil {
			objects = append(objects, part)
		}
	}
	for _, part := range objects {
		if len(objects) > 1 && part.forbidsAdditionalProperties() {
			part.additionalProperties = newUncheckedNode()
		}
	}
}
