package atomicfile_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skipOnWindows(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("requires Unix file modes, symbolic links and rename semantics")
	}
}

func TestWriteSetsOwnerOnlyPermissions(t *testing.T) {
	skipOnWindows(t)
	path := filepath.Join(t.TempDir(), "a", "b", "file")
	requireNoError(t, atomicfile.Write(path, []byte("x")))
	for path, expected := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700, filepath.Dir(filepath.Dir(path)): 0o700} {
		info, err := os.Stat(path)
		requireNoError(t, err)
		if info.Mode().Perm() != expected {
			t.Errorf("%s: %v", path, info.Mode())
		}
	}
}

func TestWritePreservesSymlinks(t *testing.T) {
	skipOnWindows(t)
	root := t.TempDir()
	requireNoError(t, os.MkdirAll(filepath.Join(root, "dotfiles", "config"), 0o700))
	requireNoError(t, os.Symlink("dotfiles/config", filepath.Join(root, "config")))
	link := filepath.Join(root, "config", "link")
	requireNoError(t, os.Symlink("../real", link))
	for _, content := range []string{"made", "replaced"} {
		requireNoError(t, atomicfile.Write(link, []byte(content)))
		if got, err := os.ReadFile(filepath.Join(root, "dotfiles", "real")); string(got) != content {
			t.Errorf("got %q, %v", got, err)
		}
	}
	loop := filepath.Join(root, "loop")
	requireNoError(t, os.Symlink("loop", loop))
	if atomicfile.Write(loop, nil) == nil {
		t.Error("wrote through a loop of links")
	}
}

func TestFailedWriteRemovesTempFile(t *testing.T) {
	root := t.TempDir()
	requireNoError(t, os.MkdirAll(filepath.Join(root, "directory", "child"), 0o700))
	if atomicfile.Write(filepath.Join(root, "directory"), nil) == nil {
		t.Error("replaced a directory")
	}
	if entries, _ := os.ReadDir(root); len(entries) != 1 {
		t.Errorf("remaining files: %v", entries)
	}
}

func TestConcurrentWritesAreAtomic(t *testing.T) {
	skipOnWindows(t)
	const size = 100_000
	path := filepath.Join(t.TempDir(), "file")
	var writers sync.WaitGroup
	for fillByte := range byte(4) {
		writers.Go(func() {
			for range 10 {
				if err := atomicfile.Write(path, bytes.Repeat([]byte{fillByte}, size)); err != nil {
					t.Error(err)
				}
				if got, err := os.ReadFile(path); len(got) != size || bytes.Count(got, got[:1]) != size {
					t.Errorf("read a mixed or partial file of %d bytes, %v", len(got), err)
				}
			}
		})
	}
	writers.Wait()
}

func TestWriteRemovesStaleTempFiles(t *testing.T) {
	directory := t.TempDir()
	for name, age := range map[string]time.Duration{".codemode-1.tmp": 24 * time.Hour, ".codemode-2.tmp": 0, "mine.tmp": 24 * time.Hour} {
		path := filepath.Join(directory, name)
		if os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, time.Time{}, time.Now().Add(-age)) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if err := atomicfile.Write(filepath.Join(directory, "file"), nil); err != nil {
		t.Fatal(err)
	}
	if remaining, _ := fs.Glob(os.DirFS(directory), "*"); !slices.Equal(remaining, []string{".codemode-2.tmp", "file", "mine.tmp"}) {
		t.Errorf("remaining files: %q", remaining)
	}
}
