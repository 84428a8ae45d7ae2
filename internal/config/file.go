package config

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/redact"
)

// A File is a configuration file translated into codemode's format, with its variables unexpanded.
type File struct {
	*document.Document
	IsForeign       bool             // the top-level layout is not codemode's, so rules may target the client's built-in tools
	Project         string           // directory of the project that owns the file, or ""
	BaseDirectory   string           // base of relative cwd and envFile paths outside a project; "" means the working directory
	Inputs          map[string]Input // definitions for ${input:ID}, by ID
	DefaultTimeouts Timeouts         // for entries added later that do not set their own

	// ReadClientKey, if set, receives each member of a server entry first, and reports whether it consumed the member.
	ReadClientKey func(e *Entry, member *document.Value) bool
	// ClientKeys are checked for misspellings in addition to codemode's server keys.
	ClientKeys []string

	Entries []*Entry

	apis             []*apiEntry
	entryIndexes     map[string]int // index in Entries, by name
	rules            []policy.Rule
	settings         Config   // the fields that ReadSettings sets
	inheritedSecrets []string // cached result of secrets.FindInherited
}

// An Input defines the value of ${input:ID}.
type Input struct {
	Default    string
	HasDefault bool
	IsSecret   bool
}

// AddEntries parses each source as a server named by its key, adds it to Entries, and returns the parsed entries.
// An entry replaces an earlier one with the same name, at the same index.
func (f *File) AddEntries(sources []*document.Value) (added []*Entry) {
	if f.entryIndexes == nil {
		f.entryIndexes = map[string]int{}
	}
	for _, source := range sources {
		if source.Kind == document.String && document.IsCommentKey(source.Key) {
			continue
		}
		e := f.readEntry(source)
		added = append(added, e)
		if index, exists := f.entryIndexes[e.Name]; exists {
			f.Entries[index] = e
		} else {
			f.entryIndexes[e.Name] = len(f.Entries)
			f.Entries = append(f.Entries, e)
		}
	}
	return added
}

// WarnIfNoServers adds a warning if the file has neither an entry nor an mcpServers or openapi key.
func (f *File) WarnIfNoServers() {
	if len(f.Entries) == 0 && f.Root.Get("mcpServers") == nil && f.Root.Get("openapi") == nil {
		f.Warnf(f.Root, `lists no servers. Define them under "mcpServers"`)
	}
}

// ListServerNames returns the names of Entries.
func (f *File) ListServerNames() (names []string) {
	for _, e := range f.Entries {
		names = append(names, e.Name)
	}
	return names
}

// getBaseDirectory returns the base of the relative paths in e.
func (f *File) getBaseDirectory(e *Entry) string {
	if base := cmp.Or(e.Project, f.BaseDirectory); base != "" {
		return base
	}
	return f.getWorkspace()
}

// getWorkspace returns the value of ${workspaceFolder}.
func (f *File) getWorkspace() string {
	if f.Project != "" {
		return f.Project
	}
	workingDirectory, _ := os.Getwd()
	return workingDirectory
}

// Resolve expands the entries and returns the configuration, or the first error recorded while reading the file.
// A valid entry that cannot start, for example because a variable is unset, is returned with Unusable set.
func (f *File) Resolve() (*Config, error) {
	if f.Err != nil {
		return nil, f.Err
	}
	c := f.settings
	c.Path = f.Path
	c.Limits.Timeout = f.resolveRunTimeout()
	c.positions = map[string]string{}
	// These secrets belong to no running server, but a server may read them from a file or its environment.
	sharedSecrets := slices.AppendSeq(slices.Clone(c.callerSecrets), maps.Values(c.HTTP.Tokens))
	if token, err := document.ReadFile(TokenFile()); err == nil { // another codemode process may be using it
		sharedSecrets = append(sharedSecrets, strings.TrimSpace(string(token)))
	}
	for _, e := range f.Entries {
		server := f.resolveServer(e)
		if e.Disabled || e.IsCodemode() {
			sharedSecrets = append(sharedSecrets, server.Secrets...)
			c.skippedSecrets = append(c.skippedSecrets, server.Private()...)
			continue
		}
		c.Servers = append(c.Servers, server)
		c.positions[e.Name] = f.FormatPosition(e.Source)
		c.Permissions = append(c.Permissions, e.buildRules()...)
		c.filters = append(c.filters, e.buildFilters()...)
	}
	sharedSecrets = append(sharedSecrets, f.resolveAPIs(&c)...)
	sharedSecrets = redact.FilterSecrets(sharedSecrets)
	for i := range c.APIs {
		c.APIs[i].Secrets = append(c.APIs[i].Secrets, sharedSecrets...)
	}
	for i := range c.Servers {
		c.Servers[i].Secrets = append(c.Servers[i].Secrets, sharedSecrets...)
	}
	c.Permissions = slices.Concat(c.Permissions, f.rules, c.filters)
	f.warnRolesWithoutPrefix(&c)
	c.Warnings = f.Warnings
	return &c, nil
}
