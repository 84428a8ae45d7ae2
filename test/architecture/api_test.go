package architecture_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const (
	maxPublicPackages = 12
	maxRootFiles      = 8
)

func isPublic(directory string, p *sourcePackage) bool {
	return p.name != "main" && !strings.Contains(directory+"/", "/internal/")
}

func TestPublicSurfaceIsSmall(t *testing.T) {
	var public []string
	for directory, p := range readSourceTree(t) {
		if isPublic(directory, p) {
			public = append(public, directory)
		}
	}
	if len(public) > maxPublicPackages {
		t.Errorf("%d public packages, expected at most %d: %q", len(public), maxPublicPackages, public)
	}
	rootFiles, _ := filepath.Glob(filepath.Join(moduleRoot, "*.go"))
	if len(rootFiles) > maxRootFiles {
		t.Errorf("%d Go files in the root, expected at most %d", len(rootFiles), maxRootFiles)
	}
}

func TestExportedDeclarationsUseNoInternalType(t *testing.T) {
	for directory, p := range readSourceTree(t) {
		if !isPublic(directory, p) {
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(moduleRoot, directory, "*.go"))
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				checkExportedDeclarations(t, path)
			}
		}
	}
}

func checkExportedDeclarations(t *testing.T, path string) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	internalNames := map[string]bool{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := filepath.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if strings.Contains(imported, "/internal/") {
			internalNames[name] = true
		}
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			node.Body = nil
			return node.Recv == nil || hasExportedReceiver(node)
		case *ast.ValueSpec:
			node.Values = nil
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok && internalNames[qualifier.Name] {
				t.Errorf("%s: an exported declaration uses %s.%s", positions.Position(node.Pos()), qualifier.Name, node.Sel.Name)
			}
		}
		return true
	})
}

func hasExportedReceiver(method *ast.FuncDecl) bool {
	receiver := method.Recv.List[0].Type
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return !ok || name.IsExported()
}
