// Package search ranks the tools of a catalog for a query. It uses no language model and does no I/O.
//
//   - search.go: queries, results, pagination and the length limits of each result item.
//   - items.go: the text of each item. batch.go: several queries in one call. usage.go: use as a tie-breaker.
//   - builtins.go: the signatures of the globals for data formats.
//   - query.go: query tokenization, synonym expansion and spelling correction.
//   - index.go, rank.go: BM25F over a tool's server, name, description and parameters. rest.go adapts it to REST operations.
//   - terms.go, vocabulary.go: tokenization, stemming, stop words and the synonym table.
package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	defaultLimit     = 8
	maxQueryBytes    = 4096 // a longer query is truncated
	maxListedServers = 12   // maximum number of servers listed in a result or an error
)

// A Query is a search request. If its Query field is empty, the tools are listed in name order.
type Query struct {
	Query     string `json:"query"`     // words, or the paths of tools
	Namespace string `json:"namespace"` // if set, only this server is searched
	Limit     int    `json:"limit"`     // 0 for the default
	Offset    int    `json:"offset"`
}

// A Result is one page of matches, the best first.
type Result struct {
	Items        []Item            `json:"items"`
	Remaining    int               `json:"remaining"`
	Next         *Page             `json:"next"`
	Builtins     []Item            `json:"builtins,omitempty"`     // the globals for the data formats that the query names
	Instructions map[string]string `json:"instructions,omitempty"` // of the requested namespace, or else of the best match's namespace
	Unavailable  map[string]string `json:"unavailable,omitempty"`  // by namespace, the reason why it was not searched
	NotFound     []string          `json:"notFound,omitempty"`     // of several queries, the unknown paths and those without a match
}

// An Item is one tool.
type Item struct {
	Path        string         `json:"path"`
	Effect      catalog.Effect `json:"effect,omitzero"`
	Description string         `json:"description"`
	Signature   string         `json:"signature"`
}

// A Page is the start position of a page of results.
type Page struct {
	Offset int `json:"offset"`
}

// lengthLimits holds the maximum lengths of the parts of one result, in UTF-16 code units.
type lengthLimits struct{ description, signature, instructions int }

var (
	fullLimits    = lengthLimits{20_000, 40_000, 20_000}
	limitsByRank  = [...]lengthLimits{{700, 2000, 300}, {200, 600, 0}, {160, 400, 0}, {110, 240, 0}}
	listingLimits = lengthLimits{160, 400, 0}
)

// Search runs q. Higher-ranked results have more detail, and a query that is a tool's path returns that tool in full.
func (x *Index) Search(q Query, observed catalog.ResultTypeFunc) (Result, error) {
	return x.SearchWithUsage(q, Usage{ResultType: observed})
}

// SearchWithUsage is like Search, and puts a used tool before others that match about equally well.
func (x *Index) SearchWithUsage(q Query, usage Usage) (Result, error) {
	if paths := x.splitPaths(q.Query[:min(len(q.Query), maxQueryBytes)]); paths != nil {
		return x.SearchAll(paths, q, usage)
	}
	return x.searchPage(q, usage, newItemBuilder(usage.ResultType))
}

func (x *Index) searchPage(q Query, usage Usage, items *itemBuilder) (Result, error) {
	if q.Limit < 0 || q.Offset < 0 {
		return Result{}, fmt.Errorf("search limit (%d) and offset (%d) must not be negative", q.Limit, q.Offset)
	}
	words := strings.TrimSpace(q.Query[:min(len(q.Query), maxQueryBytes)])
	if name, _, ok := catalog.SplitPath(words + ".any"); ok && q.Namespace == "" {
		if _, found := x.resolveServer(name); found {
			q.Namespace = name
			words = ""
		}
	}
	server, hasNamespace := x.resolveServer(q.Namespace)
	if q.Namespace != "" && !hasNamespace {
		return Result{}, x.newNamespaceError(q.Namespace)
	}
	exact := x.catalog.Find(strings.TrimSuffix(words, "()"))
	if exact != nil && hasNamespace && exact.Server != server.Name {
		exact = nil
	}

	var hits []hit
	if exact != nil || words == "" || words == "*" {
		words = ""
		for i, t := range x.tools {
			inNamespace := !hasNamespace || t.Server == server.Name
			if t.Entry == exact || exact == nil && inNamespace {
				hits = append(hits, hit{toolIndex: int32(i)})
			}
		}
	} else {
		hits = x.rankTools(strings.TrimPrefix(words, "tools."), server.Name)
		x.breakTiesByUse(hits, usage)
	}

	start := min(q.Offset, len(hits))
	end := start + min(cmp.Or(q.Limit, defaultLimit), len(hits)-start)
	result := Result{Items: make([]Item, 0, end-start), Remaining: len(hits) - end, Unavailable: x.listUnavailable(server.Name)}
	if result.Remaining > 0 {
		result.Next = &Page{end}
	}
	for rank := start; rank < end; rank++ {
		t := &x.tools[hits[rank].toolIndex]
		limits := listingLimits
		if exact != nil {
			limits = fullLimits
		} else if words != "" {
			limits = limitsByRank[min(rank-start, len(limitsByRank)-1)]
		}
		result.Items = append(result.Items, items.buildItem(t, limits))
		if rank == 0 {
			result.Instructions = x.formatInstructions(t.Namespace, limits.instructions)
		}
	}
	if hasNamespace && words == "" && q.Offset == 0 {
		result.Instructions = x.formatInstructions(x.findNamespaceKey(server), fullLimits.instructions)
	}
	if !hasNamespace && q.Offset == 0 {
		result.addBuiltins(words)
	}
	return result, nil
}

// resolveServer finds the server for namespace, which is a name or an expression such as tools.name.
// Case and separators are ignored if the match is unique.
func (x *Index) resolveServer(namespace string) (catalog.Server, bool) {
	if server, ok := x.catalog.Server(namespace); ok || namespace == "" {
		return server, ok
	}
	if name, _, ok := catalog.SplitPath(namespace + ".any"); ok {
		namespace = name
	}
	namespace = strings.TrimPrefix(namespace, "tools.")
	if server, ok := x.catalog.Server(namespace); ok {
		return server, true
	}
	folded := fuzzy.Fold(namespace)
	matches := slices.DeleteFunc(x.catalog.Namespaces(), func(name string) bool { return fuzzy.Fold(name) != folded })
	if len(matches) != 1 {
		return catalog.Server{}, false
	}
	return x.catalog.Server(matches[0])
}

func (x *Index) newNamespaceError(namespace string) error {
	message := "there is no namespace " + typescript.Quote(typescript.Truncate(namespace, 80))
	all := x.catalog.Namespaces()
	if names := fuzzy.Suggest(strings.TrimPrefix(namespace, "tools."), all, 3); names != nil {
		return fmt.Errorf("%s; did you mean %s?", message, strings.Join(names, " or "))
	}
	if len(all) == 0 || len(all) > maxListedServers {
		return fmt.Errorf("%s; Object.keys(tools) lists them", message)
	}
	return fmt.Errorf("%s; the namespaces are %s", message, strings.Join(all, ", "))
}

// formatInstructions returns the instructions of the namespace key, truncated to limit, or nil if there are none.
func (x *Index) formatInstructions(key string, limit int) map[string]string {
	server, _ := x.catalog.Server(key)
	text := strings.TrimSpace(server.Instructions)
	if text == "" || limit == 0 {
		return nil
	}
	if truncated := typescript.Truncate(text, limit); limit < fullLimits.instructions && truncated != text {
		text = truncated + " (search({namespace}) has the rest)"
	} else {
		text = truncated
	}
	return map[string]string{key: text}
}

// findNamespaceKey returns the server's property name in the tools object.
func (x *Index) findNamespaceKey(server catalog.Server) string {
	keys := x.catalog.Namespaces()
	return keys[slices.IndexFunc(keys, func(key string) bool {
		other, _ := x.catalog.Server(key)
		return other.Name == server.Name
	})]
}

// listUnavailable returns the reason for each unavailable server, or only for serverName if it is not empty.
func (x *Index) listUnavailable(serverName string) map[string]string {
	var reasons map[string]string
	for _, key := range x.catalog.Namespaces() {
		server, _ := x.catalog.Server(key)
		if server.UnavailableReason == "" || serverName != "" && serverName != server.Name || len(reasons) == maxListedServers {
			continue
		}
		if reasons == nil {
			reasons = map[string]string{}
		}
		reasons[key] = typescript.FormatLine(server.UnavailableReason, 160)
	}
	return reasons
}
