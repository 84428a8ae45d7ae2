package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	formats = append(formats, &format{
		detect:           detectVSCode,
		readServers:      readCommonServers,
		getBaseDirectory: useWorkingDirectory,
		readRules:        readCommonRules,
		readSettings:     readCommonSettings,
		warnOnImport:     warnOtherClaudeProjects,
		getSection:       getVSCodeSection,
		writeEntry:       writeVSCodeEntry,
	})
	applications = append(applications, &application{
		name:             "VS Code",
		ownsFile:         func(f *file) bool { return detectVSCode(f.Document) != noMatch },
		listUserFiles:    func() []string { return listVSCodeUserFiles("mcp.json", "settings.json") },
		readRestrictions: readVSCodeSettings,
	})
	extensions = append(extensions, &extension{ignoredKeys: []string{"version", "gallery", "dev", "sandbox"}, projectSubdirectory: ".vscode"})
}

func detectVSCode(d *document.Document) matchLevel {
	hasServers := d.Root.Get("servers") != nil || d.Root.Get("mcp") != nil && filepath.Base(d.Path) == "settings.json"
	if hasServers && !d.IsTOML && d.Root.Get("mcpServers") == nil && !isGeminiPath(d.Path) {
		return matchByContent
	}
	return noMatch
}

func readVSCodeInputs(f *file) {
	f.Inputs = map[string]config.Input{}
	for _, source := range slices.Concat(f.ReadItems(f.Root.Get("inputs")), f.ReadItems(f.Root.Get("mcp").Get("inputs"))) {
		password := source.Get("password")
		input := config.Input{IsSecret: password.Is(document.Boolean) && password.Text == "true"}
		if defaultValue := source.Get("default"); defaultValue != nil {
			input.Default = defaultValue.Text
			input.HasDefault = true
		}
		f.Inputs[f.ReadString(source.Get("id"))] = input
	}
}

// listVSCodeUserFiles returns the paths of names in the user directory of each edition of VS Code.
func listVSCodeUserFiles(names ...string) (paths []string) {
	for _, edition := range []string{"Code", "Code - Insiders", "VSCodium"} {
		for _, name := range names {
			paths = append(paths, joinApplicationDirectory(edition, "User", name))
		}
	}
	return paths
}

// readVSCodeSettings applies the settings that turn MCP off, and those that require approval of a tool.
func readVSCodeSettings(f *file) {
	layers := f.readLayers(f.Project, filepath.Join(filepath.Dir(f.Path), "settings.json"))
	if f.Project != "" {
		layers = append(layers, f.readLayers("", listVSCodeUserFiles("settings.json")...)...)
	}
	for _, l := range append(layers, f.readProjectLayers(nil, ".vscode/settings.json")...) {
		isOff := isFalse(l.Root.Get("chat.mcp.enabled")) || newString("none").Equal(l.Root.Get("chat.mcp.access"))
		f.disableServers(l, func(*config.Entry) bool { return isOff })
		var rules []config.Rule
		for _, tool := range l.ReadMembers(l.Root.Get("chat.tools.eligibleForAutoApproval")) {
			action := config.FormatServerAction("*", tool.Key)
			if i := strings.LastIndexByte(tool.Key, '/'); i >= 0 {
				action = config.FormatServerAction(tool.Key[:i], tool.Key[i+1:])
			}
			if isFalse(tool) {
				rules = append(rules, config.Rule{Action: action, Effect: policy.Ask})
			}
		}
		f.applyRules(l, rules)
	}
}

func getVSCodeSection(f *file) []string {
	if f.Find("mcp", "servers") != nil {
		return []string{"mcp", "servers"}
	}
	return []string{"servers"}
}

// writeVSCodeEntry passes on the inputs that the servers need, so that VS Code still prompts for them.
func writeVSCodeEntry(f *file, entry *document.Value, command launchCommand) {
	setDefault(entry, "type", newString("stdio"))
	setCommand(entry, command)
	for _, id := range slices.Sorted(maps.Keys(f.Inputs)) {
		if name := config.FormatInputVariable(id); slices.Contains(command.variables, name) {
			setVariable(entry, name, "${input:"+id+"}")
		}
	}
}
