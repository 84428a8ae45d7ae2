// Package toolcache stores the tool list of each MCP server on disk, so that a server need not start before its first
// call. Files are replaced atomically, so processes share a directory without locking.
package toolcache

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/internal/fileutil/prune"
)

const (
	// A cache file is this header line followed by Entry.Document.
	headerFormat = "codemode tool list, version 1, checksum %08x, skip probe %t\n"
	extension    = ".tools"
	maxAge       = 30 * 24 * time.Hour // Load ignores an older file, and Prune removes it
)

// An Entry is the cached data of one server.
type Entry struct {
	Document  []byte // the encoded tool list
	SkipProbe bool   // the server hangs or exits on server/discover
}

func (e Entry) formatHeader() []byte {
	return fmt.Appendf(nil, headerFormat, crc32.ChecksumIEEE(e.Document), e.SkipProbe)
}

// A File is the cache file of one server. It is not safe for concurrent use.
type File struct {
	path       string
	lastHeader []byte // the header that was last read or written
}

// NewFile returns the file for key in directory. It does no I/O.
func NewFile(directory, key string) *File {
	return &File{path: filepath.Join(directory, key+extension)}
}

// Load returns the entry and the time of its last save.
// ok is false if the file is missing, expired, corrupt or of another format version.
func (f *File) Load() (entry Entry, savedAt time.Time, ok bool) {
	info, err := os.Stat(f.path)
	if err != nil || time.Since(info.ModTime()) > maxAge {
		return Entry{}, time.Time{}, false
	}
	data, _ := os.ReadFile(f.path) // A read error fails the header check.
	headerSize := bytes.IndexByte(data, '\n') + 1
	header := data[:headerSize]
	entry = Entry{Document: data[headerSize:], SkipProbe: bytes.HasSuffix(header, []byte("true\n"))}
	if !bytes.Equal(header, entry.formatHeader()) {
		return Entry{}, time.Time{}, false
	}
	f.lastHeader = header
	return entry, info.ModTime(), true
}

// Save stores entry. If the file already holds entry, Save only updates its modification time, and written is false.
func (f *File) Save(entry Entry) (written bool, err error) {
	header := entry.formatHeader()
	if bytes.Equal(header, f.lastHeader) {
		if err := os.Chtimes(f.path, time.Time{}, time.Now()); err == nil {
			return false, nil
		}
	}
	if err := atomicfile.Write(f.path, slices.Concat(header, entry.Document)); err != nil {
		return false, err
	}
	f.lastHeader = header
	return true, nil
}

// Prune removes the expired cache files in directory.
func Prune(directory string) {
	prune.Directory(directory, prune.Policy{Extension: extension, MaxAge: maxAge})
}
