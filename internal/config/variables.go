package config

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/config/secrets"
)

// A reference is a variable in a text: ${NAME}, ${SOURCE:NAME} or {SOURCE:NAME}.
// The first two may end in :-FALLBACK, which counts only for an environment variable.
type reference struct {
	literal     string
	source      string // env, secret, caller, file, input, one that only VS Code knows, or "" for a name such as workspaceFolder
	name        string
	fallback    string
	hasFallback bool
}

// replaceReferences replaces each reference in text, without rescanning replacements. It rewrites $${ as escape.
func replaceReferences(text, escape string, replace func(reference) string) string {
	var out strings.Builder
	for {
		open := strings.IndexByte(text, '{')
		if open < 0 {
			return out.String() + text
		}
		start := len(strings.TrimSuffix(text[:open], "$"))
		if strings.HasSuffix(text[:open], "$$") {
			out.WriteString(text[:open-2] + escape)
			text = text[open+1:]
		} else if r, ok := parseReference(text[start:]); ok {
			out.WriteString(text[:start] + replace(r))
			text = text[start+len(r.literal):]
		} else {
			out.WriteString(text[:open+1])
			text = text[open+1:]
		}
	}
}

// maxReference bounds the search for a closing brace, and so the nesting of fallbacks.
const maxReference = 1024

// parseReference parses the reference at the start of text. ok is false for other syntax, such as ${1} or JSON.
func parseReference(text string) (r reference, ok bool) {
	depth := 0
	for i := 0; i < min(len(text), maxReference) && r.literal == ""; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				r.literal = text[:i+1]
			}
		}
	}
	if r.literal == "" {
		return r, false
	}
	body, hasDollar := strings.CutPrefix(r.literal, "$")
	body = body[1 : len(body)-1]
	if hasDollar {
		body, r.fallback, r.hasFallback = strings.Cut(body, ":-")
	}
	var hasSource bool
	r.source, r.name, hasSource = strings.Cut(body, ":")
	if !hasSource {
		r.source = "env"
		r.name = body
		if _, isPredefined := lookUpPredefined(body, ""); isPredefined {
			r.source = ""
		}
		return r, hasDollar && (IsVariableName(body) || r.source == "")
	}
	switch r.source {
	case "env", "file":
		return r, r.name != ""
	case "secret", "caller":
		return r, hasDollar && IsVariableName(r.name)
	case "input", "config", "command", "workspaceFolder":
		return r, hasDollar
	}
	return r, false
}

// IsVariableName reports whether name is a valid environment variable name.
func IsVariableName(name string) bool {
	return name != "" && !isDigit(rune(name[0])) && !strings.ContainsFunc(name, func(r rune) bool { return !isLetter(r) && !isDigit(r) && r != '_' })
}

// lookUpPredefined returns the value of a variable that VS Code and Cursor define.
func lookUpPredefined(name, workspace string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(workspace), true
	case "userHome":
		return ExpandHome("~"), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	return "", false
}

// FormatInputVariable returns the environment variable that supplies ${input:id}, because codemode cannot prompt.
func FormatInputVariable(id string) string {
	return "CODEMODE_INPUT_" + strings.Map(func(r rune) rune {
		if isLetter(r) || isDigit(r) {
			return r
		}
		return '_'
	}, strings.ToUpper(id))
}

// convertInputReference converts ${input:ID} to a reference to its environment variable.
func (f *File) convertInputReference(input reference) reference {
	r := reference{source: "env", name: FormatInputVariable(input.name)}
	body := r.name
	definition := f.Inputs[input.name]
	if definition.IsSecret {
		r.source = "secret"
		body = "secret:" + body
	}
	if definition.HasDefault {
		r.fallback = definition.Default
		r.hasFallback = true
		body += ":-" + definition.Default
	}
	r.literal = "${" + body + "}"
	return r
}

// An expander replaces the variables of one server or setting.
type expander struct {
	file        *File
	passed      map[string]string // the server's own env, which the server may expand itself
	caller      *callerContext    // nil unless the entry has caller scope
	environment []string          // the names of the environment variables that were read
	failure     string            // the first expansion error
	secrets     secrets.Collector
}

func (x *expander) expand(text string) string {
	return replaceReferences(text, "${", x.resolveReference)
}

func (x *expander) recordFailure(failure string) string {
	x.failure = cmp.Or(x.failure, failure)
	return ""
}

func (x *expander) resolveReference(r reference) string {
	switch r.source {
	case "":
		text, _ := lookUpPredefined(r.name, x.file.getWorkspace())
		return text
	case "file":
		data, err := document.ReadFile(joinPath(filepath.Dir(x.file.Path), r.name))
		text := strings.TrimSpace(string(data))
		if err != nil {
			return x.recordFailure(err.Error())
		} else if text == "" {
			return x.recordFailure("the file " + r.name + " is empty")
		}
		x.secrets.Inspect("secret", text)
		return text
	case "input":
		return x.resolveReference(x.file.convertInputReference(r))
	case "secret":
		text := x.lookUpEnvironment(r)
		x.secrets.Inspect("password", text)
		return text
	case "caller":
		return x.lookUpCallerVariable(r.name)
	case "env":
		return x.lookUpEnvironment(r)
	}
	return x.recordFailure("only VS Code can expand ${" + r.source + ":" + r.name + "}")
}

func (x *expander) lookUpEnvironment(r reference) string {
	x.environment = append(x.environment, r.name)
	text, isSet := lookUpEnvironmentVariable(r.name)
	_, isPassed := x.passed[r.name]
	switch {
	case text != "":
	case r.hasFallback:
		text = x.expand(r.fallback)
	case isPassed: // mcp-remote and shells take "${NAME}" in an argument, to keep the value out of the list of processes.
		return r.literal
	case isSet:
		return x.recordFailure("the environment variable " + r.name + " is empty")
	default:
		return x.recordFailure("the environment variable " + r.name + " is not set")
	}
	x.secrets.Inspect(r.name, text)
	return text
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' }
