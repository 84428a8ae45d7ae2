package catalog

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
)

const maxSuggestions = 3

// SuggestPaths returns the paths most similar to a nonexistent tools.<namespace>.<tool>, best match first.
// If tool is empty, it returns the paths of similar namespaces, and of tools whose name matches namespace.
func (c *Catalog) SuggestPaths(namespace, tool string) []string {
	tool = trimClientPrefix(tool)
	if c.lookupNamespace(namespace) == nil {
		namespace = trimClientPrefix(namespace)
	}
	candidateKeys := []string{namespace}
	if c.lookupNamespace(namespace) == nil {
		candidateKeys = fuzzy.Suggest(namespace, c.Namespaces(), maxSuggestions)
	}
	var candidates []*Entry
	var namespaces []string
	for _, key := range candidateKeys {
		candidates = append(candidates, c.lookupNamespace(key).tools()...)
		namespaces = append(namespaces, c.lookupNamespace(key).path())
	}
	all := c.Entries()
	findByName := func(name string, entries []*Entry, getName func(*Entry) string) []string {
		return filterPaths(entries, getName, func(candidate string) bool { return fuzzy.EqualFold(name, candidate) })
	}
	var paths []string
	if tool == "" {
		paths = slices.Concat(findByName(namespace, all, getQualifiedName), findByName(namespace, all, getToolName), namespaces)
		tool = namespace
	} else {
		paths = slices.Concat(findByName(tool, candidates, getToolName), findByName(tool, candidates, getQualifiedName))
		if paths == nil {
			// An exact name on another server ranks second, after the most similar name on this one.
			similar := findSimilarPaths(tool, candidates)
			second := min(len(similar), 1)
			paths = slices.Concat(similar[:second], findByName(tool, all, getToolName), similar[second:])
		}
	}
	if len(paths) == 0 && c.lookupNamespace(namespace) == nil {
		paths = namespaces
	}
	if len(paths) == 0 {
		paths = findSimilarPaths(tool, all)
	}
	paths = slices.Compact(paths)
	return paths[:min(len(paths), maxSuggestions)]
}

// trimClientPrefix removes the prefix that some clients give to MCP tools, as in mcp__server__tool.
func trimClientPrefix(name string) string {
	if trimmed, found := strings.CutPrefix(name, "mcp_"); found && strings.Contains(trimmed[min(1, len(trimmed)):], "_") {
		return strings.TrimPrefix(trimmed, "_")
	}
	return name
}

func getToolName(e *Entry) string { return e.Name }

// getQualifiedName returns the name that clients without code mode use for the tool.
func getQualifiedName(e *Entry) string { return e.Server + "_" + e.Name }

func findSimilarPaths(misspelled string, entries []*Entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	var paths []string
	for _, name := range fuzzy.Suggest(misspelled, names, maxSuggestions) {
		paths = append(paths, filterPaths(entries, getToolName, func(candidate string) bool { return candidate == name })...)
	}
	return paths
}

func filterPaths(entries []*Entry, getName func(*Entry) string, matches func(string) bool) []string {
	var paths []string
	for _, e := range entries {
		if matches(getName(e)) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}
