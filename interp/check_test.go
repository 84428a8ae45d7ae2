package interp_test

import (
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/testutil/cases"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/run"
)

// FuzzCheckCalls checks that the analysis of any script ends, and gives each call a JSON input and a line.
func FuzzCheckCalls(f *testing.F) {
	testCases, err := cases.Load("../testdata/node/*.txt")
	if err != nil {
		f.Fatal(err)
	}
	for _, c := range testCases {
		f.Add("await tools.a.first();\n" + c.Steps[0].Script)
	}
	f.Add(`const a = b, b = a; await tools.a.b({a, list: [, -1, void 0], ...b, get c() {}}); await a()`)
	f.Add(`async function f() { await f(); await g(); } async function g() { await f(); await tools.a.b(1e999); } await f()`)
	f.Add(`const {a: {b: call}, ...rest} = tools; for (;;) await call({"\0": "\ud800", 1: 2n})`)
	f.Fuzz(func(t *testing.T, code string) {
		problems, _ := interp.CheckCalls(code, func(request run.CheckRequest) (problems []run.Problem) {
			for i, site := range request.Sites {
				if !rawjson.Valid(site.Input) {
					t.Errorf("the input of site %d is not JSON: %s", i, site.Input)
				}
				problems = append(problems, run.Problem{Site: i})
			}
			return problems
		})
		for _, problem := range problems {
			if problem.Line == 0 {
				t.Errorf("site %d has no line", problem.Site)
			}
		}
	})
}
