package interp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/file"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/interp/internal/source"
	"github.com/codemode/codemode/run"
)

const (
	maxChecksPerRun   = 100
	maxListedProblems = 30
)

// CheckCalls finds the tool calls of code without running it, and returns the problems that check reports for them.
// If code is not a valid script, it returns the syntax error.
func CheckCalls(code string, check func(run.CheckRequest) []run.Problem) ([]run.Problem, *run.Failure) {
	script, err := source.Compile(code)
	if err != nil {
		return nil, toSyntaxFailure(err)
	}
	request := newCheckRequest(script)
	for i := range request.Sites {
		request.Certain = append(request.Certain, i)
	}
	return locateProblems(script, check(request)), nil
}

func newCheckRequest(script *source.Script) run.CheckRequest {
	calls := script.ToolCalls()
	request := run.CheckRequest{Called: calls.Called}
	for _, site := range calls.Sites {
		request.Sites = append(request.Sites, site.CallSite)
	}
	return request
}

// locateProblems sets the fields of each problem that depend on the script's text.
func locateProblems(script *source.Script, problems []run.Problem) (located []run.Problem) {
	sites := script.ToolCalls().Sites
	for _, problem := range problems {
		if uint(problem.Site) < uint(len(sites)) { // a recording may have been edited
			position := script.Locate(sites[problem.Site].Position)
			problem.Line = position.Line
			problem.Column = position.Column
			problem.Source = position.Source
			problem.IsAvoidable = sites[problem.Site].IsConditional
			located = append(located, problem)
		}
	}
	return located
}

// checkState is the state of the check before a run's first write.
type checkState struct {
	isCheckFinished bool
	checkedCalls    map[checkedCall]bool
}

type checkedCall struct {
	position file.Position
	tool     run.ToolName
}

// A checkError stops a script that would fail after a write.
type checkError struct{ problems []run.Problem }

func (e *checkError) Error() string {
	return "The script was stopped before its first write, because these calls would fail:\n" + formatProblems(e.problems)
}

func (e *checkError) toFailure() *run.Failure {
	first := e.problems[0]
	return &run.Failure{Kind: "CheckError", Message: e.Error(), Line: first.Line, Column: first.Column, Source: first.Source}
}

// checkBeforeCall returns a *checkError if c is the run's first write, and the script cannot skip a call that would fail.
func (r *Runner) checkBeforeCall(c *toolCall) error {
	if r.isCheckFinished {
		return nil
	}
	if r.checkedCalls == nil {
		if !r.script.MayHaveSeveralCalls() || len(r.script.ToolCalls().Sites) == 0 {
			r.isCheckFinished = true
			return nil
		}
		r.checkedCalls = map[checkedCall]bool{}
	}
	call := checkedCall{c.site.findScriptPosition(), run.ToolName{Namespace: c.Namespace, Tool: c.Tool}}
	if r.checkedCalls[call] {
		return nil
	}
	r.checkedCalls[call] = true
	calls := r.script.ToolCalls()
	if len(calls.Sites) == 1 && calls.Sites[0].Position == call.position {
		r.isCheckFinished = true
		return nil
	}
	request := newCheckRequest(r.script)
	request.Next = &call.tool
	request.Certain = calls.FindCertainSites(call.position)
	answer := r.requestCheck(request)
	r.isCheckFinished = answer.IsFinal || len(r.checkedCalls) == maxChecksPerRun
	problems := locateProblems(r.script, answer.Problems)
	if len(problems) == 0 || len(problems) == 1 && calls.Sites[problems[0].Site].Position == call.position {
		return nil // the host rejects c itself with the same message
	}
	return &checkError{problems}
}

func (s callSite) findScriptPosition() file.Position {
	for _, frame := range s {
		if frame.SrcName() == source.FileName {
			return frame.Position()
		}
	}
	return file.Position{}
}

// requestCheck treats any error as a final answer without problems, because the host still checks each call as it is made.
func (r *Runner) requestCheck(request run.CheckRequest) (answer run.CheckAnswer) {
	input, err := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return run.CheckAnswer{IsFinal: true}
	}
	response, err := r.world.Lookup(run.LookupRequest{Op: run.OpCheck, Input: input})
	if err != nil || json.Unmarshal(response, &answer) != nil {
		return run.CheckAnswer{IsFinal: true}
	}
	return answer
}

// warnOtherProblems lists the remaining calls that would fail after an exception, so that one retry can fix them all.
func (r *Runner) warnOtherProblems(failure *run.Failure) {
	if !r.script.MayHaveSeveralCalls() || len(r.script.ToolCalls().Sites) == 0 {
		return
	}
	problems := locateProblems(r.script, r.requestCheck(newCheckRequest(r.script)).Problems)
	if index := slices.IndexFunc(problems, func(p run.Problem) bool { return p.Line == failure.Line && p.Column == failure.Column }); index >= 0 {
		problems = slices.Delete(problems, index, index+1)
	} else if len(problems) == 1 && problems[0].Line == failure.Line { // an unknown namespace fails at an earlier column
		return
	}
	if len(problems) > 0 {
		r.addWarning("These calls would fail too:\n" + formatProblems(problems))
	}
}

// formatProblems returns a line for each problem, and then each signature once.
func formatProblems(problems []run.Problem) string {
	var lines, signatures []string
	for _, problem := range problems[:min(len(problems), maxListedProblems)] {
		lines = append(lines, fmt.Sprintf("- line %d: %s", problem.Line, problem.Message))
		if problem.Signature != "" && !slices.Contains(signatures, problem.Signature) {
			signatures = append(signatures, problem.Signature)
		}
	}
	if omittedCount := len(problems) - maxListedProblems; omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", omittedCount))
	}
	return strings.Join(append(lines, signatures...), "\n")
}
