package source

import (
	"slices"

	"github.com/dop251/goja/ast"
)

// insertReturn makes body return the script's value: the result of the entry function if the
// script does not reference it, else the last expression. exportName names the default export, if any.
func insertReturn(body *ast.BlockStatement, exportName string) {
	body.List = slices.DeleteFunc(body.List, isEmptyStatement)
	entry := selectEntry(body, exportName)
	lastIndex := len(body.List) - 1
	switch {
	case entry.isDefaultExportValue:
		body.List = append(body.List, newReturnStatement(&ast.Identifier{Name: defaultExportVariable, Idx: body.RightBrace}))
	case !entry.isCalledImplicitly:
		returnLastExpression(body.List)
	case entry.name == "":
		body.List[lastIndex] = newReturnStatement(newCallWithInput(entry.function))
	default:
		callee := &ast.Identifier{Name: entry.name, Idx: entry.function.Idx0()}
		body.List = append(body.List, newReturnStatement(newCallWithInput(callee)))
	}
}

// returnLastExpression turns the last expression statement into a return, descending into blocks, if and try as eval does.
func returnLastExpression(list []ast.Statement) {
	for i := len(list) - 1; i >= 0; i-- {
		switch statement := list[i].(type) {
		case *ast.FunctionDeclaration, *ast.EmptyStatement:
			continue
		case *ast.ExpressionStatement:
			if _, isAssignment := statement.Expression.(*ast.AssignExpression); !isAssignment {
				list[i] = newReturnStatement(statement.Expression)
			}
		case *ast.BlockStatement:
			returnLastExpression(statement.List)
		case *ast.IfStatement:
			branches := []ast.Statement{statement.Consequent, statement.Alternate}
			returnLastExpression(branches[:1])
			returnLastExpression(branches[1:])
			statement.Consequent = branches[0]
			statement.Alternate = branches[1]
		case *ast.TryStatement:
			returnLastExpression(statement.Body.List)
			if statement.Catch != nil {
				returnLastExpression(statement.Catch.Body.List)
			}
		}
		return
	}
}

func getExpression(statement ast.Statement) ast.Expression {
	if statement, ok := statement.(*ast.ExpressionStatement); ok {
		return statement.Expression
	}
	return nil
}

func isFunction(expression ast.Expression) bool {
	switch expression.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

func newReturnStatement(expression ast.Expression) ast.Statement {
	return &ast.ReturnStatement{Return: expression.Idx0(), Argument: expression}
}

func newCallWithInput(function ast.Expression) ast.Expression {
	index := function.Idx0()
	input := &ast.Identifier{Name: inputName, Idx: index}
	return &ast.CallExpression{Callee: function, LeftParenthesis: index, ArgumentList: []ast.Expression{input}, RightParenthesis: index}
}
