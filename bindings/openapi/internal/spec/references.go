package spec

import (
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// maxReferenceChain bounds a chain of references, and so ends a cycle.
const maxReferenceChain = 32

// A file is one file of a document.
type file struct {
	location *url.URL
	data     []byte
	err      error
}

// A node is a JSON value with the file that contains it. Its data is nil if the value is absent.
type node struct {
	data []byte
	file *file
}

func (n node) get(name string) node       { return node{rawjson.Get(n.data, name), n.file} }
func (n node) getText(name string) string { return rawjson.Text(rawjson.Get(n.data, name)) }
func (n node) isTrue(name string) bool    { return string(rawjson.Get(n.data, name)) == "true" }
func (n node) exists() bool               { return len(n.data) > 0 && string(n.data) != "null" }
func (n node) isObject() bool             { return len(n.data) > 0 && n.data[0] == '{' }
func (n node) isArray() bool              { return len(n.data) > 0 && n.data[0] == '[' }

func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for key, value := range rawjson.Members(n.data) {
			if !yield(string(key), node{value, n.file}) {
				return
			}
		}
	}
}

func (n node) elements() iter.Seq[node] {
	return func(yield func(node) bool) {
		for value := range rawjson.Elements(n.data) {
			if !yield(node{value, n.file}) {
				return
			}
		}
	}
}

// A resolver follows references, and loads each file once.
type resolver struct {
	index rawjson.Index
	files map[string]*file // by location
	load  func(*url.URL) ([]byte, error)
}

// initResolver returns the root of document.
func (r *resolver) initResolver(document []byte, options Options) node {
	root := &file{location: options.Location, data: document}
	r.files = map[string]*file{options.Location.String(): root}
	r.load = options.Load
	return node{document, root}
}

// lookUp returns the target of reference, which occurs in base.
func (r *resolver) lookUp(reference string, base *file) (node, error) {
	address, fragment, _ := strings.Cut(reference, "#")
	target := base
	if address != "" {
		location, err := base.location.Parse(address)
		if err != nil {
			return node{}, fmt.Errorf("$ref %.200q is not a valid URL", reference)
		}
		target = r.loadFile(location)
	}
	if target.err != nil {
		return node{}, fmt.Errorf("$ref %.200q cannot be read: %w", reference, target.err)
	}
	data := rawjson.Pointer(target.data, "#"+fragment, r.index.Child)
	if len(data) == 0 {
		return node{}, fmt.Errorf("$ref %.200q has no target", reference)
	}
	return node{data, target}, nil
}

func (r *resolver) loadFile(location *url.URL) *file {
	key := location.String()
	if r.files[key] == nil {
		data, err := r.load(location)
		r.files[key] = &file{location, data, err}
	}
	return r.files[key]
}

// resolve follows n while it is a reference.
func (r *resolver) resolve(n node) (node, error) {
	var reference string
	for range maxReferenceChain {
		reference = n.getText("$ref")
		if reference == "" {
			return n, nil
		}
		var err error
		n, err = r.lookUp(reference, n.file)
		if err != nil {
			return node{}, err
		}
	}
	return node{}, fmt.Errorf("$ref %.200q is circular", reference)
}

// resolveObject is resolve for a value that must be an object.
func (r *resolver) resolveObject(n node) (node, error) {
	n, err := r.resolve(n)
	if err == nil && !n.isObject() {
		return node{}, fmt.Errorf("expected an object, found %.40s", n.data)
	}
	return n, err
}

// resolveOrAbsent is resolve for a value that is only inspected. Its conversion reports a broken reference.
func (r *resolver) resolveOrAbsent(n node) node {
	n, _ = r.resolve(n)
	return n
}
