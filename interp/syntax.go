package interp

import (
	"errors"

	"github.com/codemode/codemode/interp/internal/source"
	"github.com/codemode/codemode/run"
)

// CheckSyntax compiles code without running it. It returns the syntax error, or nil if code is a valid script.
func CheckSyntax(code string) *run.Failure {
	_, err := source.Compile(code)
	if err == nil {
		return nil
	}
	return toSyntaxFailure(err)
}

// toSyntaxFailure converts an error of source.Compile.
func toSyntaxFailure(err error) *run.Failure {
	if syntax, ok := errors.AsType[*source.Error](err); ok {
		return setPosition(&run.Failure{Kind: "SyntaxError", Message: syntax.Message, Hint: syntax.Hint}, syntax.Position)
	}
	return run.NewFailure(err)
}
