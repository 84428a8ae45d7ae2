// Package atomicfile replaces files atomically: a concurrent reader, or a reader after a crash, sees either the
// complete old content or the complete new content.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	maxSymlinks = 40 // the limit that Linux uses

	tempFilePattern  = ".codemode-*.tmp"
	staleTempFileAge = time.Hour // an older temporary file is assumed to have no writer
)

// lastCleanupTimes maps a directory to the time.Time at which removeStaleTempFiles last scanned it.
var lastCleanupTimes sync.Map

// Write replaces the file at path with data. The file gets mode 0600, and missing directories are created with mode
// 0700. If path is a symbolic link, the link is preserved and its target is replaced.
func Write(path string, data []byte) error {
	path, err := resolveSymlinks(path)
	if err != nil {
		return err
	}
	directory := filepath.Dir(path)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	removeStaleTempFiles(directory)
	tempFile, err := os.CreateTemp(directory, tempFilePattern)
	if err != nil {
		return err
	}
	_, err = tempFile.Write(data)
	err = errors.Join(err, tempFile.Sync(), tempFile.Close())
	if err == nil {
		err = os.Rename(tempFile.Name(), path)
	}
	if err != nil {
		os.Remove(tempFile.Name())
	}
	return err
}

// removeStaleTempFiles removes the temporary files that crashed processes left in directory. It scans each directory
// at most once per staleTempFileAge.
func removeStaleTempFiles(directory string) {
	if last, ok := lastCleanupTimes.Load(directory); ok && time.Since(last.(time.Time)) < staleTempFileAge {
		return
	}
	lastCleanupTimes.Store(directory, time.Now())
	tempFiles, _ := fs.Glob(os.DirFS(directory), tempFilePattern)
	for _, name := range tempFiles {
		path := filepath.Join(directory, name)
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > staleTempFileAge {
			os.Remove(path)
		}
	}
}

// resolveSymlinks is like filepath.EvalSymlinks, but the final target need not exist.
func resolveSymlinks(path string) (string, error) {
	for range maxSymlinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // path is not a link, or the write will report the error.
		}
		if !filepath.IsAbs(target) {
			directory, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(directory, target)
		}
		path = target
	}
	return "", fmt.Errorf("%s: too many levels of symbolic links", path)
}
