package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/cmd/codemode/internal/prompt"
	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/savedscript"
	"github.com/codemode/codemode/internal/testrunner"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

type runFlags struct {
	session, input, record string
	resume                 string
	skip, resend           []int
	asJSON                 bool
	revealRandomValues     bool
}

func newRunCommand(globals *globalFlags) *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:     "run SCRIPT",
		Short:   "Run a script from a file, or from standard input for -",
		Long:    "Run a script from a file, or from standard input for -.\nIts whole value goes to standard output, and the rest to standard error.",
		Example: "  codemode run report.ts\n  echo 'return Object.keys(tools)' | codemode run -",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return runScript(command, globals, args[0], flags) },
	}
	command.Flags().StringVar(&flags.session, "session", "", "the session `id` that servers see (default a new one)")
	command.Flags().StringVar(&flags.input, "input", "", "the script's input, as `JSON`")
	command.Flags().StringVar(&flags.record, "record", "", "write the run to this `file`, which codemode test replays: NAME[.CASE]"+replay.Suffix)
	command.Flags().BoolVar(&flags.revealRandomValues, "reveal-random-values", false, "let --record write a recording that reveals the bytes of crypto.getRandomValues")
	command.Flags().StringVar(&flags.resume, "resume", "", "continue this `run` without repeating its calls; needs \"history\" in the configuration")
	command.Flags().IntSliceVar(&flags.skip, "skip", nil, "with --resume, the `numbers` of writes of unknown outcome that took effect")
	command.Flags().IntSliceVar(&flags.resend, "resend", nil, "with --resume, the `numbers` of writes of unknown outcome to send again")
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print the value, error, logs and calls as one JSON object")
	return command
}

func runScript(command *cobra.Command, globals *globalFlags, path string, flags runFlags) error {
	c, err := globals.loadConfig()
	if err != nil {
		return err
	}
	request := codemode.Request{
		Session: flags.session, Ask: prompt.NewTerminalAsker(), ListRoots: listWorkingDirectory,
		Resume: flags.resume, Skip: flags.skip, Resend: flags.resend, FormatResumeHint: newResumeHintFormatter(c.History != ""),
	}
	if flags.input != "" {
		if err := jsonv1.Unmarshal([]byte(flags.input), &request.Input); err != nil {
			return fmt.Errorf("--input is not JSON: %w", err)
		}
	}
	request.Code, err = readScript(command.Context(), path, c.Limits.OrDefault())
	if err != nil {
		return err
	}
	replaced, err := checkRecordPath(flags.record, path)
	if err != nil {
		return err
	}
	if flags.resume == "" || request.Input != nil { // Otherwise the input is that of the earlier run.
		request.Input, err = checkInput(path, request.Code, request.Input)
		if err != nil {
			return err
		}
	}
	options := buildHostOptions(c)
	options.AllowDestructive = true                                              // the user chose this script
	options.Limits.Output = cmp.Or(c.Limits.Output, c.Limits.OrDefault().Memory) // the output does not enter a model's context
	options.History = c.History
	options.Audit = c.Audit
	stopTracing := startTracing(&options, slog.Default())
	defer stopTracing()
	host, err := codemode.New(options)
	if err != nil {
		return err
	}
	defer host.Close()
	stopProgress := showProgress(&request)
	result, err := host.Execute(command.Context(), request)
	stopProgress()
	if err != nil {
		return err
	}
	var statuses []bindings.Status
	if result.Failed() { // Status may wait for a ping.
		statuses = host.Status()
	}
	for _, status := range statuses {
		missing := wrapCommandNotFound(c, status.Name, status.Err)
		if missing != nil && strings.Contains(result.Outcome.Failure.Message, status.Err.Error()) {
			// Print the error once, and keep the script's logs and notes.
			if !flags.asJSON {
				result.Content = result.Content[1:]
			}
			_ = printResult(result, flags.asJSON)
			return missing
		}
	}
	err = printResult(result, flags.asJSON)
	if flags.record == "" {
		return err
	}
	recording, recordErr := host.RecordingWithOptions(command.Context(), result, replay.Options{Secrets: c.Secrets(), RevealRandomValues: flags.revealRandomValues})
	if errors.Is(recordErr, replay.ErrRandomValues) {
		recordErr = fmt.Errorf("%w. To record it anyway, pass --reveal-random-values", recordErr)
	}
	if recordErr == nil {
		recordErr = atomicfile.Write(flags.record, recording)
	}
	if recordErr != nil {
		printWarning(fmt.Sprintf("%s was not written: %v", flags.record, recordErr))
		return errFailed
	}
	if replaced != nil && replaced.ExpectsValue() && result.Failed() {
		printWarning(flags.record + " previously expected a value, and now expects this failure")
	}
	if _, pairingErr := testrunner.FindScript(flags.record); pairingErr != nil || !strings.HasSuffix(flags.record, replay.Suffix) {
		printWarning("for codemode test to run " + flags.record + ", it must be NAME[.CASE]" + replay.Suffix + " beside the script NAME.ts or NAME.js")
	}
	return err
}

// readScript reads the script at path. It returns when ctx is canceled, even if a read from a terminal or pipe is blocked.
func readScript(ctx context.Context, path string, l limits.Limits) (string, error) {
	var code string
	done := make(chan error, 1)
	go func() {
		var err error
		code, err = textfile.ReadScript(path, l)
		done <- err
	}()
	select {
	case err := <-done:
		return code, err
	case <-ctx.Done():
		printWarning("interrupted while waiting for the script")
		return "", errFailed
	}
}

// checkInput validates input against the type that the script declares, and returns the input to pass to the script.
func checkInput(path, code string, input []byte) ([]byte, error) {
	schema, optional := savedscript.FindDeclaredInput(code)
	if schema == nil || optional && input == nil {
		return input, nil
	}
	advice := "--input does not match the type that the script declares"
	if input == nil {
		input = []byte("{}")
		advice = "The script declares an input. Pass it as JSON, with --input '{...}'"
	}
	if err := bindings.ValidateInput(schema, input); err != nil {
		return nil, fmt.Errorf("%s was not run: %w\n%s", path, err, advice)
	}
	return input, nil
}
