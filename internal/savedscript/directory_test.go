package savedscript

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode/codemode/limits"
)

func openDirectoryWithOneScript(t *testing.T) (f *Directory, log *strings.Builder) {
	t.Helper()
	path, log := t.TempDir(), new(strings.Builder)
	err := os.WriteFile(filepath.Join(path, "one.ts"), []byte("// One.\nreturn 1"), 0o600)
	if err == nil {
		f, err = Open(path, limits.Default(), slog.New(slog.NewTextHandler(log, nil)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return f, log
}

func TestRemovedDirectoryIsLogged(t *testing.T) {
	f, log := openDirectoryWithOneScript(t)
	if err := os.RemoveAll(f.path); err != nil {
		t.Fatal(err)
	}
	changed := make(chan bool, 1)
	stop := f.Watch(func() { changed <- true })
	<-changed
	stop()
	if len(f.Tools()) > 0 || strings.Count(log.String(), "cannot be read") != 1 {
		t.Errorf("got %v, and the log %q", f.Tools(), log)
	}
}

func TestScriptIsReloadedAfterIOError(t *testing.T) {
	f, _ := openDirectoryWithOneScript(t)
	scriptPath := filepath.Join(f.path, "one.ts")
	movedPath := filepath.Join(f.path, "away")
	moveErr := os.Rename(scriptPath, movedPath)
	unreadable, readErr := f.loadScript("one", f.scripts["one"].file)
	if err := errors.Join(moveErr, os.Rename(movedPath, scriptPath)); err != nil || readErr == nil {
		t.Fatal(err, readErr)
	}
	f.scripts["one"] = unreadable
	if changed, err := f.scan(); !changed || f.Tools()[0].Description != "One." {
		t.Errorf("got %v, %v", f.Tools(), err)
	}
}
