// Package source compiles script text to a goja program, and maps program positions back to the text.
//
// preprocess.go and modules.go normalize the accepted script forms without changing line numbers.
// scan.go has text heuristics, and transpile.go removes types with esbuild. entry.go selects the entry function,
// value.go makes the program return the script's value, and position.go and sourcemap.go map positions.
// calls.go finds the tool calls in a script, with variables.go, literal.go for their inputs and flow.go for their order.
package source

import (
	"errors"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"github.com/codemode/codemode/interp/internal/builtins"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// FileName is the name of every script in a stack trace.
const FileName = "script"

// The script is wrapped in an async function, to allow top-level await and return. The wrapper does not change line numbers.
const (
	wrapperPrefix = "(async function(" + inputName + "){"
	wrapperSuffix = "\n})"

	inputName             = "__input"
	defaultExportVariable = "__default"
)

// A Script is a compiled script. It holds no state of any run.
type Script struct {
	// Program evaluates to an async function from the script's input to its value.
	Program *goja.Program

	// Reflective is set if the script may freeze objects, define properties or use symbols.
	Reflective bool

	// Integers holds the integer literals whose digits a double would change. It is nil if there are none.
	Integers builtins.IntegerLiterals

	// ToolCalls analyses the script on its first call.
	ToolCalls func() *ToolCalls

	buffer     editBuffer
	javaScript string
	sourceMap  func() *sourceMap // nil if esbuild was skipped
}

// An Error is a compile error.
type Error struct {
	Message string
	Hint    string
	Position
}

func (e *Error) Error() string { return e.Message }

// Compile compiles a script. Its error is an *Error.
func Compile(text string) (*Script, error) { return load(text, (*Script).compileProgram) }

// A buildFunc processes Script.javaScript. An error makes load try the next interpretation of the text.
type buildFunc func(*Script) error

// load converts text to JavaScript and returns the first interpretation that build accepts.
func load(text string, build buildFunc) (*Script, error) {
	b := editBuffer{original: text, text: commentOutShebang(strings.TrimPrefix(text, "\uFEFF"))}
	if strings.HasPrefix(strings.TrimSpace(b.text), fenceMarker) {
		b.stripFence()
	}
	script, err := loadWithObjectReturn(b, build)
	if err == nil {
		return script, nil
	}
	hasFence := b.stripFence() // there may be prose around a fence
	if hasFence {
		if fenced, fencedErr := loadWithObjectReturn(b, build); fencedErr == nil || !strings.Contains(text[:strings.Index(text, fenceMarker)], "`") {
			return fenced, fencedErr
		}
	}
	return script, err
}

func loadWithObjectReturn(b editBuffer, build buildFunc) (*Script, error) {
	if object, ok := b.withObjectReturn(); ok {
		if script, err := loadBuffer(object, build); err == nil {
			return script, nil
		}
	}
	return loadBuffer(b, build)
}

func loadBuffer(b editBuffer, build buildFunc) (*Script, error) {
	script := &Script{buffer: b, javaScript: b.wrapInFunction(), Reflective: isReflective(b.text)}
	// esbuild takes ten times as long as the other steps, so plain JavaScript skips it.
	if !mayHaveTypeArguments(b.text) && !declaresTypes(b.text) {
		err := build(script)
		if err == nil {
			return script, nil
		}
	}
	var err error
	script.javaScript, err = script.buffer.transpile()
	if err != nil {
		return nil, err
	}
	script.sourceMap = sync.OnceValue(script.buildSourceMap)
	if err := build(script); err != nil {
		return nil, script.toSyntaxError(err)
	}
	return script, nil
}

func (s *Script) compileProgram() error {
	program, body, err := parseWrapped(s.javaScript)
	if err != nil {
		return err
	}
	insertReturn(body, s.buffer.defaultExportName)
	if hasLongNumber(s.buffer.text) {
		s.Integers = builtins.RewriteIntegerLiterals(program, func(literal *ast.NumberLiteral) string { return s.findNumberText(program, literal) })
	}
	builtins.RewriteRegExpLiterals(program, s.Reflective)
	s.ToolCalls = sync.OnceValue(s.findToolCalls)
	s.Program, err = goja.CompileAST(program, false)
	s.Integers.HookOperators(s.Program)
	gojaunsafe.OptimizeProgram(s.Program)
	return err
}

var errUnbalancedBrace = errors.New(`Unexpected "}"`) //nolint:staticcheck // matches esbuild's message

// parseWrapped parses javaScript and returns the program and the body of the wrapper function.
func parseWrapped(javaScript string) (*ast.Program, *ast.BlockStatement, error) {
	program, err := parser.ParseFile(nil, FileName, javaScript, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, nil, err
	}
	var body *ast.BlockStatement
	for _, statement := range program.Body {
		if _, isEsbuildHelper := statement.(*ast.VariableStatement); isEsbuildHelper && body == nil {
			continue
		}
		wrapper, ok := getExpression(statement).(*ast.FunctionLiteral)
		if !ok || body != nil {
			return nil, nil, errUnbalancedBrace
		}
		body = wrapper.Body
	}
	if body == nil {
		return nil, nil, errUnbalancedBrace
	}
	return program, body, nil
}

// toSyntaxError converts a goja error in esbuild's output to an Error with a position in the original text.
func (s *Script) toSyntaxError(err error) *Error {
	failure := &Error{Message: err.Error()}
	var list parser.ErrorList
	var compiler *goja.CompilerSyntaxError
	if errors.As(err, &list) && len(list) > 0 {
		failure = &Error{Message: list[0].Message, Position: s.Locate(list[0].File.Position(list[0].Offset))}
	} else if errors.As(err, &compiler) && compiler.File != nil {
		failure = &Error{Message: compiler.Message, Position: s.Locate(compiler.File.Position(compiler.Offset))}
	}
	if strings.Contains(failure.Source, "import(") {
		failure.Message = "A script cannot import."
		failure.Hint = SuggestForImports(s.buffer.text)
	}
	return failure
}
