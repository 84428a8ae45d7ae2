package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/run"
)

func newCheckCommand(globals *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE...",
		Short: "Check the tool calls of scripts, without making any",
		Long: "Check scripts for syntax errors, unknown or denied tools, and literal inputs that break a tool's schema.\n" +
			"The servers are started to list their tools. No tool is called. The file - is standard input.",
		Example: "  codemode check scripts/*.ts",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			return globals.withCatalog(command.Context(), 0, func(c *config.Config, host *codemode.Host) error {
				return checkFiles(command, c, host, paths)
			})
		},
	}
}

func checkFiles(command *cobra.Command, c *config.Config, host *codemode.Host, paths []string) error {
	var lines []string
	failedCount := 0
	for _, path := range paths {
		code, err := readScript(command.Context(), path, c.Limits.OrDefault())
		if err != nil {
			return err
		}
		problems, err := host.CheckSavedScript(command.Context(), "", "", getSavedScriptName(c, path), code)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, problem := range problems {
			lines = append(lines, formatProblem(path, problem))
		}
		if slices.ContainsFunc(problems, func(problem run.Problem) bool { return !problem.IsAvoidable }) {
			failedCount++
		}
	}
	lines = append(lines, fmt.Sprintf("%d passed, %d failed", len(paths)-failedCount, failedCount))
	if err := printLine(strings.Join(lines, "\n")); err != nil || failedCount == 0 {
		return err
	}
	return errFailed
}

// getSavedScriptName returns "" unless path is in the directory of saved scripts.
func getSavedScriptName(c *config.Config, path string) string {
	scripts, scriptsErr := os.Stat(c.Scripts)
	parent, parentErr := os.Stat(filepath.Dir(path))
	if scriptsErr != nil || parentErr != nil || !os.SameFile(scripts, parent) {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func formatProblem(path string, problem run.Problem) string {
	severity := "error"
	if problem.IsAvoidable {
		severity = "warning"
	}
	text := fmt.Sprintf("%s:%d:%d: %s: %s\n%s", path, max(problem.Line, 1), max(problem.Column, 1), severity, problem.Message, problem.Signature)
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}
