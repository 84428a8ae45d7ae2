// Package clients loads and imports the configuration files of other MCP clients, by translating them into a config.File.
//
// To support another client, add one file whose init function appends to formats, extensions or applications.
// format.go and application.go document their fields, and TestAdditionalFormat is a complete example.
package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// Load reads the file that config.ResolvePath selects for path, in codemode's format or any client's.
func Load(path string) (*config.Config, error) {
	path, data, err := config.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseConfig(path, data)
}

func parseConfig(path string, data []byte) (*config.Config, error) {
	f, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	f.readServers()
	f.readRules()
	f.readRestrictions()
	if f.format.readSettings != nil {
		f.format.readSettings(f)
	}
	return f.Resolve()
}

// A file is a config.File with its detected format.
type file struct {
	config.File
	format *format

	isImport           bool                     // the servers will run in every project, not only in the working directory
	layers             []*layer                 // the client's other files that were read
	keepReasons        map[*config.Entry]string // why a server is better left in the client
	pluginName         string                   // of the Claude Code plugin that owns the file, or ""
	forwardedVariables []string                 // variables that the client passes on to servers without a reference
}

// parseFile parses data and detects its format. It does not read the servers.
func parseFile(path string, data []byte) (*file, error) {
	parse := document.ParseJSON
	if isTOML(path, data) {
		parse = document.ParseTOML
	}
	parsed, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	return newFile(parsed), nil
}

func newFile(parsed *document.Document) *file {
	path := parsed.Path
	f := &file{format: detectFormat(parsed), keepReasons: map[*config.Entry]string{}}
	f.File = config.File{
		Document:      parsed,
		IsForeign:     f.format != &defaultFormat,
		Project:       findProject(path),
		BaseDirectory: filepath.Dir(path),
		ReadClientKey: f.readClientKey,
	}
	if root := findPluginRoot(parsed); root != "" && !isWithin(getWorkingDirectory(), root) { // A plugin's servers start in the user's project.
		f.Project = ""
		f.BaseDirectory = root
	}
	if f.format.getBaseDirectory != nil {
		f.BaseDirectory = f.format.getBaseDirectory(f)
	}
	for _, x := range extensions {
		f.ClientKeys = append(f.ClientKeys, x.spellCheckedKeys...)
	}
	return f
}

func isTOML(path string, data []byte) bool {
	suffix := strings.ToLower(filepath.Ext(path))
	if strings.HasPrefix(suffix, ".json") {
		return false
	}
	return suffix == ".toml" || slices.ContainsFunc(formats, func(f *format) bool { return f.isTOML != nil && f.isTOML(data) })
}

// findProject returns the directory of the project that owns the file at path, or "" for a user-level file.
func findProject(path string) string {
	directory := filepath.Dir(path)
	home, _ := os.UserHomeDir()
	project := ""
	for _, x := range extensions {
		if x.isUserDirectory != nil && x.isUserDirectory(directory) {
			return ""
		}
		if filepath.Base(directory) == x.projectSubdirectory {
			if parent := filepath.Dir(directory); parent != filepath.Clean(home) {
				return parent
			}
			return ""
		}
		if slices.Contains(x.projectFiles, filepath.Base(path)) {
			project = directory
		}
	}
	return project
}

// readServers fills f.Entries.
func (f *file) readServers() {
	if f.format.readServers != nil {
		f.format.readServers(f)
	} else {
		f.AddEntries(f.ReadMembers(f.Root.Get("mcpServers")))
	}
	var excluded []string
	if f.format.listExcludedServers != nil {
		excluded = f.format.listExcludedServers(f)
	}
	for _, e := range f.Entries {
		e.Disabled = e.Disabled || slices.Contains(excluded, e.Name)
		if f.format.translateVariables != nil {
			e.RewriteStrings(f.format.translateVariables)
		}
		if f.format.adjustEntry != nil {
			f.format.adjustEntry(f, e)
		}
	}
	f.WarnIfNoServers()
}

func (f *file) readRules() {
	if f.format.readRules != nil {
		f.format.readRules(f)
	}
}

// readClientKey is a keyReader that tries the file's format, then each extension.
func (f *file) readClientKey(e *config.Entry, member *document.Value) bool {
	isRead := f.format.readServerKey != nil && f.format.readServerKey(f, e, member)
	for _, x := range extensions {
		if isRead {
			break
		}
		if key, isAlias := x.aliases[member.Key]; isAlias {
			isRead = f.ReadServerKey(e, key, member)
		} else if slices.Contains(x.ignoredKeys, member.Key) {
			isRead = true
		} else if x.readServerKey != nil {
			isRead = x.readServerKey(f, e, member)
		}
	}
	return isRead
}
