package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/schemaref"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxProblems = 8   // per tool's output
	maxSchemas  = 256 // per schemaSet, which terminates reference cycles
	maxDepth    = 32
)

// A schemaSet holds the schemas that apply at one position in a value, with $ref, allOf, anyOf and oneOf expanded.
type schemaSet struct {
	resolver *schemaref.Resolver
	schemas  [][]byte
}

// newResultSchemaSet returns the schemas of the value that a script receives, which excludes FastMCP's result wrapper.
func newResultSchemaSet(schema []byte) schemaSet {
	s := schemaSet{resolver: schemaref.NewResolver(schema, nil)}.expandSchemas([][]byte{schema})
	if catalog.HasResultWrapper(schema) {
		return s.selectProperty("result")
	}
	return s
}

// expandSchemas returns the set of schemas and all that they reference or combine. It does not modify s.
func (s schemaSet) expandSchemas(schemas [][]byte) schemaSet {
	s.schemas = nil
	for i := 0; i < len(schemas) && i < maxSchemas; i++ {
		if schemas[i] == nil {
			continue
		}
		s.schemas = append(s.schemas, schemas[i])
		for key, value := range rawjson.Members(schemas[i]) {
			switch string(key) {
			case "$ref":
				schemas = append(schemas, s.resolver.ResolvePointer(rawjson.Text(value)))
			case "allOf", "anyOf", "oneOf":
				schemas = slices.AppendSeq(schemas, rawjson.Elements(value))
			}
		}
	}
	return s
}

// getKeywordValues returns the value of the keyword name in each schema that has it.
func (s schemaSet) getKeywordValues(name string) (values [][]byte) {
	for _, schema := range s.schemas {
		if value := rawjson.Get(schema, name); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (s schemaSet) selectProperty(name string) schemaSet {
	var schemas [][]byte
	for _, properties := range s.getKeywordValues("properties") {
		schemas = append(schemas, rawjson.Get(properties, name))
	}
	return s.expandSchemas(schemas)
}

// selectAdditionalProperties returns the schemas of the values of a map.
func (s schemaSet) selectAdditionalProperties() schemaSet {
	return s.expandSchemas(slices.DeleteFunc(s.getKeywordValues("additionalProperties"), func(schema []byte) bool { return schema[0] != '{' }))
}

// hasOnlyNamedProperties reports whether s declares properties and has no schema for the values of other keys.
func (s schemaSet) hasOnlyNamedProperties() bool {
	return len(s.getKeywordValues("properties")) > 0 && len(s.selectAdditionalProperties().schemas) == 0
}

// getAllowedTypes returns the sorted names of the JSON types that s allows, or nil if it allows any type.
func (s schemaSet) getAllowedTypes() (names []string) {
	for _, schema := range s.schemas {
		declared := getDeclaredTypes(schema)
		names = append(names, declared...)
		if declared == nil && hasUntypedAlternative(schema) {
			return nil
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// getDeclaredTypes returns the types in the schema's "type" keyword, or else the types of its const or enum values.
func getDeclaredTypes(schema []byte) (names []string) {
	if value := rawjson.Get(schema, "type"); value != nil {
		for _, name := range append(slices.Collect(rawjson.Elements(value)), value) {
			if name[0] == '"' {
				names = append(names, strings.Replace(rawjson.Text(name), "integer", "number", 1))
			}
		}
		return names
	}
	if constant := rawjson.Get(schema, "const"); constant != nil {
		return []string{detectType(constant)}
	}
	for value := range rawjson.Elements(rawjson.Get(schema, "enum")) {
		names = append(names, detectType(value))
	}
	return names
}

// hasUntypedAlternative reports whether schema has an anyOf or oneOf member with neither a type nor subschemas.
func hasUntypedAlternative(schema []byte) bool {
	for _, union := range []string{"anyOf", "oneOf"} {
		for member := range rawjson.Elements(rawjson.Get(schema, union)) {
			has := func(keyword string) bool { return rawjson.Get(member, keyword) != nil }
			if getDeclaredTypes(member) == nil && !slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf"}, has) {
				return true
			}
		}
	}
	return false
}

// A comparison traverses recorded results, so it reports only changes to data that the script received.
type comparison struct {
	problems []string
	depth    int
}

// compareValue records a problem for each part of value, located at path, that recorded allows and current does not.
func (c *comparison) compareValue(path string, value []byte, recorded, current schemaSet) {
	if len(current.schemas) == 0 || len(c.problems) >= maxProblems || c.depth == maxDepth {
		return
	}
	c.depth++
	defer func() { c.depth-- }()
	recordedType := detectType(value)
	excludesType := func(types []string) bool { return len(types) > 0 && !slices.Contains(types, recordedType) }
	if excludesType(current.getAllowedTypes()) && !excludesType(recorded.getAllowedTypes()) && recordedType != "null" {
		c.addProblem(fmt.Sprintf("%s was %s, and is now %s", path, recordedType, strings.Join(current.getAllowedTypes(), " or ")))
		return
	}
	for key, member := range rawjson.Members(value) {
		name := string(key)
		recordedProperty := recorded.selectProperty(name)
		currentProperty := current.selectProperty(name)
		switch {
		case len(currentProperty.schemas) > 0:
			c.compareValue(path+typescript.FormatMember(name), member, recordedProperty, currentProperty)
		case len(recordedProperty.schemas) > 0 || len(recorded.schemas) == 0 && current.hasOnlyNamedProperties():
			c.addProblem(path + typescript.FormatMember(name) + " is gone")
		default:
			c.compareValue(path+"[key]", member, recorded.selectAdditionalProperties(), current.selectAdditionalProperties())
		}
	}
	if value[0] == '[' {
		recordedItems := recorded.expandSchemas(recorded.getKeywordValues("items"))
		currentItems := current.expandSchemas(current.getKeywordValues("items"))
		for item := range rawjson.Elements(value) {
			c.compareValue(path+"[]", item, recordedItems, currentItems)
		}
	}
}

func (c *comparison) addProblem(problem string) {
	if !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
}

func detectType(value []byte) string {
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}
