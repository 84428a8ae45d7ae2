// Package condition compiles and evaluates the "when" expression of a permission rule. The language is Expr
// (github.com/expr-lang/expr), with errors in place of the results that would let a call evade a rule.
//
//	condition.go  Compile and Evaluate
//	rewrite.go    rewrites an expression to call the functions of strict.go
//	strict.go     member access and arithmetic that fail on a missing member or an overflow
//	input.go      decodes a call's input with exact integers
package condition

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// ErrInputUnknown is the error of Evaluate if the result depends on an input that is nil.
var ErrInputUnknown = errors.New("the input is not known")

// A Caller is the value of the variable caller.
type Caller struct {
	Name  string   `expr:"name"`
	Roles []string `expr:"roles"`
}

// environment declares the variables of a condition.
type environment struct {
	Caller    Caller              `expr:"caller"`
	Input     any                 `expr:"input"` // declared so that "let" cannot redefine it; the rewriter calls ReadInput instead
	ReadInput func() (any, error) `expr:"$input"`
}

// A Condition is a compiled expression. It is safe for concurrent use.
type Condition struct{ program *vm.Program }

// Compile parses source, and checks its names and types.
func Compile(source string) (*Condition, error) {
	var visitor rewriter
	options := append(listStrictFunctions(), expr.Env(environment{}), expr.Patch(&visitor), expr.Optimize(false))
	program, err := expr.Compile(source, options...)
	if visitor.err != nil {
		return nil, visitor.err
	}
	if positioned, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s (column %d)", positioned.Message, positioned.Column+1)
	}
	if err != nil {
		return nil, err
	}
	if kind := program.Node().Type().Kind(); kind != reflect.Bool && kind != reflect.Interface {
		return nil, fmt.Errorf("its result has the type %s, and must be true or false", kind)
	}
	return &Condition{program}, nil
}

// Evaluate returns the result of the condition. readInput is called only if the result depends on the input, and may be nil.
func (c *Condition) Evaluate(caller Caller, readInput func() (any, error)) (bool, error) {
	if readInput == nil {
		readInput = func() (any, error) { return nil, ErrInputUnknown }
	}
	result, err := expr.Run(c.program, environment{Caller: caller, ReadInput: readInput})
	if errors.Is(err, ErrInputUnknown) {
		return false, ErrInputUnknown
	}
	if positioned, ok := errors.AsType[*file.Error](err); ok {
		return false, fmt.Errorf("%.200s", positioned.Message)
	}
	if err != nil {
		return false, err
	}
	isTrue, isBool := result.(bool)
	if !isBool {
		return false, errors.New("its result is neither true nor false")
	}
	return isTrue, nil
}
