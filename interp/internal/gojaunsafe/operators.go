package gojaunsafe

import (
	"math/big"
	"reflect"

	"github.com/dop251/goja"
)

// An Operator is a class of JavaScript operators that treat their operands alike.
type Operator int

// The classes of operators.
const (
	UnaryOperator      Operator = iota + 1 // - + ~ ++ -- typeof
	AddOperator                            // +
	SubtractOperator                       // binary -
	ArithmeticOperator                     // * / % ** and the binary bitwise operators
	ComparisonOperator                     // the relational and equality operators, and the cases of a switch
)

// classifyInstruction returns the operator class of an instruction type, or 0.
func classifyInstruction(instructionType reflect.Type) Operator {
	switch instructionType.Name() {
	case "_neg", "_plus", "_bnot", "_inc", "_dec", "_toNumber", "_typeof":
		return UnaryOperator
	case "_add":
		return AddOperator
	case "_sub":
		return SubtractOperator
	case "_mul", "_div", "_mod", "_exp", "_and", "_or", "_xor", "_sal", "_sar", "_shr":
		return ArithmeticOperator
	case "_op_lt", "_op_lte", "_op_gt", "_op_gte", "_op_eq", "_op_neq", "_op_strict_eq", "_op_strict_neq":
		return ComparisonOperator
	}
	return 0
}

// An OperandHook runs before an operator, and may replace its one or two operands.
type OperandHook func(vm *goja.Runtime, operator Operator, operands []goja.Value)

// HookOperators makes every operator in p and its nested functions call hook. p must not be running.
func HookOperators(p *goja.Program, hook OperandHook) {
	replaceInstructions(p, func(original instruction, value reflect.Value) instruction {
		if operator := classifyInstruction(value.Type()); operator != 0 {
			return &hookedOperator{operator, hook, original.exec}
		}
		return original
	})
}

type hookedOperator struct {
	operator Operator
	hook     OperandHook
	original func(*machine)
}

func (h *hookedOperator) exec(vm *machine) {
	operandCount := 2
	if h.operator == UnaryOperator {
		operandCount = 1
	}
	h.hook(vm.r, h.operator, vm.stack[vm.sp-operandCount:vm.sp])
	h.original(vm)
}

// AsBigInt returns the integer that a BigInt points to, which must not be modified, or nil for any other value.
// Copies of one value have the same pointer.
func AsBigInt(value goja.Value) *big.Int {
	if !goja.IsBigInt(value) {
		return nil
	}
	return (*big.Int)(valueHeader(value).data)
}
