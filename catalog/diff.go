package catalog

import (
	"fmt"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

// diffListLimit is the maximum length of each list of paths in a diff.
const diffListLimit = 240

// Diff returns a summary, of a few hundred characters, of the tools that were added, changed or removed between before
// and after, or "" if there are none. An added or removed server is listed with its tool count.
// The tools of a server that is only unavailable do not count as removed.
func Diff(before, after *Catalog) string {
	var added, changed, removed []string
	formatNamespace := func(n *namespace) string {
		if len(n.tools()) == 1 {
			return n.tools()[0].Path
		}
		return fmt.Sprintf("%s (%d tools)", n.path(), len(n.tools()))
	}
	for _, current := range after.namespaces {
		previous := before.lookupExactNamespace(current.Name)
		switch {
		case len(current.Tools) == 0 && (current.UnavailableReason != "" || previous == nil):
		case previous == nil || previous.UnavailableReason != "" && len(previous.Tools) == 0:
			if len(current.Tools) > 0 {
				added = append(added, formatNamespace(current))
			}
		default:
			for _, e := range current.tools() {
				if previousEntry := previous.lookupExactTool(e.Name); previousEntry == nil {
					added = append(added, e.Path)
				} else if !isSameTool(previousEntry, e) {
					changed = append(changed, e.Path)
				}
			}
			for _, e := range previous.tools() {
				if current.lookupExactTool(e.Name) == nil {
					removed = append(removed, e.Path)
				}
			}
		}
	}
	for _, previous := range before.namespaces {
		if after.lookupExactNamespace(previous.Name) == nil && len(previous.Tools) > 0 {
			removed = append(removed, formatNamespace(previous))
		}
	}
	lists := formatPathList("Added", added) + formatPathList("Changed", changed) + formatPathList("Removed", removed)
	if lists == "" {
		return ""
	}
	return "The tools have changed." + lists
}

// lookupExactNamespace returns the namespace of the server called name, or nil. It does not match aliases.
func (c *Catalog) lookupExactNamespace(name string) *namespace {
	if n := c.lookupNamespace(name); n != nil && n.Name == name {
		return n
	}
	return nil
}

func (n *namespace) lookupExactTool(name string) *Entry {
	if e := n.lookupTool(name); e != nil && e.Name == name {
		return e
	}
	return nil
}

func isSameTool(a, b *Entry) bool {
	return a.Path == b.Path && a.Description == b.Description &&
		rawjson.Equal(a.InputSchema, b.InputSchema) && rawjson.Equal(a.OutputSchema, b.OutputSchema)
}

// formatPathList returns a sentence that lists as many of paths as fit in diffListLimit, or "" if paths is empty.
func formatPathList(label string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	text := typescript.Truncate(paths[0], diffListLimit)
	shownCount := 1
	for ; shownCount < len(paths) && len(text)+len(paths[shownCount]) < diffListLimit; shownCount++ {
		text = strings.Join([]string{text, paths[shownCount]}, ", ")
	}
	if shownCount < len(paths) {
		text += fmt.Sprintf(" and %d more", len(paths)-shownCount)
	}
	return " " + label + ": " + text + "."
}
