package builtins

import (
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// Names of generated variables. They are not valid identifiers, so they cannot collide with a script's names.
const (
	constructorName = "/RegExp"
	receiverName    = "/receiver"
)

// RewriteRegExpLiterals rewrites a parsed script before compilation so that its regular expression literals behave like objects from the
// patched RegExp constructor; goja creates a literal's object without calling the constructor. It also hoists each literal
// whose object the script cannot observe, so that it is created once, unless reflective is set or the source contains "prototype".
func RewriteRegExpLiterals(program *ast.Program, reflective bool) {
	text := program.File.Source()
	sourceContains := func(part string) bool { return strings.Contains(text, part) }
	l := literalRewriter{start: program.Idx0()}
	usesPrototype := sourceContains(".exec") || sourceContains(".test") || sourceContains(".source") || sourceContains(".hasIndices") || sourceContains(".unicodeSets")
	l.canHoist = (usesPrototype || sourceContains("(/")) && !reflective && !sourceContains("prototype")
	if l.canHoist || mayIgnoreCase(text) || sourceContains("/]") { // goja writes a slash in a class as \u002f
		gojaunsafe.WalkAST(program.Body, l.visit)
	}
	if usesPrototype || l.changed { // reading the global RegExp patches its prototype
		declareHidden(program, append([]*ast.Binding{
			{Target: newIdentifier(constructorName, l.start), Initializer: newIdentifier("RegExp", l.start)},
			{Target: newIdentifier(receiverName, l.start)},
		}, l.hoisted...))
	}
}

// declareHidden wraps the statements of program in a block that starts by declaring the generated variables.
func declareHidden(program *ast.Program, variables []*ast.Binding) {
	start := program.Idx0()
	declaration := &ast.LexicalDeclaration{Idx: start, Token: token.LET, List: variables}
	program.Body = []ast.Statement{&ast.BlockStatement{LeftBrace: start, List: append([]ast.Statement{declaration}, program.Body...)}}
}

type literalRewriter struct {
	start             file.Idx
	canHoist, changed bool
	hoisted           []*ast.Binding
}

func newIdentifier(name string, position file.Idx) *ast.Identifier {
	return &ast.Identifier{Name: unistring.String(name), Idx: position}
}

func (l *literalRewriter) visit(node any) ast.Expression {
	switch node := node.(type) {
	case *ast.RegExpLiteral:
		l.changed = l.changed || strings.Contains(node.Pattern, "/")
		if _, rewritten := rewriteForFastCompile(node.Pattern, node.Flags); rewritten {
			l.changed = true
			return newRegExpCall(node, newStringLiteral(node.Pattern, node.Idx), newStringLiteral(node.Flags, node.Idx))
		}
	case *ast.CallExpression:
		if method, ok := node.Callee.(*ast.DotExpression); ok && l.canHoist {
			l.hoistFromCall(node, method)
		}
	}
	return nil
}

// hoistFromCall hoists the literal in calls such as /a/.test(x) and x.split(/a/), which leave no observable state on the object.
func (l *literalRewriter) hoistFromCall(call *ast.CallExpression, method *ast.DotExpression) {
	switch method.Identifier.Name {
	case "test", "exec":
		if literal, ok := method.Left.(*ast.RegExpLiteral); ok && !strings.ContainsAny(literal.Flags, "gy") {
			method.Left = newIdentifier(l.hoistLiteral(literal), literal.Idx)
		}
	case "match", "matchAll", "replace", "replaceAll", "search", "split":
		if len(call.ArgumentList) == 0 || !isPlainReceiver(method.Left) {
			return
		}
		literal, ok := call.ArgumentList[0].(*ast.RegExpLiteral)
		if !ok || strings.Contains(literal.Flags, "y") {
			return
		}
		// A receiver that is not a string gets a copy: (receiver = x).split(typeof receiver === "string" ? hoisted : new RegExp(hoisted))
		name := l.hoistLiteral(literal)
		position := literal.Idx
		method.Left = &ast.AssignExpression{Operator: token.ASSIGN, Left: newIdentifier(receiverName, method.Left.Idx0()), Right: method.Left}
		kind := &ast.UnaryExpression{Operator: token.TYPEOF, Idx: position, Operand: newIdentifier(receiverName, position)}
		call.ArgumentList[0] = &ast.ConditionalExpression{
			Test:       &ast.BinaryExpression{Operator: token.STRICT_EQUAL, Comparison: true, Left: kind, Right: newStringLiteral("string", position)},
			Consequent: newIdentifier(name, position),
			Alternate:  newRegExpCall(literal, newIdentifier(name, position)),
		}
	}
}

// hoistLiteral declares a variable that is initialized with literal, and returns its name.
func (l *literalRewriter) hoistLiteral(literal *ast.RegExpLiteral) string {
	binding := &ast.Binding{Target: newIdentifier("/"+strconv.Itoa(len(l.hoisted)), l.start), Initializer: literal}
	gojaunsafe.WalkAST(binding, l.visit)
	l.hoisted = append(l.hoisted, binding)
	l.changed = true
	return binding.Target.(*ast.Identifier).Name.String()
}

// isPlainReceiver reports whether receiver can be wrapped in an assignment. That is not valid for super or in an optional chain.
func isPlainReceiver(receiver ast.Expression) bool {
	switch receiver := receiver.(type) {
	case *ast.SuperExpression, *ast.Optional:
		return false
	case *ast.DotExpression:
		return isPlainReceiver(receiver.Left)
	case *ast.PrivateDotExpression:
		return isPlainReceiver(receiver.Left)
	case *ast.BracketExpression:
		return isPlainReceiver(receiver.Left)
	case *ast.CallExpression:
		return isPlainReceiver(receiver.Callee)
	}
	return true
}

func newStringLiteral(text string, position file.Idx) ast.Expression {
	return &ast.StringLiteral{Idx: position, Value: unistring.NewFromString(text)}
}

// newRegExpCall returns the expression new RegExp(arguments), with the source position of literal.
func newRegExpCall(literal *ast.RegExpLiteral, arguments ...ast.Expression) ast.Expression {
	return &ast.NewExpression{
		New: literal.Idx, LeftParenthesis: literal.Idx, RightParenthesis: literal.Idx1() - 1,
		Callee: newIdentifier(constructorName, literal.Idx), ArgumentList: arguments,
	}
}

// mayIgnoreCase reports whether text may contain a regular expression literal with the i flag.
func mayIgnoreCase(text string) bool {
	for after := range strings.SplitSeq(text, "/") {
		rest := strings.TrimLeft(after, allFlags)
		if strings.Contains(after[:len(after)-len(rest)], "i") && (rest == "" || rest[0] < 'a' || rest[0] > 'z') {
			return true
		}
	}
	return false
}

// rewriteForFastCompile replaces the dot, \S, \W and \D with negated classes in a case-insensitive pattern, and reports whether
// it changed source. For each of these, regexp2 case-folds every Unicode character, which takes about 1,000 times as long
// as the rest of the compilation.
func rewriteForFastCompile(source, flags string) (string, bool) {
	if !strings.Contains(flags, "i") || strings.ContainsRune(source, '\uFFFD') { // U+FFFD may stand for a lone surrogate
		return source, false
	}
	var out strings.Builder
	inClass := false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '(' && !inClass && i+2 < len(source) && source[i+1] == '?' && strings.IndexByte("ims-", source[i+2]) >= 0:
			return source, false // a modifier group changes the flags of a subpattern
		case c == '.' && !inClass && !strings.Contains(flags, "s"):
			out.WriteString(`[^\n\r\u2028\u2029]`)
		case c != '\\' || i+1 == len(source):
			inClass = c == '[' || inClass && c != ']'
			out.WriteByte(c)
		case !inClass && strings.IndexByte("SWD", source[i+1]) >= 0:
			i++
			out.WriteString(`[^\` + strings.ToLower(source[i:i+1]) + "]")
		default:
			i++
			out.WriteString(source[i-1 : i+1])
		}
	}
	return out.String(), out.Len() != len(source)
}
