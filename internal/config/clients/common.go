package clients

import (
	"slices"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// defaultFormat is the "mcpServers" layout of codemode, Claude Code, Claude Desktop and Cursor.
var defaultFormat = format{
	readServers:         readCommonServers,
	listExcludedServers: listClaudeDisabledServers,
	adjustEntry:         expandClaudeVariables,
	readRules:           readCommonRules,
	readSettings:        readCommonSettings,
	warnOnImport:        warnOtherClaudeProjects,
}

// This extension holds the keys that several clients use, and those of clients without a file in this package.
func init() {
	extensions = append(extensions, &extension{
		aliases: map[string]string{
			"transport": "type", "serverUrl": "url", "httpUrl": "url", "includeTools": "enabledTools", "excludeTools": "disabledTools",
		},
		ignoredKeys:   []string{"name", "description", "icon", "trust", "source"},
		readServerKey: readToolList,
	})
}

// readCommonServers merges the server sections of the default, VS Code and OpenCode formats, which one file may combine.
func readCommonServers(f *file) {
	readVSCodeInputs(f)
	mcpSources := readMCPSection(f)
	f.AddEntries(f.ReadMembers(f.Root.Get("mcpServers")))
	readClaudeProjectServers(f)
	f.AddEntries(f.ReadMembers(f.Root.Get("servers")))
	f.AddEntries(mcpSources)
}

// readCommonRules reads the top-level rules in the order in which OpenCode applies them.
func readCommonRules(f *file) {
	f.AddRules(readOpenCodeToolFlags(f.Root.Get("tools")))
	if permissions := f.Root.Get("permissions"); permissions.Is(document.Object) {
		f.ReadPermissionTable()
		f.AddRules(readClaudeRules(f, permissions))
	} else {
		f.ReadRules()
	}
}

func readCommonSettings(f *file) {
	var suggestedKeys []string
	if len(f.Entries) == 0 && !f.IsForeign {
		suggestedKeys = []string{"servers"}
	}
	f.ReadSettings([]string{"servers", "inputs", "mcp", "tools"}, suggestedKeys)
}

// readToolList reads "tools" as an array of enabled tool names, as Copilot writes it.
func readToolList(f *file, e *config.Entry, member *document.Value) bool {
	isNotString := func(tool *document.Value) bool { return tool.Kind != document.String }
	if member.Key != "tools" || member.Kind != document.Array || slices.ContainsFunc(member.Children, isNotString) {
		return false
	}
	return f.ReadServerKey(e, "enabledTools", member)
}
