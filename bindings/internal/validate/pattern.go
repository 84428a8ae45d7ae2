package validate

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxPatternLength = 4096
	maxPatternWeight = 50_000 // total for all patterns in a schema; approximately their instruction count
)

// A pattern is a regular expression, compiled on first use. Go's regexp package runs in linear time.
// A pattern with syntax that it does not support, such as a lookahead, is undecided.
type pattern struct {
	source      string
	totalWeight *atomic.Int64

	once       sync.Once
	expression *regexp.Regexp
	weight     int
	hasClass   bool // the pattern has a class such as \w, whose non-ASCII matches differ between regexp engines
}

func newPattern(source string, totalWeight *atomic.Int64) *pattern {
	return &pattern{source: source, totalWeight: totalWeight}
}

// compile sets p.expression, unless the pattern is unsupported or exceeds maxPatternLength or maxPatternWeight.
func (p *pattern) compile() {
	contains := func(part string) bool { return strings.Contains(p.source, part) }
	nonPortableSyntax := []string{"[]", "[^]", "[:"}
	if len(p.source) > maxPatternLength || slices.ContainsFunc(nonPortableSyntax, contains) {
		return
	}
	totalWeight := p.totalWeight.Add(int64(len(p.source)))
	if totalWeight > maxPatternWeight {
		return
	}
	tree, err := syntax.Parse(p.source, syntax.Perl)
	if err != nil {
		return
	}
	p.weight = estimateWeight(tree)
	totalWeight = p.totalWeight.Add(int64(p.weight))
	if totalWeight <= maxPatternWeight {
		p.expression, _ = regexp.Compile(p.source)
	}
	p.hasClass = slices.ContainsFunc([]string{`\s`, `\S`, `\w`, `\W`, `\d`, `\D`, `\b`, `\B`}, contains)
}

// estimateWeight approximates the number of instructions that tree compiles to.
func estimateWeight(tree *syntax.Regexp) int {
	weight := 1 + min(len(tree.Rune), 64)/2
	for _, part := range tree.Sub {
		weight += estimateWeight(part) * max(1, tree.Min, tree.Max)
	}
	return weight
}

func (c *checker) matchPattern(p *pattern, text []byte) outcome {
	p.once.Do(p.compile)
	cost := nodeCost
	if p.expression != nil {
		cost += min(len(text), maxBudget/(p.weight+1)) * (p.weight + 1)
	}
	c.chargeBudget(cost)
	switch {
	case c.isOverBudget() || p.expression == nil:
		return undecided
	case p.hasClass && bytes.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '\v' }):
		return undecided
	case p.expression.Match(text):
		return valid
	}
	return invalid
}
