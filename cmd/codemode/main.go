// Codemode gives a model one MCP tool, execute, in place of hundreds.
//
// Exit status: 0 for success, 1 for a failed script or test, 2 for a usage or configuration error.
//
// The commands only wire packages together.
//
//	serve.go, run.go, check.go, test.go, status.go, import.go, setup.go  the command of that name
//	catalog.go    catalog, search and types
//	login.go      login and logout
//	demo.go       demo, and the servers that it starts
//	reload.go     following the configuration file of serve
//	host.go       loading the configuration and building host options
//	output.go     printing values, results and warnings
//	overwrite.go  which files a flag may replace
//	usage.go      usage errors
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
)

// errFailed makes the process exit with status 1, after the command has printed the cause.
var errFailed = errors.New("failed")

var commandConstructors = []func(*globalFlags) *cobra.Command{
	newDemoCommand, newDemoServerCommand, newServeCommand, newRunCommand, newCheckCommand, newTestCommand, newCatalogCommand, newSearchCommand, newTypesCommand,
	newStatusCommand, newApproveCommand, newPermissionsCommand, newLoginCommand, newLogoutCommand, newImportCommand, newSetupCommand,
}

func main() {
	codemode.Init()
	os.Exit(executeRootCommand())
}

func executeRootCommand() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal terminates the process immediately

	root := &cobra.Command{
		Use:   "codemode",
		Short: "One MCP tool, execute, in place of hundreds",
		Long: "codemode is a proxy between a model's MCP client and your MCP servers. The model sends a TypeScript\n" +
			"script that calls their tools, and only the script's result goes back into its context.\n\n" +
			"Start with: codemode demo",
		Version:       codemode.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	var globals globalFlags
	root.PersistentFlags().StringVar(&globals.configPath, "config", "",
		"configuration `file` (default $CODEMODE_CONFIG, else codemode/config.json in your configuration directory)")
	for _, command := range commandConstructors {
		added := command(&globals)
		wrapArgumentErrors(added)
		root.AddCommand(added)
	}
	root.SetFlagErrorFunc(wrapFlagError)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	default:
		printWarning(err.Error())
		return 2
	}
}
