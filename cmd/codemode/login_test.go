package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codemode/codemode/internal/testutil/testserver"
)

// TestOAuthScripts runs the scripts that need a server behind OAuth, whose address is in $GUARDED_URL.
func TestOAuthScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/oauth",
		Setup: func(env *testscript.Env) error {
			guarded := testserver.NewOAuthServer(testserver.NewHTTP(false))
			env.Defer(guarded.Close)
			env.Vars = append(env.Vars, "GUARDED_URL="+guarded.URL, "HOME="+env.WorkDir, "CODEMODE_CONFIG=config.json", "GORACE=atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}
