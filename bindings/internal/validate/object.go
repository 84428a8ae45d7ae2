package validate

import (
	"slices"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
)

func (c *checker) checkObject(n *node, object []byte) (result outcome) {
	if n.properties == nil && n.patternProperties == nil && n.additionalProperties == nil && n.propertyNames == nil && n.propertyCount.isUnrestricted() {
		return valid
	}
	propertyCount := 0
	requiredCount := 0
	isCountKnown := true
	for key, value := range rawjson.Members(object) {
		c.chargeBudget(nodeCost + len(key) + len(value))
		if c.isOverBudget() {
			return max(result, undecided)
		}
		propertyCount++
		property := n.properties[string(key)]
		if property != nil && property.required {
			requiredCount++
		}
		if c.mayBeAbsent(value) {
			result = max(result, undecided)
			isCountKnown = false
			continue
		}
		result = max(result, c.checkMember(n, property, key, value))
		if c.canStop(result) {
			return invalid
		}
	}
	if requiredCount != len(n.required) && !c.isOpen(object) {
		result = max(result, c.checkRequired(n, object))
	}
	if !isCountKnown {
		return result
	}
	return max(result, c.checkCount(n.propertyCount, propertyCount, "property", "properties"))
}

// checkMember checks one property of an object. property is nil if n neither declares nor requires key.
func (c *checker) checkMember(n *node, property *property, key, value []byte) (result outcome) {
	formatPath := func() string { return formatPropertyPath(c.path, key) }
	if n.propertyNames != nil {
		result = c.checkChild(n.propertyNames, rawjson.AppendQuoted(nil, key), func() string { return "the name of " + formatPath() })
	}
	known := property != nil && property.schema != nil
	if known {
		result = max(result, c.checkChild(property.schema, value, formatPath))
	}
	for _, entry := range n.patternProperties {
		matched := c.matchPattern(entry.pattern, key)
		switch matched {
		case valid:
			known = true
			result = max(result, c.checkChild(entry.schema, value, formatPath))
		case undecided:
			known = true
			result = max(result, undecided)
		}
		if c.isOverBudget() {
			break
		}
	}
	switch {
	case known || n.additionalProperties == nil:
		return result
	case !n.forbidsAdditionalProperties():
		return max(result, c.checkChild(n.additionalProperties, value, formatPath))
	case property != nil: // The schema both requires and forbids the property.
		return max(result, undecided)
	case !c.collectViolations:
		return invalid
	}
	c.chargeBudget(nameCost * len(n.declaredNames))
	if !c.isOverBudget() {
		c.violations = append(c.violations, violation{path: formatPath(), text: n.describeUnknownProperty(string(key))})
	}
	return invalid
}

func (c *checker) checkRequired(n *node, object []byte) (result outcome) {
	for _, name := range n.required {
		schema := n.properties[name].schema
		c.chargeBudget(nodeCost + len(object))
		switch {
		case c.isOverBudget():
			return max(result, undecided)
		case rawjson.Get(object, name) != nil:
		case schema != nil && schema.hasDefault: // Generators mark a property with a default as required, but the server supplies it.
			result = max(result, undecided)
		default:
			result = invalid
			if c.canStop(result) {
				return invalid
			}
			hint := c.suggestMisspelling(n, name, object)
			c.violations = append(c.violations, violation{path: formatPropertyPath(c.path, []byte(name)), text: "is required" + hint})
		}
	}
	return result
}

// suggestMisspelling returns a hint that names the key of object that is probably a misspelling of missing, or "".
// If n forbids additional properties, that key already has its own violation, so there is no hint.
func (c *checker) suggestMisspelling(n *node, missing string, object []byte) string {
	var unknownKeys []string
	for key := range rawjson.Members(object) {
		if n.properties[string(key)] == nil && !n.forbidsAdditionalProperties() && len(unknownKeys) < maxListedValues {
			unknownKeys = append(unknownKeys, string(key))
		}
	}
	c.chargeBudget(nameCost * len(unknownKeys))
	if c.isOverBudget() {
		return ""
	}
	suggestions := fuzzy.Suggest(missing, unknownKeys, 1)
	if len(suggestions) == 0 {
		return ""
	}
	return " (not " + formatPropertyPath("", []byte(suggestions[0])) + ")"
}

func (n *node) describeUnknownProperty(key string) string {
	suggestions := fuzzy.Suggest(key, n.declaredNames, 1)
	if len(suggestions) > 0 {
		return "is not a known property (did you mean " + formatPropertyPath("", []byte(suggestions[0])) + "?)"
	}
	names := slices.Clone(n.declaredNames[:min(len(n.declaredNames), maxListedValues+1)])
	if len(names) == 0 {
		return "is not a known property"
	}
	for i, name := range names {
		names[i] = formatPropertyPath("", []byte(name))
	}
	return "is not a known property (use " + joinAlternatives(names) + ")"
}
