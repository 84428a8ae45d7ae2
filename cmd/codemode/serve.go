package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/server/httpauth"
)

type serveFlags struct {
	http, inspect, level string
	yieldMilliseconds    uint32
	excludedServers      []string
}

// adjustConfig applies the flags that override the configuration.
func (f *serveFlags) adjustConfig(c *config.Config) {
	c.ExcludeServers(f.excludedServers)
	c.Limits.Yield = cmp.Or(time.Duration(f.yieldMilliseconds)*time.Millisecond, c.Limits.Yield)
}

func newServeCommand(globals *globalFlags) *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the execute tool to MCP clients, on stdio or HTTP",
		Long: "Serve the execute tool on standard input and output, or with --http on Streamable HTTP at /mcp.\n" +
			"HTTP and the inspector need a bearer token. If the configuration has none, serve generates one and logs its path.\n" +
			"It reloads the configuration when the file changes, and on SIGHUP.",
		Example: "  codemode serve\n  codemode serve --inspect 7777\n  codemode serve --http 8080",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return flags.serve(command.Context(), globals) },
	}
	command.Flags().StringVar(&flags.http, "http", "", "serve MCP, the API and the inspector at this `address`: PORT for loopback, or HOST:PORT")
	command.Flags().StringVar(&flags.inspect, "inspect", "", "on stdio, serve the API and the inspector at this loopback `address`")
	command.Flags().StringVar(&flags.level, "log-level", "info", "the minimum `level` to log: debug, info, warn or error")
	command.Flags().Uint32Var(&flags.yieldMilliseconds, "yield", 0, "override limits.yield with this many `milliseconds`, to suit the client's tool timeout")
	command.Flags().StringArrayVar(&flags.excludedServers, "exclude", nil, "do not serve the `server` of this name; can be repeated")
	return command
}

func (f *serveFlags) serve(ctx context.Context, globals *globalFlags) error {
	if f.http != "" && f.inspect != "" {
		return errors.New("--inspect is for stdio; with --http the inspector is at the same address")
	}
	log, err := newLogger(f.level)
	if err != nil {
		return err
	}
	globals.adjustConfig = f.adjustConfig
	watcher := newConfigWatcher(globals.configPath)
	c, err := globals.loadConfig()
	if err != nil {
		return err
	}
	listener, err := f.listen(log)
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
	}
	reloader := &reloader{globals: globals, watcher: watcher, log: log, started: c, updates: make(chan codemode.ServeOptions)}
	reloader.buildServeOptions = f.newServeOptionsBuilder(listener, log)
	serveOptions, err := reloader.buildServeOptions(c)
	if err != nil {
		return err
	}
	serveOptions.Updates = reloader.updates
	// On stdio the host only relays messages for one client, so it leaves CPUs to the workers.
	if f.http == "" && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/2, 1))
	}
	options := buildHostOptions(c)
	options.Logger = log
	options.Audit = c.Audit
	stopTracing := startTracing(&options, log)
	defer stopTracing()
	host, err := codemode.New(options)
	if err != nil {
		return err
	}
	defer host.Close()
	reloader.host = host
	stopReloading := reloader.start(ctx)
	defer stopReloading()
	// SIGPIPE from a closed standard output must not terminate the process before its servers are stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if f.http != "" {
		return host.Serve(ctx, listener, serveOptions)
	}
	return host.ServeStdio(ctx, os.Stdin, os.Stdout, listener, serveOptions)
}

// newServeOptionsBuilder returns a function that converts a configuration. listener is nil without HTTP.
// The function logs the endpoints at its first call, and again when the source of the tokens changes.
func (f *serveFlags) newServeOptionsBuilder(listener net.Listener, log *slog.Logger) func(*config.Config) (codemode.ServeOptions, error) {
	var loggedTokenFile *string
	return func(c *config.Config) (codemode.ServeOptions, error) {
		options := codemode.ServeOptions{AllowedHosts: c.HTTP.AllowedHosts, AllowedOrigins: c.HTTP.AllowedOrigins, History: c.History}
		if f.http != "" {
			options.OIDC = (*codemode.OIDC)(c.HTTP.OIDC)
		}
		options.ApproveFromTerminal = true
		options.ConfigPath, _ = filepath.Abs(c.Path) // without a working directory, no rule can be saved
		if listener == nil {
			return options, nil
		}
		tokens, tokenFile, err := f.resolveTokens(c)
		if err != nil {
			return options, err
		}
		options.Tokens = tokens
		if loggedTokenFile == nil || *loggedTokenFile != tokenFile {
			loggedTokenFile = &tokenFile
			f.logEndpoints(log, "http://"+listener.Addr().String()+"/", tokenFile, tokens[""])
		}
		return options, nil
	}
}

// newLogger returns a logger that writes text if standard error is a terminal, and JSON otherwise.
func newLogger(level string) (*slog.Logger, error) {
	var minLevel slog.Level
	if minLevel.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("--log-level %q is not debug, info, warn or error", level)
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: minLevel})), nil
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: minLevel})), nil
}

// listen returns nil if there is no HTTP to serve.
func (f *serveFlags) listen(log *slog.Logger) (net.Listener, error) {
	flagValue := cmp.Or(f.http, f.inspect)
	if flagValue == "" {
		return nil, nil
	}
	address := flagValue
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return nil, fmt.Errorf("%q is not an address: give PORT, or HOST:PORT such as 127.0.0.1:8080", flagValue)
	}
	host = cmp.Or(host, "127.0.0.1")
	if f.inspect != "" && !httpauth.IsLoopback(host) {
		return nil, fmt.Errorf("--inspect %s is not on loopback; use --http to serve other machines", flagValue)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil && f.inspect != "" {
		// A client's second window starts a second codemode with the same flags, and it must still work.
		log.Warn("serving without the inspector", "error", err)
		return nil, nil
	}
	return listener, err
}

// resolveTokens returns the configured tokens by caller, or else the generated token and its file.
func (f *serveFlags) resolveTokens(c *config.Config) (tokens map[string]string, tokenFile string, err error) {
	// Runs on stdio belong to one user, so a multi-caller configuration's tokens must not grant access to them.
	if tokens := c.HTTP.Tokens; len(tokens) > 0 && (c.HTTP.CallerCount == 1 || f.http != "") || c.HTTP.OIDC != nil && f.http != "" {
		if f.http == "" {
			tokens = map[string]string{"": slices.Collect(maps.Values(tokens))[0]}
		}
		return tokens, "", nil
	}
	path := config.TokenFile()
	if path == "" {
		return nil, "", errors.New("no home directory to store a token in: set http.tokens in the configuration")
	}
	token, err := httpauth.LoadOrCreateToken(path)
	if err != nil {
		return nil, "", fmt.Errorf("cannot store a token, so set http.tokens in the configuration: %w", err)
	}
	return map[string]string{"": token}, path, nil
}

// logEndpoints logs the endpoint URLs. tokenFile is empty unless token is the generated one.
func (f *serveFlags) logEndpoints(log *slog.Logger, url, tokenFile, token string) {
	attributes := []any{"inspector", url}
	if f.http != "" {
		attributes = append(attributes, "mcp", url+"mcp")
	}
	if tokenFile != "" {
		attributes = append(attributes, "tokenFile", tokenFile)
	}
	log.Info("listening", attributes...)
	if tokenFile != "" && term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprintf(os.Stderr, "\n  Inspector: %s#token=%s\n\n", url, token)
	}
}
