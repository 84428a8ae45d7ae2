package config

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config/document"
)

var ruleKeys = []string{"action", "effect", "resource", "callers", "scripts", "when"}

// Rule is a permission rule as written in a file.
type Rule struct {
	Action string        `json:"action"`
	Effect policy.Effect `json:"effect"`

	Callers []string `json:"callers,omitzero"`
	Scripts []string `json:"scripts,omitzero"`
	When    string   `json:"when,omitzero"`
}

// toPolicyRule returns r as a rule of server, or as a top-level rule if server is "".
func (r Rule) toPolicyRule(server string) policy.Rule {
	return policy.Rule{Server: server, Action: r.Action, Effect: r.Effect, Callers: r.Callers, Scripts: r.Scripts, When: r.When}
}

// readRule parses a rule object whose action is known.
func (f *File) readRule(item *document.Value, action string) Rule {
	rule := Rule{Action: action, Effect: f.readEffect(item.Get("effect"))}
	for _, member := range item.Children {
		// Elsewhere null means absent, which would widen the rule.
		if member.Kind == document.Null && slices.Contains([]string{"callers", "scripts", "when"}, member.Key) {
			f.Errorf(member, "is null. Give it a value, or remove the key")
		}
	}
	if list := item.Get("callers"); list != nil {
		rule.Callers = append([]string{}, f.ReadScalars(list)...)
	}
	if list := item.Get("scripts"); list != nil {
		rule.Scripts = append([]string{}, f.ReadScalars(list)...)
		for _, name := range rule.Scripts {
			if strings.HasSuffix(name, ".ts") || strings.HasSuffix(name, ".js") || strings.Contains(name, "/") {
				f.Errorf(list, "has %q. Give the name of a saved script without its directory and extension", name)
			}
		}
	}
	if when := item.Get("when"); when != nil {
		rule.When = f.ReadString(when)
		if strings.TrimSpace(rule.When) == "" {
			f.Errorf(when, "is empty. Write a condition, or remove the key")
		}
	}
	if err := rule.toPolicyRule("").Check(); err != nil {
		f.Errorf(item, "%v", err)
	}
	return rule
}

// isClientToolAction reports whether action names a client's built-in tool, such as bash.
func isClientToolAction(action string) bool {
	return !strings.ContainsAny(action, "_*?.[") ||
		slices.Contains([]string{"external_directory", "doom_loop", "apply_patch", "plan_enter", "plan_exit"}, action)
}

// matchesAllResources reports whether a resource pattern applies to MCP tools, whose only resource is "*".
func matchesAllResources(resource string) bool { return strings.Trim(resource, "*") == "" }

func (f *File) readEffect(v *document.Value) policy.Effect {
	if !slices.Contains(policy.Effects(), v.Text) {
		f.Errorf(v, `must be "allow", "ask-writes", "ask" or "deny"%s`, document.FormatSuggestion(v.Text, policy.Effects()))
	}
	return policy.Effect(v.Text)
}

// ReadRuleList parses an array of rule objects, the syntax that codemode shares with OpenCode 2.
func (f *File) ReadRuleList(list *document.Value) (rules []Rule) {
	for _, item := range f.ReadItems(list) {
		for _, member := range f.ReadMembers(item) {
			switch {
			case slices.Contains(ruleKeys, member.Key):
			case !f.IsForeign:
				f.RejectUnknownKey(member, ruleKeys)
			default:
				f.RejectMisspelledKey(member, ruleKeys)
			}
		}
		action := f.ReadString(item.Get("action"))
		switch {
		case action == "" || item.Get("effect") == nil:
			f.Errorf(item, `needs an "action" and an "effect"`)
		case matchesAllResources(f.ReadString(item.Get("resource"))):
			rules = append(rules, f.readRule(item, action))
		case !f.IsForeign && !isClientToolAction(action):
			f.Warnf(item, `is ignored: a rule cannot depend on a "resource"`)
		}
	}
	return rules
}

// ReadRuleTable parses an object of effects by action, the syntax that codemode shares with OpenCode 1.
func (f *File) ReadRuleTable(table *document.Value) (rules []Rule) {
	if table.Is(document.String) {
		return []Rule{{Action: "*", Effect: f.readEffect(table)}}
	}
	for _, action := range f.ReadMembers(table) {
		if action.Kind != document.Object {
			rules = append(rules, Rule{Action: action.Key, Effect: f.readEffect(action)})
			continue
		}
		for _, resource := range f.ReadMembers(action) {
			if matchesAllResources(resource.Key) {
				rules = append(rules, Rule{Action: action.Key, Effect: f.readEffect(resource)})
			}
		}
	}
	return rules
}

// buildRules returns the server's own rules. Top-level rules are applied later and take precedence.
func (e *Entry) buildRules() (rules []policy.Rule) {
	for _, r := range e.Permissions {
		rules = append(rules, r.toPolicyRule(e.Name))
	}
	return rules
}

// buildFilters converts enabledTools and disabledTools to deny rules. Listing a tool does not exempt it from approval.
func (e *Entry) buildFilters() (rules []policy.Rule) {
	if e.EnabledTools != nil && !slices.Contains(e.EnabledTools, "*") {
		rules = append(rules, policy.Rule{Server: e.Name, Action: "*", Effect: policy.Deny, Except: e.EnabledTools})
	}
	for _, tool := range e.DisabledTools {
		rules = append(rules, policy.Rule{Server: e.Name, Action: tool, Effect: policy.Deny})
	}
	return rules
}

// warnUnmatchedRules warns about each rule that matches no server, because a misspelled deny rule has no effect.
// Outside codemode's own list it checks only "tools." paths, because other actions may name a client's built-in tools.
func (f *File) warnUnmatchedRules() {
	names := f.listSourceNames()
	if f.Root.Get("scripts") != nil {
		names = append(names, "scripts")
	}
	checkRule := func(source *document.Value, action, effect string, isOwn bool) {
		rules := policy.Compile([]policy.Rule{{Action: action, Effect: policy.Effect(effect)}}, names)
		isPath := strings.HasPrefix(action, "tools.") || strings.HasPrefix(action, "tools[")
		if (isOwn || isPath) && !slices.ContainsFunc(names, func(name string) bool { return rules.RestrictToServer(name) != nil }) {
			f.Warnf(source, `matches no server's tools: %q. Write "SERVER_TOOL" or "SERVER_*"`, action)
		}
	}
	if list := f.Root.Get("permissions"); list.Is(document.Array) {
		for _, item := range list.Children {
			checkRule(item, f.ReadString(item.Get("action")), f.ReadString(item.Get("effect")), !f.IsForeign)
		}
	}
	if table := f.Root.Get("permission"); table.Is(document.Object) {
		for _, member := range table.Children {
			checkRule(member, member.Key, member.Text, false)
		}
	}
}

// ReadRules adds the top-level rules: "permission", then "permissions".
func (f *File) ReadRules() {
	f.ReadPermissionTable()
	f.AddRules(f.ReadRuleList(f.Root.Get("permissions")))
}

// ReadPermissionTable adds the rules under the top-level key "permission".
func (f *File) ReadPermissionTable() { f.AddRules(f.ReadRuleTable(f.Root.Get("permission"))) }

// AddRules appends top-level rules, except those for a client's built-in tools. Later rules take precedence.
func (f *File) AddRules(rules []Rule) {
	for _, r := range rules {
		if !isClientToolAction(r.Action) {
			f.rules = append(f.rules, r.toPolicyRule(""))
		}
	}
}

// IsRuleKey reports whether key is a member of a rule object.
func IsRuleKey(key string) bool { return slices.Contains(ruleKeys, key) }
