package builtins

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

const maxSafeInteger = 1<<53 - 1

// IntegerLiterals maps each integer literal whose digits a double would change to that double.
//
// Such a literal evaluates to a BigInt, so it keeps its digits and equals the same integer from a tool. The value is
// recognized by its pointer wherever it flows, and operators and numeric built-ins get the double, as in standard JavaScript.
type IntegerLiterals map[*big.Int]float64

// RewriteIntegerLiterals replaces those literals in a parsed script, and returns them, or nil if there are none.
// findText returns the text of a literal as its author wrote it.
func RewriteIntegerLiterals(program *ast.Program, findText func(*ast.NumberLiteral) string) IntegerLiterals {
	literals := IntegerLiterals{}
	start := program.Idx0()
	// Each literal is an element of a hidden array, so that goja cannot fold it into a constant expression.
	const arrayName = "/integers"
	array := &ast.ArrayLiteral{LeftBracket: start, RightBracket: start}
	gojaunsafe.WalkAST(program.Body, func(node any) ast.Expression {
		if property, ok := node.(*ast.PropertyKeyed); ok && !property.Computed {
			if integer, _ := parseLargeInteger(property.Key, findText); integer != nil {
				property.Key = newStringLiteral(integer.String(), property.Key.Idx0())
			}
		}
		integer, rounded := parseLargeInteger(node, findText)
		if integer == nil {
			return nil
		}
		literals[integer] = rounded
		position := node.(ast.Node).Idx0()
		index := &ast.NumberLiteral{Idx: position, Value: int64(len(array.Value))}
		array.Value = append(array.Value, &ast.NumberLiteral{Idx: start, Value: integer})
		return &ast.BracketExpression{Left: newIdentifier(arrayName, position), Member: index, LeftBracket: position, RightBracket: position}
	})
	if len(literals) == 0 {
		return nil
	}
	declareHidden(program, []*ast.Binding{{Target: newIdentifier(arrayName, start), Initializer: array}})
	return literals
}

// parseLargeInteger returns the exact and the rounded value of node if it is an integer literal, possibly negated,
// that would be a BigInt in a tool result. Otherwise it returns nil.
func parseLargeInteger(node any, findText func(*ast.NumberLiteral) string) (*big.Int, float64) {
	negation, isNegated := node.(*ast.UnaryExpression)
	if isNegated && negation.Operator == token.MINUS {
		node = negation.Operand
	}
	literal, ok := node.(*ast.NumberLiteral)
	if !ok {
		return nil, 0
	}
	rounded, _ := literal.Value.(float64)
	if value, isInt64 := literal.Value.(int64); isInt64 {
		rounded = float64(value)
	}
	if rounded <= maxSafeInteger || math.IsInf(rounded, 0) {
		return nil, 0
	}
	integer, ok := new(big.Int).SetString(findText(literal), 0)
	if !ok || roundToDouble(integer) != rounded || jsvalue.PrintsExactly(rounded) && strconv.FormatFloat(rounded, 'f', 0, 64) == integer.String() {
		return nil, 0
	}
	if isNegated {
		return integer.Neg(integer), -rounded
	}
	return integer, rounded
}

func roundToDouble(integer *big.Int) float64 {
	rounded, _ := integer.Float64()
	return rounded
}

// HookOperators makes the operators of the compiled script convert the literals.
func (l IntegerLiterals) HookOperators(program *goja.Program) {
	if l != nil {
		gojaunsafe.HookOperators(program, l.convertOperands)
	}
}

func (l IntegerLiterals) isLiteral(value goja.Value) bool {
	_, found := l[gojaunsafe.AsBigInt(value)]
	return found
}

// toNumber returns the double of a literal, and any other value unchanged.
func (l IntegerLiterals) toNumber(vm *goja.Runtime, value goja.Value) goja.Value {
	if rounded, found := l[gojaunsafe.AsBigInt(value)]; found {
		return vm.ToValue(rounded)
	}
	return value
}

func (l IntegerLiterals) convertOperands(vm *goja.Runtime, operator gojaunsafe.Operator, operands []goja.Value) {
	if !slices.ContainsFunc(operands, l.isLiteral) {
		return
	}
	other := operands[0]
	if l.isLiteral(other) {
		other = operands[len(operands)-1]
	}
	switch {
	case goja.IsBigInt(other) && !l.isLiteral(other),
		operator == gojaunsafe.AddOperator && goja.IsString(other),
		operator == gojaunsafe.ComparisonOperator && !isRoundedInteger(other):
		// The literal stays exact.
	case operator == gojaunsafe.SubtractOperator && l.isLiteral(other): // (a, b) => a - b must order adjacent IDs
		difference := new(big.Int).Sub(gojaunsafe.AsBigInt(operands[0]), gojaunsafe.AsBigInt(operands[1]))
		operands[0] = vm.ToValue(roundToDouble(difference))
		operands[1] = vm.ToValue(0)
	default:
		for i, operand := range operands {
			operands[i] = l.toNumber(vm, operand)
		}
	}
}

// isRoundedInteger reports whether value is a number that can only be the result of rounding: the same integer from
// a tool or a literal would be a BigInt.
func isRoundedInteger(value goja.Value) bool {
	return goja.IsNumber(value) && math.Abs(value.ToFloat()) > maxSafeInteger && !jsvalue.PrintsExactly(value.ToFloat())
}

// PatchBuiltins makes the built-in functions of vm that take numbers convert the literals.
func (l IntegerLiterals) PatchBuiltins(vm *goja.Runtime) {
	if l == nil {
		return
	}
	convertArguments := func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			call.Arguments = slices.Clone(call.Arguments)
			for i, argument := range call.Arguments {
				call.Arguments[i] = l.toNumber(vm, argument)
			}
			return original(call)
		}
	}
	getGlobal := func(name string) *goja.Object { return vm.Get(name).ToObject(vm) }
	getPrototype := func(class string) *goja.Object { return getGlobal(class).Get("prototype").ToObject(vm) }
	for object, names := range map[*goja.Object][]string{
		vm.GlobalObject():      {"isNaN", "isFinite"},
		getGlobal("Math"):      getGlobal("Math").GetOwnPropertyNames(),
		getGlobal("Number"):    {"isNaN", "isFinite", "isInteger", "isSafeInteger"},
		getPrototype("Array"):  {"at", "flat", "slice"},
		getPrototype("String"): {"at", "slice", "substr", "substring"},
	} {
		for _, name := range names {
			gojaunsafe.WrapFunction(object.Get(name), convertArguments)
		}
	}
	for _, name := range []string{"toExponential", "toFixed", "toPrecision"} {
		method := asFunction(getPrototype("Number").Get(name))
		gojaunsafe.DefineBuiltin(getPrototype("BigInt"), name, gojaunsafe.NewFunction(vm, name, 1, func(call goja.FunctionCall) goja.Value {
			call.This = l.toNumber(vm, call.This)
			return method(call)
		}))
	}
	toBigInt := asFunction(getGlobal("BigInt"))
	replacement := gojaunsafe.NewFunction(vm, "BigInt", 1, func(call goja.FunctionCall) goja.Value {
		return vm.ToValue(toBigInt(call).Export()) // a copy, which is not a literal
	})
	gojaunsafe.Must(replacement.SetPrototype(getGlobal("BigInt"))) // for the static members
	gojaunsafe.DefineBuiltin(vm.GlobalObject(), "BigInt", replacement)
}
