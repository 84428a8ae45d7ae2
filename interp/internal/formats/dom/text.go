package dom

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// GetTextContent returns the concatenated text nodes below parent.
func GetTextContent(parent *html.Node) string {
	if only := parent.FirstChild; only != nil && only == parent.LastChild && only.Type == html.TextNode {
		return only.Data
	}
	var text strings.Builder
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return text.String()
}

// IsSpace reports whether r is white space in HTML. A no-break space is not.
func IsSpace(r rune) bool { return r == ' ' || r == '\n' || r == '\t' || r == '\r' || r == '\f' }

// GetInnerText returns the text of element as a browser renders it with the default style sheet.
func GetInnerText(element *html.Node) string {
	var w textWriter
	w.writeChildren(element, false)
	return w.text.String()
}

type textWriter struct {
	text      strings.Builder
	separator string // written before the next text, unless that starts the output
}

// requireSeparator sets the pending separator, unless it is already a stronger one.
func (w *textWriter) requireSeparator(separator string) {
	const weakestFirst = " \t\n"
	if w.separator == "" || len(separator) > len(w.separator) ||
		len(w.separator) == 1 && strings.Index(weakestFirst, separator) > strings.Index(weakestFirst, w.separator) {
		w.separator = separator
	}
}

func (w *textWriter) writeText(text string) {
	if w.text.Len() > 0 && (w.separator != " " || !strings.HasSuffix(w.text.String(), "\n") && text != "\n") {
		w.text.WriteString(w.separator)
	}
	w.separator = ""
	w.text.WriteString(text)
}

func (w *textWriter) writeChildren(parent *html.Node, keepsSpace bool) {
	keepsSpace = keepsSpace || parent.DataAtom == atom.Pre || parent.DataAtom == atom.Textarea
	for node := range parent.ChildNodes() {
		switch {
		case node.Type == html.ElementNode:
			w.writeElement(node, keepsSpace)
		case node.Type == html.TextNode && keepsSpace:
			w.writeText(node.Data)
		case node.Type == html.TextNode:
			w.writeWords(node.Data)
		}
	}
}

func (w *textWriter) writeWords(text string) {
	for text != "" {
		end := strings.IndexFunc(text, IsSpace)
		if end < 0 {
			end = len(text)
		}
		if end == 0 {
			w.requireSeparator(" ")
		} else {
			w.writeText(text[:end])
		}
		text = text[max(end, 1):]
	}
}

func (w *textWriter) writeElement(element *html.Node, keepsSpace bool) {
	if _, isHidden := GetAttribute(element, "hidden"); isHidden {
		return
	}
	separator := ""
	switch element.DataAtom {
	case atom.Script, atom.Style, atom.Head, atom.Noscript:
		return
	case atom.Br:
		w.writeText("\n")
	case atom.Td, atom.Th:
		if FindElement(element.PrevSibling, GetPreviousSibling) != nil {
			w.separator = strings.Trim(w.separator, " ")
			w.writeText("\t")
		}
	case atom.P:
		separator = "\n\n"
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Caption, atom.Dd, atom.Details, atom.Div, atom.Dl, atom.Dt,
		atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header,
		atom.Hr, atom.Li, atom.Main, atom.Nav, atom.Ol, atom.Option, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul:
		separator = "\n"
	}
	w.requireSeparator(separator)
	w.writeChildren(element, keepsSpace)
	w.requireSeparator(separator)
}

// FormatOuter returns the markup of node. html.Render differs from a browser's result, and does not write XML.
func (d *Document) FormatOuter(node *html.Node) string {
	var markup strings.Builder
	d.writeNode(&markup, node)
	return markup.String()
}

// FormatInner returns the markup of the children of parent.
func (d *Document) FormatInner(parent *html.Node) string {
	var markup strings.Builder
	d.writeChildren(&markup, parent)
	return markup.String()
}

func (d *Document) writeChildren(markup *strings.Builder, parent *html.Node) {
	if content := d.Templates[parent]; content != nil {
		parent = content
	}
	for child := range parent.ChildNodes() {
		d.writeNode(markup, child)
	}
}

func (d *Document) writeNode(markup *strings.Builder, node *html.Node) {
	switch {
	case node.Type == html.ElementNode:
		d.writeElement(markup, node)
	case IsCDATA(node):
		markup.WriteString("<![CDATA[" + node.Data + "]]>")
	case node.Type == html.TextNode && hasRawText(node.Parent):
		markup.WriteString(node.Data)
	case node.Type == html.TextNode:
		d.writeEscaped(markup, node.Data, false)
	case node.Type == html.CommentNode:
		markup.WriteString("<!--" + node.Data + "-->")
	case node.Type == html.DoctypeNode:
		markup.WriteString("<!DOCTYPE " + node.Data + ">")
	case node.Type == InstructionNode:
		markup.WriteString("<?" + node.Namespace + " " + node.Data + "?>")
	default:
		d.writeChildren(markup, node)
	}
}

func (d *Document) writeElement(markup *strings.Builder, element *html.Node) {
	name := GetQualifiedName(element)
	markup.WriteString("<" + name)
	for _, attribute := range ListAttributes(element) {
		markup.WriteString(" " + attribute.Key + `="`)
		d.writeEscaped(markup, attribute.Val, true)
		markup.WriteByte('"')
	}
	if d.IsXML && element.FirstChild == nil {
		markup.WriteString("/>")
		return
	}
	markup.WriteByte('>')
	if !isVoid(element) {
		d.writeChildren(markup, element)
		markup.WriteString("</" + name + ">")
	}
}

func (d *Document) writeEscaped(markup *strings.Builder, text string, isAttribute bool) {
	for _, r := range text {
		switch {
		case r == '&':
			markup.WriteString("&amp;")
		case r == '<':
			markup.WriteString("&lt;")
		case r == '>':
			markup.WriteString("&gt;")
		case r == '"' && isAttribute:
			markup.WriteString("&quot;")
		case r == '\u00A0' && !d.IsXML:
			markup.WriteString("&nbsp;")
		case d.IsXML && (r == '\r' || isAttribute && (r == '\n' || r == '\t')):
			markup.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		default:
			markup.WriteRune(r)
		}
	}
}

func hasRawText(element *html.Node) bool {
	switch element.DataAtom {
	case atom.Script, atom.Style, atom.Xmp, atom.Iframe, atom.Noembed, atom.Noframes, atom.Plaintext:
		return IsHTMLElement(element)
	}
	return false
}

func isVoid(element *html.Node) bool {
	switch element.DataAtom {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return IsHTMLElement(element)
	}
	return false
}
