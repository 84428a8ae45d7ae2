package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/truncate"
)

// addProgress returns copies of apis that report the loading of their documents, if standard error is a terminal.
func addProgress(apis []codemode.API) []codemode.API {
	if len(apis) == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return apis
	}
	apis = slices.Clone(apis)
	for i := range apis {
		apis[i].Progress = func(text string) { fmt.Fprintln(os.Stderr, truncate.SanitizeForTerminal(text)) }
	}
	return apis
}

// startAPIs starts to load the documents of the APIs with the given names, or of all if names is empty, without the cache.
func startAPIs(c *config.Config, names []string) (sources []*openapi.Source) {
	for _, api := range addProgress(c.APIs) {
		if len(names) == 0 || slices.Contains(names, api.Name) {
			sources = append(sources, openapi.New(api, openapi.Options{Fresh: true, CacheDir: config.CacheDir(), Limits: &c.Limits, Version: codemode.Version()}))
		}
	}
	return sources
}

// checkAPIs waits for sources, closes them and returns their statuses.
func checkAPIs(ctx context.Context, c *config.Config, sources []*openapi.Source) (statuses []bindings.Status) {
	for _, source := range sources {
		source.AwaitStartup(ctx)
		for _, warning := range c.FindUnmatched(source.Servers()) {
			printWarning(warning)
		}
		statuses = append(statuses, source.Status()...)
		countToolsThatAsk(statuses, source.Servers(), c.Permissions)
		source.Close()
	}
	return statuses
}
