package catalog

import (
	_ "embed" // for globals.d.ts
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/typescript"
)

//go:embed globals.d.ts
var globalDeclarations string

// declarationLimit is the maximum length of one tool's types in a declaration file.
const declarationLimit = 100_000

// FormatDeclarations returns a TypeScript declaration file for the globals of a script.
// A result that is neither declared nor observed has the type any, like the result of JSON.parse.
func (c *Catalog) FormatDeclarations(observed ResultTypeFunc) string {
	var body, shared strings.Builder
	toolNumber := 0
	for _, n := range c.namespaces {
		body.WriteString(formatDocComment("\n    ", n.Instructions) + "\n    " + typescript.FormatKey(n.key) + ": ")
		if n.UnavailableReason != "" && len(n.tools()) == 0 {
			body.WriteString("Record<string, AnyTool>; // not connected")
		} else {
			body.WriteString("{")
			for _, e := range n.tools() {
				toolNumber++
				call, declarations := e.ReadSignature().formatDeclaration(observed, "$"+strconv.Itoa(toolNumber))
				shared.WriteString(declarations)
				body.WriteString(formatDocComment("\n      ", e.Description) + "\n      " + typescript.FormatKey(e.key) + ": " + e.getDeclaredType() + "<" + call + ">;")
				if e.key != e.Name && !isReservedTool(e.Name) {
					body.WriteString("\n      " + typescript.FormatKey(e.Name) + ": Tools[" + typescript.Quote(n.key) + "][" + typescript.Quote(e.key) + "];")
				}
			}
			body.WriteString("\n    };")
		}
		if n.key != n.Name && !isReservedNamespace(n.Name) {
			body.WriteString("\n    " + typescript.FormatKey(n.Name) + ": Tools[" + typescript.Quote(n.key) + "];")
		}
	}
	return globalDeclarations + "\ndeclare namespace codemode {\n  interface Tools {" + body.String() + "\n  }" + shared.String() + "\n}\n"
}

// getDeclaredType returns the generic type of the tool in globals.d.ts.
func (e *Entry) getDeclaredType() string {
	if e.Endpoint != "" {
		return "Operation"
	}
	return "Tool"
}

// formatDeclaration returns the tool's function type and the declarations of the named types that it uses.
// suffix is appended to those names to make them unique in the file.
func (s *Signature) formatDeclaration(observed ResultTypeFunc, suffix string) (call, declarations string) {
	const separator = "\x00" // cannot occur in a server's text, because the printer escapes or removes it
	result := s.ObservedResultType(observed)
	text, ok := typescript.PrintWithinLimit(typescript.Styles[:], declarationLimit, func(p *typescript.Printer) {
		p.Indent = "\n      "
		p.ForCompiler = true
		p.NameSuffix = suffix
		if s.input == nil {
			p.WriteText("(input?: Record<string, never>)")
		} else {
			s.writeParameter(p)
		}
		p.WriteText(" => Promise<")
		s.writeResult(p, result, "any")
		p.WriteText(">", separator)
		p.Indent = "\n  "
		p.WriteDeclarations("\n\n  ", ";")
	})
	if !ok {
		return "(input?: object) => Promise<any>", ""
	}
	call, declarations, _ = strings.Cut(text, separator)
	return call, declarations
}

func formatDocComment(indent, text string) string {
	text = typescript.FormatComment(text, declarationLimit)
	if text == "" {
		return ""
	}
	return indent + "/** " + text + " */"
}
