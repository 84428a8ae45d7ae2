package source

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// maxModuleStatements limits a script's imports and exports. esbuild stops at the first, so each costs a full pass.
const maxModuleStatements = 200

// listUnsupportedFeatures returns the syntax features that goja lacks and esbuild can lower.
func listUnsupportedFeatures() map[string]bool {
	return map[string]bool{
		"async-generator":      false,
		"decorators":           false,
		"using":                false,
		"regexp-match-indices": false,
		"regexp-set-notation":  false,
	}
}

func (b *editBuffer) runEsbuild(sourceMap api.SourceMap) api.TransformResult {
	return api.Transform(b.wrapInFunction(), api.TransformOptions{
		Loader:         api.LoaderTS,
		Supported:      listUnsupportedFeatures(),
		Charset:        api.CharsetUTF8,
		Sourcemap:      sourceMap,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		LogLevel:       api.LogLevelSilent,
	})
}

// transpile returns the wrapped text as JavaScript. It removes module syntax from b as esbuild reports it.
func (b *editBuffer) transpile() (string, error) {
	for removedCount := 0; ; removedCount++ {
		result := b.runEsbuild(api.SourceMapNone)
		if len(result.Errors) == 0 {
			// Patch esbuild's async generator helper: during return(), an await in a finally block would exit the block.
			javaScript := strings.Replace(string(result.Code), `k === "return" ? k : "next", v[1] ?`, `k === "return" && v[1] ? k : "next", v[1] ?`, 1)
			return javaScript, b.checkImports(javaScript)
		}
		first := result.Errors[0]
		if first.Location == nil {
			return "", &Error{Message: first.Text}
		}
		wrapped := b.wrapInFunction()
		offset := b.unwrapOffset(findLineOffset(wrapped, first.Location.Line) + first.Location.Column)
		removed, err := b.removeModuleSyntax(offset)
		if err != nil {
			return "", err
		} else if !removed {
			return "", b.newSyntaxError(first.Text, offset)
		} else if removedCount == maxModuleStatements {
			message := fmt.Sprintf("A script may have at most %d imports and exports.", maxModuleStatements)
			return "", &Error{Message: message, Hint: "Only the default export is used. Remove the word export from the others.", Position: b.resolvePosition(offset)}
		}
	}
}

func (b *editBuffer) newSyntaxError(message string, offset int) *Error {
	failure := &Error{Message: message, Position: b.resolvePosition(offset)}
	switch {
	case offset == len(b.text): // the error is in wrapperSuffix
		failure.Message = "Unexpected end of script"
		failure.Hint = "A bracket, quote or comment is left open, or there is one closing bracket too many."
	case strings.HasSuffix(strings.TrimRight(b.text[:offset], " "), "namespace"):
		failure.Hint = "A script is the body of a function, where TypeScript allows no namespace. Use an object."
	case strings.Contains(message, `"await" can only be used`):
		failure.Hint = "Mark the enclosing function async. For a list: await Promise.all(list.map(async item => ...))."
	}
	return failure
}
