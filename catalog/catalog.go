// Package catalog holds the tools of all servers as immutable data, and renders the text that describes them to a model.
// It does no I/O.
//
//   - tool.go, catalog.go: tools, servers and lookups.
//   - names.go, suggestions.go: paths and aliases, and suggestions for a misspelled name.
//   - schema.go, schema_refs.go, schema_annotations.go: conversion of JSON Schema to TypeScript types.
//   - signature.go, describe.go, usage.go, declarations.go, diff.go: signatures, the description of the execute tool,
//     the .d.ts file, and the summary of changes between two catalogs.
//   - signature_rest.go, schema_inline.go: the signature of a REST operation, whose types are large.
//
// All lengths and limits are in UTF-16 code units, as in JavaScript.
package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/internal/typescript"
)

// A Catalog is a set of servers and their tools, sorted by name. It is safe for concurrent use.
type Catalog struct {
	namespaces   []*namespace
	indexByAlias map[string]int
}

type namespace struct {
	Server
	key string // the server's property name in the tools object

	once         sync.Once // initializes entries and indexByAlias on first use
	entries      []*Entry
	indexByAlias map[string]int
}

// New returns a catalog of servers, whose tools must not be modified afterwards.
// If several servers, or several tools of one server, have the same name, the first is used.
func New(servers []Server) *Catalog {
	c := &Catalog{}
	for _, server := range servers {
		c.namespaces = append(c.namespaces, &namespace{Server: server})
	}
	var keys []string
	c.namespaces, keys, c.indexByAlias = assignNames(c.namespaces, func(n *namespace) string { return n.Name }, isReservedNamespace)
	for i, n := range c.namespaces {
		n.key = keys[i]
	}
	return c
}

// path returns the expression for the namespace, such as tools.fx.
func (n *namespace) path() string { return "tools" + typescript.FormatMember(n.key) }

// tools returns the entries of the namespace, sorted by name. It builds them on first use.
func (n *namespace) tools() []*Entry {
	n.once.Do(func() {
		storage := make([]Entry, len(n.Tools))
		entries := make([]*Entry, len(n.Tools))
		for i, tool := range n.Tools {
			storage[i] = Entry{Tool: tool, Server: n.Name, Identity: n.Identity, Namespace: n.key}
			entries[i] = &storage[i]
		}
		var keys []string
		n.entries, keys, n.indexByAlias = assignNames(entries, func(e *Entry) string { return e.Name }, isReservedTool)
		prefix := n.path()
		for i, e := range n.entries {
			e.key = keys[i]
			e.Path = prefix + typescript.FormatMember(keys[i])
		}
	})
	return n.entries
}

// lookupTool returns the entry whose name or alias is tool, or nil.
func (n *namespace) lookupTool(tool string) *Entry {
	entries := n.tools()
	if i, ok := n.indexByAlias[tool]; ok {
		return entries[i]
	}
	return nil
}

// lookupNamespace returns the namespace with the given name or alias, or nil.
func (c *Catalog) lookupNamespace(alias string) *namespace {
	if i, ok := c.indexByAlias[alias]; ok {
		return c.namespaces[i]
	}
	return nil
}

// Namespaces returns the name of each server, as it appears in paths.
func (c *Catalog) Namespaces() []string {
	keys := make([]string, len(c.namespaces))
	for i, n := range c.namespaces {
		keys[i] = n.key
	}
	return keys
}

// Names returns the name of each tool in namespace, as it appears in paths.
func (c *Catalog) Names(namespace string) []string {
	keys := []string{}
	for _, e := range c.Tools(namespace) {
		keys = append(keys, e.key)
	}
	return keys
}

// Tools returns the tools of a namespace.
func (c *Catalog) Tools(namespace string) []*Entry {
	if n := c.lookupNamespace(namespace); n != nil {
		return slices.Clone(n.tools())
	}
	return nil
}

// Entries returns every tool.
func (c *Catalog) Entries() []*Entry {
	var entries []*Entry
	for _, n := range c.namespaces {
		entries = append(entries, n.tools()...)
	}
	return entries
}

// Server returns the server whose name or alias is namespace, even if its tools are unavailable.
func (c *Catalog) Server(namespace string) (Server, bool) {
	if n := c.lookupNamespace(namespace); n != nil {
		return n.Server, true
	}
	return Server{}, false
}

// Lookup returns the tool with the given namespace and tool name, or nil. Either argument may be an alias.
func (c *Catalog) Lookup(namespace, tool string) *Entry {
	if n := c.lookupNamespace(namespace); n != nil {
		return n.lookupTool(tool)
	}
	return nil
}

// Find returns the tool that name identifies, as a path or as server.tool, or nil.
func (c *Catalog) Find(name string) *Entry {
	if namespace, tool, ok := SplitPath(name); ok {
		if e := c.Lookup(namespace, tool); e != nil {
			return e
		}
	}
	for _, name := range []string{name, strings.TrimPrefix(name, "tools.")} {
		for i := range len(name) {
			if name[i] != '.' {
				continue
			}
			if e := c.Lookup(name[:i], name[i+1:]); e != nil {
				return e
			}
		}
	}
	return nil
}
