package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/upstream"
)

// callerScope is the value of "scope" that gives each caller its own connection or process.
const callerScope = "caller"

// A callerContext is the caller for whom an entry with caller scope is expanded.
type callerContext struct {
	name      string
	variables map[string]string
}

// resolveServer returns the server of e. One with caller scope is expanded for the caller "", and has ForCaller.
func (f *File) resolveServer(e *Entry) upstream.Config {
	if e.Scope != callerScope {
		return f.expandServer(e, nil)
	}
	forCaller := func(caller string, variables map[string]string) upstream.Config {
		return f.expandServer(e, &callerContext{name: caller, variables: variables})
	}
	server := forCaller("", f.settings.Callers[""].Variables)
	server.ForCaller = forCaller
	return server
}

// resolveAPI is like resolveServer.
func (f *File) resolveAPI(e *apiEntry) openapi.Config {
	if e.Scope != callerScope {
		return f.expandAPI(e, nil)
	}
	forCaller := func(caller string, variables map[string]string) openapi.Config {
		return f.expandAPI(e, &callerContext{name: caller, variables: variables})
	}
	api := forCaller("", f.settings.Callers[""].Variables)
	api.ForCaller = forCaller
	return api
}

// lookUpCallerVariable has no fallback, so that a caller without a credential never gets another one.
func (x *expander) lookUpCallerVariable(name string) string {
	if x.caller == nil {
		return x.recordFailure("${caller:" + name + `} is only for a server or an API with "scope": "caller"`)
	}
	text := x.caller.variables[name]
	if text == "" {
		return x.recordFailure(fmt.Sprintf(`the caller %q has no variable %s under "callers"`, x.caller.name, name))
	}
	x.secrets.Inspect(name, text)
	return text
}

// hiddenEnvironment holds the values that HideCallerEnvironment has removed from the environment, by name.
var hiddenEnvironment sync.Map

// lookUpEnvironmentVariable is os.LookupEnv, but it also finds a hidden variable.
func lookUpEnvironmentVariable(name string) (value string, isSet bool) {
	value, isSet = os.LookupEnv(name)
	if hidden, isHidden := hiddenEnvironment.Load(name); isHidden && !isSet {
		return hidden.(string), true
	}
	return value, isSet
}

// systemVariables belong to no caller, even if a caller's variable refers to one.
var systemVariables = []string{
	"HOME", "PATH", "PWD", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TMP", "TEMP", "LANG", "TZ", "HOSTNAME",
	"USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "HOMEDRIVE", "HOMEPATH", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT",
}

// HideCallerEnvironment removes from this process's environment the variables that supply a caller's variables or,
// with several callers, a token, so that no child process inherits them. A configuration can still refer to them.
func (c *Config) HideCallerEnvironment() {
	names := c.callerEnvironment
	if c.HTTP.CallerCount > 1 {
		names = slices.Concat(names, c.tokenEnvironment)
	}
	for _, name := range names {
		value, isSet := os.LookupEnv(name)
		if isSet && !slices.Contains(systemVariables, strings.ToUpper(name)) && !strings.HasPrefix(name, "XDG_") {
			hiddenEnvironment.Store(name, value)
			_ = os.Unsetenv(name) // it cannot fail for a variable that is set
		}
	}
}
