package clients

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/config"
)

// An application describes an installed client: where its files are, and what its entry for codemode needs.
// Several applications can share a format, and several can read one file. Every field after ownsFile is optional.
type application struct {
	name string
	// ownsFile reports whether the application reads its servers from f.
	ownsFile func(f *file) bool
	// listUserFiles returns the paths at which the application may keep its user-level servers.
	listUserFiles func() []string
	// readRestrictions applies the restrictions that the application keeps in other files. See layer.go.
	readRestrictions func(f *file)
	// getYield returns a value of limits.yield below the application's tool timeout. Default: defaultYield.
	getYield func(f *file) time.Duration
	// formatVariable returns the value in "env" that passes a variable on to a server. Default: servers inherit it.
	formatVariable func(name string) string
	// startsOutsideWorkspace is set if a user-level server's working directory need not be the open project.
	startsOutsideWorkspace bool
}

// Each client's file appends to applications in its init function.
var applications []*application

// defaultYield suits a tool timeout of 60 s, which is the default of the TypeScript SDK and of most clients.
const defaultYield = 50 * time.Second

// fitYield returns the yield time for a client's tool timeout, which is 0 if the client uses 60 s.
func fitYield(toolTimeout time.Duration) time.Duration {
	if toolTimeout == 0 {
		return defaultYield
	}
	return toolTimeout * 5 / 6
}

// findApplication returns the first application that owns f, or nil.
func (f *file) findApplication() *application {
	for _, a := range applications {
		if a.ownsFile(f) {
			return a
		}
	}
	return nil
}

// FindUserFiles returns the user-level files of the installed clients.
func FindUserFiles() (paths []string) {
	var found []fs.FileInfo
	for _, a := range applications {
		if a.listUserFiles == nil {
			continue
		}
		for _, path := range a.listUserFiles() {
			info, err := os.Stat(path)
			isSameFile := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
			if err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && !slices.ContainsFunc(found, isSameFile) {
				found = append(found, info)
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// getDirectory returns the absolute path in the environment variable, or else fallback with ~ expanded.
func getDirectory(variable, fallback string) string {
	if path := config.ExpandHome(os.Getenv(variable)); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.FromSlash(config.ExpandHome(fallback))
}

func joinHome(path string) string { return filepath.FromSlash(config.ExpandHome("~/" + path)) }

func getConfigHome() string { return getDirectory("XDG_CONFIG_HOME", "~/.config") }

// joinApplicationDirectory returns a path in the directory that holds the settings of desktop applications.
func joinApplicationDirectory(elements ...string) string {
	parent := selectSystemPath(getConfigHome(), joinHome("Library/Application Support"), getDirectory("APPDATA", "~/AppData/Roaming"))
	return filepath.Join(parent, filepath.Join(elements...))
}

func selectSystemPath(linux, macOS, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return macOS
	case "windows":
		return windows
	}
	return linux
}

func hasFileName(path string, names ...string) bool {
	return slices.Contains(names, filepath.Base(path))
}

// hasPathSuffix reports whether the last elements of path are suffix, which is slash-separated.
func hasPathSuffix(path, suffix string) bool {
	return strings.HasSuffix(filepath.ToSlash(path), "/"+suffix)
}

// listFiles returns the paths in directory whose names match pattern.
func listFiles(directory, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(directory), pattern)
	for i, name := range paths {
		paths[i] = filepath.Join(directory, name)
	}
	return paths
}
