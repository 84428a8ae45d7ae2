package catalog

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/typescript"
)

// DefaultBudget is the default maximum length of the description. Claude Code truncates a description at 2,048.
const DefaultBudget = 2000

const instructions = `Run TypeScript that calls tools; top-level await and return work. Only the returned value and console output come back, so filter data in the script. No fetch, imports or Temporal.
- await tools.<namespace>.<tool>(input) gives the parsed result or throws. Images go to you; .raw(input) gives all blocks. Use Promise.all to overlap.
- return search(["list files", "tools.a.b"]) gives signatures, by words or path; also search({query?, namespace?, limit?, offset?}). Search before a call unless its input is shown below.
- session.set(key, value) and .get(key) keep JSON between runs; session.last has the previous run's value and calls.
- Globals: CSV, YAML, TOML (.parse, .stringify), DOMParser, zlib, unifiedDiff, Headers.
`

// A detailLevel is how much of a tool the description includes. Each level includes the previous one.
type detailLevel int

const (
	levelHidden detailLevel = iota
	levelName
	levelSignature
	levelSummary
	levelDocumentation
)

// CheckBudget returns an error if budget is too small for the fixed instructions.
func CheckBudget(budget int) error {
	const maxCount = 999_999_999
	if minBudget := typescript.Length(instructions + formatHeading(maxCount, maxCount)); budget < minBudget {
		return fmt.Errorf("catalog.budget is %d, but the instructions alone need %d characters", budget, minBudget)
	}
	return nil
}

// formatHeading returns the heading of the namespace list, with the counts of omitted tools and namespaces.
func formatHeading(omittedTools, omittedNamespaces int) string {
	switch {
	case omittedNamespaces > 0:
		return fmt.Sprintf("\nNamespaces (tool count); Object.keys(tools) has %d more. search() finds the %d tools not named here:", omittedNamespaces, omittedTools)
	case omittedTools > 0:
		return fmt.Sprintf("\nNamespaces (tool count). search() finds the %d tools not named here:", omittedTools)
	}
	return "\nNamespaces (tool count):"
}

// Describe returns the description of the execute tool. Its length is at most budget.
//
// Pinned tools are included first. The remaining budget goes to namespaces, then tool names, signatures, summaries and
// full documentation, round-robin across namespaces. A pin is server.tool, where tool may be a pattern with *, or a
// server name, which matches all of its tools. A pin that matches nothing is ignored.
func (c *Catalog) Describe(budget int, pins []string) (string, error) {
	return c.DescribeWithUsage(budget, pins, nil)
}

// DescribeWithUsage is like Describe, but the pinned tools are followed by the signatures and result types of used,
// which lists the most used tool first. The other tools of their namespaces have priority among the names.
func (c *Catalog) DescribeWithUsage(budget int, pins []string, used []UsedTool) (string, error) {
	if err := CheckBudget(budget); err != nil {
		return "", err
	}
	if len(c.namespaces) == 0 {
		return instructions + "\nNo servers are configured, so there are no tools.", nil
	}
	p := newDescriptionPlan(c, budget)
	hasAllSignatures := p.addPriorityTools(c, pins, used)
	if !hasAllSignatures {
		compact := newDescriptionPlan(c, budget-typescript.Length(compactLegend))
		compact.isCompact = true
		compact.addPriorityTools(c, pins, used)
		if compact.countSignatures() > p.countSignatures() {
			p = compact
		}
	}
	p.addOtherTools()
	return p.renderDescription(), nil
}

// addPriorityTools adds the pinned tools, then the used ones. It returns false if the signature of a used tool did not fit.
func (p *descriptionPlan) addPriorityTools(c *Catalog, pins []string, used []UsedTool) bool {
	usedLines := p.markUsedTools(c, used)
	var pinned []*toolLine
	for _, pin := range pins {
		for _, e := range c.MatchPin(pin) {
			pinned = append(pinned, p.getLine(c, e))
		}
	}
	for level := levelName; level <= levelSummary; level++ {
		for _, l := range pinned {
			p.promoteLine(l, level)
		}
	}
	return p.promoteUsedTools(usedLines)
}

func (p *descriptionPlan) countSignatures() (count int) {
	for _, s := range p.sections {
		for _, l := range s.lines {
			if l != nil && l.level >= levelSignature {
				count++
			}
		}
	}
	return count
}

// addOtherTools spends the remaining budget on namespaces, and then on one detail level after another.
func (p *descriptionPlan) addOtherTools() {
	largestFirst := slices.Clone(p.sections)
	slices.SortStableFunc(largestFirst, func(a, b *section) int { return cmp.Compare(len(b.tools()), len(a.tools())) })
	complete := true
	for _, s := range largestFirst {
		p.includeSection(s)
		complete = complete && s.included
	}
	p.reservedBudget = p.remainingBudget / 3
	p.promoteRoundRobin(slices.DeleteFunc(slices.Clone(largestFirst), func(s *section) bool { return !s.hasUsedTool }), levelName)
	p.reservedBudget = 0
	for level := levelName; level <= levelDocumentation && complete; level++ {
		complete = p.promoteRoundRobin(largestFirst, level)
	}
}

// MatchPin returns the tools that a pin matches.
func (c *Catalog) MatchPin(pin string) []*Entry {
	if e := c.Find(pin); e != nil {
		return []*Entry{e}
	}
	for _, pin := range []string{pin, strings.TrimPrefix(pin, "tools.")} {
		if entries := c.Tools(pin); entries != nil {
			return entries
		}
		// Both server names and tool names may contain dots, so try each dot as the separator.
		for dot := strings.LastIndexByte(pin, '.'); dot >= 0; dot = strings.LastIndexByte(pin[:dot], '.') {
			matches := slices.DeleteFunc(c.Tools(pin[:dot]), func(e *Entry) bool {
				byName, _ := path.Match(pin[dot+1:], e.Name)
				byKey, _ := path.Match(pin[dot+1:], e.key)
				return !byName && !byKey
			})
			if len(matches) > 0 {
				return matches
			}
		}
	}
	return nil
}

// A descriptionPlan holds the content selected for the description so far, and the remaining budget.
type descriptionPlan struct {
	sections        []*section
	remainingBudget int
	reservedBudget  int  // the part of remainingBudget that the current step must not use
	isCompact       bool // signatures omit the type string
}

// A section is a namespace's part of the description:
//
//	tools.fx (12): banner, counter, …
//	 paint({colour: "red" | "green", coats?: number}) // Paint a wall.
type section struct {
	*namespace
	header        string
	included      bool
	hasUsedTool   bool
	lines         []*toolLine // by tool index; nil until the tool is first considered
	namedCount    int
	priorityOrder []int // tool indexes, highest priority first
}

type toolLine struct {
	section   *section
	entry     *Entry
	level     detailLevel
	text      string // includes the leading separator
	signature *Signature

	isUsed       bool
	observedType string
}

const ellipsis = ", …"

// newDescriptionPlan returns an empty plan, with budget reserved for the instructions and the longest possible heading.
func newDescriptionPlan(c *Catalog, budget int) *descriptionPlan {
	p := &descriptionPlan{remainingBudget: budget - typescript.Length(instructions)}
	toolCount := 0
	headersLength := 0
	for _, n := range c.namespaces {
		s := &section{namespace: n}
		s.setHeader(n.path())
		p.sections = append(p.sections, s)
		toolCount += len(n.tools())
		headersLength += typescript.Length(s.header)
	}
	// If the headers need over half of the budget, drop their "tools." prefix.
	if headersLength > p.remainingBudget/2 {
		for _, s := range p.sections {
			s.setHeader(typescript.FormatKey(s.key))
		}
	}
	p.remainingBudget -= typescript.Length(formatHeading(toolCount, len(p.sections)))
	return p
}

func (s *section) setHeader(name string) {
	count := strconv.Itoa(len(s.tools()))
	if s.UnavailableReason != "" && count == "0" {
		count = "not connected"
	}
	s.header = "\n" + name + " (" + count + ")"
}

func (p *descriptionPlan) getLine(c *Catalog, e *Entry) *toolLine {
	s := p.sections[c.indexByAlias[e.Server]]
	return s.getOrCreateLine(s.indexByAlias[e.Name])
}

func (s *section) getOrCreateLine(i int) *toolLine {
	if s.lines == nil {
		s.lines = make([]*toolLine, len(s.tools()))
	}
	if s.lines[i] == nil {
		s.lines[i] = &toolLine{section: s, entry: s.tools()[i]}
	}
	return s.lines[i]
}

// getToolIndex returns the index of the tool at position in priority order: used tools, other tools, deprecated
// tools. Within each group short names come first, because more of them fit.
func (s *section) getToolIndex(position int) int {
	if s.priorityOrder == nil {
		tools := s.tools()
		groups := make([]int, len(tools))
		for i, tool := range tools {
			s.priorityOrder = append(s.priorityOrder, i)
			if s.lines != nil && s.lines[i] != nil && s.lines[i].isUsed {
				groups[i] = -1
			} else if strings.Contains(tool.Description, "DEPRECATED") || strings.HasPrefix(tool.Description, "Deprecated") {
				groups[i] = 1
			}
		}
		slices.SortStableFunc(s.priorityOrder, func(i, j int) int {
			return cmp.Or(cmp.Compare(groups[i], groups[j]), cmp.Compare(len(tools[i].key), len(tools[j].key)))
		})
	}
	return s.priorityOrder[position]
}

// includeSection adds the header of s to the description, if it fits in the remaining budget.
func (p *descriptionPlan) includeSection(s *section) {
	if s.included {
		return
	}
	cost := typescript.Length(s.header)
	if cost <= p.remainingBudget-p.reservedBudget {
		p.remainingBudget -= cost
		s.included = true
	}
}

// promoteRoundRobin promotes the tools of sections to level, one tool from each section per round.
// It returns false if it stopped early because the budget is exhausted.
func (p *descriptionPlan) promoteRoundRobin(sections []*section, level detailLevel) bool {
	// One failure may be due to one large tool; this many mean that the budget is exhausted.
	const maxFailures = 16
	sections = slices.Clone(sections)
	failureCount := 0
	for position := 0; len(sections) > 0; position++ {
		sections = slices.DeleteFunc(sections, func(s *section) bool { return position >= len(s.tools()) })
		for _, s := range sections {
			line := s.getOrCreateLine(s.getToolIndex(position))
			p.promoteLine(line, level)
			if line.level < level {
				failureCount++
			}
			if failureCount == maxFailures {
				return false
			}
		}
	}
	return true
}

// promoteLine raises l to level, if l is at the preceding level and the additional text fits in the remaining budget.
func (p *descriptionPlan) promoteLine(l *toolLine, level detailLevel) {
	if l.level != level-1 {
		return
	}
	s := l.section
	p.includeSection(s)
	if !s.included {
		return
	}
	text := l.renderAtLevel(level, p.isCompact)
	cost := typescript.Length(text) - typescript.Length(l.text)
	if level == levelName && s.namedCount == 0 {
		cost += typescript.Length(ellipsis)
	}
	if level == levelName && s.namedCount == len(s.lines)-1 {
		cost -= typescript.Length(ellipsis)
	}
	if cost > p.remainingBudget-p.reservedBudget {
		return
	}
	p.remainingBudget -= cost
	l.level = level
	l.text = text
	if level == levelName {
		s.namedCount++
	}
}

// renderAtLevel returns the text of l at level, including its leading separator.
func (l *toolLine) renderAtLevel(level detailLevel, isCompact bool) string {
	name := typescript.FormatKey(l.entry.key)
	if level == levelName {
		return ", " + name
	}
	if l.signature == nil {
		l.signature = l.entry.ReadSignature()
	}
	var call, comment string
	switch level {
	case levelSignature:
		return "\n " + name + l.formatShortSignature(isCompact)
	case levelSummary:
		call = l.formatShortSignature(isCompact)
		comment = l.entry.Summary(120)
		if comment == "" {
			return l.text
		}
	default:
		call = strings.TrimPrefix(l.signature.Format(2000, l.signature.ObservedResultType(func(*Entry) string { return l.observedType })), l.entry.Path)
		comment = typescript.FormatLine(l.entry.Description, 1000)
	}
	if comment != "" {
		comment = " // " + comment
	}
	return "\n " + name + call + comment
}

// formatShortSignature returns the parameter list and, for a used tool, the result type.
func (l *toolLine) formatShortSignature(isCompact bool) string {
	if !l.isUsed {
		return l.signature.formatShortParameters(isCompact)
	}
	return l.signature.formatShortParameters(isCompact) + l.signature.formatShortResult(l.observedType, isCompact)
}

// formatShortParameters returns the parameter list without comments.
func (s *Signature) formatShortParameters(isCompact bool) string {
	if s.input == nil || s.isInputOptional() && s.input.Resolved().Fields == nil {
		return "()"
	}
	text, ok := typescript.PrintWithinLimit(typescript.Styles[typescript.FirstUncommentedStyle:], 260, func(p *typescript.Printer) {
		p.OmitStringTypes = isCompact
		p.WriteText("(")
		p.WriteType(s.input)
		p.WriteText(")")
		p.WriteDeclarations("; ", "")
	})
	if !ok {
		return "(object)"
	}
	return text
}

// renderDescription returns the description with the content that p has selected.
func (p *descriptionPlan) renderDescription() string {
	var body strings.Builder
	omittedTools := 0
	omittedNamespaces := 0
	for _, s := range p.sections {
		omittedTools += len(s.tools()) - s.namedCount
		if !s.included {
			omittedNamespaces++
			continue
		}
		var names, calls strings.Builder
		for _, l := range s.lines {
			if l != nil && l.level == levelName {
				names.WriteString(l.text)
			} else if l != nil {
				calls.WriteString(l.text)
			}
		}
		if 0 < s.namedCount && s.namedCount < len(s.tools()) {
			names.WriteString(ellipsis)
		}
		body.WriteString(s.header + strings.Replace(names.String(), ",", ":", 1) + calls.String())
	}
	heading := formatHeading(omittedTools, omittedNamespaces)
	if p.isCompact {
		heading = compactLegend + heading
	}
	return instructions + heading + body.String()
}
