// Package schemaref resolves $ref values within one JSON Schema document. It never loads another document.
//
// A resolved schema is a subslice of the document, so a caller can use the address of its first byte as a map key
// to detect cycles and repeated references. Every method returns nil for a reference that it cannot resolve.
package schemaref

import (
	"net/url"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// A Resolver resolves the references of one document. It is not safe for concurrent use.
type Resolver struct {
	root    []byte
	index   rawjson.Index
	anchors map[string][]byte // by $id, and by "#" + $anchor; built on first use
}

// NewResolver returns a resolver for the document root, which must not be modified afterwards.
//
// The resolver indexes each object or array that a reference passes through, once. If reserveBudget is not nil, it is
// called first, and if it returns false, references through that container resolve to nil.
func NewResolver(root []byte, reserveBudget func(container []byte) bool) *Resolver {
	return &Resolver{root: root, index: rawjson.Index{ReserveRead: reserveBudget}}
}

// ResolvePointer resolves ref, a JSON Pointer fragment such as "#/$defs/Row", against the document root.
func (r *Resolver) ResolvePointer(ref string) []byte {
	return rawjson.Pointer(r.root, ref, r.index.Child)
}

// ResolveWithAnchors is like ResolvePointer, but ref can also name the root or a top-level definition by its $anchor
// ("#row") or by its $id, optionally followed by a pointer ("urn:row#/properties/id").
func (r *Resolver) ResolveWithAnchors(ref string) []byte {
	id, fragment, _ := strings.Cut(ref, "#")
	anchor, err := url.PathUnescape(fragment)
	if err == nil && anchor != "" && anchor[0] != '/' {
		return r.lookupAnchor("#" + anchor)
	}
	base := r.root
	if id != "" {
		base = r.lookupAnchor(id)
	}
	return rawjson.Pointer(base, "#"+fragment, r.index.Child)
}

// ResolveInResource is like ResolvePointer, but resolves ref against base, the schema resource that contains ref.
// It also returns the innermost resource that encloses schema.
func (r *Resolver) ResolveInResource(ref string, base []byte) (schema, resource []byte) {
	resource = base
	schema = rawjson.Pointer(base, ref, func(parent []byte, name string) []byte {
		id := r.index.Child(parent, "$id")
		if IsResourceID(id) {
			resource = parent
		}
		return r.index.Child(parent, name)
	})
	return schema, resource
}

// IsResourceID reports whether id, the JSON value of $id, starts a schema resource. A bare fragment does not.
func IsResourceID(id []byte) bool {
	return len(id) > 2 && id[0] == '"' && id[1] != '#'
}

func (r *Resolver) lookupAnchor(name string) []byte {
	if r.anchors == nil {
		r.anchors = map[string][]byte{}
		r.addAnchors(r.root)
		for _, keyword := range [...]string{"$defs", "definitions"} {
			for _, schema := range rawjson.Members(r.index.Child(r.root, keyword)) {
				r.addAnchors(schema)
			}
		}
	}
	return r.anchors[name]
}

func (r *Resolver) addAnchors(schema []byte) {
	id := strings.TrimSuffix(rawjson.Text(rawjson.Get(schema, "$id")), "#")
	anchor := rawjson.Text(rawjson.Get(schema, "$anchor"))
	r.anchors[id] = schema
	r.anchors["#"+anchor] = schema
}
