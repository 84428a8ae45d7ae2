package clients

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// A Source is a client's file, read for import. Its entries carry the restrictions of all the client's files.
type Source struct {
	file     *file
	launcher *config.Entry // the entry that starts codemode, or nil
}

// A Server is one of the servers of a Source.
type Server struct {
	Name       string
	Value      *document.Value // the entry in the client's file
	Disabled   bool
	IsNested   bool   // it belongs to one project, although the file does not
	KeepReason string // if not empty, why the server cannot work the same behind codemode
}

// ReadSource reads a client's file.
func ReadSource(path string) (*Source, error) {
	path, err := filepath.Abs(config.ExpandHome(path))
	if err != nil {
		return nil, err
	}
	data, err := document.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	return NewSource(f.Document)
}

// NewSource reads the servers of a client's parsed file.
func NewSource(d *document.Document) (*Source, error) {
	f := newFile(d)
	f.isImport = true
	f.readServers()
	f.readRules()
	f.readRestrictions()
	if f.Err != nil {
		return nil, f.Err
	}
	f.ExportEntries()
	f.keepWorkspaceServers()
	s := &Source{file: f}
	if i := slices.IndexFunc(f.Entries, func(e *config.Entry) bool { return e.IsCodemode() && e.Project == f.Project }); i >= 0 {
		s.launcher = f.Entries[i]
	}
	f.Entries = slices.DeleteFunc(f.Entries, (*config.Entry).IsCodemode)
	return s, nil
}

// keepWorkspaceServers marks the servers whose ${workspaceFolder} only the client knows.
func (f *file) keepWorkspaceServers() {
	if a := f.findApplication(); a == nil || !a.startsOutsideWorkspace {
		return
	}
	for _, e := range f.Entries {
		if bytes.Contains(e.Encode(), []byte("${workspaceFolder")) {
			f.keepReasons[e] = "only the client knows its ${workspaceFolder}"
		}
	}
}

// Document returns the parsed file.
func (s *Source) Document() *document.Document { return s.file.Document }

// GetClientName returns the name of the client that owns the file.
func (s *Source) GetClientName() string {
	return cmp.Or(s.file.findApplication(), &application{name: "MCP client"}).name
}

// ListServers returns the servers, without codemode itself.
func (s *Source) ListServers() (servers []Server) {
	for _, e := range s.file.Entries {
		servers = append(servers, Server{Name: e.Name, Value: e.Source, Disabled: e.Disabled, IsNested: e.Project != s.file.Project, KeepReason: s.file.keepReasons[e]})
	}
	return servers
}

// BlocksCodemode reports whether the client's own restrictions would keep the model from the entry that starts codemode.
func (s *Source) BlocksCodemode() bool {
	e := s.launcher
	if e == nil {
		return false
	}
	filters := &config.Entry{EnabledTools: []string{"execute"}}
	tightenFilters(filters, e)
	return e.Disabled || s.file.IsDenied(e, "execute") || len(filters.EnabledTools) == 0 || slices.Contains(filters.DisabledTools, "execute")
}
