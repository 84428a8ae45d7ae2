package validate

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// These tests compare the checker with google/jsonschema-go, which is too slow to run before each call.

type object = map[string]any

func resolveReference(schema []byte) (*jsonschema.Resolved, error) {
	var parsed jsonschema.Schema
	err := json.Unmarshal(schema, &parsed)
	if err != nil {
		return nil, err
	}
	return parsed.Resolve(nil)
}

// compareWithReference fails the test if the checker returns valid or invalid and the reference disagrees.
func compareWithReference(t *testing.T, schema []byte, root *node, reference *jsonschema.Resolved, value any) outcome {
	t.Helper()
	input, _ := json.Marshal(value, json.Deterministic(true))
	c := newChecker(input)
	got := c.checkValue(root, input)
	err := reference.Validate(value)
	if got != undecided && (got == valid) != (err == nil) {
		t.Fatalf("schema %s\ninput %s\noutcome %d, but the reference returns %v", schema, input, got, err)
	}
	if got == invalid && strings.Contains(Schema{root: root}.describeViolations(input), "the tool's schema") {
		t.Fatalf("schema %s\ninput %s\nhas no explanation", schema, input)
	}
	return got
}

type generator struct{ *rand.Rand }

func pickRandom[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) generateName() string { return pickRandom(g, "a", "b", "ab", "é") }

func (g generator) generateNumber() float64 {
	return pickRandom(g, -10, -1, 0, 0.5, 1, 2, 2.5, 3, 10, 1e21)
}

func (g generator) generateList(minLength int, item func() any) []any {
	items := make([]any, minLength+g.IntN(3))
	for i := range items {
		items[i] = item()
	}
	return items
}

func (g generator) generateObject(member func() any) object {
	members := object{}
	for range g.IntN(4) {
		members[g.generateName()] = member()
	}
	return members
}

func (g generator) generateValue(depth int) any {
	part := func() any { return g.generateValue(depth - 1) }
	switch variant := g.IntN(8); {
	case variant < 2 && depth > 0:
		return g.generateObject(part)
	case variant < 4 && depth > 0:
		return g.generateList(0, part)
	}
	return pickRandom[any](g, nil, true, false, g.generateNumber(), g.generateNumber(), g.generateName(), g.generateName(), "", "<\n", "😀")
}

func (g generator) generateSchema(depth int, allowRefs bool) any {
	if depth == 0 || g.IntN(12) == 0 {
		return pickRandom[any](g, true, false, object{"type": "string"}, object{"type": "number"}, object{})
	}
	part := func() any { return g.generateSchema(depth-1, allowRefs) }
	generateType := func() string {
		return pickRandom(g, "string", "number", "integer", "boolean", "array", "object", "null")
	}
	schema := object{}
	for range 1 + g.IntN(4) {
		switch g.IntN(15) {
		case 0:
			schema["type"] = pickRandom[any](g, generateType(), slices.Compact([]string{generateType(), generateType()}))
		case 1:
			schema["enum"] = g.generateList(1, func() any { return g.generateValue(1) })
		case 2:
			schema["const"] = g.generateValue(1)
		case 3:
			schema[pickRandom(g, "min", "max")+pickRandom(g, "Length", "Items", "Properties", "Contains")] = g.IntN(3)
		case 4:
			schema[pickRandom(g, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = g.generateNumber()
		case 5:
			maps.Copy(schema, pickRandom(g, object{"multipleOf": pickRandom(g, 0.5, 2)}, object{"uniqueItems": true}, object{"pattern": pickRandom(g, "^a", "b$", "^.$")}))
		case 6, 7:
			schema[pickRandom(g, "items", "contains", "additionalProperties", "propertyNames", "not")] = part()
		case 8, 9:
			schema[pickRandom(g, "allOf", "anyOf", "oneOf", "prefixItems")] = g.generateList(1, part)
		case 10, 11:
			schema[pickRandom(g, "properties", "properties", "patternProperties", "dependentSchemas")] = g.generateObject(part)
		case 12:
			maps.Copy(schema, pickRandom(g, object{"required": []string{g.generateName()}}, object{"dependentRequired": object{g.generateName(): []string{g.generateName()}}}))
		case 13:
			branch := pickRandom(g, "then", "else")
			schema["if"] = part()
			schema[branch] = part()
		case 14:
			if allowRefs {
				schema["$ref"] = "#/$defs/a~1b"
			}
		}
	}
	return schema
}

func TestRandomSchemas(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var outcomeCounts [invalid + 1]int
	for range 1000 {
		schema, _ := json.Marshal(object{"allOf": []any{g.generateSchema(3, true)}, "$defs": object{"a/b": g.generateSchema(2, false)}}, json.Deterministic(true))
		reference, err := resolveReference(schema)
		if err != nil {
			t.Fatal(err)
		}
		root := compileSchema(schema)
		for range 20 {
			outcomeCounts[compareWithReference(t, schema, root, reference, g.generateValue(3))]++
		}
	}
	if outcomeCounts[undecided] > 20 || outcomeCounts[valid] < 5000 || outcomeCounts[invalid] < 5000 {
		t.Errorf("valid, undecided and invalid: %v", outcomeCounts)
	}
}

// generateInstance returns a random value that usually satisfies schema.
func (g generator) generateInstance(schema any, root object, depth int) any {
	s, ok := schema.(object)
	if !ok || depth == 0 || g.IntN(25) == 0 {
		return g.generateValue(1)
	}
	part := func(schema any) any { return g.generateInstance(schema, root, depth-1) }
	if target, ok := s["$ref"].(string); ok {
		var found any = root
		for _, token := range strings.Split(target, "/")[1:] {
			parent, _ := found.(object)
			found = parent[token]
		}
		return part(found)
	}
	for _, keyword := range []string{"const", "enum", "anyOf", "oneOf"} {
		options, _ := s[keyword].([]any)
		switch value, ok := s[keyword]; {
		case ok && keyword == "const":
			return value
		case len(options) > 0 && keyword == "enum":
			return pickRandom(g, options...)
		case len(options) > 0 && s["properties"] == nil:
			return part(pickRandom(g, options...))
		}
	}
	valueType := s["type"]
	if kinds, ok := valueType.([]any); ok {
		valueType = pickRandom(g, kinds...)
	}
	switch valueType {
	case "object":
		properties, _ := s["properties"].(object)
		required, _ := s["required"].([]any)
		members := object{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if g.IntN(3) == 0 || slices.Contains(required, any(name)) && g.IntN(20) > 0 {
				members[name] = part(properties[name])
			}
		}
		if g.IntN(20) == 0 {
			members[g.generateName()] = g.generateValue(1)
		}
		return members
	case "array":
		return g.generateList(0, func() any { return part(s["items"]) })
	case "string":
		return pickRandom(g, "text", "AB-1", "AS12", "2024-02-29", "3f2b8c1e-9d4a-4b6f-8a21-5c7d9e0f1a2b")
	case "integer", "number":
		return cmp.Or(pickRandom(g, s["minimum"], s["maximum"]), pickRandom[any](g, 1.0, 10.0))
	case "boolean":
		return true
	}
	return g.generateValue(1)
}

// TestRealSchemas reads the tools/list results in $CODEMODE_TEST_DATA/catalogs.
func TestRealSchemas(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("CODEMODE_TEST_DATA"), "catalogs", "*.json"))
	if len(files) == 0 {
		t.Skip("CODEMODE_TEST_DATA has no catalogs")
	}
	g := generator{rand.New(rand.NewPCG(3, 4))}
	var outcomeCounts [invalid + 1]int
	compared := 0
	for _, file := range files {
		var list struct {
			Tools []struct {
				Name        string         `json:"name"`
				InputSchema jsontext.Value `json:"inputSchema"`
			} `json:"tools"`
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		err = json.Unmarshal(data, &list)
		if err != nil {
			t.Fatalf("cannot parse %s: %v", file, err)
		}
		for _, tool := range list.Tools {
			var schema object
			reference, err := resolveReference(tool.InputSchema)
			if err == nil {
				err = json.Unmarshal(tool.InputSchema, &schema)
			}
			if err != nil {
				t.Logf("the reference cannot read %s: %v", tool.Name, err)
				continue
			}
			compared++
			root := compileSchema(tool.InputSchema)
			for range 100 {
				outcomeCounts[compareWithReference(t, tool.InputSchema, root, reference, g.generateInstance(schema, schema, 10))]++
			}
		}
	}
	t.Logf("%d schemas; valid, undecided and invalid: %v", compared, outcomeCounts)
	if compared == 0 {
		t.Error("no schemas")
	}
}
