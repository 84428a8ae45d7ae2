package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode/internal/config/clients"
)

func newImportCommand(globals *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Import the servers from an MCP client's file",
		Long: "Adds the servers in a client's file to codemode's configuration, with the client's rules for them, and prints\n" +
			"the entry that replaces them. The client's file is not changed. It reads the files of Claude Code and its plugins,\n" +
			"Claude Desktop, Cline, Codex, Copilot CLI, Cursor, Gemini CLI, OpenCode, Roo Code, VS Code, Windsurf and Zed.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			imported, err := clients.Import(globals.configPath, args[0])
			if err != nil {
				return err
			}
			for _, warning := range imported.Warnings {
				printWarning(warning)
			}
			if len(imported.Servers) == 0 {
				return fmt.Errorf("%s has no servers to import", args[0])
			}
			var report strings.Builder
			fmt.Fprintf(&report, "Servers in %s:\n", imported.Path)
			for _, server := range imported.Servers {
				fmt.Fprintf(&report, "  %s: %s\n", server.ImportedName, server.Describe())
			}
			fmt.Fprintf(&report, "\nIn %s, replace those servers with:\n\n%s", args[0], imported.FormatClientEntry(findExecutablePath()))
			return printLine(report.String())
		},
	}
}

// findExecutablePath returns codemode's absolute path, because a desktop client does not inherit the shell's PATH.
// It prefers the PATH entry, which stays valid after an upgrade, and skips the temporary binary of go run.
func findExecutablePath() string {
	if path, err := exec.LookPath("codemode"); err == nil {
		return path
	}
	if path, err := os.Executable(); err == nil && !strings.Contains(path, "go-build") {
		return path
	}
	return "codemode"
}
