package source

import (
	"strings"

	"github.com/dop251/goja/ast"
)

const fenceMarker = "```"

// An editBuffer is a script's text during preprocessing. Edits preserve all byte offsets,
// except for one optional insertion.
type editBuffer struct {
	original string
	text     string

	insertion       string // inserted into text at insertionOffset
	insertionOffset int

	defaultExportName string          // empty if there is no default export
	imports           []importBinding // the bindings of removed import statements
}

func (b *editBuffer) wrapInFunction() string {
	return wrapperPrefix + b.text[:b.insertionOffset] + b.insertion + b.text[b.insertionOffset:] + wrapperSuffix
}

// overwriteRange replaces text[start:end] with replacement, padded with spaces. Line breaks in the padding are kept.
func (b *editBuffer) overwriteRange(start, end int, replacement string) {
	spaces := []byte(b.text[start:end])
	for i, c := range spaces {
		if c != '\n' && c != '\r' {
			spaces[i] = ' '
		}
	}
	copy(spaces, replacement)
	b.text = b.text[:start] + string(spaces) + b.text[end:]
}

func commentOutShebang(text string) string {
	if strings.HasPrefix(text, "#!") {
		return "//" + text[2:]
	}
	return text
}

// stripFence replaces everything outside a Markdown code fence with spaces, and reports whether there was a fence.
func (b *editBuffer) stripFence() bool {
	start := -1
	end := len(b.text)
	offset := 0
	for line := range strings.Lines(b.text) {
		if trimmed := strings.TrimSpace(line); start < 0 && strings.HasPrefix(trimmed, fenceMarker) {
			start = offset + len(line)
			// The code may be on the same line as the fence markers.
			if info, code, found := strings.Cut(trimmed, " "); found && strings.HasSuffix(code, fenceMarker) {
				start = offset + strings.Index(line, fenceMarker) + len(info)
				end = offset + strings.LastIndex(line, fenceMarker)
			}
		} else if start >= 0 && strings.HasSuffix(trimmed, fenceMarker) && !strings.HasSuffix(trimmed, `\`+fenceMarker) {
			end = offset + len(strings.TrimRight(strings.TrimRight(line, " \t\r\n"), "`"))
		}
		offset += len(line)
	}
	if start < 0 || end < start {
		return false
	}
	b.overwriteRange(end, len(b.text), "")
	b.overwriteRange(0, start, "")
	return true
}

// withObjectReturn inserts return before a trailing object literal such as {total, rows},
// which JavaScript would parse as a block. It reports whether there is one.
func (b editBuffer) withObjectReturn() (editBuffer, bool) {
	text := trimTrailingComments(b.text)
	start := findOpeningBrace(text)
	if start < 0 || strings.TrimSpace(text[start+1:]) == "}" {
		return b, false
	}
	if before := strings.TrimRight(text[:start], " \t"); before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, ";") {
		return b, false
	}
	// If the suffix parses as an object literal in isolation, it is not the end of another construct.
	candidate := editBuffer{text: "return " + text[start:]}
	javaScript, err := candidate.transpile()
	if err != nil {
		return b, false
	}
	_, body, err := parseWrapped(javaScript)
	if err != nil || len(body.List) != 1 {
		return b, false
	}
	_, isObject := body.List[0].(*ast.ReturnStatement).Argument.(*ast.ObjectLiteral)
	b.insertion = "return "
	b.insertionOffset = start
	return b, isObject
}

// trimTrailingComments and findOpeningBrace are heuristics that ignore string literals. The caller verifies by parsing.
func trimTrailingComments(text string) string {
	// lineOffset and commentOffset are recomputed only after they are trimmed off, which keeps the loop linear.
	for lineOffset, commentOffset := len(text)+1, len(text); ; {
		text = strings.TrimRight(text, " \t\r\n;")
		if lineOffset > len(text) {
			lineOffset = strings.LastIndexByte(text, '\n') + 1
		}
		endsBlock := strings.HasSuffix(text, "*/")
		if endsBlock && commentOffset+len("/*") > len(text) {
			commentOffset = strings.LastIndex(text, "/*")
		}
		if endsBlock && commentOffset >= 0 {
			text = text[:commentOffset]
		} else if comment := strings.LastIndex(text[lineOffset:], "//"); comment >= 0 && !strings.HasSuffix(text, "}") {
			text = text[:lineOffset+comment]
		} else {
			return text
		}
	}
}

// findOpeningBrace returns the offset of the brace that matches the last character of text, or -1.
func findOpeningBrace(text string) int {
	for i, depth := len(text)-1, 0; i >= 0 && strings.HasSuffix(text, "}"); i-- {
		switch text[i] {
		case '}':
			depth++
		case '{':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
