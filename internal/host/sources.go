package host

import (
	"cmp"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/upstream"
)

// A sharedSource is one server, API or in-process source. A reload passes it to the next tool set
// if its settings are equal, and the last set that releases it closes it.
type sharedSource struct {
	bindings.Source
	name     string             // empty for Go functions and saved scripts
	settings any                // compared with reflect.DeepEqual; nil if the source is never reused
	redactor *bindings.Redactor // its own scope, or nil
	refCount atomic.Int64
}

func (s *sharedSource) release() {
	remainingCount := s.refCount.Add(-1)
	if remainingCount > 0 {
		return
	}
	s.Close()
	if s.redactor != nil {
		s.redactor.CloseScope()
	}
}

// sourceDirectories are where a source keeps files. An empty one disables those files.
type sourceDirectories struct {
	cache, logins string
	caller        string // who owns them
}

// getCallerDirectories returns directories that no other caller has. Those of the caller "" are the host's own.
func (h *Host) getCallerDirectories(caller string) sourceDirectories {
	return sourceDirectories{
		cache: upstream.JoinCallerDirectory(h.options.CacheDir, caller), logins: upstream.JoinCallerDirectory(h.options.LoginDir, caller), caller: caller,
	}
}

// A sourceBuilder adds the sources of a tool set.
type sourceBuilder struct {
	host     *Host
	set      *toolSet
	previous map[string]*sharedSource // those of the set that it replaces, by name
}

func (b *sourceBuilder) addSource(source *sharedSource) {
	source.refCount.Add(1)
	b.set.sources = append(b.set.sources, source)
}

// addOrReuseSource calls create unless the previous set has a source with the same name and settings.
func (b *sourceBuilder) addOrReuseSource(name string, settings any, secrets []string, create func(*bindings.Redactor) bindings.Source) {
	if source := b.previous[name]; source != nil && reflect.DeepEqual(source.settings, settings) {
		b.set.redactor.Add(secrets)
		b.addSource(source)
		return
	}
	redactor := b.set.redactor.NewScope()
	b.addSource(&sharedSource{Source: create(redactor), name: name, settings: settings, redactor: redactor})
}

func (b *sourceBuilder) addServer(config upstream.Config, directories sourceDirectories) {
	h := b.host
	var formatLoginAdvice func() string
	if directories.caller != "" {
		formatLoginAdvice = func() string { return h.formatLoginAdvice(directories.caller, config.Name) }
	}
	settings := config
	settings.Secrets = nil // they include the callers' tokens, which change independently
	b.addOrReuseSource(config.Name, settings, config.Secrets, func(redactor *bindings.Redactor) bindings.Source {
		return upstream.New([]upstream.Config{config}, upstream.Options{
			Limits: &h.limits, Logger: h.log, Version: h.options.Version, Redactor: redactor, OnChange: b.set.onChange,
			CacheDir: directories.cache, LoginDir: directories.logins, HasSeveralCallers: h.callers.hasSeveral.Load, FormatLoginAdvice: formatLoginAdvice,
		})
	})
}

// apiSettings are what makes two APIs equal.
type apiSettings struct {
	config           openapi.Config
	documentModified time.Time // zero for a URL
}

func (b *sourceBuilder) addAPI(config openapi.Config, directories sourceDirectories) {
	h := b.host
	settings := apiSettings{config: config}
	settings.config.Secrets = nil
	settings.config.Progress = nil
	if info, err := os.Stat(config.Document); err == nil {
		settings.documentModified = info.ModTime()
	}
	b.addOrReuseSource(config.Name, settings, config.Secrets, func(redactor *bindings.Redactor) bindings.Source {
		return openapi.New(config, openapi.Options{
			Limits: &h.limits, Logger: h.log, Version: h.options.Version, Redactor: redactor, OnChange: b.set.onChange, CacheDir: directories.cache,
		})
	})
}

// defaultCallerIdle is the default Idle of a server with caller scope, which is that of session scope.
const defaultCallerIdle = 15 * time.Minute

// resolveCallerServer returns the configuration of a server with caller scope for one caller.
func resolveCallerServer(server upstream.Config, caller string, variables map[string]string) upstream.Config {
	resolved := server.ForCaller(caller, variables)
	resolved.Name = server.Name
	resolved.ForCaller = nil
	resolved.Idle = cmp.Or(resolved.Idle, defaultCallerIdle)
	return resolved
}

// addCallerSources adds the servers and APIs with caller scope, except those whose names the set has already.
func (b *sourceBuilder) addCallerSources(config *toolConfig, caller string) {
	variables := config.callers[caller].Variables
	directories := b.host.getCallerDirectories(caller)
	for _, server := range config.perCaller.Servers {
		if !b.set.options.hasName(server.Name) {
			b.addServer(resolveCallerServer(server, caller, variables), directories)
		}
	}
	for _, api := range config.perCaller.APIs {
		if !b.set.options.hasName(api.Name) {
			resolved := api.ForCaller(caller, variables)
			resolved.Name = api.Name
			resolved.ForCaller = nil
			b.addAPI(resolved, directories)
		}
	}
}
