package formats

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/html"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/formats/dom"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// The values of Node.nodeType.
const (
	elementNodeType     = 1
	attributeNodeType   = 2
	textNodeType        = 3
	cdataNodeType       = 4
	instructionNodeType = 7
	commentNodeType     = 8
	documentNodeType    = 9
	doctypeNodeType     = 10
	fragmentNodeType    = 11
)

// domClasses holds the prototypes of one runtime's DOM.
type domClasses struct {
	nodeClass     *goja.Object
	nodePrototype *goja.Object
	lists         gojaunsafe.ArrayAllocator // creates arrays that also have the methods item and contains
}

// A domDocument is a parsed tree and the objects for those of its nodes that the script has reached.
type domDocument struct {
	*dom.Document
	realm   *Realm
	objects map[*html.Node]*goja.Object
}

// A domNode is the object for a node. Its properties are computed on access, and its methods are on the prototype.
type domNode struct {
	gojaunsafe.EmbeddedObject
	document *domDocument
	node     *html.Node
	lists    map[string]goja.Value // cached, so that a loop over children[i] takes linear time

	elementsByID map[string]*html.Node // nil until getElementById is called
}

func (r *Realm) newDOMParser() goja.Value {
	class, prototype := r.newClass("DOMParser")
	r.defineMethod(prototype, "parseFromString", r.parseMarkup)
	return class
}

func (r *Realm) newXMLSerializer() goja.Value {
	class, prototype := r.newClass("XMLSerializer")
	r.defineMethod(prototype, "serializeToString", func(call goja.FunctionCall) goja.Value {
		n := r.readNode(call.Argument(0))
		return r.vm.ToValue(n.document.FormatOuter(n.node))
	})
	return class
}

func (r *Realm) newClass(name string) (class, prototype *goja.Object) {
	class = gojaunsafe.NewFunction(r.vm, name, 0, func(goja.ConstructorCall) *goja.Object { return nil })
	return class, class.Get("prototype").ToObject(r.vm)
}

func (r *Realm) loadDOM() *domClasses {
	if r.dom != nil {
		return r.dom
	}
	class, prototype := r.newClass("Node")
	for _, constant := range []struct {
		name  string
		value int
	}{
		{"ELEMENT_NODE", elementNodeType}, {"ATTRIBUTE_NODE", attributeNodeType}, {"TEXT_NODE", textNodeType}, {"CDATA_SECTION_NODE", cdataNodeType},
		{"PROCESSING_INSTRUCTION_NODE", instructionNodeType}, {"COMMENT_NODE", commentNodeType}, {"DOCUMENT_NODE", documentNodeType},
		{"DOCUMENT_TYPE_NODE", doctypeNodeType}, {"DOCUMENT_FRAGMENT_NODE", fragmentNodeType},
	} {
		gojaunsafe.DefineBuiltin(class, constant.name, r.vm.ToValue(constant.value))
		gojaunsafe.DefineBuiltin(prototype, constant.name, r.vm.ToValue(constant.value))
	}
	r.defineNodeMethods(prototype)
	lists := r.arrays
	lists.Prototype = r.vm.CreateObject(r.arrays.Prototype)
	gojaunsafe.DefineBuiltin(lists.Prototype, "contains", r.arrays.Prototype.Get("includes"))
	r.defineMethod(lists.Prototype, "item", func(call goja.FunctionCall) goja.Value {
		if element := call.This.ToObject(r.vm).GetIdx(call.Argument(0).ToInteger()); element != nil {
			return element
		}
		return goja.Null()
	})
	r.dom = &domClasses{class, prototype, lists}
	return r.dom
}

// parseMarkup implements DOMParser.prototype.parseFromString(text, type).
func (r *Realm) parseMarkup(call goja.FunctionCall) goja.Value {
	text := r.readText("parseFromString", call.Argument(0))
	mediaType, _, _ := strings.Cut(strings.ToLower(call.Argument(1).String()), ";")
	format := "XML"
	parse := dom.ParseXML
	if mediaType == "text/html" {
		format = "HTML"
		parse = dom.ParseHTML
	} else if !strings.HasSuffix(mediaType, "/xml") && !strings.HasSuffix(mediaType, "+xml") {
		panic(r.vm.NewTypeError(`The second argument of parseFromString must be "text/html" or "application/xml", and is %s`, truncate.Text(mediaType, 40)))
	}
	tree, err := parse(text)
	if err != nil {
		panic(r.newSyntaxError(format, err.Line, err.Message))
	}
	document := &domDocument{Document: tree, realm: r, objects: map[*html.Node]*goja.Object{}}
	return document.wrapNode(tree.Root)
}

// wrapNode returns the object for node, which is the same on each call, or null if node is nil.
func (d *domDocument) wrapNode(node *html.Node) goja.Value {
	if node == nil {
		return goja.Null()
	}
	object := d.objects[node]
	if object == nil {
		n := &domNode{document: d, node: node}
		object = n.Init(d.realm.vm, d.realm.loadDOM().nodePrototype, n)
		d.objects[node] = object
	}
	return object
}

func (d *domDocument) wrapNodes(nodes []*html.Node) goja.Value {
	elements := make([]goja.Value, len(nodes))
	for i, node := range nodes {
		elements[i] = d.wrapNode(node)
	}
	return d.realm.dom.lists.New(elements)
}

// wrapFirst returns the object for the first of nodes, or null.
func (d *domDocument) wrapFirst(nodes []*html.Node) goja.Value {
	if len(nodes) == 0 {
		return goja.Null()
	}
	return d.wrapNode(nodes[0])
}

// readNode throws unless value is a node.
func (r *Realm) readNode(value goja.Value) *domNode {
	if value.ExportType() != reflect.TypeFor[*domNode]() {
		panic(r.vm.NewTypeError("Expected a node from DOMParser"))
	}
	return value.Export().(*domNode)
}

func (r *Realm) newReadOnlyError(member string) *goja.Object {
	return r.vm.NewTypeError("The DOM is read-only, so %s is not supported. To skip elements, use a selector with :not() or test closest(); innerText omits scripts and styles.", member)
}

func (n *domNode) Set(key string, _ goja.Value) bool {
	panic(n.document.realm.newReadOnlyError("assigning to " + truncate.Text(key, 40)))
}

func (n *domNode) Has(key string) bool { return n.Get(key) != nil }
func (*domNode) Delete(string) bool    { return false }
func (*domNode) Keys() []string        { return nil }
