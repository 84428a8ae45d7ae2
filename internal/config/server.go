package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/config/secrets"
)

// expandServer expands the variables of e and collects its secrets. caller is nil unless e has caller scope.
func (f *File) expandServer(e *Entry, caller *callerContext) upstream.Config {
	x := expander{file: f, caller: caller}
	s := upstream.Config{
		Name:             e.Name,
		StartupTimeout:   convertMilliseconds(e.Timeout.Startup),
		CatalogTimeout:   convertMilliseconds(e.Timeout.Catalog),
		ExecutionTimeout: convertMilliseconds(e.Timeout.Execution),
		Concurrency:      catalog.Concurrency(e.Concurrency),
		SkipValidation:   e.Validate != nil && !*e.Validate,
		Direct:           e.Direct,
		PerSession:       e.Scope == "session",
		MaxInstances:     e.MaxInstances,
		Idle:             convertMilliseconds(e.Idle),
	}
	switch {
	case e.Type != "" && e.Type != "sse":
		x.recordFailure("codemode does not support the transport " + e.Type)
	case e.Sandboxed:
		x.recordFailure(`VS Code's sandbox is not supported. Remove "sandboxEnabled" to run the server without a sandbox`)
	}
	if e.Command != "" {
		x.expandLocal(&s, e)
		if f.inheritedSecrets == nil {
			f.inheritedSecrets = secrets.FindInherited()
		}
		x.secrets.Add(f.inheritedSecrets...)
	} else {
		x.expandRemote(&s, e)
	}
	s.Secrets = x.secrets.ListSecrets(s)
	if x.failure != "" {
		s.Unusable = x.failure + " (" + f.FormatPosition(e.Source) + ")"
	}
	return s
}

func (x *expander) expandLocal(s *upstream.Config, e *Entry) {
	s.Command = ExpandHome(x.expand(e.Command))
	s.Dir = cmp.Or(joinPath(x.file.getBaseDirectory(e), x.expand(e.Cwd)), e.Project)
	if path := joinPath(x.file.getBaseDirectory(e), x.expand(e.EnvFile)); path != "" {
		data, err := document.ReadFile(path)
		if err != nil {
			x.recordFailure(err.Error())
		}
		s.Env = parseEnvFile(string(data))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		SetKey(&s.Env, name, x.expand(e.Env[name]))
	}
	for name, text := range s.Env {
		x.secrets.Inspect(name, text)
	}
	x.passed = s.Env
	for _, arg := range e.Args {
		s.Args = append(s.Args, x.expand(arg))
	}
	x.secrets.InspectArguments(s.Args)
}

func (x *expander) expandRemote(s *upstream.Config, e *Entry) {
	s.URL = x.expand(e.URL)
	s.SSE = e.Type == "sse"
	if address, err := url.Parse(s.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		x.recordFailure("url must be a URL that starts with http:// or https://")
	}
	x.secrets.Inspect("endpoint", s.URL)
	s.Headers = x.expandHeaders(e.Headers)
	if e.HeadersHelper != "" { // the shell expands its variables, so that their values stay text
		s.HeadersHelper = e.HeadersHelper
		s.Dir = x.file.getBaseDirectory(e)
	}
	s.OAuth = upstream.OAuth(e.OAuth)
	for _, text := range []*string{&s.OAuth.ClientID, &s.OAuth.ClientSecret, &s.OAuth.RedirectURL} {
		*text = x.expand(*text)
	}
	s.OAuth.Scopes = nil
	for _, scope := range e.OAuth.Scopes {
		s.OAuth.Scopes = append(s.OAuth.Scopes, strings.Fields(x.expand(scope))...)
	}
	x.secrets.Inspect("secret", s.OAuth.ClientSecret)
}

func (x *expander) expandHeaders(headers map[string]string) (expanded map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		text := strings.TrimSpace(x.expand(headers[name]))
		if strings.ContainsAny(text, "\r\n") {
			x.recordFailure("the header " + name + " contains a line break")
		}
		SetKey(&expanded, name, text)
		x.secrets.InspectHeader(name, text)
	}
	return expanded
}

func convertMilliseconds(milliseconds int64) time.Duration {
	return time.Duration(milliseconds) * time.Millisecond
}
