package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/search"
)

func newCatalogCommand(globals *globalFlags) *cobra.Command {
	var budget int
	command := &cobra.Command{
		Use:   "catalog",
		Short: "Print the description of execute, as a model sees it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return globals.withCatalog(command.Context(), budget, func(c *config.Config, host *codemode.Host) error {
				warnUnmatchedPins(command.Context(), c, host)
				return printTextOrFail(host.Describe(command.Context(), "", ""))
			})
		},
	}
	command.Flags().IntVar(&budget, "budget", 0, "maximum length in `characters` (default catalog.budget)")
	return command
}

// warnUnmatchedPins prints a warning for each pin without wildcards that matches no tool.
func warnUnmatchedPins(ctx context.Context, c *config.Config, host *codemode.Host) {
	for _, pin := range c.Pin {
		if server, tool := c.SplitPin(pin); tool != "" && !strings.ContainsAny(tool, "*?[") {
			if _, err := host.Lookup(ctx, server, tool); err != nil {
				printWarning(fmt.Sprintf("%s: the pin %q matches no tool: %v", c.Path, pin, err))
			}
		}
	}
}

func newTypesCommand(globals *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "types",
		Short:   "Print a .d.ts file for tools, search and session",
		Example: "  codemode types > codemode.d.ts",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return globals.withCatalog(command.Context(), 0, func(_ *config.Config, host *codemode.Host) error {
				return printTextOrFail(host.Types(command.Context(), "", ""))
			})
		},
	}
}

func newSearchCommand(globals *globalFlags) *cobra.Command {
	var query search.Query
	var asJSON bool
	command := &cobra.Command{
		Use:     "search [QUERY...]",
		Short:   "Find tools, as search() does in a script",
		Example: "  codemode search read a file\n  codemode search --namespace files",
		RunE: func(command *cobra.Command, words []string) error {
			query.Query = strings.Join(words, " ")
			return globals.withCatalog(command.Context(), 0, func(_ *config.Config, host *codemode.Host) error {
				found, err := host.Search(command.Context(), "", "", query)
				if err != nil {
					return err
				} else if asJSON {
					return printJSON(found)
				}
				return printLine(formatMatches(found))
			})
		},
	}
	command.Flags().StringVar(&query.Namespace, "namespace", "", "search only this server")
	command.Flags().IntVar(&query.Limit, "limit", 0, "maximum number of matches")
	command.Flags().IntVar(&query.Offset, "offset", 0, "number of matches to skip")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result of search() as JSON")
	return command
}

func formatMatches(found search.Result) string {
	var entries []string
	for _, item := range append(found.Items, found.Builtins...) {
		entries = append(entries, strings.TrimSpace(item.Signature+"\n    "+strings.ReplaceAll(item.Description, "\n", "\n    ")))
	}
	if len(entries) == 0 {
		entries = append(entries, "No tool matches.")
	} else if found.Next != nil {
		entries = append(entries, fmt.Sprintf("%d more: add --offset %d", found.Remaining, found.Next.Offset))
	}
	for _, query := range found.NotFound {
		entries = append(entries, "There is no tool "+query)
	}
	for _, namespace := range slices.Sorted(maps.Keys(found.Instructions)) {
		entries = append(entries, fmt.Sprintf("%s instructions: %s", namespace, found.Instructions[namespace]))
	}
	return strings.Join(entries, "\n\n")
}
