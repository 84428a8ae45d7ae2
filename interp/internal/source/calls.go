package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/run"
)

// ToolCalls describes the tool calls that are visible in a script's text. It is immutable.
type ToolCalls struct {
	Sites  []Site         // the calls whose failure would end the script, in source order
	Called []run.ToolName // every tool that the script calls by a constant name

	start *step                   // the calls that every successful run makes
	steps map[file.Position]*step // by the position of a call: that call, and those that must follow it
}

// A Site is a tool call that is awaited and not guarded.
type Site struct {
	run.CallSite
	Position      file.Position // of the opening parenthesis in the compiled program, as in a stack frame
	IsConditional bool          // it is in a branch of an if, a switch, a catch or an operator
}

// FindCertainSites returns the indexes of the sites that a run which has reached the call at position cannot skip.
func (c *ToolCalls) FindCertainSites(position file.Position) (indexes []int) {
	for _, first := range []*step{c.start, c.steps[position]} {
		for s := first; s != nil; s = s.next {
			if s.site != nil && s.site.index >= 0 {
				indexes = append(indexes, s.site.index)
			}
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// MayHaveSeveralCalls reports from the text alone whether ToolCalls can have more than one call.
func (s *Script) MayHaveSeveralCalls() bool {
	text := s.buffer.text
	index := strings.Index(text, "tools")
	if index < 0 {
		return false
	}
	_, _, rest, isPath := catalog.CutPath(text[index:])
	return !isPath || !strings.HasPrefix(rest, "(") || strings.Contains(rest, "tools")
}

// findToolCalls parses the script again, because compilation has rewritten its syntax tree.
func (s *Script) findToolCalls() *ToolCalls {
	calls := &ToolCalls{}
	program, body, err := parseWrapped(s.javaScript)
	if err != nil {
		return calls
	}
	insertReturn(body, s.buffer.defaultExportName)
	variables := readVariables(body)
	uses := readToolUses(body, variables)
	if uses.mayReplaceTools {
		return calls
	}
	tracer := flowTracer{variables: variables, file: program.File, sites: map[file.Idx]*tracedSite{}, steps: map[file.Position]*step{}}
	calls.start = tracer.traceStatements(body.List, nil, flowContext{})
	calls.steps = tracer.steps
	calls.Called = uses.called
	for s := calls.start; s != nil; s = s.next {
		if s.site != nil {
			s.site.isAlwaysReached = true
		}
	}
	for _, index := range slices.Sorted(maps.Keys(tracer.sites)) {
		site := tracer.sites[index]
		if site.isAlwaysReached || !uses.isInspected(site.ToolName) {
			site.index = len(calls.Sites)
			calls.Sites = append(calls.Sites, site.Site)
		}
	}
	return calls
}

// resolveToolPath returns the names after tools in an expression such as tools.a["b"], also through variables.
// A computed name is "". ok is false for any other expression.
func (v *variables) resolveToolPath(expression ast.Expression) (path []string, ok bool) {
	for range maxResolutionDepth {
		expression, _ = v.resolveVariable(expression)
		object, name := v.splitMember(expression)
		if object == nil {
			break
		}
		path = append(path, name)
		expression = object
	}
	if !v.isGlobal(expression, "tools") {
		return nil, false
	}
	slices.Reverse(path)
	if len(path) > 0 {
		if namespace, tool, isPath := catalog.SplitPath(path[0]); isPath {
			path = append([]string{namespace, tool}, path[1:]...)
		}
	}
	return path, true
}

// resolveTool returns the tool that callee names, if both of its names are constant.
func (v *variables) resolveTool(callee ast.Expression) (run.ToolName, bool) {
	path, _ := v.resolveToolPath(callee)
	if len(path) == 3 && path[2] == "raw" {
		path = path[:2]
	}
	if len(path) != 2 || slices.Contains(path, "") || path[0] == "search" || path[0] == "$codemode" || isObjectMethod(path[0]) || isObjectMethod(path[1]) {
		return run.ToolName{}, false
	}
	return run.ToolName{Namespace: path[0], Tool: path[1]}, true
}

func isObjectMethod(name string) bool {
	return slices.Contains([]string{"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toJSON", "toLocaleString", "toString", "valueOf"}, name)
}

// toolUses is how a script uses the global tools.
type toolUses struct {
	called          []run.ToolName
	inspected       map[run.ToolName]bool // read without a call, as in if (tools.a.b); a name is "" if the path ends before it
	mayReplaceTools bool
}

func (u *toolUses) isInspected(name run.ToolName) bool {
	return u.inspected[name] || u.inspected[run.ToolName{Namespace: name.Namespace}] || u.inspected[run.ToolName{}]
}

func readToolUses(body *ast.BlockStatement, v *variables) *toolUses {
	u := &toolUses{inspected: map[run.ToolName]bool{}}
	isCalled := map[run.ToolName]bool{}
	isExplained := map[ast.Expression]bool{} // callees, declarations of aliases, and the objects of property accesses
	gojaunsafe.WalkAST(body, func(node any) ast.Expression {
		if object, _ := v.splitMember(findBindingTarget(node)); object != nil {
			_, isTools := v.resolveToolPath(object)
			u.mayReplaceTools = u.mayReplaceTools || isTools
		}
		switch node := node.(type) {
		case *ast.WithStatement:
			u.mayReplaceTools = true
		case *ast.Binding:
			isExplained[node.Target] = true
			isExplained[node.Initializer] = true
		case *ast.CallExpression:
			isExplained[node.Callee] = true
			u.mayReplaceTools = u.mayReplaceTools || v.mayModifyTools(node)
			if name, isTool := v.resolveTool(node.Callee); isTool && !isCalled[name] {
				isCalled[name] = true
				u.called = append(u.called, name)
			}
		case *ast.DotExpression, *ast.BracketExpression, *ast.Identifier:
			expression := node.(ast.Expression)
			object, _ := v.splitMember(expression)
			isExplained[object] = true
			if path, isTools := v.resolveToolPath(expression); isTools && !isExplained[expression] {
				path = append(path, "", "")
				u.inspected[run.ToolName{Namespace: path[0], Tool: path[1]}] = true
			}
		}
		return nil
	})
	return u
}

// mayModifyTools reports whether call is eval, or passes tools or a namespace to a function that could assign to it.
func (v *variables) mayModifyTools(call *ast.CallExpression) bool {
	object, method := v.splitMember(call.Callee)
	if v.isGlobal(object, "console") || v.isGlobal(object, "Object") && (method == "keys" || method == "hasOwn") {
		return false
	}
	return isIdentifierNamed(call.Callee, "eval") || slices.ContainsFunc(call.ArgumentList, func(argument ast.Expression) bool {
		path, isTools := v.resolveToolPath(argument)
		return isTools && len(path) < 2
	})
}
