package blackbox_test

import (
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/cases"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestMain(m *testing.M) {
	codemode.Init()
	testserver.Main()
	_ = os.Setenv("TZ", "UTC")
	goleak.VerifyTestMain(m)
}

// newHost returns a host with the test server as fx, unless the options name servers.
func newHost(t testing.TB, options codemode.Options) *codemode.Host {
	t.Helper()
	if options.Servers == nil {
		options.Servers = []codemode.Server{testserver.Config("fx")}
	}
	host, err := codemode.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	return host
}

func execute(t testing.TB, host *codemode.Host, request codemode.Request) *codemode.Result {
	t.Helper()
	result, err := host.Execute(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// expect runs a script and holds it to checks in the form of testdata/cases, such as "json 1".
func expect(t testing.TB, host *codemode.Host, request codemode.Request, checks ...string) *codemode.Result {
	t.Helper()
	result := execute(t, host, request)
	if err := verify(cases.Parse("=== \nscript\n--- " + strings.Join(checks, "\n--- "))[0].Steps[0], result); err != nil {
		t.Errorf("%.200s\n%v", request.Code, err)
	}
	return result
}

func script(code string) codemode.Request { return codemode.Request{Code: code} }

func verify(step cases.Step, result *codemode.Result) error {
	var blocks []string
	for _, block := range result.Content {
		if block.Type != "text" {
			block.Text = "[" + block.Type + "]"
		}
		blocks = append(blocks, block.Text)
	}
	return step.Verify(blocks, result.Failed())
}

func TestCases(t *testing.T) {
	all, err := cases.Load("../../testdata/cases/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			host := newHost(t, codemode.Options{})
			if err := host.Await(t.Context(), "fx"); err != nil {
				t.Fatal(err)
			}
			for _, step := range c.Steps {
				if err := verify(step, execute(t, host, codemode.Request{Code: step.Script, Session: "ses_yardstick"})); err != nil {
					t.Fatalf("%s\n%v", step.Script, err)
				}
			}
		})
	}
}
