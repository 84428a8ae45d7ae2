package openapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/limits"
)

const defaultStartupTimeout = time.Minute

// A Config describes one REST API.
type Config struct {
	Name     string // the namespace of its tools
	Document string // the path or the http(s) URL of its Swagger 2.0 or OpenAPI 3 document, in JSON or YAML

	// BaseURL replaces the document's servers and base path. It is required if Document is a URL
	// and names a server on another origin.
	BaseURL string

	Headers     map[string]string     // sent with every call
	Credentials map[string]Credential // by the name of a security scheme of the document

	// EnabledTools and DisabledTools select operations by name or tag, in which * matches any text.
	// A nil EnabledTools enables all.
	EnabledTools, DisabledTools []string

	StartupTimeout   time.Duration // for downloading the document; zero selects one minute
	ExecutionTimeout time.Duration // by default a call is bounded only by its run

	// Concurrency bounds the calls that one run has in flight to the API. With zero Writes, the writes to
	// one path go one at a time, and those to different paths overlap.
	Concurrency catalog.Concurrency

	SkipValidation bool // sends an input that breaks its schema, for a document that is wrong

	// Progress, if set, receives a line of text at each slow step of loading the document.
	Progress func(text string)

	// ForCaller, if set, gives each caller its own credentials. It returns the configuration for a caller,
	// given the variables of that caller, and must not block. Of the other fields, a host then uses only Name and Secrets.
	ForCaller func(caller string, variables map[string]string) Config

	Unusable string   // why the API must not be used, such as a variable that is not set
	Secrets  []string // further text that must not reach a log, an error, a script or the model
}

// A Credential satisfies one security scheme.
type Credential struct {
	Token string // an API key, or a bearer token

	Username, Password string // for basic authentication

	// These are for the client credentials flow of OAuth 2. TokenURL replaces that of the document.
	ClientID, ClientSecret, TokenURL string
	Scopes                           []string
}

// Options are the settings that a Source gets from its host.
type Options struct {
	Limits   *limits.Limits     // nil selects the defaults
	Logger   *slog.Logger       // may be nil
	Redactor *bindings.Redactor // receives the credentials; may be nil
	Version  string             // of the program, for the User-Agent header
	CacheDir string             // keeps converted documents between starts; may be empty
	Fresh    bool               // converts the document even if the cache has it
	OnChange func()             // called after the tools have changed; may be nil
}

func (o Options) withDefaults() Options {
	filled := cmp.Or(o.Limits, &limits.Limits{}).OrDefault()
	o.Limits = &filled
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Redactor = cmp.Or(o.Redactor, bindings.NewRedactor(nil))
	if o.OnChange == nil {
		o.OnChange = func() {}
	}
	return o
}

// Private returns the values that must not appear in a shared file such as a recording: secrets and header values.
func (c *Config) Private() []string {
	return (&upstream.Config{Secrets: c.listSecrets(), Headers: c.Headers}).Private()
}

// listSecrets returns the values that are masked in results.
func (c *Config) listSecrets() []string {
	var found []string
	for _, credential := range c.Credentials {
		_, token := redact.CutScheme("", credential.Token)
		found = append(found, token, redact.EncodePassword(credential.Password), redact.EncodePassword(credential.ClientSecret))
		if credential.Username != "" {
			found = append(found, credential.encodeBasic())
		}
		if credential.Password == "" { // some APIs take the key as the user name
			found = append(found, redact.EncodePassword(credential.Username))
		}
	}
	for name, value := range c.Headers {
		if scheme, credential := redact.CutScheme(name, value); scheme != "" {
			found = append(found, credential)
		}
	}
	return slices.Concat(c.Secrets, redact.FilterSecrets(found))
}

func (c *Credential) encodeBasic() string {
	return base64.StdEncoding.EncodeToString([]byte(c.Username + ":" + c.Password))
}

// computeCacheKey hashes every setting that can affect the converted document. A server may
// respond to each credential with another document, so the header values count too.
func (c *Config) computeCacheKey(location, version string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "openapi %d %q %q %q %q %q", spec.FormatVersion, version, location, c.BaseURL, c.Headers, slices.Sorted(maps.Keys(c.Credentials)))
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
