package main

import (
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// saveRunID sets $RUN_ID to the first run id in the standard error of the last program.
func saveRunID(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("RUN_ID", regexp.MustCompile(`run_[a-z0-9]+`).FindString(ts.ReadFile("stderr")))
}
