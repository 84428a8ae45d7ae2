package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/clients"
	"github.com/codemode/codemode/internal/testrunner"
	"github.com/codemode/codemode/internal/testrunner/drift"
	"github.com/codemode/codemode/replay"
)

type testFlags struct {
	update, asJSON, checkTools bool
	junit                      string
}

func newTestCommand(globals *globalFlags) *cobra.Command {
	var flags testFlags
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Replay recorded runs against their scripts, offline",
		Long: "Replay each NAME[.CASE].replay.json against the NAME.ts or NAME.js beside it, with no server.\n" +
			"A path is a directory to search, a recording or a script. The default is the working directory.",
		Example: "  codemode run --record report.replay.json report.ts\n  codemode test",
		RunE: func(command *cobra.Command, paths []string) error {
			if flags.update && flags.checkTools {
				return newUsageError(command, "--update and --check-tools cannot be used together")
			}
			return runTests(command.Context(), globals, paths, flags)
		},
	}
	command.Flags().BoolVar(&flags.update, "update", false, "rewrite expected outcomes from the recorded calls")
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print the results as one JSON object")
	command.Flags().StringVar(&flags.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	command.Flags().BoolVar(&flags.checkTools, "check-tools", false, "instead of replaying, compare the recorded tools with the live servers")
	return command
}

func runTests(ctx context.Context, globals *globalFlags, paths []string, flags testFlags) error {
	if err := checkJUnitPath(flags.junit); err != nil {
		return err
	}
	var results []testrunner.Result
	recordings, err := testrunner.FindRecordings(paths...)
	switch {
	case errors.Is(err, testrunner.ErrNoTests):
		printWarning(err.Error())
		err = nil
	case err != nil:
	case flags.checkTools:
		results, err = checkTools(ctx, globals, recordings)
	default:
		results, err = replayAll(ctx, globals, recordings, flags.update)
	}
	if err != nil {
		return err
	}
	report := testrunner.NewReport(results)
	if flags.asJSON {
		err = printJSON(report)
	} else if len(results) > 0 {
		err = printLine(report.String())
	}
	if flags.junit != "" {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(flags.junit), 0o777), os.WriteFile(flags.junit, report.JUnit(), 0o666))
	}
	if err == nil && !report.OK {
		return errFailed
	}
	return err
}

func replayAll(ctx context.Context, globals *globalFlags, recordings []string, update bool) ([]testrunner.Result, error) {
	replayer := &testrunner.Replayer{Update: update}
	defer replayer.Close()
	if update { // the configuration is optional, and supplies the secrets to redact
		if c, err := clients.Load(globals.configPath); err == nil {
			replayer.Secrets = c.Secrets()
		} else if !errors.Is(err, config.ErrNotFound) {
			return nil, err
		}
	}
	return testrunner.RunTests(ctx, recordings, replayer.Check)
}

func checkTools(ctx context.Context, globals *globalFlags, recordings []string) ([]testrunner.Result, error) {
	c, err := globals.loadConfig()
	if err != nil {
		return nil, err
	}
	options := buildHostOptions(c)
	options.CacheDir = "" // cached tool lists may predate a server upgrade
	host, err := codemode.New(options)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	checker := drift.New(func(server, tool string) (*catalog.Entry, error) { return host.Lookup(ctx, server, tool) })
	return testrunner.RunTests(ctx, recordings, func(_ context.Context, _ string, r *replay.Recording, _ string) (testrunner.Status, string) {
		breaks, changes := checker.Check(r)
		if len(breaks) > 0 {
			return testrunner.Failed, strings.Join(append(breaks, changes...), "\n")
		}
		return testrunner.Passed, strings.Join(changes, "\n")
	})
}
