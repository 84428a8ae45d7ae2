// Package savedscript exposes the scripts in a directory as tools.
//
// directory.go reads and polls the directory. describe.go extracts a script's description and input type from
// the tokens of lexer.go, using reader.go. entry.go reads the signature of the function that interp.FindEntry selects.
// types.go, members.go and declarations.go parse TypeScript types, and jsdoc.go parses JSDoc. Both produce the
// JSON Schema of schema.go, in which unsupported types are unconstrained.
// input.go returns the declared input type of a script that is run directly.
package savedscript

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/limits"
)

// pollInterval is the time between directory scans. A call always rereads its script.
const pollInterval = 500 * time.Millisecond

// A Directory is the set of scripts in one directory, excluding subdirectories. It is safe for concurrent use.
type Directory struct {
	path   string
	limits limits.Limits
	log    *slog.Logger

	mu      sync.Mutex
	scripts map[string]script // keyed by tool name; copy-on-write
}

type script struct {
	tool       catalog.Tool
	file       fs.FileInfo
	hasIOError bool // reading failed, and is retried even if the file is unmodified
}

// Open reads the scripts in the directory at path.
func Open(path string, l limits.Limits, log *slog.Logger) (*Directory, error) {
	absolute, err := filepath.Abs(path)
	f := &Directory{path: absolute, limits: l, log: log}
	if err == nil {
		_, err = f.scan()
	}
	if err != nil {
		return nil, fmt.Errorf("the saved scripts directory %s cannot be read: %w", path, err)
	}
	return f, nil
}

// Watch calls onChange whenever the result of Tools changes, until stop is called.
func (f *Directory) Watch(onChange func()) (stop func()) {
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ticks, failing := time.Tick(pollInterval), false; ; {
			select {
			case <-done:
				return
			case <-ticks:
				changed, err := f.scan()
				if err != nil && !failing {
					f.log.Warn("the saved scripts directory cannot be read; its tools are unavailable until it is readable again", "cause", err)
				}
				failing = err != nil
				if changed {
					onChange()
				}
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}

func (f *Directory) snapshot() map[string]script {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.scripts
}

// scan reloads modified files, and reports whether any tool changed.
func (f *Directory) scan() (changed bool, err error) {
	previous := f.snapshot()
	current := map[string]script{}
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries { // sorted by name, so NAME.ts overrides the NAME.js compiled from it
		name, isScript := parseToolName(entry.Name())
		if !isScript {
			continue
		}
		file, err := os.Stat(filepath.Join(f.path, entry.Name()))
		if err == nil && file.Mode().IsRegular() {
			current[name] = script{file: file}
		}
	}
	for name, s := range current {
		old := previous[name]
		if old.file != nil && !old.hasIOError && isUnmodified(old.file, s.file) {
			current[name] = old
			continue
		}
		var err error
		current[name], err = f.loadScript(name, s.file)
		if err != nil && !old.hasIOError {
			f.log.Warn("a saved script cannot be read", "cause", err)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.scripts = current
	return !maps.EqualFunc(previous, current, func(a, b script) bool {
		return a.tool.Description == b.tool.Description && slices.Equal(a.tool.InputSchema, b.tool.InputSchema)
	}), err
}

func isUnmodified(a, b fs.FileInfo) bool {
	return a.Name() == b.Name() && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

func parseToolName(file string) (name string, isScript bool) {
	extension := filepath.Ext(file)
	return strings.TrimSuffix(file, extension), (extension == ".ts" || extension == ".js") && file[0] != '.' && !strings.HasSuffix(file, ".d.ts")
}

// loadScript returns a tool even if the file cannot be read, so that calling the tool reports the error.
func (f *Directory) loadScript(name string, file fs.FileInfo) (script, error) {
	s := script{tool: catalog.Tool{Name: name, Effect: catalog.Additive, EffectOrigin: catalog.Defaulted}, file: file}
	code, err := textfile.ReadScript(filepath.Join(f.path, file.Name()), f.limits)
	if err != nil {
		s.tool.Description = "This script cannot be read."
		s.tool.InputSchema = []byte(`{"type":"object"}`)
		_, s.hasIOError = errors.AsType[*fs.PathError](err)
		return s, err
	}
	s.tool.Description, s.tool.InputSchema = describeScript(code)
	return s, nil
}

// Tools returns one tool for each script, sorted by name.
func (f *Directory) Tools() (tools []catalog.Tool) {
	for _, s := range f.snapshot() {
		tools = append(tools, s.tool)
	}
	slices.SortFunc(tools, func(a, b catalog.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

// ReadScript reads the current source of the named tool's script.
func (f *Directory) ReadScript(name string) (string, error) {
	s, exists := f.snapshot()[name]
	if !exists {
		return "", errors.New("the script has been removed")
	}
	return textfile.ReadScript(filepath.Join(f.path, s.file.Name()), f.limits)
}
