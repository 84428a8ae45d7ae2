package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// RewriteStrings applies rewrite to every string of e in which variables are expanded.
func (e *Entry) RewriteStrings(rewrite func(string) string) {
	for _, text := range []*string{&e.Command, &e.EnvFile, &e.Cwd, &e.URL, &e.OAuth.ClientID, &e.OAuth.ClientSecret, &e.OAuth.RedirectURL} {
		*text = rewrite(*text)
	}
	for _, list := range [][]string{e.Args, e.OAuth.Scopes} {
		for i, text := range list {
			list[i] = rewrite(text)
		}
	}
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			table[key] = rewrite(table[key])
		}
	}
}

// ExportEntries rewrites Entries so that they have the same meaning in any other file: it inlines the inputs,
// relative paths, project directory and top-level rules that they depend on. Environment variables stay unexpanded.
func (f *File) ExportEntries() {
	for _, e := range f.Entries {
		f.inlineReferences(e)
		base := cmp.Or(e.Project, f.BaseDirectory, "${workspaceFolder}")
		for _, path := range []*string{&e.Cwd, &e.EnvFile} {
			if *path != "" && !filepath.IsAbs(*path) && !strings.ContainsAny((*path)[:1], "~${") {
				*path = base + string(filepath.Separator) + filepath.Clean(*path)
			}
		}
		if e.Command != "" {
			e.Cwd = cmp.Or(e.Cwd, e.Project)
		}
		e.Permissions = removeDuplicateRules(append(e.Permissions, f.ListTopLevelRules(e.Name)...))
	}
}

// inlineReferences rewrites the references in e whose value depends on f.
func (f *File) inlineReferences(e *Entry) {
	var reportedVariables []string
	inline := func(r reference) string {
		switch {
		case r.source == "input":
			variable := f.convertInputReference(r)
			if !variable.hasFallback && !slices.Contains(reportedVariables, variable.name) {
				reportedVariables = append(reportedVariables, variable.name)
				f.Warnf(e.Source, "reads %s from a prompt, which codemode does not support. Set the environment variable %s for codemode", r.literal, variable.name)
			}
			return variable.literal
		case r.source == "file" && !strings.HasPrefix(r.name, "~"):
			return "{file:" + joinPath(filepath.Dir(f.Path), r.name) + "}"
		case r.source == "" && strings.HasPrefix(r.name, "workspace") && e.Project != "":
			text, _ := lookUpPredefined(r.name, e.Project)
			return text
		}
		return r.literal
	}
	e.RewriteStrings(func(text string) string { return replaceReferences(text, "$${", inline) })
}

// HasSameConnection reports whether e and other connect to the same server with the same credentials.
func (e *Entry) HasSameConnection(other *Entry) bool {
	return e.Command == other.Command && slices.Equal(e.Args, other.Args) && maps.Equal(e.Env, other.Env) && e.EnvFile == other.EnvFile &&
		e.Cwd == other.Cwd && e.URL == other.URL && maps.Equal(e.Headers, other.Headers) && e.OAuth.ClientID == other.OAuth.ClientID
}

// Encode returns e as deterministic JSON.
func (e *Entry) Encode(options ...json.Options) []byte {
	data, _ := json.Marshal(e, append(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))...) // Entry has no field that can fail to marshal.
	return data
}
