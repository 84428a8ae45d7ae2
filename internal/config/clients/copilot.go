package clients

import (
	"path/filepath"

	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	formats = append(formats, &format{
		detect:           detectCopilot,
		adjustEntry:      translateShellVariables,
		readRules:        readCommonRules,
		readSettings:     readCommonSettings,
		getBaseDirectory: useWorkingDirectory,
		writeEntry:       writeCopilotEntry,
	})
	applications = append(applications, &application{
		name:             "Copilot CLI",
		ownsFile:         func(f *file) bool { return detectCopilot(f.Document) != noMatch || hasFileName(f.Path, ".mcp.json") },
		listUserFiles:    func() []string { return []string{filepath.Join(getCopilotHome(), "mcp-config.json")} },
		readRestrictions: readCopilotSettings,
		formatVariable:   formatOptionalReference,
	})
}

func getCopilotHome() string { return getDirectory("COPILOT_HOME", "~/.copilot") }

func detectCopilot(d *document.Document) matchLevel {
	isUserFile := hasPathSuffix(d.Path, ".copilot/mcp-config.json") || d.Path == filepath.Join(getCopilotHome(), "mcp-config.json")
	if isUserFile && d.Root.Get("servers") == nil {
		return matchByPath
	}
	return noMatch
}

func readCopilotSettings(f *file) {
	directory := getCopilotHome()
	if detectCopilot(f.Document) != noMatch {
		directory = filepath.Dir(f.Path)
	}
	layers := f.readLayers("", filepath.Join(directory, "settings.json"), filepath.Join(directory, "config.json"))
	for _, l := range append(layers, f.readProjectLayers(nil, ".github/copilot/settings.json", ".github/copilot/settings.local.json")...) {
		f.disableNames(l, l.ReadScalars(l.Root.Get("disabledMcpServers")))
	}
}

func writeCopilotEntry(f *file, entry *document.Value, command launchCommand) {
	setDefault(entry, "type", newString("local"))
	writeCommonEntry(f, entry, command)
	setDefault(entry, "tools", newArray("*"))
}
