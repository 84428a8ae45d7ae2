package clients

import (
	"path/filepath"
	"time"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	formats = append(formats, &format{
		detect:             detectCline,
		readServerKey:      readTimeoutInSeconds,
		translateVariables: escapeVariablesExcept("${env:", "${workspaceFolder"),
		readRules:          readCommonRules,
		readSettings:       readCommonSettings,
		getBaseDirectory:   useWorkingDirectory,
	})
	extensions = append(extensions, &extension{
		aliases:             map[string]string{"transportType": "type"},
		ignoredKeys:         []string{"alwaysAllow", "autoApprove", "watchPaths"},
		readServerKey:       readClineTimeout,
		projectSubdirectory: ".roo",
	})
	applications = append(applications, &application{
		name:                   "Cline",
		ownsFile:               func(f *file) bool { return hasFileName(f.Path, "cline_mcp_settings.json") },
		listUserFiles:          listClineFiles,
		formatVariable:         formatEnvReference,
		startsOutsideWorkspace: true,
	}, &application{
		name:     "Roo Code",
		ownsFile: func(f *file) bool { return detectCline(f.Document) != noMatch },
		listUserFiles: func() []string {
			return listVSCodeUserFiles("globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json")
		},
		formatVariable:         formatEnvReference,
		startsOutsideWorkspace: true,
	})
}

func detectCline(d *document.Document) matchLevel {
	if hasFileName(d.Path, "cline_mcp_settings.json", "mcp_settings.json") || hasPathSuffix(d.Path, ".roo/mcp.json") {
		return matchByPath
	}
	return noMatch
}

func listClineFiles() []string {
	const extensionPath = "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
	return append(listVSCodeUserFiles(extensionPath), joinApplicationDirectory("Cursor", "User", extensionPath),
		filepath.Join(getDirectory("CLINE_DIR", "~/.cline"), "data", "settings", "cline_mcp_settings.json"))
}

// readClineTimeout reads "timeout" in seconds in any file, if the entry has a key specific to Cline or Roo Code.
func readClineTimeout(f *file, e *config.Entry, member *document.Value) bool {
	if e.Source.Get("autoApprove") == nil && e.Source.Get("alwaysAllow") == nil {
		return false
	}
	return readTimeoutInSeconds(f, e, member)
}

func readTimeoutInSeconds(f *file, e *config.Entry, member *document.Value) bool {
	if member.Key != "timeout" || member.Kind == document.Object {
		return false
	}
	e.Timeout.Execution = f.ReadMilliseconds(member, time.Second)
	return true
}
