package clients

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

func init() {
	formats = append(formats, &format{
		detect:           detectGemini,
		readServerKey:    readGeminiKey,
		adjustEntry:      adjustGeminiEntry,
		readRules:        readCommonRules,
		getBaseDirectory: useWorkingDirectory,
	})
	extensions = append(extensions, &extension{
		projectSubdirectory: ".gemini",
		isUserDirectory:     func(directory string) bool { return directory == getGeminiDirectory() },
	})
	applications = append(applications, &application{
		name:             "Gemini CLI",
		ownsFile:         func(f *file) bool { return detectGemini(f.Document) != noMatch },
		listUserFiles:    func() []string { return []string{filepath.Join(getGeminiDirectory(), "settings.json")} },
		readRestrictions: readGeminiSettings,
		getYield:         func(*file) time.Duration { return 9 * time.Minute },
		formatVariable:   formatOptionalReference, // Gemini CLI can remove credentials from the inherited environment
	})
}

func getGeminiDirectory() string {
	return filepath.Join(getDirectory("GEMINI_CLI_HOME", "~"), ".gemini")
}

func isGeminiPath(path string) bool {
	return hasPathSuffix(path, ".gemini/settings.json") || hasPathSuffix(path, "gemini-cli/settings.json") || hasFileName(path, "gemini-extension.json")
}

func detectGemini(d *document.Document) matchLevel {
	hasServerLists := d.Find("mcp", "excluded").Is(document.Array) || d.Find("mcp", "allowed").Is(document.Array)
	switch {
	case isGeminiPath(d.Path):
		return matchByPath
	case hasServerLists && d.Root.Get("mcpServers") != nil:
		return matchByContent
	}
	return noMatch
}

func readGeminiKey(f *file, e *config.Entry, member *document.Value) bool {
	switch member.Key {
	case "url": // httpUrl takes precedence
		return e.Source.Get("httpUrl") != nil
	case "includeTools": // an item may be written as a call: "tool(arguments)"
		e.EnabledTools = []string{}
		for _, item := range f.ReadScalars(member) {
			tool, _, _ := strings.Cut(item, "(")
			e.EnabledTools = append(e.EnabledTools, tool)
		}
		return true
	}
	return false
}

func adjustGeminiEntry(f *file, e *config.Entry) {
	if runtime.GOOS == "windows" {
		for _, table := range []map[string]string{e.Env, e.Headers} {
			for key, text := range table {
				table[key] = regexp.MustCompile(`%([A-Za-z_]\w*)%`).ReplaceAllString(text, "$${$1}")
			}
		}
	}
	translateShellVariables(f, e)
	e.RewriteStrings(strings.NewReplacer("${extensionPath}", escapeVariables(filepath.Dir(f.Path)), "${workspacePath}", "${workspaceFolder}").Replace)
}

// readGeminiSettings applies the server lists, excluded tools, hooks and policies of the system, the user and the project.
func readGeminiSettings(f *file) {
	systemDirectory := selectSystemPath("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	layers := slices.Concat(f.readLayers(f.Project, f.Path),
		f.readLayers("", filepath.Join(getGeminiDirectory(), "settings.json"), filepath.Join(systemDirectory, "system-defaults.json"),
			getDirectory("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(systemDirectory, "settings.json"))),
		f.readProjectLayers(nil, ".gemini/settings.json"))
	for _, l := range layers {
		excluded := l.ReadScalars(cmp.Or(l.Find("mcp", "excluded"), l.Root.Get("excludeMCPServers")))
		allowed := l.ReadScalars(cmp.Or(l.Find("mcp", "allowed"), l.Root.Get("allowMCPServers")))
		f.disableServers(l, func(e *config.Entry) bool {
			hasName := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), e.Name) }
			return slices.ContainsFunc(excluded, hasName) || len(allowed) > 0 && !slices.ContainsFunc(allowed, hasName)
		})
		var rules []config.Rule
		for _, name := range slices.Concat(l.ReadScalars(l.Find("tools", "exclude")), l.ReadScalars(l.Root.Get("excludeTools"))) {
			rules = append(rules, convertGeminiToolName(name, policy.Deny)...)
		}
		f.applyRules(l, rules)
		f.applyHooks(l, l.Find("hooks", "BeforeTool"), func(e *config.Entry) string { return "mcp_" + sanitizeName(e.Name) + "_" })
	}
	for _, l := range f.readLayers("", filepath.Join(getGeminiDirectory(), "mcp-server-enablement.json")) {
		f.disableServers(l, func(e *config.Entry) bool { return isFalse(l.Find(strings.ToLower(e.Name), "enabled")) })
	}
	for _, directory := range []string{getGeminiDirectory(), systemDirectory} {
		readGeminiPolicies(f, f.readLayers("", listFiles(filepath.Join(directory, "policies"), "*.toml")...))
	}
}

// convertGeminiToolName converts mcp_SERVER_TOOL, or the older SERVER__TOOL or TOOL.
func convertGeminiToolName(name string, effect policy.Effect) []config.Rule {
	server, tool, isQualified := strings.Cut(name, "__")
	action, isMCP := strings.CutPrefix(name, "mcp_")
	switch {
	case strings.Contains(name, "(") || name == "": // a shell command
		return nil
	case isMCP || name == "*":
	case isQualified:
		action = config.FormatServerAction(server, tool)
	default:
		action = config.FormatServerAction("*", name)
	}
	return []config.Rule{{Action: action, Effect: effect}}
}

// readGeminiPolicies applies the [[rule]] tables of one tier, in which the highest priority wins.
func readGeminiPolicies(f *file, layers []*layer) {
	type prioritizedRule struct {
		config.Rule
		priority float64
	}
	var all []prioritizedRule
	for _, l := range layers {
		for _, table := range l.ReadItems(l.Root.Get("rule")) {
			rules, isConditional := readGeminiRule(l, table)
			if isConditional {
				f.applyConditionalRules(l, rules, "a conditional rule applies to it")
				continue
			}
			priority, _ := strconv.ParseFloat(l.ReadScalar(table.Get("priority")), 64)
			for _, rule := range rules {
				all = append(all, prioritizedRule{rule, priority})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b prioritizedRule) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), slices.Index(policy.Effects(), string(a.Effect))-slices.Index(policy.Effects(), string(b.Effect)))
	})
	var rules []config.Rule
	for _, rule := range all {
		rules = append(rules, rule.Rule)
	}
	f.applyRules(new(layer), rules)
}

// readGeminiRule converts one table. A conditional allow rule is dropped, and any other conditional rule asks.
func readGeminiRule(l *layer, table *document.Value) (rules []config.Rule, isConditional bool) {
	effect := map[string]policy.Effect{"allow": policy.Allow, "ask_user": policy.Ask, "deny": policy.Deny}[l.ReadString(table.Get("decision"))]
	if effect == "" {
		l.Errorf(table, `needs a "decision": "allow", "ask_user" or "deny"`)
	}
	modes := l.ReadScalars(table.Get("modes"))
	isConditional = len(modes) > 0 && !slices.Contains(modes, "default") ||
		cmp.Or(table.Get("argsPattern"), table.Get("toolAnnotations"), table.Get("subagent"), table.Get("interactive")) != nil
	if isConditional && effect == policy.Allow || table.Get("commandPrefix") != nil || table.Get("commandRegex") != nil {
		return nil, false
	} else if isConditional {
		effect = policy.Ask
	}
	toolName := cmp.Or(table.Get("toolName"), newString("*"))
	if toolName.Kind != document.Array {
		toolName = newArray(l.ReadString(toolName))
	}
	for _, name := range l.ReadScalars(toolName) {
		if server := l.ReadString(table.Get("mcpName")); server != "" {
			rules = append(rules, config.Rule{Action: config.FormatServerAction(server, name), Effect: effect})
		} else if name == "*" || strings.HasPrefix(name, "mcp_") || strings.Contains(name, "__") { // otherwise a built-in tool
			rules = append(rules, convertGeminiToolName(name, effect)...)
		}
	}
	return rules, isConditional
}
