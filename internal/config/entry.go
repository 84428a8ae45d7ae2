package config

import (
	"cmp"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/fuzzy"
)

// Entry is a server in codemode's format, with its variables unexpanded.
type Entry struct {
	Type          string            `json:"type,omitzero"` // "sse", or a transport that codemode does not support
	Command       string            `json:"command,omitzero"`
	Args          []string          `json:"args,omitzero"`
	Env           map[string]string `json:"env,omitzero"`
	EnvFile       string            `json:"envFile,omitzero"`
	Cwd           string            `json:"cwd,omitzero"`
	URL           string            `json:"url,omitzero"`
	Headers       map[string]string `json:"headers,omitzero"`
	HeadersHelper string            `json:"headersHelper,omitzero"`
	OAuth         OAuth             `json:"oauth,omitzero"`
	Timeout       Timeouts          `json:"timeout,omitzero"`
	Concurrency   Concurrency       `json:"concurrency,omitzero"`
	Validate      *bool             `json:"validate,omitzero"`
	Direct        []string          `json:"direct,omitzero"`
	Scope         string            `json:"scope,omitzero"`
	Idle          int64             `json:"idle,omitzero"`
	MaxInstances  int               `json:"maxInstances,omitzero"`
	EnabledTools  []string          `json:"enabledTools,omitzero"`
	DisabledTools []string          `json:"disabledTools,omitzero"`
	Permissions   []Rule            `json:"permissions,omitzero"`
	Disabled      bool              `json:"disabled,omitzero"`
	Sandboxed     bool              `json:"sandboxEnabled,omitzero"` // kept so that the server is never run without its sandbox

	Name    string          `json:"-"`
	Source  *document.Value `json:"-"`
	Project string          `json:"-"` // default working directory and base of relative paths, or ""
}

// OAuth is upstream.OAuth with the JSON keys of the configuration file.
type OAuth struct {
	Disabled     bool     `json:"disabled,omitzero"`
	ClientID     string   `json:"clientId,omitzero"`
	ClientSecret string   `json:"clientSecret,omitzero"`
	Scopes       []string `json:"scopes,omitzero"`
	CallbackPort int      `json:"callbackPort,omitzero"`
	RedirectURL  string   `json:"redirectUri,omitzero"`

	ClientCredentials bool `json:"clientCredentials,omitzero"`
}

// Timeouts are in milliseconds.
type Timeouts struct {
	Startup   int64 `json:"startup,omitzero"`
	Catalog   int64 `json:"catalog,omitzero"`
	Execution int64 `json:"execution,omitzero"`
}

var (
	serverKeys = []string{
		"type", "command", "args", "env", "envFile", "cwd", "url", "headers", "headersHelper", "oauth", "timeout",
		"concurrency", "validate", "direct", "scope", "idle", "maxInstances", "enabledTools", "disabledTools", "permissions", "enabled", "disabled", "sandboxEnabled",
	}
	oauthKeys   = []string{"clientId", "clientSecret", "scopes", "callbackPort", "redirectUri", "clientCredentials", "disabled"}
	timeoutKeys = []string{"startup", "catalog", "execution"}
)

func (f *File) readEntry(source *document.Value) *Entry {
	e := &Entry{Name: source.Key, Source: source, Project: f.Project}
	if strings.TrimSpace(e.Name) == "" {
		f.Errorf(source.Parent, "has a server with no name")
	}
	for _, member := range f.ReadMembers(source) {
		f.readEntryMember(e, member)
	}
	if len(e.Args) == 0 {
		e.Args = nil
	}
	e.Timeout.Startup = cmp.Or(e.Timeout.Startup, f.DefaultTimeouts.Startup)
	e.Timeout.Catalog = cmp.Or(e.Timeout.Catalog, f.DefaultTimeouts.Catalog)
	e.Timeout.Execution = cmp.Or(e.Timeout.Execution, f.DefaultTimeouts.Execution)
	switch {
	case e.Command != "" && e.URL != "":
		f.Errorf(source, `has both a "command" and a "url". Keep one`)
	case e.Command == "" && e.URL == "" && !e.Disabled && (e.Type == "" || e.Type == "sse"):
		f.Errorf(source, `needs a "command" or a "url"`)
	}
	return e
}

// readConnectionKey implements ReadServerKey for the keys that define the connection.
func (f *File) readConnectionKey(e *Entry, key string, member *document.Value) bool {
	switch key {
	case "type":
		switch transport := fuzzy.Fold(f.ReadString(member)); transport {
		case "stdio", "local", "http", "remote", "streamablehttp":
		case "sse", "ws", "websocket", "sdk", "sseide", "wside":
			e.Type = transport
		default:
			known := []string{"stdio", "http", "sse"}
			f.Errorf(member, `must be "stdio", "http" or "sse"%s`, document.FormatSuggestion(transport, known))
		}
	case "command":
		e.Command = f.ReadString(member)
	case "args":
		e.Args = append(e.Args, f.ReadScalars(member)...)
	case "env":
		for _, variable := range f.ReadMembers(member) {
			SetKey(&e.Env, variable.Key, f.ReadScalar(variable))
		}
	case "envFile":
		e.EnvFile = f.ReadString(member)
	case "cwd":
		e.Cwd = f.ReadString(member)
	case "url":
		e.URL = strings.TrimSpace(f.ReadString(member))
	case "headers":
		for _, header := range f.ReadMembers(member) {
			SetKey(&e.Headers, header.Key, f.ReadScalar(header))
		}
	case "headersHelper":
		e.HeadersHelper = f.ReadString(member)
	case "oauth":
		f.readOAuth(&e.OAuth, member)
	case "sandboxEnabled":
		e.Sandboxed = f.ReadBool(member)
	default:
		return false
	}
	return true
}

// readUsageKey implements ReadServerKey for timeouts, scope, tool filters and rules.
func (f *File) readUsageKey(e *Entry, key string, member *document.Value) bool {
	switch key {
	case "enabled":
		e.Disabled = !f.ReadBool(member) || e.Disabled
	case "disabled":
		e.Disabled = f.ReadBool(member) || e.Disabled
	case "timeout":
		f.ReadTimeout(&e.Timeout, member)
	case "scope":
		if scope := f.ReadString(member); scope == "session" || scope == callerScope {
			e.Scope = scope
		} else if scope != "shared" {
			f.Errorf(member, `must be "shared", "session" or "caller"`)
		}
	case "concurrency":
		f.readConcurrency(&e.Concurrency, member)
	case "validate":
		e.Validate = new(f.ReadBool(member))
	case "direct":
		e.Direct = f.ReadScalars(member)
	case "idle":
		e.Idle = f.ReadMilliseconds(member, time.Millisecond)
	case "maxInstances":
		e.MaxInstances = f.ReadPositiveInt(member, math.MaxInt32)
	case "enabledTools":
		e.EnabledTools = append([]string{}, f.ReadScalars(member)...)
	case "disabledTools":
		e.DisabledTools = append(e.DisabledTools, f.ReadScalars(member)...)
	case "permissions":
		e.Permissions = append(e.Permissions, f.ReadRuleList(member)...)
	default:
		return false
	}
	return true
}

// SetKey sets key in *table, and allocates the map if it is nil.
func SetKey(table *map[string]string, key, text string) {
	if *table == nil {
		*table = map[string]string{}
	}
	(*table)[key] = text
}

// ReadTimeout reads an object of timeouts, or a number that is the execution timeout, in milliseconds.
func (f *File) ReadTimeout(t *Timeouts, v *document.Value) {
	if v.Kind != document.Object {
		t.Execution = f.ReadMilliseconds(v, time.Millisecond)
		return
	}
	fields := []*int64{&t.Startup, &t.Catalog, &t.Execution}
	for _, member := range f.ReadMembers(v) {
		if i := slices.Index(timeoutKeys, member.Key); i >= 0 {
			*fields[i] = f.ReadMilliseconds(member, time.Millisecond)
		} else {
			f.RejectUnknownKey(member, timeoutKeys)
		}
	}
}

func (f *File) readOAuth(o *OAuth, section *document.Value) {
	if section.Kind != document.Object {
		o.Disabled = section.Text == "false"
		return
	}
	for _, member := range f.ReadMembers(section) {
		switch fuzzy.Fold(member.Key) { // Clients write clientId, client_id and CLIENT_ID.
		case "clientid":
			o.ClientID = f.ReadScalar(member)
		case "clientsecret":
			o.ClientSecret = f.ReadString(member)
		case "scope", "scopes":
			if member.Kind == document.String {
				o.Scopes = strings.Fields(member.Text)
			} else {
				o.Scopes = f.ReadScalars(member)
			}
		case "clientcredentials":
			o.ClientCredentials = f.ReadBool(member)
		case "callbackport":
			o.CallbackPort = f.ReadPositiveInt(member, math.MaxUint16)
		case "redirecturi", "redirecturl", "callbackurl":
			o.RedirectURL = f.ReadString(member)
		case "disabled":
			o.Disabled = f.ReadBool(member)
		default:
			f.RejectMisspelledKey(member, oauthKeys)
			f.Warnf(member, "is not a known key, and is ignored")
		}
	}
}

// IsCodemode reports whether e runs codemode serve, directly or through a shell, env or go run.
// Starting such an entry would recurse without bound.
func (e *Entry) IsCodemode() bool {
	getProgramName := func(word string) string {
		name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(strings.ToLower(strings.Trim(word, `"'`)), `\`, "/")), "@")
		return strings.TrimSuffix(name, ".exe")
	}
	words := strings.Fields(e.Command + " " + strings.Join(e.Args, " "))
	for i, word := range words {
		if name, rest := getProgramName(word), words[i+1:]; name == "codemode" || name == getProgramName(os.Args[0]) {
			if len(words) == 1 || slices.Contains(rest, "serve") && (rest[0] == "serve" || strings.HasPrefix(rest[0], "--config")) {
				return name == "codemode" || len(rest) > 0
			}
		}
	}
	return false
}

func (f *File) readEntryMember(e *Entry, member *document.Value) {
	isRead := false
	if f.ReadClientKey != nil {
		isRead = f.ReadClientKey(e, member)
	}
	if !isRead {
		isRead = f.ReadServerKey(e, member.Key, member)
	}
	if !isRead && !document.IsCommentKey(member.Key) {
		f.RejectMisspelledKey(member, slices.Concat(serverKeys, f.ClientKeys))
		f.Warnf(member, "is not a known key, and is ignored%s", document.FormatSuggestion(member.Key, serverKeys))
	}
}

// ReadServerKey reads member into e as the value of key, and reports whether key is one of codemode's server keys.
func (f *File) ReadServerKey(e *Entry, key string, member *document.Value) bool {
	return f.readConnectionKey(e, key, member) || f.readUsageKey(e, key, member)
}
