package config

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/limits"
)

// The keys of codemode's own file, as config.schema.json lists them.
var (
	topLevelKeys = []string{"mcpServers", "openapi", "catalog", "limits", "permissions", "permission", "callers", "scripts", "history", "audit", "http", "$schema"}
	catalogKeys  = []string{"budget", "pin"}
	httpKeys     = []string{"tokens", "oidc", "allowedHosts", "allowedOrigins"}
)

// ReadSettings reads the top-level keys other than servers and rules, and warns about rules that match no server.
// Call it after AddEntries. It skips ignoredKeys, and also rejects misspellings of suggestedKeys.
func (f *File) ReadSettings(ignoredKeys, suggestedKeys []string) {
	c := &f.settings
	isOwn := f.Path == DefaultPath() || f.Root.Get("catalog") != nil || f.Root.Get("limits") != nil || f.Root.Get("http") != nil || f.Root.Get("openapi") != nil
	seen := map[string]bool{}
	for _, member := range f.Root.Children {
		if seen[member.Key] && slices.Contains(topLevelKeys, member.Key) {
			f.Errorf(member, "is a duplicate key. Merge the two values")
		}
		seen[member.Key] = true
	}
	for _, member := range f.ReadMembers(f.Root) {
		switch member.Key {
		case "catalog":
			f.readCatalog(c, member)
		case "openapi":
			f.readAPIs(member)
		case "limits":
			f.readLimits(&c.Limits, member)
		case "http":
			f.readHTTP(&c.HTTP, member)
		case "callers":
			f.readCallers(c, member)
		case "scripts":
			c.Scripts = f.readPath(member)
		case "audit":
			c.Audit = f.readPath(member)
		case "history":
			c.History = f.readPath(member)
		case "mcpServers", "permissions", "permission", "$schema":
		default:
			if slices.Contains(ignoredKeys, member.Key) {
				continue
			}
			if slices.Contains(catalogKeys, member.Key) {
				f.Errorf(member, `belongs under "catalog"`)
			}
			f.RejectMisspelledKey(member, slices.Concat(suggestedKeys, topLevelKeys))
			if isOwn && !document.IsCommentKey(member.Key) {
				f.Warnf(member, "is not a known key, and is ignored%s", document.FormatSuggestion(member.Key, topLevelKeys))
			}
		}
	}
	f.warnUnmatchedRules()
}

func (f *File) readCatalog(c *Config, section *document.Value) {
	for _, member := range f.ReadMembers(section) {
		switch member.Key {
		case "budget":
			c.Budget = f.ReadPositiveInt(member, math.MaxInt32)
			if err := catalog.CheckBudget(c.Budget); err != nil && f.Err == nil {
				f.Err = fmt.Errorf("%s: %w", f.FormatPosition(member), err)
			}
		case "pin":
			c.Pin = f.ReadScalars(member)
		default:
			f.RejectUnknownKey(member, catalogKeys)
		}
	}
}

func (f *File) readLimits(l *limits.Limits, section *document.Value) {
	fields := l.Fields()
	var keys []string
	for _, field := range fields {
		keys = append(keys, field.Key)
	}
	for _, member := range f.ReadMembers(section) {
		switch i := slices.Index(keys, member.Key); {
		case i < 0:
			f.RejectUnknownKey(member, keys)
		case fields[i].Time != nil:
			*fields[i].Time = convertMilliseconds(f.ReadMilliseconds(member, time.Millisecond))
		case fields[i].Count != nil:
			*fields[i].Count = f.ReadPositiveInt(member, math.MaxInt32)
		default:
			var err error
			*fields[i].Size, err = limits.ParseSize(member.Text)
			if err != nil {
				f.Errorf(member, `must be a number of bytes, or a size such as "50KB" or "256MiB"`)
			}
		}
	}
}

func (f *File) readHTTP(h *HTTP, section *document.Value) {
	for _, member := range f.ReadMembers(section) {
		switch member.Key {
		case "tokens":
			f.readTokens(h, member)
		case "oidc":
			f.readOIDC(h, member)
		case "allowedHosts":
			h.AllowedHosts = f.ReadScalars(member)
		case "allowedOrigins":
			h.AllowedOrigins = f.ReadScalars(member)
		default:
			f.RejectUnknownKey(member, httpKeys)
		}
	}
}

// readTokens skips a caller whose variable is unset, so that commands other than serve still run.
func (f *File) readTokens(h *HTTP, section *document.Value) {
	h.Tokens = map[string]string{}
	for _, member := range f.ReadMembers(section) {
		h.CallerCount++
		x := expander{file: f}
		switch token := strings.TrimSpace(x.expand(f.ReadString(member))); {
		case x.failure != "":
			f.Warnf(member, "is ignored: %s", x.failure)
		case token == "":
			f.Errorf(member, "is empty")
		case slices.Contains(slices.Collect(maps.Values(h.Tokens)), token):
			f.Errorf(member, "duplicates another caller's token. Tokens must be unique")
		default:
			h.Tokens[member.Key] = token
			f.settings.tokenEnvironment = append(f.settings.tokenEnvironment, x.environment...)
		}
	}
}

func (f *File) readPath(member *document.Value) string {
	x := expander{file: f}
	path := x.expand(f.ReadString(member))
	if x.failure != "" {
		f.Errorf(member, "cannot be used: %s", x.failure)
	}
	return joinPath(filepath.Dir(f.Path), path)
}
