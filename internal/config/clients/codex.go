package clients

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/config/secrets"
)

func init() {
	// Codex has its own top-level "history" and "permissions", so the format reads neither settings nor rules.
	formats = append(formats, &format{
		detect:           detectCodex,
		isTOML:           func(data []byte) bool { return bytes.Contains(data, []byte("[mcp_servers")) },
		readServers:      readCodexServers,
		getBaseDirectory: useWorkingDirectory,
		getSection:       func(*file) []string { return []string{"mcp_servers"} },
		writeEntry:       writeCodexEntry,
	})
	applications = append(applications, &application{
		name:             "Codex",
		ownsFile:         func(f *file) bool { return f.IsTOML },
		listUserFiles:    func() []string { return []string{filepath.Join(getCodexHome(), "config.toml")} },
		readRestrictions: readCodexLayers,
		getYield:         func(*file) time.Duration { return codexToolTimeout - 20*time.Second },
	})
	extensions = append(extensions, &extension{
		aliases:             map[string]string{"http_headers": "headers", "enabled_tools": "enabledTools", "disabled_tools": "disabledTools"},
		ignoredKeys:         []string{"required", "supports_parallel_tool_calls"},
		spellCheckedKeys:    []string{"http_headers", "env_http_headers", "bearer_token_env_var", "startup_timeout_sec", "tool_timeout_sec"},
		readServerKey:       readCodexKey,
		projectSubdirectory: ".codex",
		isUserDirectory:     func(directory string) bool { return directory == getCodexHome() },
	})
}

// codexToolTimeout is Codex's default. The entry sets it, because older versions default to 60 s.
const codexToolTimeout = 300 * time.Second

func getCodexHome() string { return getDirectory("CODEX_HOME", "~/.codex") }

// readCodexServers skips the tables that only restrict a server that another file defines.
func readCodexServers(f *file) {
	overrideKeys := []string{"enabled", "enabled_tools", "disabled_tools", "default_tools_approval_mode", "tools"}
	isDefinitionKey := func(member *document.Value) bool { return !slices.Contains(overrideKeys, member.Key) }
	f.AddEntries(slices.DeleteFunc(f.ReadMembers(f.Root.Get("mcp_servers")), func(server *document.Value) bool {
		return len(server.Children) > 0 && !slices.ContainsFunc(server.Children, isDefinitionKey)
	}))
}

// readCodexLayers applies the server tables of Codex's other files, which Codex merges key by key.
func readCodexLayers(f *file) {
	layers := f.readLayers("", filepath.Join(getCodexHome(), "config.toml"), "/etc/codex/config.toml", "/etc/codex/managed_config.toml")
	var knownProjects []string
	for _, l := range layers {
		for _, project := range l.ReadMembers(l.Root.Get("projects")) {
			knownProjects = append(knownProjects, project.Key)
		}
	}
	for _, l := range append(layers, f.readProjectLayers(knownProjects, ".codex/config.toml")...) {
		f.applyOverrides(l, l.ReadMembers(l.Root.Get("mcp_servers")))
	}
	for _, l := range f.readLayers("", "/etc/codex/requirements.toml") {
		allowed := l.Root.Get("mcp_servers")
		f.disableServers(l, func(e *config.Entry) bool { return allowed != nil && allowed.Get(e.Name) == nil })
	}
}

func detectCodex(d *document.Document) matchLevel {
	if d.IsTOML {
		return matchByContent
	}
	return noMatch
}

func readCodexKey(f *file, e *config.Entry, member *document.Value) bool {
	switch member.Key {
	case "env_http_headers":
		for _, header := range f.ReadMembers(member) {
			config.SetKey(&e.Headers, header.Key, readVariableReference(f, header))
		}
	case "bearer_token_env_var":
		config.SetKey(&e.Headers, "Authorization", "Bearer "+readVariableReference(f, member))
	case "env_vars": // Servers inherit codemode's whole environment, so Codex must pass these to codemode.
		for _, variable := range f.ReadItems(member) {
			f.forwardedVariables = append(f.forwardedVariables, f.ReadString(cmp.Or(variable.Get("name"), variable)))
		}
	case "scopes":
		e.OAuth.Scopes = f.ReadScalars(member)
	case "startup_timeout_sec", "startup_timeout_ms":
		unit := time.Second
		if member.Key == "startup_timeout_ms" {
			unit = time.Millisecond
		}
		e.Timeout.Startup = f.ReadMilliseconds(member, unit)
		e.Timeout.Catalog = e.Timeout.Startup
	case "tool_timeout_sec":
		e.Timeout.Execution = f.ReadMilliseconds(member, time.Second)
	case "default_tools_approval_mode":
		e.Permissions = append(readApprovalMode(f, "*", member), e.Permissions...)
	case "tools":
		if member.Kind != document.Object {
			return false
		}
		for _, tool := range f.ReadMembers(member) {
			e.Permissions = append(e.Permissions, readApprovalMode(f, tool.Key, tool.Get("approval_mode"))...)
			if isFalse(tool.Get("enabled")) {
				e.Permissions = append(e.Permissions, config.Rule{Action: tool.Key, Effect: policy.Deny})
			}
		}
	default:
		return false
	}
	return true
}

// readVariableReference reads an environment variable name and returns it as ${NAME}.
func readVariableReference(f *file, v *document.Value) string {
	name := f.ReadString(v)
	if !config.IsVariableName(name) || secrets.HasTokenPrefix(name) {
		f.Errorf(v, "must be the name of an environment variable, not its value")
	}
	return "${" + name + "}"
}

// readApprovalMode converts mode to rules for action. "auto" is codemode's default.
func readApprovalMode(f *file, action string, mode *document.Value) []config.Rule {
	effects := map[string]policy.Effect{"prompt": policy.Ask, "writes": policy.AskWrites, "approve": policy.Allow}
	name := f.ReadString(mode)
	switch {
	case effects[name] != "":
		return []config.Rule{{Action: action, Effect: effects[name]}}
	case mode == nil:
	case name != "auto":
		f.Errorf(mode, `must be "auto", "prompt", "writes" or "approve"`)
	case action != "*" && f.ReadString(mode.Parent.Parent.Parent.Get("default_tools_approval_mode")) == "approve":
		// No rule restores the default after an allow rule. This is the closest effect that is no weaker.
		return []config.Rule{{Action: action, Effect: policy.AskWrites}}
	}
	return nil
}

// writeCodexEntry lists the variables in env_vars, because Codex starts a server with only those and a few basic ones.
func writeCodexEntry(_ *file, entry *document.Value, command launchCommand) {
	setCommand(entry, command)
	for _, name := range command.variables {
		list := setDefault(entry, "env_vars", newArray())
		if !slices.ContainsFunc(list.Children, newString(name).Equal) {
			list.Children = append(list.Children, newString(name))
		}
	}
	setDefault(entry, "tool_timeout_sec", &document.Value{Kind: document.Number, Text: fmt.Sprint(codexToolTimeout.Seconds())})
}
