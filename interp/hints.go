package interp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/interp/internal/source"
	"github.com/codemode/codemode/run"
)

// addHint rewrites goja's unclear messages and sets failure.Hint for the errors that models make most often.
func (r *Runner) addHint(failure *run.Failure) {
	if value, ok := strings.CutPrefix(failure.Message, "Value is not an object: "); ok { // goja also uses this message for new and for calls
		failure.Message = "A function, class or object is needed here, and the value is " + value
		if value == "undefined" && len(r.outcome.Missed) == 0 {
			failure.Message += ". If it is a built-in, scripts do not have it"
		}
	}
	name, isUndefinedName := strings.CutSuffix(failure.Message, " is not defined")
	switch {
	case isUndefinedName && failure.Kind == "ReferenceError":
		if !r.hasValue {
			r.outcome.Missed = findGuessedTool(name, failure.Source) // the host suggests its path
		}
		failure.Hint = r.suggestForUndefinedName(name)
	case failure.Kind == "SyntaxError" && strings.Contains(failure.Message, "[object Object]"):
		failure.Hint = "JSON.parse got an object. A tool's JSON result arrives already parsed."
	case failure.Kind == "SyntaxError" && strings.HasSuffix(failure.Message, " is not valid JSON") && strings.Count(failure.Message, `"`) == 2: // no prefix of the text is JSON
		failure.Hint = "Inspect the text. If a tool returned it, search(path) shows whether an input asks for JSON."
	case failure.Kind == "TypeError" && strings.Contains(failure.Message, "BigInt"):
		failure.Hint = "An integer too large for a double arrives as a BigInt. Use Number(x) to calculate, or String(x) for an id."
	case failure.Kind == "TypeError" && r.pendingCallCount > 0 && !strings.Contains(failure.Message, "await") && len(r.outcome.Missed) == 0:
		failure.Hint = "A tool call was still in flight. Is an await missing?"
	}
}

func (r *Runner) suggestForUndefinedName(name string) string {
	if hint := source.SuggestForPackageName(name); hint != "" {
		return hint
	}
	switch name {
	case "fetch", "XMLHttpRequest", "WebSocket", "axios", "Request", "Response", "FormData":
		return "There is no network. Use tools for external access, and find one with search({query})."
	case "require":
		return source.SuggestForImports(r.job.Code)
	case "process", "fs", "path", "Deno", "Bun", "__dirname", "window", "document":
		return source.ImportHint
	case "Temporal", "dayjs", "moment":
		return "Use Date and Intl.DateTimeFormat, which takes a timeZone."
	case "URLPattern":
		return "Match new URL(...).pathname with a regular expression."
	case "DisposableStack", "AsyncDisposableStack":
		return "Use using, await using, or try and finally."
	case "ReadableStream", "WritableStream", "TransformStream", "TextDecoderStream", "TextEncoderStream":
		return "There are no streams. Work on whole strings and byte arrays, or use a tool."
	case "_", "$", "lodash":
		return "There are no libraries. The language has Object.groupBy, Set methods and iterator helpers."
	case "module", "exports":
		return "Use return for the script's value."
	case "sleep", "delay":
		return "To pause: await new Promise(resolve => setTimeout(resolve, ms))."
	}
	if namespace, tool, isToolName := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__"); isToolName && namespace != "" {
		return "Write tools." + namespace + "." + tool + "."
	}
	if namespaces, err := r.world.Lookup(run.LookupRequest{Op: run.OpNames, Input: []byte("[]")}); err == nil && strings.Contains(string(namespaces), `"`+name+`"`) {
		return "Write tools." + name + "."
	}
	if isForeignToolGlobal(name) {
		return "Call a tool as tools.<namespace>.<tool>(input), and find one with search({query})."
	}
	candidates := append(regexp.MustCompile(`[\pL_$][\pL\d_$]*`).FindAllString(r.job.Code, 5000), "tools", "search", "session", "console")
	if suggestions := fuzzy.Suggest(name, slices.DeleteFunc(candidates, func(word string) bool { return word == name }), 1); len(suggestions) > 0 {
		return "Did you mean " + suggestions[0] + "?"
	}
	return "It is not a global here, and a variable of an earlier run is available only if session.set stored it."
}

// isForeignToolGlobal reports whether name is how other code modes and agent frameworks expose tools.
func isForeignToolGlobal(name string) bool {
	switch fuzzy.Fold(name) {
	case "functions", "codemode", "mcp", "mcps", "mcptools", "mcpclient", "mcpservers", "servers", "api", "apis", "defaultapi", "client",
		"tool", "toolbox", "calltool", "callmcptool", "usemcptool", "invoketool", "executetool", "runtool":
		return true
	}
	return strings.HasPrefix(name, "external_") || strings.HasPrefix(name, "mcp_")
}

// findGuessedTool returns, in the form of Outcome.Missed, the tool that line addresses through an undefined global, or nil.
// It reads global.a.b, global["a"]["b"] and global("a", "b"), each with one or two names.
func findGuessedTool(global, line string) [][2]string {
	if !isForeignToolGlobal(global) {
		return nil
	}
	const segment = `(?:\s*\??\.\s*([\w$]+)|\s*[\[(,]\s*["'\x60]([\w$.-]+)["'\x60]\]?)?`
	var names []string
	if match := regexp.MustCompile(`\b` + regexp.QuoteMeta(global) + `\b(?:\.(?:call_?[tT]ool|call|invoke|tools)\b)?` + segment + segment).FindStringSubmatch(line); match != nil {
		names = strings.FieldsFunc(strings.Join(match[1:], "."), func(c rune) bool { return c == '.' })
	}
	if strings.HasPrefix(global, "external_") || strings.HasPrefix(global, "mcp_") {
		names = []string{strings.TrimPrefix(global, "external_")}
	}
	if len(names) == 0 {
		return nil
	}
	var guess [2]string
	copy(guess[:], names)
	return [][2]string{guess}
}
