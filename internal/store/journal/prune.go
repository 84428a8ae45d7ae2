package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The bounds on one caller's journals in a directory.
const (
	maxFiles     = 1000
	maxFileBytes = 1 << 30 // in total
	maxFileAge   = 7 * 24 * time.Hour

	maxSucceededFileAge = time.Hour
	pruningInterval     = 10 * time.Second
)

// expireEarly backdates the journal of a run that succeeded, so that it is pruned before those of runs that failed.
func (f *file) expireEarly() {
	_ = os.Chtimes(f.basePath+journalSuffix, time.Time{}, time.Now().Add(maxSucceededFileAge-maxFileAge))
}

func (d *directory) pruneIfDue(callerPath string) {
	d.mu.Lock()
	isDue := time.Now().After(d.nextPruning[callerPath])
	if isDue {
		d.nextPruning[callerPath] = time.Now().Add(pruningInterval)
	}
	d.mu.Unlock()
	if isDue {
		pruneJournals(callerPath)
	}
}

// pruneJournals removes the oldest journals that exceed the bounds and are not open. It ignores errors, since the next
// call tries again.
func pruneJournals(callerPath string) {
	entries, _ := os.ReadDir(callerPath)
	var journals []fs.FileInfo
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), journalSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			journals = append(journals, info)
		}
	}
	slices.SortFunc(journals, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var totalBytes int64
	hasRemoved := false
	for index, info := range journals {
		totalBytes += info.Size()
		if index >= maxFiles || totalBytes > maxFileBytes || time.Since(info.ModTime()) > maxFileAge {
			removeJournal(filepath.Join(callerPath, strings.TrimSuffix(info.Name(), journalSuffix)))
			hasRemoved = true
		}
	}
	for _, entry := range entries {
		if hasRemoved && strings.HasSuffix(entry.Name(), aliasSuffix) {
			removeIfDanglingAlias(filepath.Join(callerPath, entry.Name()))
		}
	}
}

func removeJournal(basePath string) {
	lock := flock.New(basePath + lockSuffix)
	isLocked, _ := lock.TryLock()
	if !isLocked {
		return
	}
	_ = os.Remove(basePath + journalSuffix)
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

func removeIfDanglingAlias(path string) {
	firstName, _ := os.ReadFile(path)
	if len(firstName) == 0 { // It may be in the middle of being written.
		return
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), filepath.Base(string(firstName))+journalSuffix)); errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(path)
	}
}
