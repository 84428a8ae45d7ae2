package validate

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// checkApplicators checks value against the subschemas of n that apply to the same value, such as $ref and allOf.
func (c *checker) checkApplicators(n *node, value []byte) (result outcome) {
	if n.ref != nil {
		result = c.checkValue(n.ref, value)
	}
	for _, part := range n.allOf {
		if c.canStop(result) || c.isOverBudget() {
			return max(result, undecided)
		}
		result = max(result, c.checkValue(part, value))
	}
	for _, dependent := range n.dependents {
		c.chargeBudget(nodeCost + len(value))
		if c.isOverBudget() {
			return max(result, undecided)
		}
		if member := rawjson.Get(value, dependent.property); c.mayBeAbsent(member) || member == nil && c.isOpen(value) {
			result = max(result, undecided)
		} else if member != nil {
			result = max(result, c.checkValue(dependent.schema, value))
		}
	}
	if n.anyOf != nil && !c.canStop(result) {
		result = max(result, c.checkUnion(n.anyOf, value, false))
	}
	if n.oneOf != nil && !c.canStop(result) {
		result = max(result, c.checkUnion(n.oneOf, value, true))
	}
	if n.not != nil {
		result = max(result, c.checkNot(n.not, value))
	}
	if n.ifSchema != nil {
		result = max(result, c.checkCondition(n, value))
	}
	return result
}

func (c *checker) checkNot(forbidden *node, value []byte) outcome {
	result := c.checkSilently(forbidden, value)
	switch result {
	case invalid:
		return valid
	case undecided:
		return undecided
	}
	return c.reportViolation(func() string {
		if value[0] == '{' && forbidden.required != nil {
			return "must not have " + truncate.Prefix(strings.Join(forbidden.required, " together with "), 120)
		}
		return "must not be " + formatValue(value)
	})
}

func (c *checker) checkCondition(n *node, value []byte) outcome {
	result := c.checkSilently(n.ifSchema, value)
	switch {
	case result == undecided:
		return undecided
	case result == valid && n.thenSchema != nil:
		return c.checkValue(n.thenSchema, value)
	case result == invalid && n.elseSchema != nil:
		return c.checkValue(n.elseSchema, value)
	}
	return valid
}

// checkUnion checks value against the branches of anyOf, or of oneOf if exactlyOne is true.
func (c *checker) checkUnion(branches []*node, value []byte, exactlyOne bool) outcome {
	var outcomeCounts [invalid + 1]int
	for _, branch := range branches {
		result := c.checkSilently(branch, value)
		outcomeCounts[result]++
		if outcomeCounts[valid] > 0 && !exactlyOne {
			return valid
		}
		if c.isOverBudget() {
			return undecided
		}
	}
	switch {
	case outcomeCounts[valid] > 1:
		return c.reportViolation(func() string { return "must match exactly one oneOf schema, but matches several" })
	case outcomeCounts[undecided] > 0:
		return undecided
	case outcomeCounts[valid] == 1:
		return valid
	case c.collectViolations:
		c.reportUnion(branches, value)
	}
	return invalid
}

// The distance between a value and a union branch that it fails, from closest to farthest.
const (
	constraintMismatch    = iota
	discriminatorMismatch // a property with a single allowed value, which identifies the branch, has a different value
	typeMismatch
)

// reportUnion records the violations of the branches that are closest to value.
func (c *checker) reportUnion(branches []*node, value []byte) {
	earlier := c.violations
	var closest [][]violation
	minDistance := typeMismatch
	for _, branch := range branches {
		c.violations = nil
		c.checkValue(branch, value)
		if len(c.violations) == 0 {
			continue
		}
		distance, violations := c.measureDistance(c.violations)
		if distance < minDistance || distance == minDistance && len(closest) > 0 && len(violations) < len(closest[0]) {
			minDistance = distance
			closest = nil
		}
		if distance == minDistance && (closest == nil || len(violations) == len(closest[0])) {
			closest = append(closest, violations)
		}
	}
	c.violations = append(earlier, mergeViolations(closest)...)
}

// measureDistance returns the distance of a branch with these violations, and the violations that determine it.
func (c *checker) measureDistance(violations []violation) (int, []violation) {
	for i, item := range violations {
		if item.expected != nil && item.path == c.path {
			return typeMismatch, violations[i : i+1]
		}
	}
	for i, item := range violations {
		if item.isDiscriminator && !strings.ContainsAny(item.path[min(len(c.path)+1, len(item.path)):], ".[") {
			return discriminatorMismatch, violations[i : i+1]
		}
	}
	return constraintMismatch, violations
}

// mergeViolations combines the violations of equally close branches.
func mergeViolations(closest [][]violation) []violation {
	if len(closest) == 0 {
		return nil
	}
	if len(closest[0]) > 1 {
		return closest[0]
	}
	merged := closest[0][0]
	for _, violations := range closest[1:min(len(closest), maxListedValues+1)] {
		switch other := violations[0]; {
		case merged.expected != nil && other.expected != nil && other.path == merged.path:
			for _, expected := range other.expected {
				if !slices.Contains(merged.expected, expected) {
					merged.expected = append(merged.expected, expected)
					merged.isDiscriminator = false
				}
			}
		case other.String() != closest[0][0].String() && len(merged.alternatives) < 2 && !slices.Contains(merged.alternatives, other.String()):
			merged.alternatives = append(merged.alternatives, other.String())
		}
	}
	return []violation{merged}
}
