package usage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
)

const (
	fileVersion = 1
	fileSuffix  = ".usage"

	// saveDelay bounds the counts that a crash loses.
	saveDelay = 2 * time.Second
)

// A file holds the counts of one process on one day, so processes that share a directory need no lock.
// Its name is DATE.PROCESS.usage.
type file struct {
	Version int      `json:"version"`
	Buckets []Bucket `json:"buckets"`
}

func getDirectory(historyDirectory string) string {
	if historyDirectory == "" {
		return ""
	}
	return filepath.Join(historyDirectory, "usage")
}

func formatDate(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// scheduleSave requires s.mu.
func (s *Store) scheduleSave(hour time.Time) {
	if s.directory == "" {
		return
	}
	s.dirtyDays[formatDate(hour)] = true
	if s.saveTimer == nil {
		s.saveTimer = time.AfterFunc(saveDelay, s.Save)
	}
}

// Save writes the counts that have changed, and removes expired files. Call it after the last run has ended.
func (s *Store) Save() {
	s.saving.Lock()
	defer s.saving.Unlock()
	for date, buckets := range s.takeDirtyBuckets() {
		if err := s.writeFile(date, buckets); err != nil {
			s.log.Warn("the usage counts cannot be saved", "error", err)
		}
	}
}

// takeDirtyBuckets returns a copy of the buckets of each date whose file is out of date.
func (s *Store) takeDirtyBuckets() map[string][]Bucket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saveTimer != nil {
		s.saveTimer.Stop()
		s.saveTimer = nil
	}
	copies := bucketTable{}
	byDate := map[string][]Bucket{}
	for key, bucket := range s.buckets {
		if date := formatDate(bucket.Hour); s.dirtyDays[date] {
			copies.addBucket(bucket)
			byDate[date] = append(byDate[date], *copies[key])
		}
	}
	clear(s.dirtyDays)
	return byDate
}

func (s *Store) writeFile(date string, buckets []Bucket) error {
	data, err := json.Marshal(file{Version: fileVersion, Buckets: buckets}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.directory, 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.directory, date+"."+s.processID+fileSuffix)
	if _, err := os.Stat(path); err != nil { // once a day
		s.removeExpiredFiles()
	}
	return atomicfile.Write(path, data)
}

func (s *Store) listFileNames() (names []string) {
	entries, _ := os.ReadDir(s.directory) // It does not exist before the first save.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), fileSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *Store) removeExpiredFiles() {
	oldestDate := formatDate(time.Now().Add(-MaxDays * day))
	for _, name := range s.listFileNames() {
		if name < oldestDate {
			_ = os.Remove(filepath.Join(s.directory, name)) // Another process may have removed it.
		}
	}
}

// readOtherFiles visits the buckets that other processes, past or present, have saved from the date of since on.
func (s *Store) readOtherFiles(since time.Time, visit func(*Bucket)) {
	if s.directory == "" {
		return
	}
	for _, name := range s.listFileNames() {
		if name < formatDate(since) || strings.HasSuffix(name, s.processID+fileSuffix) {
			continue
		}
		buckets, err := readFile(filepath.Join(s.directory, name))
		if err != nil {
			s.log.Warn("a file of usage counts is left out", "file", name, "error", err)
		}
		for i := range buckets {
			visit(&buckets[i])
		}
	}
}

func readFile(path string) ([]Bucket, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored file
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Version != fileVersion {
		return nil, fmt.Errorf("it has the version %d, expected %d", stored.Version, fileVersion)
	}
	return stored.Buckets, nil
}
