package interp

import "github.com/codemode/codemode/interp/internal/source"

// An Entry describes a script's entry function, which receives the script's input as its first argument.
type Entry struct {
	// Found reports whether the script has an entry function. If it is false, only NamedFunctionCount is set.
	Found bool

	// IsCalledByScript is true if the script itself calls the function, once, as in main(input).
	// It is false if the Runner calls the function.
	IsCalledByScript bool

	// DeclarationOffset is the byte offset of the variable that the function initializes, or else FunctionOffset.
	DeclarationOffset int

	// FunctionOffset is the byte offset of the function's first token.
	FunctionOffset int

	// NamedFunctionCount is the number of named top-level functions in the script.
	NamedFunctionCount int
}

// FindEntry locates the entry function of code without running it, by the same rules as Runner.Run.
// It returns an error if code does not parse. The parser's recursion depth grows with the nesting
// of code, so a caller outside a worker process must limit len(code).
func FindEntry(code string) (Entry, error) {
	entry, err := source.FindEntry(code)
	return Entry(entry), err
}
