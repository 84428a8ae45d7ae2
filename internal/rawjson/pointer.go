package rawjson

import (
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Pointer resolves a JSON Pointer in the URI fragment form that $ref uses: "#", or "#/" followed by percent-encoded
// tokens. It returns nil for any other reference, or if the target does not exist. getChild resolves one token, and
// is usually Index.Child.
func Pointer(root []byte, reference string, getChild func(parent []byte, name string) []byte) []byte {
	if decoded, err := url.PathUnescape(reference); err == nil { // some generators do not encode a literal %
		reference = decoded
	}
	if reference == "" || reference[0] != '#' || len(reference) > 1 && reference[1] != '/' {
		return nil
	}
	for name := range jsontext.Pointer(reference[1:]).Tokens() {
		root = getChild(root, name)
		if root == nil {
			break
		}
	}
	return root
}

// An Index caches the children of each container in a document, so that a container is scanned only once. The cache
// key is the address of the container's first byte. The zero value is ready for use.
type Index struct {
	// ReserveRead, if set, is called before a container is scanned, so that the caller can charge it to a budget.
	// If it returns false, the container is not scanned and Child returns nil.
	ReserveRead func(container []byte) bool

	children map[*byte]map[string][]byte
}

// Child returns the last member called name if parent is an object, or the element at index name if parent is an
// array. It returns nil if there is none.
func (x *Index) Child(parent []byte, name string) []byte {
	if len(parent) == 0 {
		return nil
	}
	if children, cached := x.children[&parent[0]]; cached {
		return children[name]
	}
	if x.ReserveRead != nil {
		reserved := x.ReserveRead(parent)
		if !reserved {
			return nil
		}
	}
	children := map[string][]byte{}
	for key, value := range Members(parent) {
		children[string(key)] = value
	}
	for element := range Elements(parent) {
		children[strconv.Itoa(len(children))] = element
	}
	if x.children == nil {
		x.children = map[*byte]map[string][]byte{}
	}
	x.children[&parent[0]] = children
	return children[name]
}
