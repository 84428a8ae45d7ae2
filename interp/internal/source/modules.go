package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja/unistring"

	"github.com/codemode/codemode/internal/typescript"
)

// ImportHint is the hint for errors about modules.
const ImportHint = "There are no modules, files or network. Use tools for external access, and find them with search({query}). " +
	"URL, Buffer, crypto.randomUUID, TextEncoder and timers are globals."

// An importBinding is a name that a removed import statement declared.
type importBinding struct {
	name      string
	offset    int
	statement string
}

type modulePatterns struct{ imports, names, exportList, exportDefault, anonymous *regexp.Regexp }

var compiledPatterns = sync.OnceValue(func() modulePatterns {
	return modulePatterns{
		imports:       regexp.MustCompile(`^import\b([^"';]*?)\bfrom\s*["'][^"'\n]*["']`),
		names:         regexp.MustCompile(`([\w$]+)\s*(?:,|}|$)`),
		exportList:    regexp.MustCompile(`^export\s*(?:type\s*)?\{(?:[^}]*?([\w$]+)\s+as\s+default\b)?[^}]*\}`),
		exportDefault: regexp.MustCompile(`^(export\s+default)\b\s*(?:(?:async\s+)?function\s+([\w$]+)|(?:class|interface)\s+([\w$]+))?`),
		anonymous:     regexp.MustCompile(`(?:async\s+)?function\s*$`),
	}
})

// removeModuleSyntax removes the import or export syntax at offset, where esbuild reported an error, and reports
// whether there was any. Using esbuild's error offsets leaves the same keywords in strings and comments unchanged.
func (b *editBuffer) removeModuleSyntax(offset int) (bool, error) {
	before := strings.TrimRight(b.text[:offset], " \t\r\n")
	rest := b.text[offset:]
	if keyword := len(before) - len("import"); strings.HasSuffix(before, "import") && (keyword == 0 || !typescript.IsIdentifierByte(before[keyword-1])) {
		return true, b.removeImport(keyword)
	}
	if match := compiledPatterns().exportList.FindStringSubmatch(rest); match != nil {
		b.overwriteRange(offset, offset+len(match[0]), ";")
		if match[1] != "" {
			b.defaultExportName = match[1]
		}
	} else if match := compiledPatterns().exportDefault.FindStringSubmatch(rest); match != nil && b.defaultExportName == "" {
		replacement := ";"
		b.defaultExportName = match[2]
		if b.defaultExportName == "" && match[3] == "" {
			b.defaultExportName = defaultExportVariable
			replacement = "var " + defaultExportVariable + "="
		}
		b.overwriteRange(offset, offset+len(match[1]), replacement)
	} else if strings.HasPrefix(rest, "export ") || strings.HasPrefix(rest, "export\n") || strings.HasPrefix(rest, "export\r") {
		b.overwriteRange(offset, offset+len("export"), ";")
	} else if matchRange := compiledPatterns().anonymous.FindStringIndex(before); matchRange != nil && b.defaultExportName == "" && b.insertion == "" {
		b.defaultExportName = defaultExportVariable
		b.insertion = "var " + defaultExportVariable + "="
		b.insertionOffset = matchRange[0]
	} else {
		return false, nil
	}
	return true, nil
}

func (b *editBuffer) removeImport(offset int) error {
	match := compiledPatterns().imports.FindStringSubmatch(b.text[offset:])
	if match == nil {
		return &Error{Message: "A script cannot import.", Hint: SuggestForImports(b.text[offset:]), Position: b.resolvePosition(offset)}
	}
	for _, name := range compiledPatterns().names.FindAllStringSubmatch(strings.TrimSpace(match[1]), -1) {
		b.imports = append(b.imports, importBinding{name[1], offset, match[0]})
	}
	b.overwriteRange(offset, offset+len(match[0]), ";")
	return nil
}

// checkImports returns an error if javaScript still references an imported name after type removal,
// unless an equivalent global has that name.
func (b *editBuffer) checkImports(javaScript string) error {
	if len(b.imports) == 0 {
		return nil
	}
	_, body, err := parseWrapped(javaScript)
	if err != nil {
		return nil //nolint:nilerr // the build step reports the parse error, with its position
	}
	referenceCounts := countReferences(body)
	globals := []string{
		"tools", "search", "session", "URL", "URLSearchParams", "Buffer", "TextEncoder", "TextDecoder", "performance", "crypto",
		"CSV", "YAML", "TOML", "DOMParser", "XMLSerializer", "zlib", "Headers",
	}
	for _, name := range b.imports {
		if !slices.Contains(globals, name.name) && referenceCounts[unistring.NewFromString(name.name)] > 0 {
			return &Error{Message: fmt.Sprintf("A script cannot import %s.", name.name), Hint: SuggestForImports(name.statement), Position: b.resolvePosition(name.offset)}
		}
	}
	return nil
}
