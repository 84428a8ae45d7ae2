package formats

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/html"

	"github.com/codemode/codemode/interp/internal/formats/dom"
)

// defineNodeMethods adds the methods of nodes, elements and documents to their common prototype.
func (r *Realm) defineNodeMethods(prototype *goja.Object) {
	define := func(name string, method func(n *domNode, call goja.FunctionCall) goja.Value) {
		r.defineMethod(prototype, name, func(call goja.FunctionCall) goja.Value { return method(r.readNode(call.This), call) })
	}
	defineWithText := func(name string, method func(n *domNode, text string) goja.Value) {
		define(name, func(n *domNode, call goja.FunctionCall) goja.Value { return method(n, call.Argument(0).String()) })
	}
	defineWithText("querySelector", func(n *domNode, selector string) goja.Value {
		return n.document.wrapFirst(n.selectDescendants(selector, 1))
	})
	defineWithText("querySelectorAll", func(n *domNode, selector string) goja.Value {
		return n.document.wrapNodes(n.selectDescendants(selector, math.MaxInt))
	})
	defineWithText("matches", func(n *domNode, selector string) goja.Value {
		return r.vm.ToValue(len(n.selectElements(selector, slices.Values([]*html.Node{n.node}), 1)) > 0)
	})
	defineWithText("closest", func(n *domNode, selector string) goja.Value {
		return n.document.wrapFirst(n.selectElements(selector, slices.Values(slices.AppendSeq([]*html.Node{n.node}, n.node.Ancestors())), 1))
	})
	defineWithText("getElementById", (*domNode).getElementByID)
	defineWithText("getElementsByTagName", (*domNode).getElementsByTagName)
	defineWithText("getElementsByClassName", (*domNode).getElementsByClassName)
	defineWithText("getElementsByName", func(n *domNode, name string) goja.Value {
		return n.filterDescendants(func(element *html.Node) bool { return hasAttributeValue(element, "name", name) })
	})
	define("getElementsByTagNameNS", (*domNode).getElementsByTagNameNS)
	defineWithText("getAttribute", (*domNode).getAttribute)
	define("getAttributeNS", (*domNode).getAttributeNS)
	defineWithText("hasAttribute", func(n *domNode, name string) goja.Value { return r.vm.ToValue(!goja.IsNull(n.getAttribute(name))) })
	define("getAttributeNames", (*domNode).getAttributeNames)
	define("lookupNamespaceURI", (*domNode).lookUpNamespaceURI)
	define("hasAttributes", func(n *domNode, _ goja.FunctionCall) goja.Value {
		return r.vm.ToValue(len(dom.ListAttributes(n.node)) > 0)
	})
	define("hasChildNodes", func(n *domNode, _ goja.FunctionCall) goja.Value { return r.vm.ToValue(n.node.FirstChild != nil) })
	define("contains", (*domNode).containsNode)
	for _, name := range []string{"toJSON", "toString"} {
		define(name, func(n *domNode, _ goja.FunctionCall) goja.Value { return n.newString(n.document.FormatOuter(n.node)) })
	}
	for _, name := range []string{
		"append", "appendChild", "cloneNode", "createElement", "insertBefore", "prepend", "remove", "removeAttribute", "removeChild",
		"replaceChild", "replaceWith", "setAttribute",
	} {
		r.defineMethod(prototype, name, func(goja.FunctionCall) goja.Value { panic(r.newReadOnlyError(name + "()")) })
	}
}

func (n *domNode) selectElements(selector string, candidates iter.Seq[*html.Node], limit int) []*html.Node {
	elements, err := n.document.Select(selector, n.node, candidates, limit)
	if err != nil {
		panic(n.document.realm.newError("SyntaxError", "%v", err))
	}
	return elements
}

func (n *domNode) selectDescendants(selector string, limit int) []*html.Node {
	return n.selectElements(selector, n.node.Descendants(), limit)
}

func (n *domNode) filterDescendants(matches func(*html.Node) bool) goja.Value {
	return n.document.wrapNodes(dom.FilterElements(n.node.Descendants(), matches, math.MaxInt))
}

func hasAttributeValue(element *html.Node, name, expected string) bool {
	value, found := dom.GetAttribute(element, name)
	return found && value == expected
}

// getElementByID indexes the descendants on first use, because scripts call it in loops.
func (n *domNode) getElementByID(id string) goja.Value {
	if n.elementsByID == nil {
		n.elementsByID = map[string]*html.Node{}
		for node := range n.node.Descendants() {
			if value, _ := dom.GetAttribute(node, "id"); value != "" && n.elementsByID[value] == nil {
				n.elementsByID[value] = node
			}
		}
	}
	return n.document.wrapNode(n.elementsByID[id])
}

func (n *domNode) getElementsByTagName(name string) goja.Value {
	return n.filterDescendants(func(element *html.Node) bool {
		return name == "*" || dom.GetQualifiedName(element) == name || dom.IsHTMLElement(element) && strings.EqualFold(element.Data, name)
	})
}

func (n *domNode) getElementsByTagNameNS(call goja.FunctionCall) goja.Value {
	uri := readNullableString(call.Argument(0))
	localName := call.Argument(1).String()
	return n.filterDescendants(func(element *html.Node) bool {
		return (localName == "*" || element.Data == localName) && (uri == "*" || n.document.GetNamespaceURI(element) == uri)
	})
}

func (n *domNode) getElementsByClassName(names string) goja.Value {
	required := strings.FieldsFunc(names, dom.IsSpace)
	return n.filterDescendants(func(element *html.Node) bool {
		attribute, _ := dom.GetAttribute(element, "class")
		classes := strings.FieldsFunc(attribute, dom.IsSpace)
		return len(required) > 0 && !slices.ContainsFunc(required, func(name string) bool { return !slices.Contains(classes, name) })
	})
}

func (n *domNode) getAttribute(name string) goja.Value {
	if value, found := dom.GetAttribute(n.node, name); found {
		return n.newString(value)
	}
	return goja.Null()
}

func (n *domNode) getAttributeNS(call goja.FunctionCall) goja.Value {
	uri := readNullableString(call.Argument(0))
	localName := call.Argument(1).String()
	if uri == "" {
		return n.getAttribute(localName)
	}
	for _, attribute := range dom.ListAttributes(n.node) {
		if prefix, found := strings.CutSuffix(attribute.Key, ":"+localName); found && dom.LookUpNamespace(n.node, prefix) == uri {
			return n.newString(attribute.Val)
		}
	}
	return goja.Null()
}

func (n *domNode) getAttributeNames(goja.FunctionCall) goja.Value {
	var names []string
	for _, attribute := range dom.ListAttributes(n.node) {
		names = append(names, attribute.Key)
	}
	return n.newStringList(names)
}

func (n *domNode) lookUpNamespaceURI(call goja.FunctionCall) goja.Value {
	node := n.node
	if node == n.document.Root {
		node = dom.FindElement(node.FirstChild, dom.GetNextSibling)
	}
	return n.newNullableString(dom.LookUpNamespace(node, readNullableString(call.Argument(0))))
}

func (n *domNode) containsNode(call goja.FunctionCall) goja.Value {
	r := n.document.realm
	var node *html.Node
	if !isNullish(call.Argument(0)) {
		node = r.readNode(call.Argument(0)).node
	}
	for node != nil && node != n.node {
		node = node.Parent
	}
	return r.vm.ToValue(node != nil)
}

// readNullableString returns "" for null and undefined.
func readNullableString(value goja.Value) string {
	if isNullish(value) {
		return ""
	}
	return value.String()
}
