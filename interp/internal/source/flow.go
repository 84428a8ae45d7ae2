package source

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"

	"github.com/codemode/codemode/run"
)

// Limits of the analysis. A call beyond them is checked only when it is made.
const (
	maxSites           = 2000
	maxRepeatedInlines = 64 // of functions that are referenced more than once
)

// A step is a point in a script. A run that reaches it also reaches next, unless it fails first:
// the steps form the post-dominator tree of the tool calls.
type step struct {
	site *tracedSite // nil for a point that is not a Site
	next *step
}

type tracedSite struct {
	Site
	index           int // in ToolCalls.Sites, or -1
	isAlwaysReached bool
}

// A flowContext describes the code around a node.
type flowContext struct {
	exit          *step // follows the enclosing function
	jumpTarget    *step // follows every jump: the end of the enclosing loop or switch, or else exit
	isGuarded     bool  // an exception may be caught
	isConditional bool
	isRepeated    bool // the node also runs in another context, so a call in it does not identify its step
}

func (c flowContext) enterBranch() flowContext {
	c.isConditional = true
	return c
}

// A flowTracer visits a script backwards. Each method takes the step that follows a node, and returns the step at its start.
// A node that the tracer does not know contributes no site, so that the result errs towards accepting the script.
type flowTracer struct {
	*variables
	file  *file.File
	sites map[file.Idx]*tracedSite
	steps map[file.Position]*step

	jumps       jumpCounts
	inlineCount int
}

// jumpCounts counts the jump statements that were visited in the current function.
type jumpCounts struct {
	all         int
	outOfSwitch int // all but break without a label
	outOfLoop   int // return, and break or continue with a label
}

func (t *flowTracer) traceStatements(list []ast.Statement, next *step, c flowContext) *step {
	for _, statement := range slices.Backward(list) {
		next = t.traceStatement(statement, next, c)
	}
	return next
}

func (t *flowTracer) traceStatement(statement ast.Statement, next *step, c flowContext) *step {
	switch s := statement.(type) {
	case *ast.BlockStatement:
		return t.traceStatements(s.List, next, c)
	case *ast.ExpressionStatement:
		return t.traceExpression(s.Expression, next, c)
	case *ast.LexicalDeclaration:
		return t.traceBindings(s.List, next, c)
	case *ast.VariableStatement:
		return t.traceBindings(s.List, next, c)
	case *ast.ThrowStatement:
		return t.traceExpression(s.Argument, nil, c)
	case *ast.ReturnStatement:
		t.jumps.all++
		t.jumps.outOfSwitch++
		t.jumps.outOfLoop++
		return t.traceAwaited(s.Argument, c.exit, c)
	case *ast.BranchStatement:
		t.jumps.all++
		if s.Label != nil || s.Token == token.CONTINUE {
			t.jumps.outOfSwitch++
		}
		if s.Label != nil {
			t.jumps.outOfLoop++
		}
		return c.jumpTarget
	case *ast.LabelledStatement:
		return t.traceStatement(s.Statement, next, c)
	case *ast.IfStatement:
		before := t.jumps
		t.traceStatement(s.Consequent, next, c.enterBranch())
		t.traceStatement(s.Alternate, next, c.enterBranch())
		if t.jumps != before {
			next = c.jumpTarget
		}
		return t.traceExpression(s.Test, next, c)
	case *ast.TryStatement:
		return t.traceTry(s, next, c)
	case *ast.SwitchStatement:
		return t.traceSwitch(s, next, c)
	case *ast.ForOfStatement:
		next = t.traceLoop(s.Body, t.isNonEmptyArray(s.Source), next, c)
		return t.traceExpression(s.Source, next, c)
	case *ast.ForInStatement:
		return t.traceLoop(s.Body, false, next, c)
	case *ast.ForStatement:
		return t.traceLoop(s.Body, t.isInitiallyTrue(s.Test, s.Initializer), next, c)
	case *ast.WhileStatement:
		return t.traceLoop(s.Body, t.isInitiallyTrue(s.Test, nil), next, c)
	case *ast.DoWhileStatement:
		return t.traceLoop(s.Body, true, next, c)
	}
	return next
}

func (t *flowTracer) traceBindings(list []*ast.Binding, next *step, c flowContext) *step {
	for _, binding := range slices.Backward(list) {
		next = t.traceExpression(binding.Initializer, next, c)
	}
	return next
}

func (t *flowTracer) traceLoop(body ast.Statement, runsOnce bool, next *step, c flowContext) *step {
	before := t.jumps
	end := &step{next: next}
	inner := c
	inner.jumpTarget = end
	start := t.traceStatement(body, end, inner)
	if t.jumps.outOfLoop == before.outOfLoop {
		t.jumps = before
	} else {
		end.next = c.exit
	}
	if runsOnce {
		return start
	}
	return end
}

func (t *flowTracer) traceSwitch(s *ast.SwitchStatement, next *step, c flowContext) *step {
	before := t.jumps
	end := &step{next: next}
	inner := c.enterBranch()
	inner.jumpTarget = end
	for _, clause := range s.Body {
		t.traceStatements(clause.Consequent, end, inner)
	}
	if t.jumps.outOfSwitch == before.outOfSwitch {
		t.jumps = before
	} else {
		end.next = c.jumpTarget
	}
	return t.traceExpression(s.Discriminant, end, c)
}

func (t *flowTracer) traceTry(s *ast.TryStatement, next *step, c flowContext) *step {
	before := t.jumps
	if s.Finally != nil {
		next = t.traceStatement(s.Finally, next, c)
	}
	c.isGuarded = c.isGuarded || t.jumps != before // a jump in finally discards the exception
	if s.Catch == nil {
		return t.traceStatement(s.Body, next, c)
	}
	end := &step{next: next}
	t.traceStatement(s.Catch.Body, end, c.enterBranch())
	c.isGuarded = true
	t.traceStatement(s.Body, end, c)
	if t.jumps != before {
		end.next = c.jumpTarget
	}
	return end
}

func (t *flowTracer) isNonEmptyArray(expression ast.Expression) bool {
	expression, isShared := t.resolveVariable(expression)
	array, ok := expression.(*ast.ArrayLiteral)
	return ok && !isShared && slices.ContainsFunc(array.Value, func(item ast.Expression) bool {
		_, isSpread := item.(*ast.SpreadElement)
		return item != nil && !isSpread
	})
}

// isInitiallyTrue recognizes an absent test, true, and i < 3 after let i = 0.
func (t *flowTracer) isInitiallyTrue(test ast.Expression, initializer ast.ForLoopInitializer) bool {
	if literal, ok := test.(*ast.BooleanLiteral); ok || test == nil {
		return !ok || literal.Value
	}
	comparison, isComparison := test.(*ast.BinaryExpression)
	declaration, isDeclaration := initializer.(*ast.ForLoopInitializerLexicalDecl)
	if !isComparison || !isDeclaration || comparison.Operator != token.LESS && comparison.Operator != token.LESS_OR_EQUAL {
		return false
	}
	bindings := declaration.LexicalDeclaration.List
	counter, isIdentifier := bindings[0].Target.(*ast.Identifier)
	limit, _ := t.resolveVariable(comparison.Right)
	return isIdentifier && len(bindings) == 1 && isIdentifierNamed(comparison.Left, counter.Name) && readNumber(bindings[0].Initializer) < readNumber(limit)
}

func (t *flowTracer) traceExpressions(list []ast.Expression, next *step, c flowContext) *step {
	for _, expression := range slices.Backward(list) {
		next = t.traceExpression(expression, next, c)
	}
	return next
}

// traceExpression traces an expression whose value is not awaited, so its rejection might be handled.
func (t *flowTracer) traceExpression(expression ast.Expression, next *step, c flowContext) *step {
	var operands []ast.Expression
	switch e := expression.(type) {
	case *ast.AwaitExpression:
		return t.traceAwaited(e.Argument, next, c)
	case *ast.CallExpression:
		next = t.addCallStep(e, nil, next, c)
		operands = append([]ast.Expression{e.Callee}, e.ArgumentList...)
	case *ast.ConditionalExpression:
		t.traceExpression(e.Consequent, next, c.enterBranch())
		t.traceExpression(e.Alternate, next, c.enterBranch())
		operands = []ast.Expression{e.Test}
	case *ast.BinaryExpression:
		return t.traceOperator(e.Operator, e.Left, e.Right, next, c)
	case *ast.AssignExpression:
		return t.traceOperator(e.Operator, e.Left, e.Right, next, c)
	case *ast.OptionalChain:
		operands = []ast.Expression{findChainStart(e.Expression)}
	case *ast.NewExpression:
		operands = e.ArgumentList
	case *ast.DotExpression:
		operands = []ast.Expression{e.Left}
	case *ast.BracketExpression:
		operands = []ast.Expression{e.Left, e.Member}
	case *ast.UnaryExpression:
		operands = []ast.Expression{e.Operand}
	case *ast.SpreadElement:
		operands = []ast.Expression{e.Expression}
	case *ast.PropertyKeyed:
		operands = []ast.Expression{e.Value}
	case *ast.ArrayLiteral:
		operands = e.Value
	case *ast.SequenceExpression:
		operands = e.Sequence
	case *ast.TemplateLiteral:
		operands = e.Expressions
	case *ast.ObjectLiteral:
		for _, property := range e.Value {
			operands = append(operands, property)
		}
	}
	return t.traceExpressions(operands, next, c)
}

func (t *flowTracer) traceOperator(operator token.Token, left, right ast.Expression, next *step, c flowContext) *step {
	if isShortCircuit(operator) {
		t.traceExpression(right, next, c.enterBranch())
	} else {
		next = t.traceExpression(right, next, c)
	}
	return t.traceExpression(left, next, c)
}

// findChainStart returns the part of an optional chain that is always evaluated, or nil.
func findChainStart(expression ast.Expression) (start ast.Expression) {
	for {
		switch e := expression.(type) {
		case *ast.Optional:
			start = e.Expression
			expression = e.Expression
		case *ast.DotExpression:
			expression = e.Left
		case *ast.BracketExpression:
			expression = e.Left
		case *ast.CallExpression:
			expression = e.Callee
		default:
			return start
		}
	}
}

// resolvePromise follows a variable that has no other use. Its initializer was traced at the declaration too.
func (t *flowTracer) resolvePromise(expression ast.Expression, c flowContext) (ast.Expression, flowContext) {
	resolved, isShared := t.resolveVariable(expression)
	if _, isAwaited := resolved.(*ast.AwaitExpression); isShared || isAwaited || resolved == expression || t.inlineCount >= maxRepeatedInlines {
		return expression, c
	}
	t.inlineCount++
	c.isRepeated = true
	return resolved, c
}

// traceAwaited traces an expression whose rejection is thrown.
func (t *flowTracer) traceAwaited(expression ast.Expression, next *step, c flowContext) *step {
	if c.isGuarded {
		return t.traceExpression(expression, next, c)
	}
	expression, c = t.resolvePromise(expression, c)
	call, ok := expression.(*ast.CallExpression)
	if !ok {
		return t.traceExpression(expression, next, c)
	}
	object, method := t.splitMember(call.Callee)
	name, isTool := t.resolveTool(call.Callee)
	switch {
	case isTool:
		next = t.addCallStep(call, t.addSite(call, name, c), next, c)
	case t.isGlobal(object, "Promise") && method == "all" && len(call.ArgumentList) == 1:
		return t.traceAwaitedList(call.ArgumentList[0], next, c)
	case method == "then" && len(call.ArgumentList) == 1, method == "finally":
		return t.traceAwaited(object, next, c)
	case object != nil:
		return t.traceExpression(call, next, c)
	default:
		next = t.traceFunction(call.Callee, next, c)
	}
	return t.traceExpressions(call.ArgumentList, next, c)
}

// traceAwaitedList traces the argument of an awaited Promise.all.
func (t *flowTracer) traceAwaitedList(list ast.Expression, next *step, c flowContext) *step {
	list, c = t.resolvePromise(list, c)
	switch list := list.(type) {
	case *ast.ArrayLiteral:
		for _, item := range slices.Backward(list.Value) {
			next = t.traceAwaited(item, next, c)
		}
		return next
	case *ast.CallExpression:
		if array, method := t.splitMember(list.Callee); method == "map" && len(list.ArgumentList) == 1 {
			start := t.traceFunction(list.ArgumentList[0], next, c)
			if t.isNonEmptyArray(array) {
				next = start
			}
			return t.traceExpression(array, next, c)
		}
	}
	return t.traceExpression(list, next, c)
}

// traceFunction traces the body of a function whose result is awaited, if the function is known.
func (t *flowTracer) traceFunction(callee ast.Expression, next *step, c flowContext) *step {
	function, isShared := t.resolveVariable(callee)
	c.exit = next
	c.jumpTarget = next
	c.isRepeated = c.isRepeated || isShared
	var body ast.ConciseBody
	switch function := function.(type) {
	case *ast.ArrowFunctionLiteral:
		body = function.Body
	case *ast.FunctionLiteral:
		if !function.Generator {
			body = function.Body
		}
		c.isRepeated = c.isRepeated || function.Name != nil && function == callee // it may call itself
	}
	if body == nil || c.isRepeated && t.inlineCount >= maxRepeatedInlines {
		return next
	} else if c.isRepeated {
		t.inlineCount++
	}
	defer func(outer jumpCounts) { t.jumps = outer }(t.jumps)
	if concise, ok := body.(*ast.ExpressionBody); ok {
		return t.traceAwaited(concise.Expression, next, c)
	}
	return t.traceStatement(body.(*ast.BlockStatement), next, c)
}

// addSite returns the site of a call, or nil if there are too many.
func (t *flowTracer) addSite(call *ast.CallExpression, name run.ToolName, c flowContext) *tracedSite {
	site := t.sites[call.LeftParenthesis]
	if site != nil {
		site.IsConditional = site.IsConditional && c.isConditional
	} else if len(t.sites) < maxSites {
		callSite := run.CallSite{ToolName: name, Input: []byte(t.formatInput(call.ArgumentList))}
		site = &tracedSite{Site: Site{callSite, t.findCallPosition(call), c.isConditional}, index: -1}
		t.sites[call.LeftParenthesis] = site
	}
	return site
}

// addCallStep returns the step of a call of a tool, whose name may be computed. For any other call it returns next.
func (t *flowTracer) addCallStep(call *ast.CallExpression, site *tracedSite, next *step, c flowContext) *step {
	if _, isTool := t.resolveToolPath(call.Callee); !isTool {
		return next
	}
	added := &step{site, next}
	if !c.isRepeated {
		t.steps[t.findCallPosition(call)] = added
	}
	return added
}

func (t *flowTracer) findCallPosition(call *ast.CallExpression) file.Position {
	return t.file.Position(int(call.LeftParenthesis) - t.file.Base())
}
