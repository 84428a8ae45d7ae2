package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const (
	maxBatchQueries   = 64
	defaultBatchLimit = 3 // matches for each query of a batch
)

// SearchAll runs each of queries, which are words or paths, with the namespace and limit of options. It returns one
// result that has each tool once, in the order of the queries.
func (x *Index) SearchAll(queries []string, options Query, usage Usage) (Result, error) {
	if len(queries) > maxBatchQueries {
		return Result{}, fmt.Errorf("search got %d queries, and takes at most %d", len(queries), maxBatchQueries)
	}
	if options.Offset != 0 {
		return Result{}, fmt.Errorf("search got offset %d, which needs a single query", options.Offset)
	}
	options.Limit = cmp.Or(options.Limit, defaultBatchLimit)
	all := Result{Items: []Item{}, Instructions: map[string]string{}, Unavailable: map[string]string{}}
	items := newItemBuilder(usage.ResultType)
	for _, query := range queries {
		options.Query = query
		found, err := x.searchPage(options, usage, items)
		if err != nil {
			return Result{}, err
		}
		if len(found.Items)+len(found.Builtins) == 0 || x.isUnknownPath(query) {
			all.NotFound = append(all.NotFound, query)
		}
		all.merge(found)
	}
	return all, nil
}

// merge adds what r lacks of other. Of two versions of an item or of instructions, it keeps the longer.
func (r *Result) merge(other Result) {
	r.Items = mergeItems(r.Items, other.Items)
	r.Builtins = mergeItems(r.Builtins, other.Builtins)
	r.Remaining += other.Remaining
	maps.Copy(r.Unavailable, other.Unavailable)
	for namespace, text := range other.Instructions {
		if len(text) > len(r.Instructions[namespace]) {
			r.Instructions[namespace] = text
		}
	}
}

func mergeItems(items, added []Item) []Item {
	indexByPath := map[string]int{}
	for i, item := range items {
		indexByPath[item.Path] = i
	}
	for _, item := range added {
		i, found := indexByPath[item.Path]
		if !found {
			items = append(items, item)
		} else if len(item.Signature)+len(item.Description) > len(items[i].Signature)+len(items[i].Description) {
			items[i] = item
		}
	}
	return items
}

// isUnknownPath reports whether query has the form of a path, and is that of no tool or namespace.
func (x *Index) isUnknownPath(query string) bool {
	_, isNamespace := x.resolveServer(query)
	return isPath(query) && !isNamespace && x.catalog.Find(strings.TrimSuffix(query, "()")) == nil
}

func isPath(text string) bool {
	return (strings.HasPrefix(text, "tools.") || strings.HasPrefix(text, "tools[")) && !strings.Contains(text, " ")
}

// splitPaths returns the paths in query if it is a list of several, separated by spaces or commas.
func (x *Index) splitPaths(query string) []string {
	paths := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(paths) < 2 || slices.ContainsFunc(paths, func(path string) bool { return !isPath(path) && x.catalog.Find(path) == nil }) {
		return nil
	}
	return paths
}
