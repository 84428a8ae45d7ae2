package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/setup"
	"github.com/codemode/codemode/internal/truncate"
)

type setupFlags struct{ yes, undo bool }

func newSetupCommand(globals *globalFlags) *cobra.Command {
	var flags setupFlags
	command := &cobra.Command{
		Use:   "setup [FILE...]",
		Short: "Put codemode in front of the servers of your MCP clients",
		Long: "Finds the installed MCP clients, or takes their files as arguments, shows what it will change, and asks.\n" +
			"It imports each client's servers and rules, and replaces the servers that start with one entry for codemode.\n" +
			"Exit status: 1 if a client's file could not be changed.",
		Example: "  codemode setup\n  codemode setup .cursor/mcp.json\n  codemode setup --undo",
		RunE: func(command *cobra.Command, args []string) error {
			var paths []string
			for _, arg := range args {
				path, err := filepath.Abs(config.ExpandHome(arg))
				if err != nil {
					return err
				}
				if _, err := os.Stat(path); err != nil {
					return err
				}
				paths = append(paths, path)
			}
			slices.Sort(paths)
			paths = slices.Compact(paths)
			if flags.undo {
				return flags.runUndo(command.Context(), paths)
			}
			return flags.runSetup(command.Context(), setup.Options{ConfigPath: globals.configPath, Program: findExecutablePath(), ClientPaths: paths})
		},
	}
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "make the changes without asking")
	command.Flags().BoolVar(&flags.undo, "undo", false, "put the servers back in the clients, and remove the entry for codemode")
	return command
}

func (f *setupFlags) runSetup(ctx context.Context, options setup.Options) error {
	plan, err := setup.NewPlan(options)
	if err != nil {
		return err
	}
	if !plan.HasChanges() {
		return finishSetup(plan, "Nothing to change: no client has a server to move. For a file that setup does not find, run `codemode setup FILE`.")
	}
	printReport(formatPlan(plan, "move to codemode", "the entry will be") + "The servers go into " + plan.ConfigPath + ". A server that does not start stays in its client.")
	isConfirmed, err := f.confirm(ctx)
	if !isConfirmed {
		return err
	}
	printReport("\nStarting the servers...\n")
	applied, err := plan.Apply(ctx, checkServers)
	if err != nil {
		return err
	}
	for _, client := range applied.Clients {
		for _, warning := range client.Warnings {
			printWarning(warning)
		}
	}
	if !slices.ContainsFunc(applied.Clients, func(c *setup.Client) bool { return c.BackupPath != "" }) {
		return finishSetup(applied, "No client was changed.")
	}
	return finishSetup(applied, "Restart the clients that changed. To go back, run `codemode setup --undo`.")
}

func finishSetup(plan *setup.Plan, summary string) error {
	printReport(formatPlan(plan, "moved to codemode", "the entry is") + summary)
	if slices.ContainsFunc(plan.Clients, func(c *setup.Client) bool { return c.Err != nil }) {
		return errFailed
	}
	return nil
}

func formatPlan(plan *setup.Plan, moveLabel, launcherLabel string) string {
	var report strings.Builder
	for _, client := range plan.Clients {
		fmt.Fprintf(&report, "%s (%s)\n", cmp.Or(client.Name, "MCP client"), client.Path)
		if client.Err != nil {
			fmt.Fprintf(&report, "  not changed: %v\n\n", client.Err)
			continue
		}
		for _, server := range client.Servers {
			switch imported := server.Imported; {
			case server.KeepReason != "":
				fmt.Fprintf(&report, "  %s: stays, because %s\n", server.Name, server.KeepReason)
			case imported.ImportedName != server.Name:
				fmt.Fprintf(&report, "  %s: %s as %s (%s)\n", server.Name, moveLabel, imported.ImportedName, imported.Describe())
			case !imported.Added || imported.RunTimeout > 0:
				fmt.Fprintf(&report, "  %s: %s (%s)\n", server.Name, moveLabel, imported.Describe())
			default:
				fmt.Fprintf(&report, "  %s: %s\n", server.Name, moveLabel)
			}
		}
		if client.Launcher != "" {
			fmt.Fprintf(&report, "  %s: %s\n", launcherLabel, client.Launcher)
		}
		if client.BackupPath != "" {
			fmt.Fprintf(&report, "  the backup is: %s\n", client.BackupPath)
		}
		report.WriteString("\n")
	}
	return report.String()
}

func (f *setupFlags) runUndo(ctx context.Context, paths []string) error {
	restorations, err := setup.PlanUndo(paths)
	if err != nil {
		return err
	}
	if len(restorations) == 0 {
		return printLine("Nothing to undo.")
	}
	for _, restoration := range restorations {
		printReport(formatRestoration(restoration))
	}
	if !slices.ContainsFunc(restorations, func(r *setup.Restoration) bool { return r.Err == nil }) {
		return errFailed
	}
	isConfirmed, err := f.confirm(ctx)
	if !isConfirmed {
		return err
	}
	var failure error
	for _, restoration := range restorations {
		if err := restoration.Apply(); err != nil {
			printWarning(fmt.Sprintf("%s is not restored: %v", restoration.Path, err))
			failure = errFailed
		} else {
			printReport("Restored " + restoration.Path)
		}
	}
	printReport("Restart the clients. codemode's own configuration is unchanged.")
	return failure
}

func formatRestoration(restoration *setup.Restoration) string {
	report := fmt.Sprintf("%s (%s)\n", restoration.Client, restoration.Path)
	if restoration.Err != nil {
		return report + fmt.Sprintf("  not changed: %v\n", restoration.Err)
	}
	for _, name := range restoration.Restored {
		report += "  " + name + ": restore\n"
	}
	for _, name := range restoration.Kept {
		report += "  " + name + ": keep the definition that the file has now\n"
	}
	if restoration.RemovesLauncher {
		report += "  codemode: remove\n"
	}
	return report
}

// printReport prints text that may hold names and messages from files and servers.
func printReport(text string) { fmt.Println(truncate.SanitizeForTerminal(text)) }

// confirm asks on standard input, unless --yes is set.
func (f *setupFlags) confirm(ctx context.Context) (bool, error) {
	if f.yes {
		return true, nil
	}
	fmt.Print("Make these changes? [y/N] ")
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		lines <- line
	}()
	var line string
	select {
	case line = <-lines:
	case <-ctx.Done():
	}
	switch answer := strings.ToLower(strings.TrimSpace(line)); {
	case answer == "y" || answer == "yes":
		return true, nil
	case line == "":
		fmt.Println()
		return false, errors.New("no answer, so nothing was changed. To skip the question, pass --yes")
	}
	return false, printLine("Nothing was changed.")
}
