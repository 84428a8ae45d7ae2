package clients

import (
	"regexp"
	"strings"
	"sync"

	"github.com/codemode/codemode/internal/config"
)

var compileBareVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$+[A-Za-z_]\w*`) })

// replaceBareVariables replaces each $NAME with format(NAME). It skips $$NAME, which is a shell's syntax.
func replaceBareVariables(text string, format func(name string) string) string {
	return compileBareVariable().ReplaceAllStringFunc(text, func(variable string) string {
		if strings.HasPrefix(variable, "$$") {
			return variable
		}
		return format(variable[1:])
	})
}

// translateBareVariables rewrites $NAME. An unset variable stays as written, for a shell that the entry runs.
func translateBareVariables(text string) string {
	return replaceBareVariables(text, func(name string) string { return "${" + name + ":-$" + name + "}" })
}

// translateCredentialVariables rewrites $NAME in env and headers. An unset variable is an error, so that no server
// receives a variable's name as its credential.
func translateCredentialVariables(e *config.Entry) {
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for key, text := range table {
			table[key] = replaceBareVariables(text, func(name string) string { return "${" + name + "}" })
		}
	}
}

// translateShellVariables is the adjustEntry of clients that expand $NAME as well as ${NAME}.
func translateShellVariables(_ *file, e *config.Entry) {
	translateCredentialVariables(e)
	e.RewriteStrings(translateBareVariables)
}

// escapeVariables is the translateVariables of clients that expand nothing.
func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// escapeVariablesExcept returns the translateVariables of a client that expands only references that start with prefixes.
func escapeVariablesExcept(prefixes ...string) func(string) string {
	return func(text string) string {
		text = escapeVariables(text)
		for _, prefix := range prefixes {
			text = strings.ReplaceAll(text, "$"+prefix, prefix)
		}
		return text
	}
}

func formatEnvReference(name string) string { return "${env:" + name + "}" }

// formatOptionalReference has an empty fallback, because the client would pass an unset variable as written.
func formatOptionalReference(name string) string { return "${" + name + ":-}" }
