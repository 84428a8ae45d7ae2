package gojaunsafe

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// WalkAST calls visit for every node under root; goja has no visitor API.
// If visit returns an expression, it replaces the node, and the node's children are not visited.
func WalkAST(root any, visit func(node any) ast.Expression) { walk(reflect.ValueOf(root), visit) }

func walk(v reflect.Value, visit func(node any) ast.Expression) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		node := v
		if v.Kind() == reflect.Interface {
			node = v.Elem()
		}
		if node.Kind() != reflect.Pointer {
			walk(node, visit)
			return
		}
		// A VariableDeclaration duplicates nodes that are also in the function body.
		_, isDuplicate := node.Interface().(*ast.VariableDeclaration)
		if node.IsNil() || isDuplicate {
			return
		}
		replacement := visit(node.Interface())
		if replacement == nil {
			walk(node.Elem(), visit)
		} else if v.CanSet() {
			v.Set(reflect.ValueOf(replacement))
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				walk(field, visit)
			}
		}
	}
}
