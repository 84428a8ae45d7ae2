package clients

import (
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// A format translates one client's file layout into a config.File. Exactly one format applies to a file.
// Every field but detect is optional.
type format struct {
	// detect reports how specifically the document matches. The format with the highest result is selected.
	detect func(d *document.Document) matchLevel
	// isTOML reports whether data is TOML although the path has neither a .toml nor a .json* extension.
	isTOML func(data []byte) bool

	// readServers calls f.AddEntries. Default: the members of "mcpServers".
	readServers func(f *file)
	// readServerKey overrides the meaning of a server key in this format, such as the unit of "timeout".
	readServerKey keyReader
	// listExcludedServers returns the names of the servers that the file disables outside their entries.
	listExcludedServers func(f *file) []string
	// translateVariables rewrites the client's variable syntax in a string of an entry to codemode's.
	translateVariables func(text string) string
	// adjustEntry changes an entry after translateVariables.
	adjustEntry func(f *file, e *config.Entry)
	// getBaseDirectory returns config.File.BaseDirectory. Default: the directory of the file.
	getBaseDirectory func(f *file) string
	// readRules calls f.AddRules. Default: no rules.
	readRules func(f *file)
	// readSettings calls f.ReadSettings. Default: other top-level keys are the client's and are ignored.
	readSettings func(f *file)

	// warnOnImport adds warnings about servers that Import skips.
	warnOnImport func(f *file)
	// getSection returns the key path of the object that holds the servers. Default: "mcpServers".
	getSection func(f *file) []string
	// writeEntry sets the members of the entry that starts codemode. Default: writeCommonEntry.
	writeEntry func(f *file, entry *document.Value, command launchCommand)
}

// An extension lists the server keys and project paths of a client. Extensions apply to files of every format,
// because users copy entries between clients, and several clients share one layout. Every field is optional.
type extension struct {
	aliases          map[string]string // codemode's server key, by the client's
	ignoredKeys      []string          // server keys that have no effect in codemode
	spellCheckedKeys []string          // server keys whose misspellings are errors
	readServerKey    keyReader

	projectSubdirectory string   // a file in PROJECT/projectSubdirectory belongs to PROJECT, unless that is the home directory
	projectFiles        []string // a file with one of these names belongs to the project in its directory

	// isUserDirectory reports whether the files in directory belong to no project.
	isUserDirectory func(directory string) bool
}

// A keyReader reads a member of a server entry into e, and reports whether it consumed the member.
type keyReader func(f *file, e *config.Entry, member *document.Value) bool

// A matchLevel is the specificity of the evidence that a document has a format.
type matchLevel uint8

const (
	noMatch matchLevel = iota
	matchByContent
	matchByPath
)

// Each client's file appends to these in its init function.
var (
	formats    []*format
	extensions []*extension
)

// detectFormat returns the format that matches d best, or defaultFormat.
func detectFormat(d *document.Document) *format {
	best := &defaultFormat
	bestLevel := noMatch
	for _, candidate := range formats {
		if level := candidate.detect(d); level > bestLevel {
			best = candidate
			bestLevel = level
		}
	}
	return best
}

// useWorkingDirectory is the getBaseDirectory of clients that resolve relative paths against the working directory.
func useWorkingDirectory(*file) string { return "" }
