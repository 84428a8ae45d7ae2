package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxMisspellingDepth = 16  // of nested objects and arrays that are searched
	maxSuggestionCount  = 256 // unknown properties for which a similar name is searched
	maxTypoEdits        = 2
)

// A misspellingFinder searches an input for unknown properties whose names are close to declared ones.
type misspellingFinder struct {
	descriptions    []string
	suggestionCount int
	isPartial       bool // the input may contain placeholders
}

// DescribeMisspelledProperties describes the properties of input, at any depth, that the schema does not declare but that
// resemble one that it does, such as dry_run for dryRun. It returns "" if there are none.
// Such input is valid, but the server would ignore the property and act without it.
func (s Schema) DescribeMisspelledProperties(input []byte) string {
	finder := misspellingFinder{isPartial: s.isPartial}
	finder.searchValue([]*node{s.root}, input, "", 0)
	return strings.Join(finder.descriptions, "; ")
}

// searchValue searches value, to which any of schemas may apply.
func (f *misspellingFinder) searchValue(schemas []*node, value []byte, path string, depth int) {
	if depth == maxMisspellingDepth || len(schemas) == 0 {
		return
	}
	schemas = expandApplicators(schemas)
	if value[0] == '{' {
		f.searchObject(schemas, value, path, depth)
		return
	}
	index := 0
	for item := range rawjson.Elements(value) {
		if rawjson.StartsContainer(item) {
			f.searchValue(findItemSchemas(schemas, index), item, fmt.Sprintf("%s[%d]", path, index), depth+1)
		}
		index++
	}
}

func (f *misspellingFinder) searchObject(schemas []*node, object []byte, path string, depth int) {
	isOpen := f.isPartial && rawjson.Get(object, rawjson.AnyMembersKey) != nil
	for key, value := range rawjson.Members(object) {
		if f.isPartial && string(value) == rawjson.AnyValueOrAbsent {
			continue
		}
		var children []*node
		declared := false
		for _, schema := range schemas {
			property := schema.properties[string(key)]
			declared = declared || property != nil
			if property != nil && property.schema != nil {
				children = append(children, property.schema)
			} else if schema.additionalProperties != nil {
				children = append(children, schema.additionalProperties)
			}
		}
		if !declared && f.suggestionCount < maxSuggestionCount && len(f.descriptions) < maxViolations {
			f.suggestionCount++
			if name := findIntendedName(schemas, object, string(key)); name != "" && (!isOpen || fuzzy.EqualFold(name, string(key))) {
				f.descriptions = append(f.descriptions, fmt.Sprintf("%s is not a known property (did you mean %s?)",
					formatPropertyPath(path, key), formatPropertyPath("", []byte(name))))
			}
		}
		if rawjson.StartsContainer(value) {
			f.searchValue(children, value, formatPropertyPath(path, key), depth+1)
		}
	}
}

// findIntendedName returns the declared name that key is a near miss of, or "".
func findIntendedName(schemas []*node, object []byte, key string) string {
	var names []string
	invitesOtherNames := false
	for _, schema := range schemas {
		names = append(names, schema.declaredNames...)
		invitesOtherNames = invitesOtherNames || schema.patternProperties != nil ||
			schema.additionalProperties != nil && !schema.forbidsAdditionalProperties()
	}
	for _, name := range fuzzy.Suggest(key, names, 3) {
		switch {
		case fuzzy.EqualFold(key, name):
			return name
		case rawjson.Get(object, name) != nil: // the input has that property too, so key means something else
		case !invitesOtherNames || isTypo(key, name):
			return name
		}
	}
	return ""
}

// isTypo reports whether two names differ by at most one edit for every five characters.
func isTypo(a, b string) bool {
	runesA := []rune(fuzzy.Fold(a))
	runesB := []rune(fuzzy.Fold(b))
	maxEdits := min(max(len(runesA), len(runesB))/5, maxTypoEdits)
	return fuzzy.Distance(runesA, runesB, maxEdits) <= maxEdits
}

func findItemSchemas(schemas []*node, index int) (itemSchemas []*node) {
	for _, schema := range schemas {
		if index < len(schema.prefixItems) {
			itemSchemas = append(itemSchemas, schema.prefixItems[index])
		} else if schema.items != nil {
			itemSchemas = append(itemSchemas, schema.items)
		}
	}
	return itemSchemas
}

// expandApplicators returns schemas and all their subschemas that may apply to the same value, once each.
func expandApplicators(schemas []*node) []*node {
	if !slices.ContainsFunc(schemas, (*node).hasInPlaceApplicators) {
		return schemas
	}
	var expanded []*node
	seen := map[*node]bool{nil: true}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		schema := queue[0]
		if seen[schema] {
			continue
		}
		seen[schema] = true
		expanded = append(expanded, schema)
		queue = append(queue, schema.ref, schema.thenSchema, schema.elseSchema)
		queue = append(queue, slices.Concat(schema.allOf, schema.anyOf, schema.oneOf)...)
		for _, dependent := range schema.dependents {
			queue = append(queue, dependent.schema)
		}
	}
	return expanded
}
