// Package validate checks a tool's input against its JSON Schema, on the raw bytes of both.
//
// It rejects only input that is certainly invalid. If a schema is malformed, refers to another document or exceeds the
// work budget, the input is accepted and validation is left to the server.
//
//   - validate.go: the API and the cache of compiled schemas.
//   - compile.go, node.go: compilation of a schema to nodes.
//   - check.go: traversal of an input, and the work budget.
//   - object.go, array.go, scalar.go, applicator.go: the checks for each group of keywords.
//   - pattern.go, number.go, canonical.go: pattern matching and comparison of values.
//   - partial.go: inputs whose parts are not all known.
//   - violation.go: error messages.
package validate

import (
	"bytes"
	"errors"
	"hash/maphash"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/codemode/codemode/internal/rawjson"
)

const cacheCapacity = 1024

// A Cache is an LRU cache of compiled schemas. It is safe for concurrent use.
type Cache struct {
	seed    maphash.Seed
	schemas *lru.Cache[uint64, cacheEntry]
}

type cacheEntry struct {
	source []byte
	root   *node
}

// A Schema is a compiled JSON Schema.
type Schema struct {
	root      *node
	isPartial bool // see ForPartialInput
}

// New returns an empty Cache.
func New() *Cache {
	schemas, _ := lru.New[uint64, cacheEntry](cacheCapacity) // It fails only for a size below 1.
	return &Cache{seed: maphash.MakeSeed(), schemas: schemas}
}

// Check returns an error that lists up to maxViolations violations in input, a JSON object.
// It returns nil if input is valid or undecided.
func (s Schema) Check(input []byte) error {
	root := s.root
	if root.types&typeObject == 0 { // Every input is an object, so the schema itself is wrong.
		return nil
	}
	input = bytes.TrimSpace(input)
	c := newChecker(input)
	c.isPartial = s.isPartial
	result := c.checkValue(root, input)
	if result != invalid {
		return nil
	}
	return errors.New(s.describeViolations(input))
}

// DescribeUnknownProperties describes the properties of input that the schema neither declares nor forbids, or returns "" if there are none.
// Such input is valid, but most servers silently ignore unknown properties.
func (s Schema) DescribeUnknownProperties(input []byte) string {
	root := s.root
	if len(root.declaredNames) == 0 || root.additionalProperties != nil || root.patternProperties != nil || root.hasInPlaceApplicators() {
		return ""
	}
	var descriptions []string
	for key := range rawjson.Members(input) {
		if root.properties[string(key)] == nil && len(descriptions) < maxViolations {
			descriptions = append(descriptions, formatPropertyPath("", key)+" "+root.describeUnknownProperty(string(key)))
		}
	}
	return strings.Join(descriptions, "; ")
}

// Compile returns the compiled form of a schema.
func (c *Cache) Compile(schema []byte) Schema {
	key := maphash.Bytes(c.seed, schema)
	entry, ok := c.schemas.Get(key)
	if !ok || !bytes.Equal(entry.source, schema) {
		entry.source = bytes.Clone(schema)
		entry.root = compileSchema(entry.source)
		c.schemas.Add(key, entry)
	}
	return Schema{root: entry.root}
}
