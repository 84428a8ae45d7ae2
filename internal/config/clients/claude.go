package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	extensions = append(extensions, &extension{ignoredKeys: []string{"alwaysLoad"}, projectFiles: []string{".mcp.json"}})
	applications = append(applications, &application{
		name: "Claude Code",
		ownsFile: func(f *file) bool {
			return hasFileName(f.Path, ".claude.json", ".mcp.json") || findPluginRoot(f.Document) != ""
		},
		listUserFiles: func() []string {
			return []string{filepath.Join(getDirectory("CLAUDE_CONFIG_DIR", "~"), ".claude.json")}
		},
		readRestrictions: readClaudeSettings,
		getYield:         func(*file) time.Duration { return 10 * time.Minute },
	}, &application{
		name:          "Claude Desktop",
		ownsFile:      func(f *file) bool { return hasFileName(f.Path, "claude_desktop_config.json") },
		listUserFiles: func() []string { return []string{joinApplicationDirectory("Claude", "claude_desktop_config.json")} },
	})
}

// findClaudeProject returns the member of "projects" in ~/.claude.json for the working directory or its nearest ancestor.
func findClaudeProject(f *file) *document.Value {
	projects := f.Root.Get("projects")
	if projects == nil || f.IsForeign {
		return nil
	}
	directory := getWorkingDirectory()
	for previous := ""; directory != previous; directory = filepath.Dir(directory) {
		for _, project := range projects.Children {
			if filepath.Clean(project.Key) == directory {
				return project
			}
		}
		previous = directory
	}
	return nil
}

func readClaudeProjectServers(f *file) {
	project := findClaudeProject(f)
	entries := f.AddEntries(f.ReadMembers(project.Get("mcpServers")))
	for _, e := range entries {
		e.Project = filepath.Clean(project.Key)
	}
}

func listClaudeDisabledServers(f *file) []string {
	return f.ReadScalars(findClaudeProject(f).Get("disabledMcpServers"))
}

func warnOtherClaudeProjects(f *file) {
	projects := f.Root.Get("projects")
	if projects == nil {
		return
	}
	current := findClaudeProject(f)
	for _, project := range projects.Children {
		if servers := project.Get("mcpServers"); project != current && servers != nil && len(servers.Children) > 0 {
			f.Warnf(servers, "belongs to another project. To import it, run the import in that project's directory")
		}
	}
}

// readClaudeRules reads the allow, ask and deny arrays of the file itself.
func readClaudeRules(f *file, permissions *document.Value) []config.Rule {
	for _, member := range f.ReadMembers(permissions) {
		if member.Kind == document.String && (config.IsRuleKey(member.Key) || slices.Contains(policy.Effects(), member.Text)) {
			f.Errorf(permissions, `must be a list, such as [{"action": "server_tool", "effect": "deny"}]`)
		}
	}
	return readRuleArrays(f.Document, permissions, f.convertClaudeRule)
}

// readRuleArrays reads the allow, ask and deny arrays, in increasing order of precedence.
func readRuleArrays(d *document.Document, permissions *document.Value, convert func(text string, effect policy.Effect) []config.Rule) (rules []config.Rule) {
	for _, effect := range []policy.Effect{policy.Allow, policy.Ask, policy.Deny} {
		for _, text := range d.ReadScalars(permissions.Get(string(effect))) {
			rules = append(rules, convert(strings.TrimSpace(text), effect)...)
		}
	}
	return rules
}

// convertClaudeRule converts mcp__SERVER, mcp__SERVER__TOOL or a glob pattern.
func (f *file) convertClaudeRule(text string, effect policy.Effect) (rules []config.Rule) {
	action, arguments, hasArguments := strings.Cut(text, "(")
	name, isMCP := strings.CutPrefix(action, "mcp__")
	if hasArguments && strings.Trim(arguments, "*)") != "" {
		if !isMCP || effect == policy.Allow {
			return nil
		}
		effect = policy.Ask // the user decides whether the arguments match
	}
	if !isMCP && action == "" {
		return nil
	} else if !isMCP && !strings.HasPrefix(action, "mcp*") && !strings.HasPrefix(action, "mcp_*") {
		return []config.Rule{{Action: action, Effect: effect}}
	} else if !isMCP {
		name = strings.TrimLeft(action, "mcp_")
	}
	for _, e := range f.Entries {
		for _, alias := range f.listClaudeNames(e) {
			if tool, hasPrefix := strings.CutPrefix(name+"__", alias+"__"); hasPrefix {
				pattern := cmp.Or(strings.TrimSuffix(tool, "__"), "*")
				rules = append(rules, config.Rule{Action: config.FormatServerAction(e.Name, pattern), Effect: effect})
			}
		}
	}
	server, tool, _ := strings.Cut(name, "__")
	if rules != nil || strings.Contains(server, "*") && effect == policy.Allow { // Claude Code skips such an allow rule
		return rules
	}
	return []config.Rule{{Action: config.FormatServerAction(server, cmp.Or(tool, "*")), Effect: effect}}
}

// listClaudeNames returns the names of e in Claude Code's tool names.
func (f *file) listClaudeNames(e *config.Entry) []string {
	names := []string{sanitizeName(e.Name)}
	if f.pluginName != "" {
		names = append(names, sanitizeName("plugin_"+f.pluginName+"_"+e.Name))
	}
	return names
}

// sanitizeName replaces each character that a model provider does not accept in a tool name with an underscore.
func sanitizeName(name string) string { return strings.TrimPrefix(policy.FormatAction("", name), "_") }

// readClaudeSettings applies Claude Code's user, managed and project settings.
func readClaudeSettings(f *file) {
	if root := findPluginRoot(f.Document); root != "" {
		f.pluginName = filepath.Base(root)
		for _, manifest := range f.readLayers("", filepath.Join(root, ".claude-plugin", "plugin.json")) {
			f.pluginName = cmp.Or(manifest.ReadString(manifest.Root.Get("name")), f.pluginName)
		}
	}
	userDirectory := getDirectory("CLAUDE_CONFIG_DIR", "~/.claude")
	managedDirectory := selectSystemPath("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	paths := []string{filepath.Join(userDirectory, "settings.json"), filepath.Join(managedDirectory, "managed-settings.json")}
	paths = append(paths, listFiles(filepath.Join(managedDirectory, "managed-settings.d"), "*.json")...)
	statePath := filepath.Join(getDirectory("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
	if hasFileName(f.Path, ".claude.json") {
		statePath = f.Path
		paths = append(paths, filepath.Join(filepath.Dir(f.Path), ".claude", "settings.json"))
	}
	var knownProjects []string
	for _, state := range f.readLayers("", statePath) {
		for _, project := range state.ReadMembers(state.Root.Get("projects")) {
			knownProjects = append(knownProjects, project.Key)
			readClaudeExclusions(f, &layer{state.Document, filepath.Clean(project.Key)}, project)
		}
	}
	layers := f.readLayers("", paths...)
	layers = append(layers, f.readProjectLayers(knownProjects, ".claude/settings.json", ".claude/settings.local.json")...)
	for _, l := range layers {
		f.applyRules(l, readRuleArrays(l.Document, l.Root.Get("permissions"), f.convertClaudeRule))
		readClaudeExclusions(f, l, l.Root)
		f.applyHooks(l, l.Find("hooks", "PreToolUse"), func(e *config.Entry) string { return "mcp__" + sanitizeName(e.Name) + "__" })
	}
	readClaudeServerLists(f, layers)
}

func readClaudeExclusions(f *file, l *layer, section *document.Value) {
	names := l.ReadScalars(section.Get("disabledMcpServers"))
	if hasFileName(f.Path, ".mcp.json") {
		names = append(names, l.ReadScalars(section.Get("disabledMcpjsonServers"))...)
	}
	f.disableNames(l, names)
}

// readClaudeServerLists applies deniedMcpServers, and allowedMcpServers, whose lists Claude Code merges.
func readClaudeServerLists(f *file, layers []*layer) {
	var allowed []*document.Value
	for _, l := range layers {
		if l.project == "" {
			allowed = append(allowed, l.ReadItems(l.Root.Get("allowedMcpServers"))...)
		}
	}
	for _, l := range layers {
		denied := l.ReadItems(l.Root.Get("deniedMcpServers"))
		own := l.Root.Get("allowedMcpServers")
		f.disableServers(l, func(e *config.Entry) bool {
			matches := func(item *document.Value) bool { return matchesClaudeServer(l, item, e) }
			return slices.ContainsFunc(denied, matches) || own != nil && !slices.ContainsFunc(slices.Concat(allowed, own.Children), matches)
		})
	}
}

func matchesClaudeServer(l *layer, item *document.Value, e *config.Entry) bool {
	if command := item.Get("serverCommand"); command != nil {
		return slices.Equal(l.ReadScalars(command), append([]string{e.Command}, e.Args...))
	}
	if pattern := l.ReadString(item.Get("serverUrl")); pattern != "" {
		return e.URL != "" && (len(policy.IntersectPatterns(pattern, e.URL)) > 0 || len(policy.IntersectPatterns(pattern, e.URL+"/")) > 0)
	}
	return l.ReadString(item.Get("serverName")) == e.Name
}
