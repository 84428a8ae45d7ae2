package source

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxResolutionDepth limits chains of variables and the nesting of literals, and so ends cycles.
const maxResolutionDepth = 32

// variables resolves names without tracking scopes: only a name that the whole script binds once has a known value.
type variables struct {
	bindingCounts   map[unistring.String]int // declarations and assignments
	referenceCounts map[unistring.String]int // includes the bindings
	initializers    map[unistring.String]ast.Expression
}

func readVariables(body *ast.BlockStatement) *variables {
	v := &variables{
		bindingCounts:   map[unistring.String]int{"input": 1}, // a global that scripts often shadow
		referenceCounts: countReferences(body),
		initializers:    map[unistring.String]ast.Expression{},
	}
	gojaunsafe.WalkAST(body, func(node any) ast.Expression {
		switch node := node.(type) {
		case *ast.LexicalDeclaration:
			for _, binding := range node.List {
				v.addInitializer(binding.Target, binding.Initializer)
			}
		case *ast.Binding:
			if isIdentifierNamed(node.Target, defaultExportVariable) { // any other var may be read before it is initialized
				v.addInitializer(node.Target, node.Initializer)
			}
		case *ast.FunctionDeclaration:
			v.initializers[node.Function.Name.Name] = node.Function
		}
		switch target := findBindingTarget(node).(type) {
		case *ast.Identifier, ast.Pattern:
			for name, count := range countReferences(target) {
				v.bindingCounts[name] += count
			}
		}
		return nil
	})
	return v
}

// findBindingTarget returns the expression that node declares or assigns to, or nil.
func findBindingTarget(node any) ast.Expression {
	switch node := node.(type) {
	case *ast.Binding:
		return node.Target
	case *ast.ParameterList:
		return node.Rest
	case *ast.CatchStatement:
		return node.Parameter
	case *ast.ForDeclaration:
		return node.Target
	case *ast.ForIntoExpression:
		return node.Expression
	case *ast.FunctionLiteral:
		return node.Name
	case *ast.ClassLiteral:
		return node.Name
	case *ast.AssignExpression:
		return node.Left
	case *ast.UnaryExpression:
		if node.Operator == token.INCREMENT || node.Operator == token.DECREMENT {
			return node.Operand
		}
	}
	return nil
}

// addInitializer reads const {a, b: c} = x as const a = x.a, c = x.b.
func (v *variables) addInitializer(target, value ast.Expression) {
	if identifier, ok := target.(*ast.Identifier); ok {
		v.initializers[identifier.Name] = value
	}
	pattern, ok := target.(*ast.ObjectPattern)
	if !ok || value == nil {
		return
	}
	for _, property := range pattern.Properties {
		switch property := property.(type) {
		case *ast.PropertyShort:
			if property.Initializer == nil {
				v.addInitializer(&property.Name, &ast.DotExpression{Left: value, Identifier: property.Name})
			}
		case *ast.PropertyKeyed:
			v.addInitializer(property.Value, &ast.BracketExpression{Left: value, Member: property.Key})
		}
	}
}

// resolveVariable returns the initializer of a variable that is bound once, and any other expression unchanged.
// isShared reports whether other code has the value too, and so may have modified it.
func (v *variables) resolveVariable(expression ast.Expression) (_ ast.Expression, isShared bool) {
	for range maxResolutionDepth {
		identifier, ok := expression.(*ast.Identifier)
		if !ok || v.bindingCounts[identifier.Name] != 1 || v.initializers[identifier.Name] == nil {
			break
		}
		isShared = isShared || v.referenceCounts[identifier.Name] > 2
		expression = v.initializers[identifier.Name]
	}
	return expression, isShared
}

// isGlobal reports whether expression is the global variable name, which the script does not shadow.
func (v *variables) isGlobal(expression ast.Expression, name unistring.String) bool {
	return isIdentifierNamed(expression, name) && v.bindingCounts[name] == 0
}

// splitMember returns the object of a property access, and the name if that is constant. object is nil for any other expression.
func (v *variables) splitMember(expression ast.Expression) (object ast.Expression, name string) {
	switch member := expression.(type) {
	case *ast.DotExpression:
		return member.Left, member.Identifier.Name.String()
	case *ast.BracketExpression:
		key, _ := v.resolveVariable(member.Member)
		if text, ok := key.(*ast.StringLiteral); ok {
			name = text.Value.String()
		}
		return member.Left, name
	}
	return nil, ""
}
