package dom

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// cascadia counts the siblings of each element that it tests against :nth-child(an+b), which takes quadratic time in a long table.
// So the matching elements get an internal attribute, once for each document and pseudo-class.

// nthPattern matches an :nth-* pseudo-class with a step. Its groups are "last-", the kind, the step and the offset.
const nthPattern = `:nth-(last-)?(child|of-type)\(\s*(even|odd|[-+]?\d{0,9}n)\s*([-+]\s*\d{1,9})?\s*\)`

var nthPseudoClass = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + nthPattern) })

// A positionRule selects the siblings at the positions step*n + offset, for n from 0.
type positionRule struct {
	step, offset      int
	fromLast, forType bool
}

// parsePositionRule parses text if it matches nthPattern.
func parsePositionRule(text string) (rule positionRule, isRule bool) {
	match := nthPseudoClass().FindStringSubmatch(text)
	if match == nil {
		return rule, false
	}
	rule = positionRule{fromLast: match[1] != "", forType: match[2] == "of-type"}
	rule.offset, _ = strconv.Atoi(cmp.Or(strings.Join(strings.Fields(match[4]), ""), "0"))
	switch match[3] {
	case "even":
		rule.step = 2
	case "odd":
		rule.step = 2
		rule.offset = 1
	case "n", "+n":
		rule.step = 1
	case "-n":
		rule.step = -1
	default:
		rule.step, _ = strconv.Atoi(strings.TrimSuffix(match[3], "n"))
	}
	return rule, rule.step != 0
}

// markPositions gives an internal attribute to the elements that rule selects, and returns its name.
func (d *Document) markPositions(rule positionRule) string {
	if name, isMarked := d.positionAttributes[rule]; isMarked {
		return name
	}
	if d.positionAttributes == nil {
		d.positionAttributes = map[positionRule]string{}
	}
	name := internalMark + "nth" + strconv.Itoa(len(d.positionAttributes))
	d.positionAttributes[rule] = name
	rule.markDescendants(d.Root, name)
	for _, content := range d.Templates {
		rule.markDescendants(content, name)
	}
	return name
}

func (r positionRule) markDescendants(parent *html.Node, name string) {
	first := parent.FirstChild
	step := GetNextSibling
	if r.fromLast {
		first = parent.LastChild
		step = GetPreviousSibling
	}
	positions := map[string]int{}
	for element := FindElement(first, step); element != nil; element = FindElement(step(element), step) {
		group := ""
		if r.forType {
			group = element.Data
		}
		positions[group]++
		if distance := positions[group] - r.offset; distance%r.step == 0 && distance/r.step >= 0 {
			element.Attr = append(slices.Clip(element.Attr), html.Attribute{Key: name})
		}
		r.markDescendants(element, name)
	}
}
