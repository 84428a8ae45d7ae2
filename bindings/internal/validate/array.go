package validate

import (
	"fmt"

	"github.com/codemode/codemode/internal/rawjson"
)

func (c *checker) checkArray(n *node, array []byte) (result outcome) {
	if n.items == nil && n.prefixItems == nil && n.contains == nil && !n.uniqueItems && n.itemCount.isUnrestricted() {
		return valid
	}
	count := 0
	for item := range rawjson.Elements(array) {
		c.chargeBudget(nodeCost + len(item))
		if c.isOverBudget() {
			return max(result, undecided)
		}
		schema := n.items
		if count < len(n.prefixItems) {
			schema = n.prefixItems[count]
		}
		if schema != nil {
			result = max(result, c.checkChild(schema, item, func() string { return fmt.Sprintf("%s[%d]", c.path, count) }))
		}
		count++
		if c.canStop(result) {
			return invalid
		}
	}
	result = max(result, c.checkCount(n.itemCount, count, "item", "items"))
	if n.contains != nil {
		result = max(result, c.checkContains(n, array))
	}
	if n.uniqueItems {
		result = max(result, c.checkUnique(array))
	}
	return result
}

func (c *checker) checkContains(n *node, array []byte) outcome {
	count := 0
	for item := range rawjson.Elements(array) {
		matched := c.checkSilently(n.contains, item)
		switch matched {
		case valid:
			count++
		case undecided:
			return undecided
		}
	}
	return c.checkCount(n.containsCount, count, `item that matches the "contains" schema`, `items that match the "contains" schema`)
}

func (c *checker) checkUnique(array []byte) outcome {
	if c.containsPlaceholder(array) {
		return undecided
	}
	seen := map[string]bool{}
	var canonical []byte
	for item := range rawjson.Elements(array) {
		var ok bool
		canonical, ok = c.canonicalize(canonical[:0], item)
		if !ok {
			return undecided
		}
		if seen[string(canonical)] {
			return c.reportViolation(func() string { return "must not contain " + formatValue(item) + " twice" })
		}
		seen[string(canonical)] = true
	}
	return valid
}
