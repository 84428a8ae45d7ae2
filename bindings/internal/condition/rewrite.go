package condition

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// A rewriter is an ast.Visitor, which visits a node after its children.
type rewriter struct{ err error }

// Visit implements ast.Visitor.
func (r *rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		switch n.Value {
		case "input":
			ast.Patch(node, newCall("$input"))
		case "$env":
			r.err = errors.New("$env is not available: the variables are input and caller")
		}
	case *ast.MemberNode:
		if n.Method {
			r.err = fmt.Errorf(`the method call %s is not available. Use an operator or a function, as in input.name startsWith "a" or len(input.items)`, n.Property)
		} else if base, isVariable := n.Node.(*ast.IdentifierNode); !isVariable || base.Value != "caller" {
			ast.Patch(node, newCall(getMemberName, n.Node, n.Property))
		}
	case *ast.ChainNode:
		makeOptional(n.Node)
		ast.Patch(node, n.Node)
	case *ast.BinaryNode:
		rewriteBinary(node, n)
	case *ast.BuiltinNode:
		if n.Name == "sum" && len(n.Arguments) == 2 {
			ast.Patch(node, newCall(sumName, &ast.BuiltinNode{Name: "map", Arguments: n.Arguments}))
		} else if n.Name == "sum" && len(n.Arguments) == 1 {
			ast.Patch(node, newCall(sumName, n.Arguments...))
		}
	}
}

func rewriteBinary(node *ast.Node, binary *ast.BinaryNode) {
	switch binary.Operator {
	case "+", "-", "*":
		ast.Patch(node, newCall(calculateName, &ast.StringNode{Value: binary.Operator}, binary.Left, binary.Right))
	case "??":
		makeOptional(binary.Left)
	case "==", "!=":
		if _, isNil := binary.Right.(*ast.NilNode); isNil {
			makeOptional(binary.Left)
		}
		if _, isNil := binary.Left.(*ast.NilNode); isNil {
			makeOptional(binary.Right)
		}
	}
}

// makeOptional makes each member access of the path that ends at node give nil for a missing member.
func makeOptional(node ast.Node) {
	call, isCall := node.(*ast.CallNode)
	if !isCall {
		return
	}
	if callee, isName := call.Callee.(*ast.IdentifierNode); isName && callee.Value == getMemberName {
		callee.Value = getOptionalMemberName
		makeOptional(call.Arguments[0])
	}
}

func newCall(function string, arguments ...ast.Node) *ast.CallNode {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments}
}
