package history

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFileSuffix = ".process.lock"

	// A lock file younger than minStaleLockAge may belong to a process that has created it but not yet locked it.
	minStaleLockAge = time.Minute
)

// A processLock is a file lock in the history directory, which the operating system releases when the process exits.
// It distinguishes the running runs of a live process from the runs of a crashed one.
type processLock struct {
	id   string
	file *flock.Flock
}

func acquireProcessLock(directory string) (processLock, error) {
	id := rand.Text()
	lock := processLock{id: id, file: flock.New(filepath.Join(directory, id+lockFileSuffix))}
	err := lock.file.Lock()
	return lock, err
}

func (l processLock) release() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Path()) // If this fails, removeIfStaleLock removes the file later.
}

func isProcessAlive(directory, processID string) bool {
	file := flock.New(filepath.Join(directory, filepath.Base(processID+lockFileSuffix)), flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	acquired, err := file.TryRLock()
	return err == nil && !acquired
}

// removeIfStaleLock removes file if it is the lock file of a crashed process.
func removeIfStaleLock(directory string, file fs.DirEntry) {
	processID, isLock := strings.CutSuffix(file.Name(), lockFileSuffix)
	if !isLock {
		return
	}
	info, err := file.Info()
	if err == nil && time.Since(info.ModTime()) > minStaleLockAge && !isProcessAlive(directory, processID) {
		_ = os.Remove(filepath.Join(directory, file.Name()))
	}
}
