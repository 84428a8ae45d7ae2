package clients

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
)

func init() {
	extensions = append(extensions, &extension{aliases: map[string]string{"auth": "oauth"}, projectSubdirectory: ".cursor"})
	applications = append(applications, &application{
		name:                   "Cursor",
		ownsFile:               func(f *file) bool { return hasPathSuffix(f.Path, ".cursor/mcp.json") },
		listUserFiles:          func() []string { return []string{joinHome(".cursor/mcp.json")} },
		readRestrictions:       readCursorPermissions,
		formatVariable:         formatEnvReference,
		startsOutsideWorkspace: true,
	})
}

// readCursorPermissions applies the rules of Cursor's CLI.
func readCursorPermissions(f *file) {
	layers := f.readLayers("", filepath.Join(getDirectory("CURSOR_CONFIG_DIR", "~/.cursor"), "cli-config.json"),
		filepath.Join(getConfigHome(), "cursor", "cli-config.json"))
	for _, l := range append(layers, f.readProjectLayers(nil, ".cursor/cli.json")...) {
		f.applyRules(l, readRuleArrays(l.Document, l.Root.Get("permissions"), convertCursorRule))
	}
}

// convertCursorRule converts Mcp(SERVER:TOOL), which is also written with a comma.
func convertCursorRule(text string, effect policy.Effect) []config.Rule {
	body, isMCP := strings.CutPrefix(strings.TrimSuffix(text, ")"), "Mcp(")
	if !isMCP {
		return nil
	}
	server, tool, _ := strings.Cut(strings.Replace(body, ",", ":", 1), ":")
	action := config.FormatServerAction(strings.TrimSpace(server), cmp.Or(strings.TrimSpace(tool), "*"))
	return []config.Rule{{Action: action, Effect: effect}}
}
