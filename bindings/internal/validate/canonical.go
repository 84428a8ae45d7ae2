package validate

import "github.com/codemode/codemode/internal/rawjson"

// maxCanonicalDepth bounds the number of times that the bytes of one value are copied.
const maxCanonicalDepth = 16

// canonicalize calls rawjson.Canonical and charges its cost to the budget.
func (c *checker) canonicalize(dst, value []byte) ([]byte, bool) {
	c.chargeBudget(nodeCost + maxCanonicalDepth*min(len(value), maxBudget/maxCanonicalDepth))
	if c.isOverBudget() {
		return nil, false
	}
	return rawjson.Canonical(dst, value, maxCanonicalDepth)
}
