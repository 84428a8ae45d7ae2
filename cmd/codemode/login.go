package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/internal/truncate"
)

func newLoginCommand(globals *globalFlags) *cobra.Command {
	var noBrowser bool
	command := &cobra.Command{
		Use:   "login SERVER",
		Short: "Log in to a server with OAuth",
		Long: "Log in to a server with OAuth. On a machine with no browser, open the printed URL elsewhere,\n" +
			"and paste the final redirect URL. A running codemode uses the login immediately.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			c, server, err := globals.loadServer(args[0])
			if err != nil {
				return err
			}
			if err := upstream.Login(command.Context(), server, getLoginDirectory(), newTerminalPrompter(noBrowser)); err != nil {
				message := fmt.Sprintf("server %q: %s", server.Name, redact.New(c.Secrets()...).Strict().Text(err.Error()))
				if upstream.CheckLogin(server) != nil { // a configuration error has exit status 2
					return errors.New(message)
				}
				printWarning(message)
				return errFailed
			}
			status := checkServers(command.Context(), c, []upstream.Config{server})[0]
			if status.Err != nil {
				printWarning("the login is stored, but " + status.Err.Error())
				return errFailed
			}
			return printLine(fmt.Sprintf("Logged in to %s. Tools: %d.", server.Name, status.Tools))
		},
	}
	command.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the URL of the login page")
	return command
}

func newLogoutCommand(globals *globalFlags) *cobra.Command {
	var caller string
	command := &cobra.Command{
		Use:   "logout SERVER",
		Short: "Delete a server's OAuth login",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			c, server, err := globals.loadServer(args[0])
			if err != nil {
				return err
			}
			if caller != "" {
				if server.ForCaller == nil {
					return fmt.Errorf(`--caller is only for a server with "scope": "caller", which %q does not have`, server.Name)
				}
				server = server.ForCaller(caller, c.Callers[caller].Variables)
			}
			existed, err := upstream.Logout(command.Context(), server, upstream.JoinCallerDirectory(getLoginDirectory(), caller))
			if err != nil {
				return fmt.Errorf("server %q: %w", server.Name, err)
			} else if !existed {
				return printLine("There is no login to " + server.Name + ".")
			}
			return printLine("Logged out of " + server.Name + ".")
		},
	}
	command.Flags().StringVar(&caller, "caller", "", "delete the login of the caller with this `name`, for a server with caller scope")
	return command
}

func (globals *globalFlags) loadServer(name string) (*config.Config, upstream.Config, error) {
	c, err := globals.loadConfig()
	if err != nil {
		return nil, upstream.Config{}, err
	}
	named, err := selectServers(c, []string{name})
	if err != nil {
		return nil, upstream.Config{}, err
	}
	if len(named) == 0 {
		return nil, upstream.Config{}, fmt.Errorf(`%s is a REST API, which takes no login. Set its "headers" or "credentials"`, name)
	}
	return c, named[0], nil
}

func newTerminalPrompter(noBrowser bool) upstream.LoginPrompter {
	pasted := make(chan string)
	return upstream.LoginPrompter{PastedURLs: pasted, ReportError: printWarning, OpenURL: func(address string) {
		fmt.Fprintln(os.Stderr, "Log in at this URL. If the browser is on another machine, paste the final redirect URL here.")
		fmt.Println(truncate.SanitizeForTerminal(address))
		if !noBrowser {
			openBrowser(address)
		}
		go func() {
			defer close(pasted)
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				pasted <- lines.Text()
			}
		}()
	}}
}

// openBrowser opens address in a browser. It ignores errors, because address has already been printed.
func openBrowser(address string) {
	opener := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(opener) > 0:
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		opener = []string{"xdg-open"}
	}
	_ = exec.Command(opener[0], append(opener[1:], address)...).Start()
}
