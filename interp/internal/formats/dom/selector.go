package dom

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/codemode/codemode/internal/truncate"
)

// maxCachedSelectors limits the compiled selectors that a document keeps.
const maxCachedSelectors = 256

type selector struct {
	cascadia.SelectorGroup
	usesScope bool
}

// selectorPart matches the parts of a selector that rewriteSelector replaces, and those that it must skip: strings,
// attribute selectors, classes and IDs.
var selectorPart = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	return regexp.MustCompile(quoted + `|\[(?:` + quoted + `|[^\]])*\]|[.#](?:[\pL\w-]|\\.)+|:scope\b|(\*|[\pL\w-]+)(?:\\:|\|)(\*|[\pL\w-]+)|` + nthPattern)
})

// rewriteSelector converts :scope, :nth-*(an+b), and in XML the names prefix\:name and prefix|name, to selectors of internal attributes.
func (d *Document) rewriteSelector(text string) string {
	return selectorPart().ReplaceAllStringFunc(text, func(part string) string {
		match := selectorPart().FindStringSubmatch(part)
		rule, isPositionRule := parsePositionRule(part)
		switch {
		case isPositionRule:
			return `[\` + d.markPositions(rule) + `]`
		case part == ":scope":
			return `[\` + scopeAttribute + `]`
		case match[1] == "*":
			return match[2]
		case match[1] != "" && d.IsXML:
			return match[2] + `[\` + prefixAttribute + `="` + match[1] + `"]`
		}
		return part
	})
}

func (d *Document) compileSelector(text string) (selector, error) {
	if compiled, found := d.selectors[text]; found {
		return compiled, nil
	}
	rewritten := strings.TrimSpace(text)
	if strings.ContainsAny(text, ":|") {
		rewritten = d.rewriteSelector(rewritten)
	}
	group, err := cascadia.ParseGroup(rewritten)
	if err != nil {
		hint := ""
		if d.IsXML && strings.Contains(text, ":") {
			hint = ". For a name with a prefix, write prefix|name or only the name."
		}
		return selector{}, fmt.Errorf("%q is not a valid selector: %s%s", truncate.Text(text, 200), truncate.Text(err.Error(), 200), hint)
	}
	if d.selectors == nil || len(d.selectors) == maxCachedSelectors {
		d.selectors = map[string]selector{}
	}
	d.selectors[text] = selector{group, strings.Contains(rewritten, scopeAttribute)}
	return d.selectors[text], nil
}

// Select returns up to limit elements of candidates that match the CSS selector text. scope is the element that :scope matches.
func (d *Document) Select(text string, scope *html.Node, candidates iter.Seq[*html.Node], limit int) ([]*html.Node, error) {
	compiled, err := d.compileSelector(text)
	if err != nil {
		return nil, err
	}
	if scope == d.Root {
		scope = FindElement(scope.FirstChild, GetNextSibling)
	}
	if compiled.usesScope {
		attributes := scope.Attr
		scope.Attr = append(slices.Clip(attributes), html.Attribute{Key: scopeAttribute})
		defer func() { scope.Attr = attributes }()
	}
	return FilterElements(candidates, compiled.Match, limit), nil
}

// FilterElements returns up to limit elements of candidates for which matches is true.
func FilterElements(candidates iter.Seq[*html.Node], matches func(*html.Node) bool, limit int) (elements []*html.Node) {
	for node := range candidates {
		if node.Type == html.ElementNode && matches(node) {
			elements = append(elements, node)
		}
		if len(elements) == limit {
			break
		}
	}
	return elements
}

// FindElement returns the first element in the sequence start, step(start) and so on, or nil.
func FindElement(start *html.Node, step func(*html.Node) *html.Node) *html.Node {
	for start != nil && start.Type != html.ElementNode {
		start = step(start)
	}
	return start
}

// GetNextSibling is a step for FindElement.
func GetNextSibling(node *html.Node) *html.Node { return node.NextSibling }

// GetPreviousSibling is a step for FindElement.
func GetPreviousSibling(node *html.Node) *html.Node { return node.PrevSibling }
