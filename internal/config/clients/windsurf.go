package clients

import "github.com/codemode/codemode/internal/config/document"

// Windsurf's ${env:NAME}, ${file:PATH}, serverUrl and disabledTools need no translation.
func init() {
	formats = append(formats, &format{detect: detectWindsurf, getBaseDirectory: useWorkingDirectory, readRules: readCommonRules, readSettings: readCommonSettings})
	applications = append(applications, &application{
		name:     "Windsurf",
		ownsFile: func(f *file) bool { return detectWindsurf(f.Document) != noMatch },
		listUserFiles: func() []string {
			return []string{joinHome(".codeium/windsurf/mcp_config.json"), joinHome(".codeium/mcp_config.json")}
		},
		formatVariable: formatEnvReference,
	})
}

func detectWindsurf(d *document.Document) matchLevel {
	if hasPathSuffix(d.Path, "windsurf/mcp_config.json") || hasPathSuffix(d.Path, ".codeium/mcp_config.json") {
		return matchByPath
	}
	return noMatch
}
