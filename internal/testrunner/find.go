package testrunner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode/codemode/replay"
)

// ErrNoTests is wrapped by the error of a search that finds no recording.
var ErrNoTests = errors.New("no test found")

// FindRecordings returns the sorted recording paths for paths. Each is a recording, a script (for its recordings in the
// same directory), or a directory to search recursively. The default is the working directory.
func FindRecordings(paths ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var all []string
	for _, path := range paths {
		found, err := findRecordings(filepath.Clean(path))
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			return nil, fmt.Errorf("%w in %s: a test is a file NAME%s beside NAME.ts or NAME.js; make one with codemode run --record", ErrNoTests, path, replay.Suffix)
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func findRecordings(root string) (found []string, err error) {
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && strings.HasSuffix(root, replay.Suffix):
		return []string{root}, nil
	case !info.IsDir():
		return findScriptRecordings(root)
	}
	// The trailing separator makes WalkDir follow root if it is a symbolic link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && isRecording(entry.Name()):
			found = append(found, path)
		}
		return nil
	})
	return found, err
}

// isRecording excludes hidden files, such as editor backups and macOS resource forks.
func isRecording(name string) bool { return strings.HasSuffix(name, replay.Suffix) && name[0] != '.' }

func findScriptRecordings(script string) (found []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(script))
	for _, entry := range entries {
		if path := filepath.Join(filepath.Dir(script), entry.Name()); isRecording(entry.Name()) {
			if scriptPath, _ := FindScript(path); scriptPath == script {
				found = append(found, path)
			}
		}
	}
	return found, err
}

// FindScript returns the script of the recording NAME[.CASE].replay.json. NAME and CASE may contain dots; the longest NAME wins.
func FindScript(recording string) (string, error) {
	for name := strings.TrimSuffix(recording, replay.Suffix); ; name = strings.TrimSuffix(name, filepath.Ext(name)) {
		for _, extension := range []string{".ts", ".js"} {
			if info, err := os.Stat(name + extension); err == nil && !info.IsDir() {
				return name + extension, nil
			}
		}
		if filepath.Ext(name) == "" {
			return "", fmt.Errorf("there is no %s.ts or %[1]s.js in the same directory", filepath.Base(name))
		}
	}
}
