package clients

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// This format is the flat .mcp.json of a plugin, whose top-level members are the servers.
func init() {
	formats = append(formats, &format{
		detect:      detectFlatFile,
		readServers: readFlatServers,
		adjustEntry: expandClaudeVariables,
		getSection:  func(*file) []string { return nil },
	})
}

func detectFlatFile(d *document.Document) matchLevel {
	isServer := func(member *document.Value) bool {
		return member.Get("command").Is(document.String) || member.Get("url").Is(document.String)
	}
	if hasFileName(d.Path, ".mcp.json") && d.Root.Get("mcpServers") == nil && slices.ContainsFunc(d.Root.Children, isServer) {
		return matchByPath
	}
	return noMatch
}

func readFlatServers(f *file) {
	f.AddEntries(slices.DeleteFunc(f.ReadMembers(f.Root), func(member *document.Value) bool { return member.Key == "$schema" }))
}

// findPluginRoot returns the directory of the Claude Code plugin that owns d, or "".
func findPluginRoot(d *document.Document) string {
	directory := filepath.Dir(d.Path)
	if hasPathSuffix(d.Path, ".claude-plugin/plugin.json") {
		return filepath.Dir(directory)
	}
	if !hasFileName(d.Path, ".mcp.json") {
		return ""
	}
	if _, err := os.Stat(filepath.Join(directory, ".claude-plugin", "plugin.json")); err == nil || bytes.Contains(d.Data, []byte("${CLAUDE_PLUGIN_ROOT}")) {
		return directory
	}
	return ""
}

// expandClaudeVariables replaces the variables that Claude Code defines.
func expandClaudeVariables(f *file, e *config.Entry) {
	e.RewriteStrings(func(text string) string {
		if strings.Contains(text, "${CLAUDE_PLUGIN_ROOT}") && findPluginRoot(f.Document) != "" {
			text = strings.ReplaceAll(text, "${CLAUDE_PLUGIN_ROOT}", escapeVariables(findPluginRoot(f.Document)))
		}
		return strings.ReplaceAll(text, "${CLAUDE_PROJECT_DIR}", "${CLAUDE_PROJECT_DIR:-${workspaceFolder}}")
	})
}
