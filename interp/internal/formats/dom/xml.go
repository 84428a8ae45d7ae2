package dom

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"

	"github.com/codemode/codemode/internal/truncate"
)

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

type xmlParser struct {
	text       string
	decoder    *xml.Decoder
	tokenStart int // the offset of the current token
	root       *html.Node
	open       []openElement
	hasElement bool
	hasDoctype bool
	namespaces map[string][]string // by prefix, the declared URIs, the innermost last
	names      map[string]string   // interned names and white space
	freeNodes  []html.Node
}

type openElement struct {
	node   *html.Node
	offset int
}

// ParseXML parses a well-formed XML document. It also accepts the named entities of HTML and undeclared prefixes, which
// feeds and fragments often have. It never loads an external entity or DTD.
func ParseXML(text string) (*Document, *Error) {
	if declaration, _, _ := strings.Cut(text, ">"); strings.HasPrefix(strings.TrimSpace(declaration), "<?xml ") && strings.Contains(declaration, "1.1") {
		text = strings.Replace(text, "1.1", "1.0", 1) // the decoder rejects version 1.1, which differs only in rare characters
	}
	p := &xmlParser{
		text: text, decoder: xml.NewDecoder(strings.NewReader(text)), root: &html.Node{Type: html.DocumentNode},
		namespaces: map[string][]string{"xml": {xmlNamespace}}, names: map[string]string{},
	}
	p.decoder.Entity = xml.HTMLEntity
	p.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // text is decoded already
	for {
		p.tokenStart = int(p.decoder.InputOffset())
		token, err := p.decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return p.finishDocument()
		}
		if syntaxError := (*xml.SyntaxError)(nil); errors.As(err, &syntaxError) {
			return nil, &Error{syntaxError.Line, truncate.Text(syntaxError.Msg, 200)}
		}
		if err == nil {
			err = p.addToken(token)
		}
		if err != nil {
			return nil, &Error{p.findLine(p.tokenStart), truncate.Text(err.Error(), 300)}
		}
	}
}

func (p *xmlParser) findLine(offset int) int { return 1 + strings.Count(p.text[:offset], "\n") }

func (p *xmlParser) finishDocument() (*Document, *Error) {
	if len(p.open) > 0 {
		last := p.open[len(p.open)-1]
		return nil, &Error{p.findLine(last.offset), fmt.Sprintf("<%s> is not closed", truncate.Text(GetQualifiedName(last.node), 80))}
	}
	if !p.hasElement {
		return nil, &Error{p.findLine(len(p.text)), "there is no root element"}
	}
	return &Document{Root: p.root, IsXML: true}, nil
}

func (p *xmlParser) addToken(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		return p.openElement(token)
	case xml.EndElement:
		return p.closeElement(joinName(token.Name.Space, token.Name.Local))
	case xml.CharData:
		return p.addText(token)
	case xml.Comment:
		p.appendNode(html.CommentNode, string(token))
	case xml.ProcInst:
		if token.Target != "xml" {
			p.appendNode(InstructionNode, string(token.Inst)).Namespace = token.Target
		}
	case xml.Directive:
		if p.hasElement || p.hasDoctype || !strings.HasPrefix(string(token), "DOCTYPE") {
			return errors.New("a declaration <!...> is not allowed here")
		}
		p.hasDoctype = true
		return p.declareEntities(string(token))
	}
	return nil
}

func (p *xmlParser) appendNode(kind html.NodeType, data string) *html.Node {
	if len(p.freeNodes) == 0 {
		p.freeNodes = make([]html.Node, 64)
	}
	node := &p.freeNodes[0]
	p.freeNodes = p.freeNodes[1:]
	node.Type = kind
	node.Data = data
	parent := p.root
	if len(p.open) > 0 {
		parent = p.open[len(p.open)-1].node
	}
	parent.AppendChild(node)
	return node
}

func (p *xmlParser) internName(name string) string {
	if interned, found := p.names[name]; found {
		return interned
	}
	p.names[name] = name
	return name
}

// readSource returns the source text of the current token.
func (p *xmlParser) readSource() string { return p.text[p.tokenStart:p.decoder.InputOffset()] }

func (p *xmlParser) addText(data xml.CharData) error {
	source := p.readSource()
	if len(p.open) == 0 {
		content := strings.TrimLeft(source, " \t\r\n")
		if content == "" {
			return nil
		}
		p.tokenStart += len(source) - len(content)
		return errors.New("there is text outside the root element")
	}
	text := source // shares the memory of the input
	if source != string(data) {
		text = string(data)
	}
	node := p.appendNode(html.TextNode, text)
	if strings.HasPrefix(source, "<![CDATA[") {
		node.Namespace = cdataMark
	}
	return nil
}

func (p *xmlParser) openElement(tag xml.StartElement) error {
	if len(p.open) == 0 && p.hasElement {
		return errors.New("there is a second root element; to parse a fragment, enclose it in one element")
	}
	if len(p.open) == maxDepth {
		return fmt.Errorf("elements are nested more than %d levels deep", maxDepth)
	}
	p.hasElement = true
	element := p.appendNode(html.ElementNode, p.internName(tag.Name.Local))
	if tag.Name.Space != "" {
		element.Attr = append(make([]html.Attribute, 0, len(tag.Attr)+1), html.Attribute{Key: prefixAttribute, Val: p.internName(tag.Name.Space)})
	} else {
		element.Attr = make([]html.Attribute, 0, len(tag.Attr))
	}
	// XML converts literal white space in a value to spaces, but keeps that of a character reference. The decoder does not distinguish them.
	normalizesSpace := !strings.Contains(p.readSource(), "&#")
	seen := map[string]bool{}
	for _, attribute := range tag.Attr {
		name := p.internName(joinName(attribute.Name.Space, attribute.Name.Local))
		if seen[name] {
			return fmt.Errorf("the attribute %s is repeated", name)
		}
		seen[name] = true
		value := attribute.Value
		if normalizesSpace {
			value = strings.ReplaceAll(strings.ReplaceAll(value, "\n", " "), "\t", " ")
		}
		element.Attr = append(element.Attr, html.Attribute{Key: name, Val: value})
		if prefix, isDeclaration := parseNamespaceDeclaration(name); isDeclaration {
			p.namespaces[prefix] = append(p.namespaces[prefix], value)
		}
	}
	element.Namespace = noNamespace
	if uris := p.namespaces[tag.Name.Space]; len(uris) > 0 {
		element.Namespace = cmp.Or(uris[len(uris)-1], noNamespace)
	}
	p.open = append(p.open, openElement{element, p.tokenStart})
	return nil
}

func (p *xmlParser) closeElement(name string) error {
	if len(p.open) == 0 {
		return fmt.Errorf("</%s> has no start tag", name)
	}
	last := p.open[len(p.open)-1]
	if expected := GetQualifiedName(last.node); name != expected {
		return fmt.Errorf("found </%s>, but <%s> of line %d is not closed", name, expected, p.findLine(last.offset))
	}
	for _, attribute := range last.node.Attr {
		if prefix, isDeclaration := parseNamespaceDeclaration(attribute.Key); isDeclaration {
			p.namespaces[prefix] = p.namespaces[prefix][:len(p.namespaces[prefix])-1]
		}
	}
	p.open = p.open[:len(p.open)-1]
	return nil
}

func parseNamespaceDeclaration(attributeName string) (prefix string, isDeclaration bool) {
	if attributeName == "xmlns" {
		return "", true
	}
	return strings.CutPrefix(attributeName, "xmlns:")
}
