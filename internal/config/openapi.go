package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config/document"
)

var (
	// sharedAPIKeys mean the same for an API as for an MCP server.
	sharedAPIKeys  = []string{"headers", "timeout", "concurrency", "validate", "scope", "enabledTools", "disabledTools", "permissions", "enabled", "disabled"}
	apiKeys        = slices.Concat([]string{"document", "baseUrl", "credentials"}, sharedAPIKeys)
	credentialKeys = []string{"token", "username", "password", "clientId", "clientSecret", "tokenUrl", "scopes"}
)

// An apiEntry is a member of "openapi", with its variables unexpanded.
type apiEntry struct {
	Entry
	document, baseURL string
	credentials       map[string]openapi.Credential
}

func (f *File) readAPIs(section *document.Value) {
	for _, source := range f.ReadMembers(section) {
		if source.Kind == document.String && document.IsCommentKey(source.Key) {
			continue
		}
		if strings.TrimSpace(source.Key) == "" || slices.Contains(f.listSourceNames(), source.Key) {
			f.Errorf(source, "needs a name that no other server or API has")
		}
		e := &apiEntry{Entry: Entry{Name: source.Key, Source: source, Project: f.Project}}
		for _, member := range f.ReadMembers(source) {
			f.readAPIMember(e, member)
		}
		if e.document == "" && !e.Disabled {
			f.Errorf(source, `needs a "document": the path or the URL of an OpenAPI document`)
		}
		f.apis = append(f.apis, e)
	}
}

func (f *File) readAPIMember(e *apiEntry, member *document.Value) {
	switch {
	case member.Key == "document":
		e.document = strings.TrimSpace(f.ReadString(member))
	case member.Key == "baseUrl":
		e.baseURL = strings.TrimSpace(f.ReadString(member))
	case member.Key == "credentials":
		e.credentials = map[string]openapi.Credential{}
		for _, scheme := range f.ReadMembers(member) {
			e.credentials[scheme.Key] = f.readCredential(scheme)
		}
	case member.Key == "scope" && member.Text != "shared" && member.Text != callerScope:
		f.Errorf(member, `must be "shared" or "caller"`)
	case slices.Contains(sharedAPIKeys, member.Key):
		f.ReadServerKey(&e.Entry, member.Key, member)
	default:
		f.RejectUnknownKey(member, apiKeys)
	}
}

// readCredential reads an object, or a string that is the token.
func (f *File) readCredential(source *document.Value) (c openapi.Credential) {
	if source.Kind != document.Object {
		return openapi.Credential{Token: f.ReadScalar(source)}
	}
	fields := listCredentialFields(&c)
	for _, member := range f.ReadMembers(source) {
		switch index := slices.Index(credentialKeys, member.Key); {
		case index < 0:
			f.RejectUnknownKey(member, credentialKeys)
		case member.Key == "scopes":
			c.Scopes = f.ReadScalars(member)
		default:
			*fields[index] = f.ReadScalar(member)
		}
	}
	return c
}

// listCredentialFields returns the strings of c in the order of credentialKeys.
func listCredentialFields(c *openapi.Credential) []*string {
	return []*string{&c.Token, &c.Username, &c.Password, &c.ClientID, &c.ClientSecret, &c.TokenURL}
}

// listSourceNames returns the names of the servers and the APIs.
func (f *File) listSourceNames() []string {
	names := f.ListServerNames()
	for _, e := range f.apis {
		names = append(names, e.Name)
	}
	return names
}

// resolveAPIs adds the enabled APIs and their rules to c, and returns the secrets of the disabled ones.
func (f *File) resolveAPIs(c *Config) (unownedSecrets []string) {
	for _, e := range f.apis {
		api := f.resolveAPI(e)
		if e.Disabled {
			unownedSecrets = append(unownedSecrets, api.Secrets...)
			c.skippedSecrets = append(c.skippedSecrets, api.Private()...)
			continue
		}
		c.APIs = append(c.APIs, api)
		c.positions[e.Name] = f.FormatPosition(e.Source)
		c.Permissions = append(c.Permissions, e.buildRules()...)
	}
	return unownedSecrets
}

// expandAPI expands the variables of e and collects its secrets. caller is nil unless e has caller scope.
func (f *File) expandAPI(e *apiEntry, caller *callerContext) openapi.Config {
	x := expander{file: f, caller: caller}
	api := openapi.Config{
		Name: e.Name, Document: x.expand(e.document), BaseURL: x.expand(e.baseURL), Headers: x.expandHeaders(e.Headers),
		EnabledTools: e.EnabledTools, DisabledTools: e.DisabledTools, SkipValidation: e.Validate != nil && !*e.Validate,
		StartupTimeout:   convertMilliseconds(cmp.Or(e.Timeout.Startup, e.Timeout.Catalog)),
		ExecutionTimeout: convertMilliseconds(e.Timeout.Execution),
		Credentials:      map[string]openapi.Credential{},
	}
	api.Concurrency.Reads = e.Concurrency.Reads
	api.Concurrency.Writes = e.Concurrency.Writes
	if openapi.IsURL(api.Document) {
		x.secrets.Inspect("endpoint", api.Document)
	} else {
		api.Document = joinPath(f.getBaseDirectory(&e.Entry), api.Document)
	}
	x.secrets.Inspect("endpoint", api.BaseURL)
	for scheme, credential := range e.credentials {
		for _, field := range listCredentialFields(&credential) {
			*field = x.expand(*field)
		}
		x.secrets.Inspect("secret", cmp.Or(credential.Token, credential.ClientSecret))
		x.secrets.Inspect("password", credential.Password)
		api.Credentials[scheme] = credential
	}
	api.Secrets = x.secrets.ListSecrets(upstream.Config{Name: e.Name, URL: api.BaseURL})
	if x.failure != "" {
		api.Unusable = x.failure + " (" + f.FormatPosition(e.Source) + ")"
	}
	return api
}

// ListNames returns the names of the servers, followed by those of the APIs.
func (c *Config) ListNames() (names []string) {
	for _, server := range c.Servers {
		names = append(names, server.Name)
	}
	for _, api := range c.APIs {
		names = append(names, api.Name)
	}
	return names
}
