package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// A layer is a client's file that can restrict the servers of another. A layer never loosens a restriction.
type layer struct {
	*document.Document
	project string // the directory to which the layer applies, or "" for all
}

// readRestrictions applies the layers of each application that owns f. An unreadable layer is an error.
func (f *file) readRestrictions() {
	for _, a := range applications {
		if len(f.Entries) > 0 && a.readRestrictions != nil && a.ownsFile(f) {
			a.readRestrictions(f)
		}
	}
	for _, l := range f.layers {
		f.recordLayerError(l.Err)
	}
}

func (f *file) recordLayerError(err error) {
	if err != nil && f.Err == nil {
		f.Err = fmt.Errorf("%w\nThat file can restrict the servers in %s, so they cannot be used without it", err, f.Path)
	}
}

// readLayers parses each of paths that exists and was not read before.
func (f *file) readLayers(project string, paths ...string) (layers []*layer) {
	for _, path := range paths {
		if !filepath.IsAbs(path) || slices.ContainsFunc(f.layers, func(l *layer) bool { return l.Path == path }) {
			continue
		}
		parsed := f.Document
		if path != f.Path {
			var err error
			parsed, err = ReadOptionalDocument(path)
			f.recordLayerError(err)
		}
		if parsed != nil {
			l := &layer{parsed, project}
			layers = append(layers, l)
			f.layers = append(f.layers, l)
		}
	}
	return layers
}

// ReadOptionalDocument returns nil if the file is absent or has no content.
func ReadOptionalDocument(path string) (*document.Document, error) {
	data, err := document.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case isTOML(path, data):
		return document.ParseTOML(path, data)
	}
	if _, err := document.ParseJSONTree(path, slices.Concat(data, []byte("\n{}"))); err == nil {
		return nil, nil // only whitespace and comments
	}
	return document.ParseJSON(path, data)
}

// readProjectLayers reads the files with the given relative paths in the file's project, or else the working directory,
// and in its ancestors. An import of a user-level file also reads them in knownProjects.
func (f *file) readProjectLayers(knownProjects []string, paths ...string) (layers []*layer) {
	var projects []string
	for directory := cmp.Or(f.Project, getWorkingDirectory()); !slices.Contains(projects, directory); directory = filepath.Dir(directory) {
		projects = append(projects, directory)
	}
	if f.isImport && f.Project == "" {
		projects = append(projects, knownProjects...)
	}
	for _, project := range projects {
		for _, path := range paths {
			layers = append(layers, f.readLayers(filepath.Clean(project), filepath.Join(project, path))...)
		}
	}
	return layers
}

func getWorkingDirectory() string {
	directory, _ := os.Getwd()
	return resolveSymlinks(directory)
}

// resolveSymlinks returns path itself if it does not exist.
func resolveSymlinks(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// isWithin reports whether path is directory or one of its descendants.
func isWithin(path, directory string) bool {
	relative, err := filepath.Rel(resolveSymlinks(directory), resolveSymlinks(path))
	return err == nil && filepath.IsLocal(relative)
}

// listEntries returns the entries to which l applies. A project's layer applies to the user-level servers too.
func (f *file) listEntries(l *layer) []*config.Entry {
	return slices.DeleteFunc(slices.Clone(f.Entries), func(e *config.Entry) bool {
		return l.project != "" && e.Project != "" && !isWithin(e.Project, l.project) && !isWithin(l.project, e.Project)
	})
}

// applyRules combines the rules of each entry with a layer's top-level rules.
func (f *file) applyRules(l *layer, rules []config.Rule) {
	for _, e := range f.listEntries(l) {
		f.applyServerRules(l, e, f.SelectServerRules(rules, e.Name))
	}
}

func (f *file) applyServerRules(l *layer, e *config.Entry, rules []config.Rule) {
	if l.project != "" && l.project != e.Project { // one project's allow rule must not apply in the others
		rules = config.RemoveGrants(rules)
	}
	f.TightenEntry(e, rules)
}

// applyConditionalRules applies the restrictions in rules unconditionally, because only the client can evaluate their
// condition, which reason describes.
func (f *file) applyConditionalRules(l *layer, rules []config.Rule, reason string) {
	for _, e := range f.listEntries(l) {
		if serverRules := f.SelectServerRules(rules, e.Name); serverRules != nil {
			f.TightenEntry(e, config.RemoveGrants(serverRules))
			f.keepReasons[e] = reason + " in " + l.Path
		}
	}
}

// requireApproval makes every tool of e ask, in place of a restriction that only the client can evaluate.
func (f *file) requireApproval(e *config.Entry, reason string) {
	f.TightenEntry(e, []config.Rule{{Action: "*", Effect: policy.Ask}})
	f.keepReasons[e] = reason
}

// disableServers disables the entries that l excludes.
func (f *file) disableServers(l *layer, isExcluded func(e *config.Entry) bool) {
	for _, e := range f.listEntries(l) {
		switch {
		case e.Disabled || !isExcluded(e):
		case l.project == "" || e.Project != "" || isWithin(getWorkingDirectory(), l.project):
			e.Disabled = true
		case f.isImport:
			f.requireApproval(e, "it is disabled in the project "+l.project)
		}
	}
}

func (f *file) disableNames(l *layer, names []string) {
	if len(names) > 0 {
		f.disableServers(l, func(e *config.Entry) bool { return slices.Contains(names, e.Name) })
	}
}

// applyOverrides applies the toggles, tool filters and rules in a layer's entries to the entries of the same name.
func (f *file) applyOverrides(l *layer, sources []*document.Value) {
	if l.Document == f.Document {
		return
	}
	reader := newFile(l.Document)
	for _, e := range f.listEntries(l) {
		i := slices.IndexFunc(sources, func(source *document.Value) bool { return source.Key == e.Name })
		if i < 0 {
			continue
		}
		override := &config.Entry{Source: sources[i]}
		for _, member := range l.ReadMembers(sources[i]) {
			if !reader.readClientKey(override, member) {
				reader.ReadServerKey(override, member.Key, member)
			}
		}
		if l.project != "" || e.Project == "" || !isTrue(e.Source.Get("enabled")) { // a project can enable its own server
			f.disableServers(l, func(other *config.Entry) bool { return other == e && override.Disabled })
		}
		f.applyServerRules(l, e, override.Permissions)
		tightenFilters(e, override)
	}
}

// tightenFilters hides the tools of e that other hides, and reports whether e changed.
func tightenFilters(e, other *config.Entry) (changed bool) {
	for _, tool := range other.DisabledTools {
		if !slices.Contains(e.DisabledTools, tool) {
			e.DisabledTools = append(e.DisabledTools, tool)
			changed = true
		}
	}
	enablesAll := func(tools []string) bool { return tools == nil || slices.Contains(tools, "*") }
	switch {
	case enablesAll(other.EnabledTools):
		return changed
	case enablesAll(e.EnabledTools):
		e.EnabledTools = slices.Clone(other.EnabledTools)
		return true
	}
	count := len(e.EnabledTools)
	e.EnabledTools = slices.DeleteFunc(e.EnabledTools, func(tool string) bool { return !slices.Contains(other.EnabledTools, tool) })
	return changed || len(e.EnabledTools) < count
}

// applyHooks requires approval for the servers that a hook can block, because the client will see only execute.
// getPrefix returns the start of the names of a server's tools in the client.
func (f *file) applyHooks(l *layer, hooks *document.Value, getPrefix func(e *config.Entry) string) {
	for _, hook := range l.ReadItems(hooks) {
		matcher := l.ReadString(hook.Get("matcher"))
		if !strings.Contains(matcher, "mcp_") {
			continue
		}
		for _, e := range f.listEntries(l) {
			if !e.IsCodemode() && canMatchPrefix(matcher, getPrefix(e)) {
				f.requireApproval(e, "a hook in "+l.Path+" checks its calls")
			}
		}
	}
}

// canMatchPrefix reports whether the regular expression can match a name that starts with prefix. If in doubt, it can.
func canMatchPrefix(expression, prefix string) bool {
	for alternative := range strings.SplitSeq(expression, "|") {
		literal := regexp.MustCompile(`mcp_[\w-]*`).FindString(alternative)
		if literal != "" && (strings.HasPrefix(literal, prefix) || strings.HasPrefix(prefix, literal)) {
			return true
		}
	}
	return false
}

func isFalse(v *document.Value) bool { return v.Is(document.Boolean) && v.Text == "false" }
func isTrue(v *document.Value) bool  { return v.Is(document.Boolean) && v.Text == "true" }
