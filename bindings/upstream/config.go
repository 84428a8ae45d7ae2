package upstream

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/redact"
)

const (
	defaultStartupTimeout = 30 * time.Second
	defaultCatalogTimeout = 30 * time.Second
	defaultMaxInstances   = 8
	defaultSessionIdle    = 15 * time.Minute
)

// A Config describes how to reach one MCP server: by Command or by URL.
type Config struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string // added to the host's environment
	Dir     string

	URL     string
	SSE     bool // the server speaks only the older SSE transport; otherwise that is the fallback
	Headers map[string]string
	OAuth   OAuth

	// HeadersHelper is a shell command, run in Dir, that prints further headers as a JSON object. It replaces OAuth.
	HeadersHelper string

	// A zero timeout selects the default.
	StartupTimeout   time.Duration
	CatalogTimeout   time.Duration
	ExecutionTimeout time.Duration // by default a call is bounded only by its run

	// Concurrency bounds the calls that one run has in flight to the server. Zero Reads means no bound but
	// limits.callsPerServer, and zero Writes means 1.
	Concurrency catalog.Concurrency

	// Direct names tools that an MCP client also sees beside execute, as <server>_<tool>.
	Direct []string

	// SkipValidation sends inputs without checking them against the schemas of the server.
	SkipValidation bool

	PerSession   bool          // each session gets its own instance
	MaxInstances int           // the maximum number of instances for sessions, or for distinct roots; zero selects the default
	Idle         time.Duration // an unused instance is closed after this; zero means never for a shared server

	// ForCaller, if set, gives each caller its own process or connection, and its own login. It returns the configuration for a caller,
	// given the variables of that caller, and must not block. Of the other fields, a host then uses only Name and Secrets.
	ForCaller func(caller string, variables map[string]string) Config

	Unusable string   // why the server must not be started, such as a variable that is not set
	Secrets  []string // text that must not reach a log, an error, a script or the model
}

// OAuth holds the settings for a login. All are optional.
type OAuth struct {
	Disabled     bool   // never use OAuth for this server
	ClientID     string // a registered client id or the URL of a client metadata document; empty for dynamic registration
	ClientSecret string
	Scopes       []string // replaces the scopes that the server advertises
	CallbackPort int      // loopback port for the redirect; zero selects a free port
	RedirectURL  string   // the complete redirect URL

	// ClientCredentials gets tokens with ClientID and ClientSecret alone, without a login.
	ClientCredentials bool
}

// Private returns the values that must not appear in a shared file such as a recording: secrets and header values. A
// header value that is not a secret is not redacted from live results, where it may be legitimate data.
func (c *Config) Private() []string {
	private := slices.Clone(c.Secrets)
	if c.OAuth.ClientSecret != "" {
		private = append(private, c.OAuth.ClientSecret)
	}
	for name, text := range c.Headers {
		if _, credential := redact.CutScheme(name, text); len(credential) >= redact.MinLength && !isHarmlessHeader(name) {
			private = append(private, credential)
		}
	}
	return private
}

func isHarmlessHeader(name string) bool {
	switch strings.ToLower(name) {
	case "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
		"content-language", "content-type", "mcp-protocol-version", "pragma", "user-agent":
		return true
	}
	return false
}

func (c Config) withDefaults() Config {
	c.StartupTimeout = cmp.Or(c.StartupTimeout, defaultStartupTimeout)
	c.Concurrency.Writes = cmp.Or(c.Concurrency.Writes, 1)
	c.CatalogTimeout = cmp.Or(c.CatalogTimeout, defaultCatalogTimeout)
	c.MaxInstances = cmp.Or(c.MaxInstances, defaultMaxInstances)
	if c.PerSession {
		c.Idle = cmp.Or(c.Idle, defaultSessionIdle)
	}
	return c
}

// buildLoginSettings returns the OAuth settings with tokens stored in dir, or an error if OAuth does not apply.
func (c *Config) buildLoginSettings(dir string) (oauth.Settings, error) {
	switch {
	case c.Unusable != "":
		return oauth.Settings{}, errors.New(c.Unusable)
	case c.Command != "":
		return oauth.Settings{}, errors.New("it is a local command, and only a server with a URL takes a login")
	case c.HeadersHelper != "":
		return oauth.Settings{}, errors.New("it is configured with a headersHelper, which replaces OAuth")
	case c.OAuth.Disabled:
		return oauth.Settings{}, errors.New("OAuth is turned off for it")
	case c.buildHTTPHeader().Get("Authorization") != "":
		return oauth.Settings{}, errors.New("it is configured with an Authorization header, which replaces OAuth")
	}
	return oauth.Settings{Dir: dir, Server: c.Name, URL: c.URL, Header: c.buildHTTPHeader(), Options: oauth.Options(c.OAuth)}, nil
}

func (c *Config) buildHTTPHeader() http.Header {
	header := http.Header{}
	for name, value := range c.Headers {
		header.Set(name, strings.TrimSpace(value))
	}
	return header
}
