package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/clients"
)

// globalFlags holds the flags that every command has.
type globalFlags struct {
	configPath string
	// adjustConfig, if set, applies the command's own flags to each configuration that is loaded.
	adjustConfig func(*config.Config)
}

// loadConfig reads the configuration and prints its warnings.
func (globals *globalFlags) loadConfig() (*config.Config, error) {
	return globals.loadConfigWithWarnings(printWarning)
}

func (globals *globalFlags) loadConfigWithWarnings(warn func(string)) (*config.Config, error) {
	c, err := clients.Load(globals.configPath)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		warn(warning)
	}
	c.HideCallerEnvironment()
	if globals.adjustConfig != nil {
		globals.adjustConfig(c)
	}
	return c, nil
}

func buildHostOptions(c *config.Config) codemode.Options {
	return codemode.Options{
		Servers: c.Servers, APIs: addProgress(c.APIs), Scripts: c.Scripts, Limits: c.Limits, Budget: c.Budget, Pin: c.Pin, Permissions: c.Permissions,
		Callers: c.Callers, CacheDir: config.CacheDir(), LoginDir: getLoginDirectory(), Logger: slog.New(sandboxWarningHandler{}),
	}
}

// getLoginDirectory returns "" if there is no home directory, so that tokens are never written to the working directory.
func getLoginDirectory() string {
	if config.StateDir() == "" {
		return ""
	}
	return filepath.Join(config.StateDir(), "logins")
}

// withCatalog calls use with a host whose servers have all listed their tools or failed, so the catalog is complete.
func (globals *globalFlags) withCatalog(ctx context.Context, budget int, use func(*config.Config, *codemode.Host) error) error {
	c, err := globals.loadConfig()
	if err != nil {
		return err
	}
	if budget != 0 {
		c.Budget = budget
	}
	host, err := codemode.New(buildHostOptions(c))
	if err != nil {
		return err
	}
	defer host.Close()
	names := c.ListNames()
	startErrors := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { startErrors[i] = host.Await(ctx, name) })
	}
	group.Wait()
	var missing []error
	for i, startErr := range startErrors {
		if err := wrapCommandNotFound(c, names[i], startErr); err != nil {
			missing = append(missing, err)
		} else if startErr != nil {
			printWarning(startErr.Error())
		}
	}
	return errors.Join(append(missing, use(c, host))...)
}

// wrapCommandNotFound prefixes startErr with the server's FILE:LINE if it is ErrCommandNotFound. Otherwise it returns nil.
func wrapCommandNotFound(c *config.Config, server string, startErr error) error {
	if !errors.Is(startErr, upstream.ErrCommandNotFound) {
		return nil
	}
	return fmt.Errorf("%s: %w", c.GetServerPosition(server), startErr)
}
