package source

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/unistring"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// An Entry describes a script's entry function. interp.Entry documents the fields.
type Entry struct {
	Found              bool
	IsCalledByScript   bool
	DeclarationOffset  int
	FunctionOffset     int
	NamedFunctionCount int
}

// FindEntry parses text as Compile does and reports its entry function. Its error is an *Error.
// It generates no bytecode, because goja evaluates constant expressions while it compiles.
func FindEntry(text string) (Entry, error) {
	var program *ast.Program
	var body *ast.BlockStatement
	script, err := load(text, func(s *Script) (err error) {
		program, body, err = parseWrapped(s.javaScript)
		return err
	})
	if err != nil {
		return Entry{}, err
	}
	body.List = slices.DeleteFunc(body.List, isEmptyStatement)
	selected := selectEntry(body, script.buffer.defaultExportName)
	entry := Entry{NamedFunctionCount: len(selected.top.functions)}
	if selected.function == nil {
		return entry, nil
	}
	entry.IsCalledByScript = !selected.isCalledImplicitly && selected.top.isCalledOnceWithInput(selected.name)
	entry.Found = selected.isCalledImplicitly || entry.IsCalledByScript
	if !entry.Found {
		return entry, nil
	}
	findOffset := func(index file.Idx) int {
		offset, _ := script.findOffset(program.File.Position(int(index) - program.File.Base()))
		byteOrderMarkLength := len(text) - len(script.buffer.text)
		return byteOrderMarkLength + offset
	}
	entry.FunctionOffset = findOffset(selected.function.Idx0())
	entry.DeclarationOffset = entry.FunctionOffset
	if index, isVariable := selected.top.variableIndexes[selected.name]; isVariable {
		entry.DeclarationOffset = findOffset(index)
	}
	return entry, nil
}

// An entrySelection is the result of selectEntry.
type entrySelection struct {
	top                  topLevel
	function             ast.Expression   // nil if no function qualifies
	name                 unistring.String // empty for a function expression in the last statement
	isCalledImplicitly   bool             // the runtime calls function, because the script does not
	isDefaultExportValue bool             // the default export is not a function, and is the script's value
}

// selectEntry is the only implementation of the rules that choose the entry function.
// A function that the script may call itself is not called implicitly, so that nothing runs twice.
// exportName names the default export, if any. body must contain no empty statements.
func selectEntry(body *ast.BlockStatement, exportName string) entrySelection {
	statements := body.List
	top := readTopLevel(statements)
	if len(statements) == 0 {
		return entrySelection{top: top}
	}
	last := statements[len(statements)-1]
	lastExpression := getExpression(last)
	returned, endsWithReturn := last.(*ast.ReturnStatement)
	if endsWithReturn && isFunction(returned.Argument) {
		lastExpression = returned.Argument
	}
	if isFunction(lastExpression) {
		return entrySelection{top: top, function: lastExpression, isCalledImplicitly: true}
	}

	name := unistring.NewFromString(exportName)
	exported, exportsIdentifier := top.defaultExport.(*ast.Identifier)
	lastIdentifier, endsWithIdentifier := lastExpression.(*ast.Identifier)
	switch {
	case exportsIdentifier && top.functions[exported.Name] != nil:
		name = exported.Name
		top.otherNodes = slices.DeleteFunc(top.otherNodes, func(node ast.Node) bool { return node == exported })
	case endsWithIdentifier && top.functions[lastIdentifier.Name] != nil:
		name = lastIdentifier.Name
		top.otherNodes = top.otherNodes[:len(top.otherNodes)-1]
	case name == defaultExportVariable && top.functions[name] == nil:
		return entrySelection{top: top, isDefaultExportValue: !endsWithReturn}
	case name == "" && top.functions["main"] != nil:
		name = "main"
	case name == "":
		name = top.findOnlyUnreferencedFunction()
	}
	selected := entrySelection{top: top, function: top.functions[name], name: name}
	selected.isCalledImplicitly = selected.function != nil && !endsWithReturn && !top.findReachableNames("")[name]
	return selected
}

func isEmptyStatement(statement ast.Statement) bool {
	_, isEmpty := statement.(*ast.EmptyStatement)
	return isEmpty
}

// A topLevel is a script's top-level statements, split into named functions and code that runs unconditionally.
type topLevel struct {
	functions         map[unistring.String]ast.Expression
	variableIndexes   map[unistring.String]file.Idx // position of the name of each variable in functions
	otherNodes        []ast.Node
	hasNonDeclaration bool // otherNodes contains a statement that is not a declaration
	defaultExport     ast.Expression
}

func readTopLevel(statements []ast.Statement) topLevel {
	top := topLevel{functions: map[unistring.String]ast.Expression{}, variableIndexes: map[unistring.String]file.Idx{}}
	for _, statement := range statements {
		var bindings []*ast.Binding
		switch statement := statement.(type) {
		case *ast.FunctionDeclaration:
			top.functions[statement.Function.Name.Name] = statement.Function
		case *ast.LexicalDeclaration:
			bindings = statement.List
		case *ast.VariableStatement:
			bindings = statement.List
		case *ast.ClassDeclaration:
			top.otherNodes = append(top.otherNodes, statement)
		default:
			top.otherNodes = append(top.otherNodes, statement)
			top.hasNonDeclaration = true
		}
		for _, binding := range bindings {
			identifier, isIdentifier := binding.Target.(*ast.Identifier)
			switch {
			case isIdentifier && isFunction(binding.Initializer):
				top.functions[identifier.Name] = binding.Initializer
				top.variableIndexes[identifier.Name] = identifier.Idx
			case isIdentifier && identifier.Name == defaultExportVariable:
				top.otherNodes = append(top.otherNodes, binding.Initializer)
				top.defaultExport = binding.Initializer
			default:
				top.otherNodes = append(top.otherNodes, binding)
			}
		}
	}
	return top
}

// findReachableNames returns the names that otherNodes reference, directly or through top-level functions.
// It does not search the body of the function named excluded.
func (t *topLevel) findReachableNames(excluded unistring.String) map[unistring.String]bool {
	names := map[unistring.String]bool{}
	for queue := slices.Clone(t.otherNodes); len(queue) > 0; queue = queue[1:] {
		for name := range countReferences(queue[0]) {
			if function := t.functions[name]; function != nil && !names[name] && name != excluded {
				queue = append(queue, function)
			}
			names[name] = true
		}
	}
	return names
}

// findOnlyUnreferencedFunction returns the name of the only function that no other code references.
// It returns "" if there is not exactly one, or if the top level does more than declare.
func (t *topLevel) findOnlyUnreferencedFunction() (result unistring.String) {
	if t.hasNonDeclaration || len(t.functions) == 0 {
		return ""
	}
	referenced := t.findReachableNames("")
	if referenced["tools"] || referenced["search"] || referenced["session"] || referenced["console"] {
		return ""
	}
	for name := range t.functions {
		if referenced[name] {
			return ""
		}
	}
	for name, function := range t.functions {
		for other := range countReferences(function) {
			referenced[other] = referenced[other] || other != name
		}
	}
	for name := range t.functions {
		if referenced[name] {
			continue
		}
		if result != "" {
			return ""
		}
		result = name
	}
	return result
}

// isCalledOnceWithInput reports whether the only reachable reference to the function, outside its own body,
// is a call whose first argument is the identifier input.
func (t *topLevel) isCalledOnceWithInput(name unistring.String) bool {
	nodes := slices.Clone(t.otherNodes)
	for other := range t.findReachableNames(name) {
		if function := t.functions[other]; function != nil && other != name {
			nodes = append(nodes, function)
		}
	}
	referenceCount := 0
	passesInput := false
	for _, node := range nodes {
		referenceCount += countReferences(node)[name]
		gojaunsafe.WalkAST(node, func(node any) ast.Expression {
			call, isCall := node.(*ast.CallExpression)
			if isCall && len(call.ArgumentList) > 0 && isIdentifierNamed(call.Callee, name) && isIdentifierNamed(call.ArgumentList[0], "input") {
				passesInput = true
			}
			return nil
		})
	}
	return referenceCount == 1 && passesInput
}

func isIdentifierNamed(expression ast.Expression, name unistring.String) bool {
	identifier, isIdentifier := expression.(*ast.Identifier)
	return isIdentifier && identifier.Name == name
}

// countReferences counts the occurrences of each variable name under node. Property names are not counted.
func countReferences(node ast.Node) map[unistring.String]int {
	counts := map[unistring.String]int{}
	gojaunsafe.WalkAST(node, func(node any) ast.Expression {
		switch node := node.(type) {
		case *ast.Identifier:
			counts[node.Name]++
		case *ast.PropertyShort:
			counts[node.Name.Name]++
		}
		return nil
	})
	return counts
}
