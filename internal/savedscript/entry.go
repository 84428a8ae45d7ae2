package savedscript

import (
	"sort"

	"github.com/codemode/codemode/interp"
)

// A script that exceeds one of these limits is not searched for an entry function. Parsing runs in the
// host process with no timeout; it is recursive, and can take time quadratic in the nesting depth.
const (
	maxParsedBytes = 128 << 10
	maxParsedDepth = 500
)

// An entryFunction is the signature of the function that receives the script's input.
type entryFunction struct {
	parameters tokenReader // positioned at the first parameter
	comment    string
}

// readEntry sets o.entry to the signature of the function that interp.FindEntry selects.
func (o *outline) readEntry(code string) {
	if len(code) > maxParsedBytes || estimateNestingDepth(o.tokens) > maxParsedDepth {
		o.isEntryUnknown = true
		return
	}
	entry, err := interp.FindEntry(code)
	o.isEntryUnknown = err != nil
	o.hasFunctions = entry.NamedFunctionCount > 0
	if !entry.Found {
		return
	}
	if entry.IsCalledByScript {
		// The parameter's type applies only if the argument is the global input, passed unconditionally.
		isUsed, isTested := o.findGlobalInputUse()
		if !isUsed || isTested {
			return
		}
	}
	parameters, ok := findParameters(o.seekOffset(entry.FunctionOffset))
	if !ok { // for example, the lexer reads a Markdown fence as a template literal
		o.isEntryUnknown = true
		return
	}
	o.entry = &entryFunction{parameters: parameters, comment: findStatementComment(o.seekOffset(entry.DeclarationOffset))}
}

// estimateNestingDepth returns the maximum of the number of open brackets plus consecutive unary operators.
func estimateNestingDepth(tokens []token) (maxDepth int) {
	bracketDepth := 0
	operatorCount := 0
	for _, t := range tokens {
		switch t.text {
		case "(", "[", "{":
			bracketDepth++
		case ")", "]", "}":
			bracketDepth = max(bracketDepth-1, 0)
		case "!", "~", "+", "-", "typeof", "void", "await", "new":
			operatorCount++
		default:
			operatorCount = 0
		}
		maxDepth = max(maxDepth, bracketDepth+operatorCount)
	}
	return maxDepth
}

// seekOffset returns a reader at the last token that starts at or before the byte offset.
func (o *outline) seekOffset(offset int) tokenReader {
	r := o.tokenReader
	nextIndex := sort.Search(len(r.tokens), func(i int) bool { return r.tokens[i].offset > offset })
	r.index = max(nextIndex-1, 0)
	return r
}

// findParameters returns a reader at the first parameter of the function that starts at r.
func findParameters(r tokenReader) (parameters tokenReader, ok bool) {
	r.accept("async")
	if r.peek(0).kind == identifierToken && r.peek(1).text == "=>" {
		return r, true
	}
	if r.is("function") {
		r.next()
		r.accept("*")
		if r.peek(0).kind == identifierToken {
			r.next()
		}
	}
	r.typeParameterNames = r.readTypeParameters()
	ok = r.accept("(")
	return r, ok
}

// findStatementComment returns the comment directly before the statement that declares the function or variable at r.
func findStatementComment(r tokenReader) string {
	for ; r.index > 0; r.index-- {
		previous := r
		previous.index--
		if !previous.is("export", "default", "const", "let", "var", "return", "(") {
			break
		}
	}
	comments := r.peek(0).comments
	if len(comments) == 0 {
		return ""
	}
	return comments[len(comments)-1]
}
