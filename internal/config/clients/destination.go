package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/fileutil/atomicfile"
)

// A Destination is codemode's configuration file, with the changes of an import that Save has not yet written.
type Destination struct {
	Path string

	file     *file
	original []byte
}

// An ImportedServer is the outcome of importing one of the client's servers.
type ImportedServer struct {
	Name         string        // in the client's file
	ImportedName string        // in codemode's file; differs from Name after a name conflict
	Added        bool          // false if the server was already configured
	Restricted   bool          // the existing entry received the client's restrictions
	RunTimeout   time.Duration // if not 0, the value to which limits.timeout was raised for this server
}

// Describe returns the outcome as a phrase.
func (s ImportedServer) Describe() string {
	text := "added"
	switch {
	case s.Restricted:
		text = "already configured; the client's restrictions were added"
	case !s.Added:
		text = "already configured"
	case s.ImportedName != s.Name:
		text = "added, because another server is named " + s.Name
	}
	if s.RunTimeout > 0 {
		text += fmt.Sprintf("; limits.timeout was raised to %v for its timeout", s.RunTimeout)
	}
	return text
}

// OpenDestination reads the configuration at path, which is resolved as by Load. A missing or empty file has no servers.
func OpenDestination(path string) (*Destination, error) {
	path, _, err := config.ResolvePath(path)
	if err != nil {
		return nil, err
	}
	data, err := document.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{\n}\n")
	}
	f, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	d := &Destination{Path: path, original: data}
	if f.IsForeign {
		return nil, d.newClientFileError()
	}
	return d, d.setDocument(f.Document, nil)
}

func (d *Destination) newClientFileError() error {
	return fmt.Errorf("%s is a client's file, which import does not modify. Omit --config, or pass a file in codemode's format", d.Path)
}

// setDocument takes the results of an edit.
func (d *Destination) setDocument(edited *document.Document, err error) error {
	if err != nil {
		return err
	}
	d.file = newFile(edited)
	d.file.readServers()
	d.file.readRules()
	return d.file.Err
}

// Resolve returns the configuration that Save would write.
func (d *Destination) Resolve() (*config.Config, error) { return parseConfig(d.Path, d.file.Data) }

// Save writes the file, unless nothing changed.
func (d *Destination) Save() error {
	if bytes.Equal(d.file.Data, d.original) {
		return nil
	}
	return atomicfile.Write(d.Path, d.file.Data)
}

// Add imports the servers of source with the given names. An existing entry for the same server only gains restrictions.
func (d *Destination) Add(source *Source, names []string) (servers []ImportedServer, err error) {
	destinationInfo, _ := os.Stat(d.Path)
	if sourceInfo, _ := os.Stat(source.file.Path); os.SameFile(destinationInfo, sourceInfo) {
		return nil, d.newClientFileError()
	}
	entriesByName := map[string]*config.Entry{}
	for _, e := range d.file.Entries {
		entriesByName[e.Name] = e
	}
	var incoming []*config.Entry
	var added []document.Member
	for _, e := range source.file.Entries {
		if !slices.Contains(names, e.Name) {
			continue
		}
		name := findImportName(e, source.file.Entries, entriesByName)
		server := ImportedServer{Name: e.Name, ImportedName: name, Added: entriesByName[name] == nil}
		if server.Added {
			entriesByName[name] = e
			added = append(added, document.Member{Key: name, Value: e})
		}
		incoming = append(incoming, e)
		servers = append(servers, server)
	}
	if err := d.setDocument(d.file.SetMembers([]string{"mcpServers"}, added...)); err != nil {
		return nil, err
	}
	for i, e := range incoming {
		if err := d.mergeEntry(source, e, &servers[i]); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

// findImportName returns the first of NAME, NAME_2, NAME_3... that conflicts with neither another incoming entry
// nor an existing entry with a different connection.
func findImportName(e *config.Entry, incoming []*config.Entry, existing map[string]*config.Entry) string {
	name := e.Name
	for suffix := 2; ; suffix++ {
		isReserved := slices.ContainsFunc(incoming, func(other *config.Entry) bool { return other != e && other.Name == name })
		if !isReserved && (existing[name] == nil || existing[name].HasSameConnection(e)) {
			return name
		}
		name = fmt.Sprintf("%s_%d", e.Name, suffix)
	}
}

func (d *Destination) findEntry(name string) *config.Entry {
	return d.file.Entries[slices.IndexFunc(d.file.Entries, func(e *config.Entry) bool { return e.Name == name })]
}

// mergeEntry makes the restrictions and the timeout of incoming take effect for its entry in the file.
func (d *Destination) mergeEntry(source *Source, incoming *config.Entry, server *ImportedServer) error {
	before := d.file
	if err := d.tightenEntry(incoming, server.ImportedName); err != nil {
		return err
	}
	server.Restricted = !server.Added && d.file != before
	e := d.findEntry(server.ImportedName)
	if !server.Added && !server.Restricted && !hasSameSettings(e, incoming) {
		source.file.Warnf(incoming.Source, "has different settings than %s at %s, which is unchanged", e.Name, d.file.FormatPosition(e.Source))
	}
	configured := d.file.Find("limits", "timeout")
	if configured == nil || !server.Added { // config.File.Resolve raises the default
		return nil
	}
	server.RunTimeout = e.GetMinRunTimeout(time.Duration(d.file.ReadMilliseconds(configured, time.Millisecond)) * time.Millisecond)
	if server.RunTimeout == 0 || d.file.Err != nil {
		return d.file.Err
	}
	return d.setDocument(d.file.SetMembers([]string{"limits"}, document.Member{Key: "timeout", Value: server.RunTimeout.Milliseconds()}))
}

// hasSameSettings compares two entries without their rules and tool filters.
func hasSameSettings(a, b *config.Entry) bool {
	other := *b
	other.Permissions = a.Permissions
	other.EnabledTools = a.EnabledTools
	other.DisabledTools = a.DisabledTools
	return bytes.Equal(a.Encode(), other.Encode())
}

func (d *Destination) tightenEntry(incoming *config.Entry, name string) error {
	e := d.findEntry(name)
	keyPath := e.Source.ListKeys()
	restrictions := config.RemoveGrants(incoming.Permissions)
	var members []document.Member
	filtersChanged := tightenFilters(e, incoming)
	if filtersChanged && e.EnabledTools != nil {
		members = append(members, document.Member{Key: "enabledTools", Value: e.EnabledTools})
	}
	if filtersChanged && e.DisabledTools != nil {
		members = append(members, document.Member{Key: "disabledTools", Value: e.DisabledTools})
	}
	if members != nil {
		if err := d.setDocument(d.file.SetMembers(keyPath, members...)); err != nil {
			return err
		}
	}
	if rules, changed := config.TightenRules(e.Permissions, restrictions); changed {
		if err := d.replaceRules(keyPath, rules); err != nil {
			return err
		}
	}
	overriding := d.file.FindOverridingRules(d.findEntry(name), restrictions)
	if overriding == nil {
		return nil
	}
	for i, rule := range overriding {
		overriding[i].Action = config.FormatServerAction(name, rule.Action)
	}
	return d.setDocument(document.AppendItems(d.file.Document, []string{"permissions"}, overriding))
}

// replaceRules sets the rules of the entry at keyPath. If its list has comments, it appends rules, which has the same effect.
func (d *Destination) replaceRules(keyPath []string, rules []config.Rule) error {
	listPath := append(slices.Clip(keyPath), "permissions")
	if d.file.Find(listPath...) != nil {
		text, err := d.file.GetText(listPath)
		if err != nil {
			return err
		}
		if strings.Contains(text, "//") || strings.Contains(text, "/*") {
			return d.setDocument(document.AppendItems(d.file.Document, listPath, rules))
		}
	}
	return d.setDocument(d.file.SetMembers(keyPath, document.Member{Key: "permissions", Value: rules}))
}
