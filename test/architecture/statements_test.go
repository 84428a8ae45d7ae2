package architecture_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"testing"
)

// TestConditionHeadersOnlyDeclare keeps assignments and calls out of the headers of if and switch, where a reader overlooks them.
func TestConditionHeadersOnlyDeclare(t *testing.T) {
	for directory := range readSourceTree(t) {
		paths, _ := filepath.Glob(filepath.Join(moduleRoot, directory, "*.go"))
		for _, path := range paths {
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				var header ast.Stmt
				switch node := node.(type) {
				case *ast.IfStmt:
					header = node.Init
				case *ast.SwitchStmt:
					header = node.Init
				}
				assignment, isAssignment := header.(*ast.AssignStmt)
				if header != nil && (!isAssignment || assignment.Tok != token.DEFINE) {
					t.Errorf("%s: move this statement before its if or switch", positions.Position(header.Pos()))
				}
			}
		}
	}
}
