package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ResolvePath returns the absolute configuration path: path, else $CODEMODE_CONFIG, else DefaultPath.
func ResolvePath(path string) (found string, isDefault bool, err error) {
	path = cmp.Or(path, os.Getenv("CODEMODE_CONFIG"))
	if path != "" {
		path, err = filepath.Abs(ExpandHome(path))
		return path, false, err
	}
	path = DefaultPath()
	if path == "" {
		return "", true, fmt.Errorf("%w: the home directory is not set. Pass --config", ErrNotFound)
	}
	return path, true, nil
}

// DefaultPath returns the path of the user's configuration file, or "" if there is no home directory.
func DefaultPath() string {
	if own := resolveUserDirectory("XDG_CONFIG_HOME", os.UserConfigDir); own != "" {
		return filepath.Join(own, "config.json")
	}
	return ""
}

// ExpandHome replaces a leading ~ in path, because no shell expands the values in a configuration file.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}

// joinPath resolves a relative path against base. An empty path stays empty.
func joinPath(base, path string) string {
	if path == "" {
		return ""
	}
	path = ExpandHome(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// CacheDir returns the user's cache directory, which may not exist, or "" if there is no home directory.
func CacheDir() string {
	return resolveUserDirectory("XDG_CACHE_HOME", os.UserCacheDir)
}

// StateDir returns the user's directory for logins and tokens, which may not exist, or "" if there is no home directory.
func StateDir() string {
	return resolveUserDirectory("XDG_STATE_HOME", func() (string, error) {
		if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
			return os.UserConfigDir()
		}
		home, err := os.UserHomeDir()
		return filepath.Join(home, ".local", "state"), err
	})
}

// resolveUserDirectory returns codemode's subdirectory of the XDG variable, on every OS, else of getDefault().
// A relative path is ignored, because it would resolve inside the working directory.
func resolveUserDirectory(variable string, getDefault func() (string, error)) string {
	parent := os.Getenv(variable)
	if !filepath.IsAbs(parent) {
		var err error
		parent, err = getDefault()
		if err != nil || !filepath.IsAbs(parent) {
			return ""
		}
	}
	return filepath.Join(parent, "codemode")
}

// TokenFile returns the path of the generated bearer token, or "" if there is no home directory.
func TokenFile() string {
	if StateDir() == "" {
		return ""
	}
	return filepath.Join(StateDir(), "token")
}
