package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/cmd/codemode/internal/demo"
	"github.com/codemode/codemode/limits"
)

func newDemoCommand(*globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run an example against bundled MCP servers, with no set-up",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options := codemode.Options{Logger: slog.New(sandboxWarningHandler{})}
			for _, name := range demo.Servers {
				options.Servers = append(options.Servers, codemode.Server{Name: name, Command: self, Args: []string{"demo-server", name}})
			}
			host, err := codemode.New(options)
			if err != nil {
				return err
			}
			defer host.Close()
			result, err := host.Execute(command.Context(), codemode.Request{Code: demo.Script})
			if err != nil {
				return err
			} else if result.Failed() {
				printWarning(result.Text())
				return errFailed
			}
			return printLine(formatDemo(result))
		},
	}
}

func formatDemo(result *codemode.Result) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Two MCP servers are running: %s. A model sends this script to execute:\n\n", strings.Join(demo.Servers, " and "))
	for line := range strings.Lines(result.Code) {
		out.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
	}
	out.WriteString("\nIts calls:\n\n")
	var data limits.Size
	for _, call := range result.Calls {
		size := limits.Size(len(call.Reply.JSON()))
		fmt.Fprintf(&out, "    %-54s %8v\n", fmt.Sprintf("%s(%s)", call.Name(), call.Input), size)
		data += size
	}
	read := limits.Size(len(result.Text()))
	fmt.Fprintf(&out, "\nThe result, which is all that the model reads:\n\n    %s\n\n", result.Text())
	fmt.Fprintf(&out, "The tools returned %v and the model read %v, so %d bytes stayed out of its context.", data, read, data-read)
	return out.String()
}

func newDemoServerCommand(*globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:    "demo-server NAME",
		Short:  "Run one of the demo's MCP servers: " + strings.Join(demo.Servers, " or "),
		Args:   cobra.ExactArgs(1),
		Hidden: true,
		RunE:   func(command *cobra.Command, args []string) error { return demo.Serve(command.Context(), args[0]) },
	}
}
