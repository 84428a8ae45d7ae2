package validate

// An outcome is the result of checking a value against a schema. The outcome of a conjunction is the maximum.
type outcome uint8

const (
	valid     outcome = iota
	undecided         // accepted like valid, but differs from it under "not", "if" and "oneOf"
	invalid
)

// Budgets and costs are in bytes read. Once the budget is exhausted, the remaining checks are undecided.
const (
	baseBudget    = 8 << 20
	budgetPerByte = 64
	maxBudget     = 1 << 30
	nodeCost      = 32
	maxDepth      = 512 // maximum nesting of schemas, which terminates reference cycles
)

// A checker validates one input.
type checker struct {
	remainingBudget int // -1 once it is exhausted
	depth           int
	isPartial       bool // the input may contain placeholders

	// Most inputs are valid, so the first pass stops at the first violation and builds no path or message.
	// If it fails, a second pass runs with collectViolations set.
	collectViolations bool
	path              string
	violations        []violation
}

func newChecker(input []byte) checker {
	return checker{remainingBudget: baseBudget + budgetPerByte*min(len(input), maxBudget/budgetPerByte)}
}

// chargeBudget subtracts cost from the remaining budget.
func (c *checker) chargeBudget(cost int) {
	c.remainingBudget = max(c.remainingBudget-cost, -1)
}

func (c *checker) isOverBudget() bool { return c.remainingBudget < 0 }

// canStop reports whether result is invalid and no more violations need to be collected.
func (c *checker) canStop(result outcome) bool {
	return result == invalid && (!c.collectViolations || len(c.violations) > maxViolations)
}

// checkValue checks value against n. It charges the budget, and records violations if collectViolations is set.
func (c *checker) checkValue(n *node, value []byte) (result outcome) {
	if len(value) == 0 || c.depth >= maxDepth || c.isPlaceholder(value) {
		return undecided
	}
	cost := nodeCost
	if value[0] != '"' && value[0] != '{' && value[0] != '[' {
		cost += len(value) // detectType reads a number in full.
	}
	c.chargeBudget(cost)
	if c.isOverBudget() {
		return undecided
	}
	valueType := detectType(value)
	if valueType == typeNull && n.nullable {
		return valid
	}
	if n.types&valueType == 0 {
		return c.reportMismatch(n, nil, value)
	}
	if n.partial {
		result = undecided
	}
	for _, enum := range n.enums {
		result = max(result, c.checkEnum(enum, valueType, value))
		if result == invalid {
			return c.reportMismatch(n, enum, value)
		}
	}
	c.depth++
	switch valueType {
	case typeObject:
		result = max(result, c.checkObject(n, value))
	case typeArray:
		result = max(result, c.checkArray(n, value))
	case typeString:
		result = max(result, c.checkString(n, value))
	case typeInteger, typeFraction:
		result = max(result, c.checkNumber(n, value))
	}
	if n.hasInPlaceApplicators() && !c.canStop(result) {
		result = max(result, c.checkApplicators(n, value))
	}
	c.depth--
	return result
}

// checkSilently checks value against n without recording violations.
func (c *checker) checkSilently(n *node, value []byte) outcome {
	wasCollecting := c.collectViolations
	c.collectViolations = false
	result := c.checkValue(n, value)
	c.collectViolations = wasCollecting
	return result
}

// checkChild checks an element or property of the current value. It calls formatPath only to record a violation.
func (c *checker) checkChild(n *node, child []byte, formatPath func() string) outcome {
	result := c.checkSilently(n, child)
	if result != invalid || !c.collectViolations {
		return result
	}
	parent := c.path
	c.path = formatPath()
	c.checkValue(n, child)
	c.path = parent
	return invalid
}

func (c *checker) checkEnum(enum *enumSet, valueType typeSet, value []byte) outcome {
	if enum.types&valueType == 0 {
		return invalid
	}
	c.chargeBudget(len(value))
	if c.isOverBudget() || c.containsPlaceholder(value) {
		return undecided
	}
	if valueType == typeString && enum.canonical[string(value)] {
		return valid
	}
	canonical, ok := c.canonicalize(make([]byte, 0, 64), value)
	switch {
	case !ok:
		return undecided
	case enum.canonical[string(canonical)]:
		return valid
	}
	return invalid
}
