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
	formats = append(formats, &format{
		detect:             detectZed,
		readServers:        readZedServers,
		readServerKey:      readZedKey,
		translateVariables: escapeVariables,
		getBaseDirectory:   useWorkingDirectory,
		getSection:         func(*file) []string { return []string{"context_servers"} },
	})
	extensions = append(extensions, &extension{projectSubdirectory: ".zed"})
	applications = append(applications, &application{
		name:             "Zed",
		ownsFile:         func(f *file) bool { return detectZed(f.Document) != noMatch },
		listUserFiles:    func() []string { return []string{getZedUserFile()} },
		readRestrictions: readZedSettings,
		getYield: func(f *file) time.Duration {
			return fitYield(time.Duration(f.DefaultTimeouts.Execution) * time.Millisecond)
		},
	})
}

func getZedUserFile() string {
	directory := selectSystemPath(filepath.Join(getConfigHome(), "zed"), joinHome(".config/zed"), joinApplicationDirectory("Zed"))
	return filepath.Join(directory, "settings.json")
}

func detectZed(d *document.Document) matchLevel {
	if d.Root.Get("context_servers") != nil && !d.IsTOML && d.Root.Get("mcp") == nil && d.Root.Get("mcpServers") == nil {
		return matchByContent
	}
	return noMatch
}

func readZedServers(f *file) {
	if timeout := f.Root.Get("context_server_timeout"); timeout != nil {
		f.DefaultTimeouts.Execution = f.ReadMilliseconds(timeout, time.Second)
	}
	var sources []*document.Value
	for _, source := range f.ReadMembers(f.Root.Get("context_servers")) {
		isExtension := source.Get("settings") != nil || source.Get("source") != nil || source.Get("enabled") != nil
		if !isExtension || source.Get("command") != nil || source.Get("url") != nil {
			sources = append(sources, source)
		} else if f.isImport {
			f.Warnf(source, "is started by a Zed extension, and stays in Zed")
		}
	}
	f.AddEntries(sources)
}

func readZedKey(f *file, e *config.Entry, member *document.Value) bool {
	switch {
	case member.Key == "command" && member.Kind == document.Object: // the older layout: {path, args, env}
		for _, inner := range f.ReadMembers(member) {
			if !readTimeoutInSeconds(f, e, inner) {
				f.ReadServerKey(e, strings.Replace(inner.Key, "path", "command", 1), inner)
			}
		}
	case member.Key == "remote" && isTrue(member):
		f.keepReasons[e] = "Zed runs it on the remote machine"
	case member.Key != "settings" && member.Key != "remote":
		return readTimeoutInSeconds(f, e, member)
	}
	return true
}

// readZedSettings applies the tool permissions, the default profile and the server toggles of the user and the project.
func readZedSettings(f *file) {
	layers := slices.Concat(f.readLayers(f.Project, f.Path), f.readLayers("", getZedUserFile()), f.readProjectLayers(nil, ".zed/settings.json"))
	for _, l := range layers {
		f.applyOverrides(l, l.ReadMembers(l.Root.Get("context_servers")))
		f.applyRules(l, readZedPermissions(l))
		defaultProfile := "write"
		if name := l.Find("agent", "default_profile"); name != nil {
			defaultProfile = l.ReadString(name)
		}
		for _, profile := range l.ReadMembers(l.Find("agent", "profiles")) {
			for _, e := range f.listEntries(l) {
				if profile.Key == defaultProfile {
					applyZedProfile(l, profile, e)
				} else if profile.Get("context_servers").Get(e.Name) != nil {
					f.requireApproval(e, "the profile "+profile.Key+" in "+l.Path+" selects its tools")
				}
			}
		}
	}
}

func readZedPermissions(l *layer) (rules []config.Rule) {
	addRule := func(action string, mode *document.Value) {
		effect := map[string]policy.Effect{"allow": policy.Allow, "confirm": policy.Ask, "deny": policy.Deny}[l.ReadString(mode)]
		if effect != "" {
			rules = append(rules, config.Rule{Action: action, Effect: effect})
		} else if mode != nil {
			l.Errorf(mode, `must be "allow", "confirm" or "deny"`)
		}
	}
	permissions := l.Find("agent", "tool_permissions")
	addRule("*", permissions.Get("default"))
	rules = config.RemoveGrants(rules) // it is about Zed's own tools as much as these, so codemode's defaults stay
	for _, tool := range l.ReadMembers(permissions.Get("tools")) {
		name, isMCP := strings.CutPrefix(tool.Key, "mcp:")
		if i := strings.LastIndexByte(name, ':'); isMCP && i >= 0 {
			action := config.FormatServerAction(name[:i], name[i+1:])
			addRule(action, tool.Get("default"))
			hasPatterns := len(l.ReadItems(tool.Get("always_deny")))+len(l.ReadItems(tool.Get("always_confirm"))) > 0
			if hasPatterns && !newString("deny").Equal(cmp.Or(tool.Get("default"), permissions.Get("default"))) {
				addRule(action, newString("confirm"))
			}
		}
	}
	return rules
}

// applyZedProfile hides the tools of e that profile does not enable.
func applyZedProfile(l *layer, profile *document.Value, e *config.Entry) {
	filters := new(config.Entry)
	enablesAll := profile.Get("enable_all_context_servers")
	if isFalse(enablesAll) || enablesAll == nil && profile.Key != "write" { // only the built-in write profile defaults to true
		filters.EnabledTools = []string{}
	}
	for _, tool := range l.ReadMembers(profile.Get("context_servers").Get(e.Name).Get("tools")) {
		if !l.ReadBool(tool) {
			filters.DisabledTools = append(filters.DisabledTools, tool.Key)
		} else if filters.EnabledTools != nil {
			filters.EnabledTools = append(filters.EnabledTools, tool.Key)
		}
	}
	tightenFilters(e, filters)
}
