package catalog

import "github.com/codemode/codemode/internal/typescript"

const (
	// MaxShortResultLength is the maximum length of a result type in the description.
	MaxShortResultLength = 120

	// compactLegend explains the signatures of a plan that has isCompact set.
	compactLegend = "\nBelow, a field without a type is a string."
)

// A UsedTool is a tool that a caller has used.
type UsedTool struct {
	Path       string
	ResultType string // observed, and at most MaxShortResultLength long; may be empty
}

// markUsedTools returns the line of each tool of used that the catalog has, in the same order.
func (p *descriptionPlan) markUsedTools(c *Catalog, used []UsedTool) (lines []*toolLine) {
	for _, tool := range used {
		entry := c.Find(tool.Path)
		if entry == nil {
			continue
		}
		line := p.getLine(c, entry)
		line.isUsed = true
		line.observedType = tool.ResultType
		line.section.hasUsedTool = true
		lines = append(lines, line)
	}
	return lines
}

// promoteUsedTools adds signatures for lines, in order. It leaves room for the namespace headers and for some names.
// It returns false if a signature did not fit.
func (p *descriptionPlan) promoteUsedTools(lines []*toolLine) (isComplete bool) {
	headersLength := 0
	for _, s := range p.sections {
		if !s.included && !s.hasUsedTool {
			headersLength += typescript.Length(s.header)
		}
	}
	p.reservedBudget = min(headersLength, p.remainingBudget/4) + p.remainingBudget/8
	isComplete = true
	for _, line := range lines {
		p.promoteLine(line, levelName)
		p.promoteLine(line, levelSignature)
		isComplete = isComplete && line.level >= levelSignature
	}
	p.reservedBudget = 0
	return isComplete
}

// formatShortResult returns the result type after a colon, or "" if it is unknown.
func (s *Signature) formatShortResult(observedType string, isCompact bool) string {
	if observedType != "" && isUnspecificType(s.output, 4) {
		return ": " + observedType
	}
	text, ok := typescript.PrintWithinLimit(typescript.Styles[typescript.FirstUncommentedStyle:], MaxShortResultLength, func(p *typescript.Printer) {
		p.OmitStringTypes = isCompact
		p.WriteType(s.output)
		p.WriteDeclarations("; ", "")
	})
	if !ok || text == "unknown" {
		return ""
	}
	return ": " + text
}
