package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	formats = append(formats, &format{
		detect:           detectOpenCode,
		readServers:      readCommonServers,
		readServerKey:    readOpenCodeTimeoutKey,
		getBaseDirectory: useWorkingDirectory,
		readRules:        readCommonRules,
		readSettings:     readCommonSettings,
		warnOnImport:     warnOtherClaudeProjects,
		getSection:       getOpenCodeSection,
		writeEntry:       writeOpenCodeEntry,
	})
	applications = append(applications, &application{
		name:             "OpenCode",
		ownsFile:         func(f *file) bool { return detectOpenCode(f.Document) != noMatch },
		listUserFiles:    listOpenCodeUserFiles,
		readRestrictions: readOpenCodeLayers,
		getYield:         getOpenCodeYield,
	})
	extensions = append(extensions, &extension{
		aliases:             map[string]string{"environment": "env"},
		ignoredKeys:         []string{"codemode", "protocol"},
		spellCheckedKeys:    []string{"environment"},
		readServerKey:       readCommandArray,
		projectSubdirectory: ".opencode",
		projectFiles:        []string{"opencode.json", "opencode.jsonc"},
		isUserDirectory:     isOpenCodeUserDirectory,
	})
}

func detectOpenCode(d *document.Document) matchLevel {
	if d.Root.Get("mcp") != nil && !d.IsTOML && d.Root.Get("mcpServers") == nil && detectVSCode(d) == noMatch && !isGeminiPath(d.Path) {
		return matchByContent
	}
	return noMatch
}

// readMCPSection sets f.DefaultTimeouts and returns the servers under "mcp" (OpenCode 1) and "mcp.servers" (OpenCode 2).
func readMCPSection(f *file) (sources []*document.Value) {
	if legacy := f.Root.Get("experimental").Get("mcp_timeout"); legacy != nil {
		readOpenCodeTimeout(f, &f.DefaultTimeouts, legacy)
	}
	var nestedSources []*document.Value
	for _, member := range f.ReadMembers(f.Root.Get("mcp")) {
		isServer := member.Get("type").Is(document.String) // In OpenCode 1, a server may be named "servers" or "timeout".
		switch {
		case member.Key == "servers" && !isServer:
			nestedSources = f.ReadMembers(member)
		case member.Key == "timeout" && !isServer:
			readOpenCodeTimeout(f, &f.DefaultTimeouts, member)
		case member.Key == "inputs" && !isServer:
		case member.Get("enabled") != nil && len(member.Children) == 1: // It toggles a server that another file defines.
		default:
			sources = append(sources, member)
		}
	}
	return append(sources, nestedSources...)
}

func readOpenCodeTimeoutKey(f *file, e *config.Entry, member *document.Value) bool {
	if member.Key != "timeout" {
		return false
	}
	readOpenCodeTimeout(f, &e.Timeout, member)
	return true
}

// readOpenCodeTimeout is like f.ReadTimeout, but in an OpenCode file a number sets all three timeouts.
func readOpenCodeTimeout(f *file, timeouts *config.Timeouts, v *document.Value) {
	f.ReadTimeout(timeouts, v)
	if v.Kind != document.Object && detectOpenCode(f.Document) != noMatch {
		timeouts.Startup = timeouts.Execution
		timeouts.Catalog = timeouts.Execution
	}
}

// readCommandArray reads "command" as an array of the program and its leading arguments.
func readCommandArray(f *file, e *config.Entry, member *document.Value) bool {
	if member.Key != "command" || member.Kind != document.Array {
		return false
	}
	if argv := f.ReadScalars(member); len(argv) > 0 {
		e.Command = argv[0]
		e.Args = append(argv[1:], e.Args...)
	}
	return true
}

// readOpenCodeToolFlags converts OpenCode 1's object of booleans by tool to rules.
func readOpenCodeToolFlags(tools *document.Value) (rules []config.Rule) {
	if !tools.Is(document.Object) {
		return nil
	}
	for _, member := range tools.Children {
		if member.Kind == document.Boolean && member.Text == "true" {
			rules = append(rules, config.Rule{Action: member.Key, Effect: policy.Allow})
		} else if member.Kind == document.Boolean {
			rules = append(rules, config.Rule{Action: member.Key, Effect: policy.Deny})
		}
	}
	return rules
}

func listOpenCodeUserDirectories() []string {
	directory := filepath.Join(getConfigHome(), "opencode")
	return slices.Compact([]string{directory, getDirectory("OPENCODE_CONFIG_DIR", directory)})
}

func isOpenCodeUserDirectory(directory string) bool {
	return slices.Contains(listOpenCodeUserDirectories(), directory) || hasPathSuffix(directory, ".config/opencode")
}

func listOpenCodeUserFiles() (paths []string) {
	for _, directory := range listOpenCodeUserDirectories() {
		for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
			paths = append(paths, filepath.Join(directory, name))
		}
	}
	return append(paths, getDirectory("OPENCODE_CONFIG", ""))
}

// readOpenCodeLayers applies the rules, agents' rules and server toggles of OpenCode's user and project files.
func readOpenCodeLayers(f *file) {
	layers := f.readLayers("", append(listOpenCodeUserFiles(), "/etc/opencode/opencode.json", "/etc/opencode/opencode.jsonc")...)
	layers = append(layers, f.readProjectLayers(nil, "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")...)
	for _, l := range append(f.readLayers(f.Project, f.Path), layers...) {
		if l.Document != f.Document {
			f.applyOverrides(l, slices.Concat(l.ReadMembers(l.Root.Get("mcp")), l.ReadMembers(l.Find("mcp", "servers"))))
			f.applyRules(l, readOpenCodeRules(l, l.Root))
		}
		for _, agent := range slices.Concat(l.ReadMembers(l.Root.Get("agent")), l.ReadMembers(l.Root.Get("agents"))) {
			// A rule for every tool also applies to execute, so OpenCode still enforces it.
			rules := slices.DeleteFunc(readOpenCodeRules(l, agent), func(r config.Rule) bool { return r.Action == "*" })
			f.applyConditionalRules(l, rules, fmt.Sprintf("the agent %s has its own rules for it", agent.Key))
		}
	}
}

// readOpenCodeRules returns the rules of section, which is the root of a file or an agent.
func readOpenCodeRules(l *layer, section *document.Value) []config.Rule {
	reader := config.File{Document: l.Document, IsForeign: true}
	return slices.Concat(readOpenCodeToolFlags(section.Get("tools")), reader.ReadRuleTable(section.Get("permission")), reader.ReadRuleList(section.Get("permissions")))
}

func isOpenCode2(f *file) bool {
	servers := f.Find("mcp", "servers")
	return servers != nil && !servers.Get("type").Is(document.String)
}

func getOpenCodeYield(f *file) time.Duration {
	if isOpenCode2(f) && f.DefaultTimeouts.Execution == 0 {
		return 10 * time.Minute
	}
	return fitYield(time.Duration(f.DefaultTimeouts.Execution) * time.Millisecond)
}

func getOpenCodeSection(f *file) []string {
	if isOpenCode2(f) {
		return []string{"mcp", "servers"}
	}
	return []string{"mcp"}
}

func writeOpenCodeEntry(f *file, entry *document.Value, command launchCommand) {
	setDefault(entry, "type", newString("local"))
	setMember(entry, "command", newArray(append([]string{command.program}, command.args...)...))
	if isOpenCode2(f) { // otherwise OpenCode 2 nests execute inside its own code mode
		setDefault(entry, "codemode", &document.Value{Kind: document.Boolean, Text: "false"})
	}
}
