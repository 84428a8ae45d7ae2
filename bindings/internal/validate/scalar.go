package validate

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// maxEscapeBytes is the maximum JSON size of one character: an escaped surrogate pair.
const maxEscapeBytes = 12

func (c *checker) checkString(n *node, quoted []byte) outcome {
	size := max(len(quoted)-2, 0)
	if n.pattern == nil && size <= n.length.maximum && (size+maxEscapeBytes-1)/maxEscapeBytes >= n.length.minimum {
		return valid
	}
	c.chargeBudget(4 * size)
	if c.isOverBudget() {
		return undecided
	}
	text := quoted[1 : 1+size]
	if bytes.IndexByte(text, '\\') >= 0 {
		text, _ = rawjson.AppendUnquoted(nil, quoted)
	}
	result := c.checkCount(n.length, utf8.RuneCount(text), "character", "characters")
	if n.pattern == nil {
		return result
	}
	matched := c.matchPattern(n.pattern, text)
	if matched != invalid {
		return max(result, matched)
	}
	return c.reportViolation(func() string {
		return fmt.Sprintf("must match /%s/, not %s", truncate.Prefix(n.pattern.source, 120), formatValue(quoted))
	})
}

func (c *checker) checkNumber(n *node, number []byte) outcome {
	for _, limit := range n.numericLimits {
		c.chargeBudget(nodeCost + len(number) + len(limit.number))
		if c.isOverBudget() {
			return undecided
		}
		if order := compareNumbers(number, limit.number); order == limit.violatingOrder || order == 0 && limit.exclusive {
			return c.reportViolation(func() string {
				return fmt.Sprintf("must be %s %s, not %s", limit.formatComparison(), formatValue(limit.number), formatValue(number))
			})
		}
	}
	if n.multipleOf == nil {
		return valid
	}
	c.chargeBudget(divisionCost + len(number) + len(n.multipleOf))
	if c.isOverBudget() {
		return undecided
	}
	if result := checkMultiple(number, n.multipleOf); result != invalid {
		return result
	}
	return c.reportViolation(func() string {
		return fmt.Sprintf("must be a multiple of %s, not %s", formatValue(n.multipleOf), formatValue(number))
	})
}

func (l numericLimit) formatComparison() string {
	switch {
	case l.violatingOrder < 0 && l.exclusive:
		return "more than"
	case l.violatingOrder < 0:
		return "at least"
	case l.exclusive:
		return "less than"
	}
	return "at most"
}

func (c *checker) checkCount(allowed countRange, count int, singular, plural string) outcome {
	if allowed.contains(count) {
		return valid
	}
	return c.reportViolation(func() string {
		side := "least"
		bound := allowed.minimum
		if count > allowed.maximum {
			side = "most"
			bound = allowed.maximum
		}
		if bound == 1 {
			plural = singular
		}
		return fmt.Sprintf("must have at %s %d %s, not %d", side, bound, plural, count)
	})
}
