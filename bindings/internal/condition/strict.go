package condition

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm/runtime"
)

// The names of the functions that the rewriter calls.
const (
	getMemberName         = "$getMember"
	getOptionalMemberName = "$getOptionalMember"
	calculateName         = "$calculate"
	sumName               = "$sum"
)

// listStrictFunctions declares those functions. Expr turns a panic of package runtime into an error.
func listStrictFunctions() []expr.Option {
	return []expr.Option{
		expr.Function(getMemberName, func(arguments ...any) (any, error) { return getMember(arguments[0], arguments[1], false) }),
		expr.Function(getOptionalMemberName, func(arguments ...any) (any, error) { return getMember(arguments[0], arguments[1], true) }),
		expr.Function(calculateName, func(arguments ...any) (any, error) {
			operator, _ := arguments[0].(string)
			return calculate(operator, arguments[1], arguments[2])
		}),
		expr.Function(sumName, func(arguments ...any) (any, error) { return sumNumbers(arguments[0]) }),
	}
}

// getMember returns container[key]. Expr itself gives nil for a missing member, so input.env != "prod" would hold without env.
func getMember(container, key any, isOptional bool) (any, error) {
	if container == nil && isOptional {
		return nil, nil
	}
	if list, isList := container.([]any); isList && isOptional {
		if index, isIndex := key.(int); isIndex && (index >= len(list) || index < -len(list)) {
			return nil, nil
		}
	}
	object, isObject := container.(map[string]any)
	name, isName := key.(string)
	if !isObject || !isName {
		return runtime.Fetch(container, key), nil
	}
	// Many servers match names without regard to case, and could read another member than the condition does.
	for other := range object {
		if other != name && strings.EqualFold(other, name) {
			return nil, fmt.Errorf("the member %q differs from %q only in case", other, name)
		}
	}
	value, exists := object[name]
	if !exists && !isOptional {
		return nil, fmt.Errorf("the member %q is missing", name)
	}
	return value, nil
}

// calculate applies +, - or *. Expr itself wraps an integer around, so a large product would pass as a small one.
func calculate(operator string, left, right any) (any, error) {
	apply, applyExactly := selectOperation(operator)
	leftInt, isLeftInt := left.(int)
	rightInt, isRightInt := right.(int)
	if isLeftInt && isRightInt {
		exact := applyExactly(new(big.Int), big.NewInt(int64(leftInt)), big.NewInt(int64(rightInt)))
		if !exact.IsInt64() {
			return nil, fmt.Errorf("%d %s %d overflows a 64-bit integer", leftInt, operator, rightInt)
		}
	}
	return apply(left, right), nil
}

func selectOperation(operator string) (apply func(a, b any) any, applyExactly func(result, a, b *big.Int) *big.Int) {
	switch operator {
	case "+":
		return runtime.Add, (*big.Int).Add
	case "-":
		return runtime.Subtract, (*big.Int).Sub
	}
	return runtime.Multiply, (*big.Int).Mul
}

func sumNumbers(argument any) (any, error) {
	numbers, isList := argument.([]any)
	if !isList {
		return nil, errors.New("the argument of sum is not a list")
	}
	var total any = 0
	for _, number := range numbers {
		var err error
		total, err = calculate("+", total, number)
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}
