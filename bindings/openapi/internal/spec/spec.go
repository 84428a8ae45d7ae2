// Package spec reads a Swagger 2.0 or OpenAPI 3 document into tools, each with a plan for its HTTP request.
//
// It traverses the document's bytes and builds no tree, which keeps key order and large integers, and confines a
// malformed part to the operations that use it.
//
//	spec.go        the result types and Read
//	references.go  resolves $ref, within a file and between files
//	operation.go   converts one operation; parameters.go, bodies.go and responses.go are its steps
//	schema.go      converts a schema to JSON Schema; bundle.go adds the definitions that it refers to
//	names.go       tool names; description.go and paging.go write the description
//	servers.go     server URLs and security schemes
//	encoding.go    the binary form of an API in the tool cache
package spec

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
)

// maxConvertedBytes bounds the work for one document. A schema counts once for each operation that uses it.
const maxConvertedBytes = 512 << 20

// An API is the content of a document.
type API struct {
	Version     string // such as "OpenAPI 3.1.0"
	Description string
	Server      string // the default server, which may be a relative URL or empty
	Schemes     map[string]Scheme
	Problems    []Problem
	Operations  []Operation `json:"-"`
}

// An Operation is a tool with its encoded Plan, which is decoded only when the tool is called.
type Operation struct {
	Tool   catalog.Tool
	Server string // replaces API.Server, unless it is empty
	Plan   []byte
}

// A Problem is a defect of one operation.
type Problem struct {
	Name, Endpoint string
	Tags           []string
	Reason         string
	Skipped        bool // the operation is not a tool; otherwise a part of its type is unknown
}

// A Plan says how to build the request of an operation from a tool's input.
type Plan struct {
	Method     string
	Path       string      // a template that starts with a slash
	Query      string      `json:",omitzero"` // a constant query that the document wrote in the path
	Parameters []Parameter `json:",omitzero"`
	Bodies     []Body      `json:",omitzero"` // the preferred one is first
	Accept     string      `json:",omitzero"`

	// Security lists alternative sets of schemes. Anonymous is set if the operation declares that it needs none.
	Security  [][]string `json:",omitzero"`
	Anonymous bool       `json:",omitzero"`
}

// A Parameter is a parameter of an operation, or a field of a form.
type Parameter struct {
	Key           string `json:",omitzero"` // the property of the input
	Name          string
	In            string `json:",omitzero"` // path, query, header or cookie
	Style         string `json:",omitzero"`
	Explode       bool   `json:",omitzero"`
	AllowReserved bool   `json:",omitzero"`
	ContentType   string `json:",omitzero"` // if set, it replaces Style
	IsFile        bool   `json:",omitzero"`
}

// A Body is one media type that an operation accepts.
type Body struct {
	ContentType string
	Encoding    Encoding
	Fields      []Parameter `json:",omitzero"` // the fields of a form that are files or have a style
}

// Options are the inputs of Read besides the document.
type Options struct {
	// Location is the base of relative references.
	Location *url.URL
	// Load returns another file of the document as compact JSON.
	Load func(location *url.URL) ([]byte, error)

	// The parameters that Headers and the security schemes in Schemes supply are left out of the tools' input.
	Headers, Schemes []string
}

// A reader holds the state of one call of Read.
type reader struct {
	options   Options
	api       *API
	root      node
	isSwagger bool
	resolver
	definitions     map[*byte]*definition // by the address of the schema
	definitionNames map[string]bool
	convertedBytes  int
	tokenParameter  string // see findTokenParameter
}

// Read converts document, which is valid and compact JSON.
func Read(document []byte, options Options) (*API, error) {
	r := &reader{options: options, api: &API{}, definitions: map[*byte]*definition{}, definitionNames: map[string]bool{}}
	r.root = r.initResolver(document, options)
	if err := r.readVersion(); err != nil {
		return nil, err
	}
	info := r.getIndexed(r.root, "info")
	r.api.Description = joinSentences(info.getText("title"), cleanText(info.getText("description"), maxInstructionLength))
	r.api.Server = r.readDefaultServer()
	r.api.Schemes = r.readSchemes()

	declared := r.listOperations()
	assignNames(declared)
	r.tokenParameter = r.findTokenParameter(declared)
	for _, source := range declared {
		r.addOperation(source)
		if r.convertedBytes > maxConvertedBytes {
			return nil, fmt.Errorf("its operations' schemas expand to more than %d MiB", maxConvertedBytes>>20)
		}
	}
	return r.api, nil
}

func (r *reader) readVersion() error {
	// YAML gives a number for an unquoted 2.0.
	swagger := strings.Trim(string(r.getIndexed(r.root, "swagger").data), `"`)
	openAPI := strings.Trim(string(r.getIndexed(r.root, "openapi").data), `"`)
	switch {
	case openAPI == "3" || strings.HasPrefix(openAPI, "3."):
		r.api.Version = fmt.Sprintf("OpenAPI %.10s", openAPI)
	case swagger == "2" || swagger == "2.0":
		r.api.Version = "Swagger 2.0"
		r.isSwagger = true
	case swagger+openAPI != "":
		return fmt.Errorf("its version is %.20q; expected Swagger 2.0 or OpenAPI 3", swagger+openAPI)
	default:
		return errors.New(`it is not an OpenAPI document: it has no top-level "openapi" or "swagger" key`)
	}
	return nil
}

// listOperations returns the operations in document order, and records the path items that cannot be read.
func (r *reader) listOperations() (operations []*declaredOperation) {
	for path, reference := range r.getIndexed(r.root, "paths").members() {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := r.resolveObject(reference)
		if err != nil {
			r.api.Problems = append(r.api.Problems, Problem{Name: path, Endpoint: "every method", Reason: err.Error(), Skipped: true})
			continue
		}
		for method, operation := range item.members() {
			switch method {
			case "get", "put", "post", "delete", "options", "head", "patch", "trace":
				declared := &declaredOperation{method: strings.ToUpper(method), path: path, item: item}
				declared.node, declared.err = r.resolveObject(operation)
				operations = append(operations, declared)
			}
		}
	}
	return operations
}

// getIndexed is node.get for a large object that is read many times.
func (r *reader) getIndexed(parent node, name string) node {
	return node{r.index.Child(parent.data, name), parent.file}
}

// listTexts returns the strings in an array.
func listTexts(array node) (texts []string) {
	for element := range rawjson.Elements(array.data) {
		if text := rawjson.Text(element); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
