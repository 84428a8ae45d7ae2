package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestMain(m *testing.M) {
	codemode.Init()
	testscript.Main(m, map[string]func(){"codemode": main, "testserver": testserver.Main})
}

// TestScripts runs each testdata/TOPIC.txtar against the real program. The programs codemode and
// testserver are on the PATH, and "status N PROGRAM ARG..." is exec with a check of the exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := env.WorkDir + string(os.PathSeparator) + "home"
			env.Setenv("HOME", home)
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "save-run-id": saveRunID},
	})
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, expected %s", status, args[0])
	}
}
