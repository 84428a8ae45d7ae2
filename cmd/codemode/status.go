package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/savedscript"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp"
)

func newStatusCommand(globals *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status [SERVER...]",
		Short: "Start each server, and report its state",
		Long: "Start each server, and show its state, protocol, tools, start time and how many tools will ask for approval,\n" +
			"or why it failed.\n" +
			"It refreshes the cached tool lists. Exit status: 1 if a server cannot be used, 2 if a command is not found.",
		RunE: func(command *cobra.Command, names []string) error {
			c, err := globals.loadConfig()
			if err != nil {
				return err
			}
			servers, err := selectServers(c, names)
			if err != nil {
				return err
			}
			apis := startAPIs(c, names)
			all := checkServers(command.Context(), c, servers)
			all = append(all, checkAPIs(command.Context(), c, apis)...)
			if len(names) == 0 && c.Scripts != "" {
				warnInvalidScripts(c)
			}
			if asJSON {
				err = printJSON(all)
			} else if len(all) == 0 {
				err = printLine(c.Path + " has no servers.")
			} else {
				err = printLine(formatStatus(all))
			}
			for _, status := range all {
				if missing := wrapCommandNotFound(c, status.Name, status.Err); missing != nil {
					return missing
				} else if status.State != bindings.Connected && status.State != bindings.Idle && err == nil {
					err = errFailed
				}
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return command
}

// selectServers returns the servers with the given names, or all servers if names is empty.
func selectServers(c *config.Config, names []string) ([]upstream.Config, error) {
	known := c.ListNames()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no server %q; it has %q", c.Path, name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Servers), func(server upstream.Config) bool {
		return len(names) > 0 && !slices.Contains(names, server.Name)
	}), nil
}

func checkServers(ctx context.Context, c *config.Config, servers []upstream.Config) []bindings.Status {
	pool := upstream.New(servers, upstream.Options{
		Fresh: true, CacheDir: config.CacheDir(), LoginDir: getLoginDirectory(), Limits: &c.Limits, Version: codemode.Version(),
	})
	defer pool.Close()
	pool.AwaitStartup(ctx)
	for _, warning := range c.FindUnmatched(pool.Servers()) {
		printWarning(warning)
	}
	statuses := pool.Status()
	countToolsThatAsk(statuses, pool.Servers(), c.Permissions)
	return statuses
}

// countToolsThatAsk sets ToolsThatAsk in the status of each server whose tools are known.
// It counts the tools that ask for some input, for a caller without a name or roles.
func countToolsThatAsk(statuses []bindings.Status, servers []catalog.Server, permissions []policy.Rule) {
	var names []string
	for _, server := range servers {
		names = append(names, server.Name)
	}
	rules := policy.Compile(permissions, names)
	for _, server := range servers {
		count := 0
		for _, tool := range server.Tools {
			asks := func(decision policy.Decision) bool { return bindings.FindApprovalReason(decision, &tool, false) != "" }
			if slices.ContainsFunc(rules.ListDecisions(policy.Subject{}, server.Name, tool.Name), asks) {
				count++
			}
		}
		if index := slices.IndexFunc(statuses, func(status bindings.Status) bool { return status.Name == server.Name }); index >= 0 && server.UnavailableReason == "" {
			statuses[index].ToolsThatAsk = &count
		}
	}
}

// warnInvalidScripts prints a warning for each saved script that cannot be read or parsed.
func warnInvalidScripts(c *config.Config) {
	directory, err := savedscript.Open(c.Scripts, c.Limits.OrDefault(), slog.New(slog.DiscardHandler))
	if err != nil {
		printWarning(err.Error())
		return
	}
	for _, tool := range directory.Tools() {
		code, err := directory.ReadScript(tool.Name)
		if err != nil {
			printWarning(err.Error())
			continue
		}
		if syntax := interp.CheckSyntax(code); syntax != nil {
			file := filepath.Join(c.Scripts, tool.Name+".ts")
			if _, err := os.Stat(file); err != nil {
				file = filepath.Join(c.Scripts, tool.Name+".js")
			}
			printWarning(fmt.Sprintf("%s:%d: the saved script does not parse: %v", file, max(syntax.Line, 1), syntax.Message))
		}
	}
}

func formatStatus(all []bindings.Status) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tSTATE\tPROTOCOL\tTOOLS\tSTART\tWILL ASK")
	for _, status := range all {
		if status.Protocol == "" || status.ToolsThatAsk == nil {
			fmt.Fprintf(table, "%s\t%s\t-\t-\t-\t-\n", status.Name, status.State)
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%.0f ms\t%d\n", status.Name, status.State, status.Protocol, status.Tools, status.StartupMS, *status.ToolsThatAsk)
		}
	}
	table.Flush()
	for _, status := range all {
		if status.Error != "" {
			fmt.Fprintf(&out, "\n%s: %s\n", status.Name, status.Error)
		}
		for _, warning := range status.Warnings {
			fmt.Fprintf(&out, "\n%s: %s\n", status.Name, strings.Join(strings.Fields(warning), " "))
		}
		for line := range strings.Lines(status.Stderr) {
			fmt.Fprintf(&out, "  | %s\n", strings.TrimRight(line, "\r\n"))
		}
	}
	return truncate.SanitizeForTerminal(strings.TrimSpace(out.String()))
}
