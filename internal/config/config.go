// Package config defines codemode's configuration format and resolves a parsed file into a Config.
//
// Subpackage clients translates other clients' formats into a File; it imports config, never the reverse.
// Subpackage document parses JSON and TOML, and subpackage secrets detects credentials.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/server/httpauth"
	"github.com/codemode/codemode/limits"
)

// A Config is a configuration file with its variables expanded. A zero field means its default.
type Config struct {
	Path        string            // absolute
	Servers     []upstream.Config // in file order, without disabled entries and codemode itself
	APIs        []openapi.Config  // in file order, without disabled entries
	Budget      int
	Pin         []string
	Limits      limits.Limits
	Permissions []policy.Rule
	Callers     policy.Callers
	Scripts     string // absolute directory of saved scripts
	History     string // absolute directory of the run history
	Audit       string // absolute path of the audit log
	HTTP        HTTP
	Warnings    []string

	positions         map[string]string
	filters           []policy.Rule // the rules generated from enabledTools and disabledTools
	callerSecrets     []string      // the secrets among the callers' variables
	callerEnvironment []string      // the environment variables that those refer to
	tokenEnvironment  []string      // the environment variables that HTTP.Tokens refer to
	skippedSecrets    []string      // the private values of the entries that are not in Servers
}

// HTTP holds the settings of serve --http.
type HTTP struct {
	Tokens         map[string]string // by the caller's name
	CallerCount    int               // includes callers whose token variable is unset
	OIDC           *httpauth.OIDC    // may be nil
	AllowedHosts   []string
	AllowedOrigins []string
}

// Secrets returns the values to redact from recordings: the secrets and headers of all entries, and the callers' tokens.
func (c *Config) Secrets() []string {
	secrets := slices.AppendSeq(slices.Concat(c.skippedSecrets, c.callerSecrets), maps.Values(c.HTTP.Tokens))
	for _, server := range c.Servers {
		secrets = append(secrets, server.Private()...)
	}
	for _, api := range c.APIs {
		secrets = append(secrets, api.Private()...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// ExcludeServers removes the servers with the given names. Their secrets stay secrets.
func (c *Config) ExcludeServers(names []string) {
	isExcluded := func(server upstream.Config) bool { return slices.Contains(names, server.Name) }
	var secrets []string
	for _, server := range c.Servers {
		if isExcluded(server) {
			secrets = append(secrets, server.Secrets...)
			c.skippedSecrets = append(c.skippedSecrets, server.Private()...)
		}
	}
	c.Servers = slices.DeleteFunc(c.Servers, isExcluded)
	for i := range c.Servers {
		c.Servers[i].Secrets = append(c.Servers[i].Secrets, secrets...)
	}
}

// GetServerPosition returns the position of the server's entry as FILE:LINE.
func (c *Config) GetServerPosition(server string) string { return c.positions[server] }

// ErrNotFound is wrapped by the error of Load if no path was given and the default file does not exist.
var ErrNotFound = errors.New("no configuration file")

// ReadFile returns the absolute path and the content of the configuration file that ResolvePath selects.
func ReadFile(path string) (absolutePath string, data []byte, err error) {
	path, isDefault, err := ResolvePath(path)
	if err != nil {
		return "", nil, err
	}
	data, err = document.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && isDefault {
		return "", nil, fmt.Errorf("%w at %s. Create one from your MCP clients' files with `codemode setup` or "+
			"`codemode import FILE`, or pass --config. `codemode demo` needs no configuration", ErrNotFound, path)
	}
	return path, data, err
}

// Load reads a configuration file in codemode's format only. Commands call clients.Load, which accepts every format.
func Load(path string) (*Config, error) {
	path, data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseConfig(path, data)
}

func parseConfig(path string, data []byte) (*Config, error) {
	parsed, err := document.ParseJSON(path, data)
	if err != nil {
		return nil, err
	}
	f := &File{Document: parsed, BaseDirectory: filepath.Dir(path)}
	f.AddEntries(f.ReadMembers(f.Root.Get("mcpServers")))
	f.WarnIfNoServers()
	f.ReadRules()
	f.ReadSettings(nil, nil)
	return f.Resolve()
}
