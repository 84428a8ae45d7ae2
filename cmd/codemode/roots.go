package main

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/codemode/codemode/run"
)

// listWorkingDirectory returns the working directory as the only root.
func listWorkingDirectory(context.Context) ([]run.Root, error) {
	directory, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// A Windows path starts with its drive, which a file URL puts after a slash.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(directory), "/")}
	return []run.Root{{URI: uri.String(), Name: filepath.Base(directory)}}, nil
}
