// Package dom parses HTML and XML into trees of html.Node, and reads them as the DOM standard describes.
//
// document.go parses HTML and reads names and attributes, xml.go parses XML, and entities.go expands its declared entities.
// selector.go compiles CSS selectors, positions.go evaluates :nth-child, and text.go converts nodes to text or markup.
package dom

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth limits the nesting of elements. It is the limit of package html.
const maxDepth = 512

// Node types that package html does not have.
const (
	InstructionNode html.NodeType = 100 + iota // Data is the content, and Namespace is the target
	FragmentNode                               // the content of a template element
)

// Internal attributes let selectors match what cascadia cannot. No attribute of a document can start with internalMark.
const (
	internalMark    = ">"
	prefixAttribute = internalMark + "prefix"
	scopeAttribute  = internalMark + "scope"
)

// cdataMark is the Namespace of a text node that is a CDATA section.
const cdataMark = "cdata"

// noNamespace is the Namespace of an XML element that has none. cascadia ignores letter case if Namespace is empty.
const noNamespace = " "

// An Error reports invalid input.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A Document is a parsed tree. In XML, the Data of an element is its local name and its Namespace is a URI.
type Document struct {
	Root  *html.Node
	IsXML bool

	// Templates maps each HTML template element to its content, which is not part of the tree.
	Templates map[*html.Node]*html.Node

	selectors          map[string]selector
	positionAttributes map[positionRule]string
}

// ParseHTML parses text as a browser does with scripting disabled.
func ParseHTML(text string) (*Document, *Error) {
	reader := &lineReader{rest: text}
	root, err := html.ParseWithOptions(reader, html.ParseOptionEnableScripting(false))
	if err != nil {
		consumed := strings.TrimSuffix(text[:len(text)-len(reader.rest)], "\n")
		return nil, &Error{1 + strings.Count(consumed, "\n"), strings.TrimPrefix(err.Error(), "html: ")}
	}
	d := &Document{Root: root, Templates: map[*html.Node]*html.Node{}}
	for node := range root.Descendants() {
		if node.DataAtom == atom.Template && node.Namespace == "" {
			d.Templates[node] = &html.Node{Type: FragmentNode}
		}
		for i, attribute := range node.Attr {
			if attribute.Namespace != "" {
				node.Attr[i] = html.Attribute{Key: attribute.Namespace + ":" + attribute.Key, Val: attribute.Val}
			}
		}
	}
	for template, content := range d.Templates {
		for child := template.FirstChild; child != nil; child = template.FirstChild {
			template.RemoveChild(child)
			content.AppendChild(child)
		}
	}
	return d, nil
}

// A lineReader returns at most one line for each call, so that its position is the line of a parse error.
type lineReader struct{ rest string }

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	chunk := r.rest[:min(len(r.rest), len(buffer))]
	if end := strings.IndexByte(chunk, '\n'); end >= 0 {
		chunk = chunk[:end+1]
	}
	r.rest = r.rest[len(chunk):]
	return copy(buffer, chunk), nil
}

// IsCDATA reports whether node is a CDATA section.
func IsCDATA(node *html.Node) bool { return node.Type == html.TextNode && node.Namespace == cdataMark }

// IsHTMLElement reports whether node is an element of the HTML namespace in an HTML document. Its names ignore letter case.
func IsHTMLElement(node *html.Node) bool {
	return node.Type == html.ElementNode && node.Namespace == ""
}

// GetPrefix returns the namespace prefix of element, or "".
func GetPrefix(element *html.Node) string {
	if len(element.Attr) > 0 && element.Attr[0].Key == prefixAttribute {
		return element.Attr[0].Val
	}
	return ""
}

// GetQualifiedName returns the name of element with its prefix.
func GetQualifiedName(element *html.Node) string { return joinName(GetPrefix(element), element.Data) }

func joinName(prefix, localName string) string {
	if prefix == "" {
		return localName
	}
	return prefix + ":" + localName
}

// GetNamespaceURI returns the namespace of element, or "".
func (d *Document) GetNamespaceURI(element *html.Node) string {
	switch {
	case d.IsXML:
		return strings.TrimPrefix(element.Namespace, noNamespace)
	case element.Namespace == "svg":
		return "http://www.w3.org/2000/svg"
	case element.Namespace == "math":
		return "http://www.w3.org/1998/Math/MathML"
	}
	return "http://www.w3.org/1999/xhtml"
}

// ListAttributes returns the attributes of element. Each Key is a qualified name.
func ListAttributes(element *html.Node) []html.Attribute {
	attributes := element.Attr
	if GetPrefix(element) != "" {
		attributes = attributes[1:]
	}
	for len(attributes) > 0 && strings.HasPrefix(attributes[len(attributes)-1].Key, internalMark) {
		attributes = attributes[:len(attributes)-1]
	}
	return attributes
}

// GetAttribute returns the value of the attribute of element that has the qualified name.
func GetAttribute(element *html.Node, name string) (value string, found bool) {
	for _, attribute := range ListAttributes(element) {
		if attribute.Key == name || IsHTMLElement(element) && strings.EqualFold(attribute.Key, name) {
			return attribute.Val, true
		}
	}
	return "", false
}

// LookUpNamespace returns the URI that prefix denotes at node, or "". The empty prefix denotes the default namespace.
func LookUpNamespace(node *html.Node, prefix string) string {
	if prefix == "xml" {
		return xmlNamespace
	}
	for ; node != nil; node = node.Parent {
		if uri, found := GetAttribute(node, strings.TrimSuffix("xmlns:"+prefix, ":")); found {
			return uri
		}
	}
	return ""
}
