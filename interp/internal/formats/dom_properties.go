package formats

import (
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/interp/internal/formats/dom"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

func (n *domNode) Get(key string) goja.Value {
	if list := n.lists[key]; list != nil {
		return list
	}
	if value := n.readTreeProperty(key); value != nil {
		return value
	}
	switch n.node.Type {
	case html.ElementNode:
		return n.readElementProperty(key)
	case html.DocumentNode:
		return n.readDocumentProperty(key)
	case html.TextNode, html.CommentNode, dom.InstructionNode:
		if key == "data" {
			return n.newString(n.node.Data)
		}
	}
	return nil
}

func (n *domNode) newString(text string) goja.Value { return n.document.realm.texts.New(text) }

// newNullableString returns null for the empty string.
func (n *domNode) newNullableString(text string) goja.Value {
	if text == "" {
		return goja.Null()
	}
	return n.newString(text)
}

func (n *domNode) cacheList(key string, list goja.Value) goja.Value {
	if n.lists == nil {
		n.lists = map[string]goja.Value{}
	}
	n.lists[key] = list
	return list
}

// readTreeProperty returns a property that all nodes have, or nil.
func (n *domNode) readTreeProperty(key string) goja.Value {
	d := n.document
	node := n.node
	switch key {
	case "textContent", "nodeValue":
		if node.Type == html.TextNode || node.Type == html.CommentNode || node.Type == dom.InstructionNode {
			return n.newString(node.Data)
		}
		if key == "nodeValue" {
			return goja.Null()
		}
		return n.newString(dom.GetTextContent(node))
	case "nodeType":
		nodeType, _ := describeNode(node)
		return d.realm.vm.ToValue(nodeType)
	case "nodeName":
		_, name := describeNode(node)
		return n.newString(name)
	case "ownerDocument":
		if node == d.Root {
			return goja.Null()
		}
		return d.wrapNode(d.Root)
	case "parentNode":
		return d.wrapNode(node.Parent)
	case "parentElement":
		return d.wrapNode(dom.FindElement(node.Parent, func(*html.Node) *html.Node { return nil }))
	case "firstChild":
		return d.wrapNode(node.FirstChild)
	case "lastChild":
		return d.wrapNode(node.LastChild)
	case "nextSibling":
		return d.wrapNode(node.NextSibling)
	case "previousSibling":
		return d.wrapNode(node.PrevSibling)
	case "firstElementChild":
		return d.wrapNode(dom.FindElement(node.FirstChild, dom.GetNextSibling))
	case "lastElementChild":
		return d.wrapNode(dom.FindElement(node.LastChild, dom.GetPreviousSibling))
	case "nextElementSibling":
		return d.wrapNode(dom.FindElement(node.NextSibling, dom.GetNextSibling))
	case "previousElementSibling":
		return d.wrapNode(dom.FindElement(node.PrevSibling, dom.GetPreviousSibling))
	case "childNodes":
		return n.cacheList(key, d.wrapNodes(slices.Collect(node.ChildNodes())))
	case "children":
		return n.cacheList(key, d.wrapNodes(listChildElements(node)))
	case "childElementCount":
		return n.Get("children").ToObject(d.realm.vm).Get("length")
	}
	return nil
}

// describeNode returns the nodeType and the nodeName of node.
func describeNode(node *html.Node) (int, string) {
	switch {
	case dom.IsHTMLElement(node):
		return elementNodeType, strings.ToUpper(node.Data)
	case node.Type == html.ElementNode:
		return elementNodeType, dom.GetQualifiedName(node)
	case dom.IsCDATA(node):
		return cdataNodeType, "#cdata-section"
	case node.Type == html.TextNode:
		return textNodeType, "#text"
	case node.Type == html.CommentNode:
		return commentNodeType, "#comment"
	case node.Type == html.DoctypeNode:
		return doctypeNodeType, node.Data
	case node.Type == dom.InstructionNode:
		return instructionNodeType, node.Namespace
	case node.Type == dom.FragmentNode:
		return fragmentNodeType, "#document-fragment"
	}
	return documentNodeType, "#document"
}

// listChildElements returns the child elements of parent that have one of tags, or all of them if there are no tags.
func listChildElements(parent *html.Node, tags ...atom.Atom) []*html.Node {
	return dom.FilterElements(parent.ChildNodes(), func(child *html.Node) bool { return len(tags) == 0 || slices.Contains(tags, child.DataAtom) }, math.MaxInt)
}

func (n *domNode) readDocumentProperty(key string) goja.Value {
	d := n.document
	switch key {
	case "documentElement":
		return n.Get("firstElementChild")
	case "head", "body":
		return d.wrapFirst(n.selectDescendants(key, 1))
	case "title":
		title := ""
		for _, element := range n.selectDescendants("title", 1) {
			title = strings.Join(strings.FieldsFunc(dom.GetTextContent(element), dom.IsSpace), " ")
		}
		return n.newString(title)
	case "links", "images", "forms", "scripts":
		selector := map[string]string{"links": "a[href], area[href]", "images": "img", "forms": "form", "scripts": "script"}[key]
		return n.cacheList(key, d.wrapNodes(n.selectDescendants(selector, math.MaxInt)))
	}
	return nil
}

func (n *domNode) readElementProperty(key string) goja.Value {
	d := n.document
	element := n.node
	switch key {
	case "tagName":
		return n.Get("nodeName")
	case "localName":
		return n.newString(element.Data)
	case "prefix":
		return n.newNullableString(dom.GetPrefix(element))
	case "namespaceURI":
		return n.newNullableString(d.GetNamespaceURI(element))
	case "innerHTML":
		return n.newString(d.FormatInner(element))
	case "outerHTML":
		return n.newString(d.FormatOuter(element))
	case "innerText":
		return n.newString(dom.GetInnerText(element))
	case "id":
		return n.readAttributeOrEmpty("id")
	case "className":
		return n.readAttributeOrEmpty("class")
	case "classList":
		classes, _ := dom.GetAttribute(element, "class")
		return n.newStringList(strings.FieldsFunc(classes, dom.IsSpace))
	case "attributes":
		return n.cacheList(key, n.newAttributeList())
	case "dataset":
		return n.newDataset()
	}
	if dom.IsHTMLElement(element) {
		return n.readHTMLProperty(key)
	}
	return nil
}

// readHTMLProperty returns a property of an HTML element, or nil. A URL is not resolved, because the document has none.
func (n *domNode) readHTMLProperty(key string) goja.Value {
	d := n.document
	element := n.node
	switch key {
	case "content":
		if content := d.Templates[element]; content != nil {
			return d.wrapNode(content)
		}
		return n.readAttributeOrEmpty(key)
	case "href", "src", "alt", "title", "name", "type", "rel", "lang", "target", "action", "method", "placeholder", "dateTime":
		return n.readAttributeOrEmpty(key)
	case "checked", "selected", "disabled", "hidden", "required":
		_, found := dom.GetAttribute(element, key)
		return d.realm.vm.ToValue(found)
	case "colSpan", "rowSpan":
		return d.realm.vm.ToValue(max(n.readAttributeOrEmpty(key).ToInteger(), 1))
	case "text":
		return n.Get("textContent")
	case "value":
		return n.readFormValue()
	case "options":
		return n.cacheList(key, d.wrapNodes(n.selectDescendants("option", math.MaxInt)))
	case "cells":
		return n.cacheList(key, d.wrapNodes(listChildElements(element, atom.Td, atom.Th)))
	case "tBodies":
		return n.cacheList(key, d.wrapNodes(listChildElements(element, atom.Tbody)))
	case "tHead":
		return d.wrapFirst(listChildElements(element, atom.Thead))
	case "rows":
		rows := listChildElements(element, atom.Tr)
		for _, tag := range []atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot} {
			for _, section := range listChildElements(element, tag) {
				rows = append(rows, listChildElements(section, atom.Tr)...)
			}
		}
		return n.cacheList(key, d.wrapNodes(rows))
	}
	return nil
}

func (n *domNode) readFormValue() goja.Value {
	_, hasAttribute := dom.GetAttribute(n.node, "value")
	switch tag := n.node.DataAtom; {
	case tag == atom.Textarea:
		return n.Get("textContent")
	case tag == atom.Option && !hasAttribute:
		return n.Get("innerText")
	case tag == atom.Select:
		if options := append(n.selectDescendants("option[selected]", 1), n.selectDescendants("option", 1)...); len(options) > 0 {
			return n.document.wrapFirst(options).(*goja.Object).Get("value")
		}
	}
	return n.readAttributeOrEmpty("value")
}

func (n *domNode) readAttributeOrEmpty(name string) goja.Value {
	value, _ := dom.GetAttribute(n.node, name)
	return n.newString(value)
}

func (n *domNode) newStringList(texts []string) goja.Value {
	elements := make([]goja.Value, len(texts))
	for i, text := range texts {
		elements[i] = n.newString(text)
	}
	return n.document.realm.dom.lists.New(elements)
}

// newAttributeList returns an array of {name, value} that also has each attribute by name, as a NamedNodeMap does.
func (n *domNode) newAttributeList() goja.Value {
	r := n.document.realm
	attributes := dom.ListAttributes(n.node)
	elements := make([]goja.Value, len(attributes))
	for i, attribute := range attributes {
		object := r.vm.NewObject()
		name := n.newString(attribute.Key)
		value := n.newString(attribute.Val)
		gojaunsafe.DefineData(object, "name", name)
		gojaunsafe.DefineData(object, "value", value)
		gojaunsafe.DefineBuiltin(object, "nodeName", name)
		gojaunsafe.DefineBuiltin(object, "nodeValue", value)
		gojaunsafe.DefineBuiltin(object, "localName", n.newString(attribute.Key[strings.IndexByte(attribute.Key, ':')+1:]))
		elements[i] = object
	}
	list := r.dom.lists.New(elements)
	for i, attribute := range attributes {
		if list.Get(attribute.Key) == nil && !numeral.IsDigits(attribute.Key, 10) {
			gojaunsafe.DefineBuiltin(list, attribute.Key, elements[i])
		}
	}
	return list
}

func (n *domNode) newDataset() goja.Value {
	dataset := n.document.realm.vm.NewObject()
	for _, attribute := range dom.ListAttributes(n.node) {
		name, isData := strings.CutPrefix(attribute.Key, "data-")
		if !isData {
			continue
		}
		words := strings.Split(name, "-")
		for i, word := range words[1:] {
			if word != "" && 'a' <= word[0] && word[0] <= 'z' {
				words[i+1] = strings.ToUpper(word[:1]) + word[1:]
			} else {
				words[i+1] = "-" + word
			}
		}
		gojaunsafe.DefineData(dataset, strings.Join(words, ""), n.newString(attribute.Val))
	}
	return dataset
}
