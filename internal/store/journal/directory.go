package journal

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
)

// A journal is stored under the name of its first run, in a subdirectory for its caller.
const (
	journalSuffix = ".journal" // a header, and then one record of JSON on each line
	lockSuffix    = ".lock"    // locked while a run has the journal open
	aliasSuffix   = ".alias"   // under the name of each later run; holds the name of the first

	// The header has the format version, and the size and CRC-32 of the records. It is rewritten after each append, so
	// an interrupted append is ignored and a truncated file is detected.
	fileVersion  = 1
	headerFormat = "codemode-journal %d %016d %08x\n"
	headerSize   = len("codemode-journal 1 0000000000000000 00000000\n")
)

// A directory stores journals as files. Several processes may share it.
type directory struct {
	path      string
	processID string // distinguishes the markers of this process

	mu          sync.Mutex
	nextPruning map[string]time.Time // by the path of a caller's subdirectory
}

// A file is a stored journal that this process has locked.
type file struct {
	basePath string // without a suffix
	handle   *os.File
	lock     *flock.Flock
	size     int64 // of the records
	checksum uint32
}

func newDirectory(historyDirectory string) *directory {
	return &directory{path: filepath.Join(historyDirectory, "journals"), processID: rand.Text(), nextPruning: map[string]time.Time{}}
}

func (d *directory) getCallerPath(caller string) string {
	return filepath.Join(d.path, toFileName("caller_"+caller))
}

// toFileName returns text if it is a valid file name on every system, and otherwise its hash.
func toFileName(text string) string {
	if len(text) > 4 && len(text) <= 64 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return text
	}
	return fmt.Sprintf("sha256-%.16x", sha256.Sum256([]byte(text)))
}

// create returns an empty journal for the runs with runIDs.
func (d *directory) create(caller string, runIDs []string) (*file, error) {
	callerPath := d.getCallerPath(caller)
	if err := os.MkdirAll(callerPath, 0o700); err != nil {
		return nil, err
	}
	d.pruneIfDue(callerPath)
	f, err := openFile(filepath.Join(callerPath, toFileName(runIDs[0])), os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	for _, runID := range runIDs[1:] {
		if err := f.addRunID(runID); err != nil {
			f.close()
			return nil, err
		}
	}
	return f, nil
}

// open returns the journal of caller that has runID, with its records.
func (d *directory) open(caller, runID string) (*file, []record, error) {
	basePath := filepath.Join(d.getCallerPath(caller), toFileName(runID))
	if firstName, err := os.ReadFile(basePath + aliasSuffix); err == nil {
		basePath = filepath.Join(filepath.Dir(basePath), filepath.Base(string(firstName)))
	}
	if _, err := os.Stat(basePath + journalSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, ErrNotFound
	}
	f, err := openFile(basePath, 0)
	if err != nil {
		return nil, nil, err
	}
	data, err := io.ReadAll(f.handle)
	var records []record
	if err == nil {
		records, err = f.parseRecords(data)
	}
	if err != nil {
		f.close()
		return nil, nil, err
	}
	return f, records, nil
}

func openFile(basePath string, flags int) (*file, error) {
	lock := flock.New(basePath + lockSuffix)
	isLocked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !isLocked {
		return nil, ErrRunning
	}
	handle, err := os.OpenFile(basePath+journalSuffix, os.O_RDWR|flags, 0o600)
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return &file{basePath: basePath, handle: handle, lock: lock}, nil
}

// parseRecords decodes the content of the file, and sets size and checksum.
func (f *file) parseRecords(data []byte) (records []record, err error) {
	var version int
	_, err = fmt.Sscanf(string(data[:min(len(data), headerSize)]), headerFormat, &version, &f.size, &f.checksum)
	if version > fileVersion {
		return nil, fmt.Errorf("its journal has version %d, and this codemode reads version %d", version, fileVersion)
	}
	if err != nil || len(data) < headerSize {
		return nil, errors.New("its journal is damaged: the header is invalid")
	}
	data = data[headerSize:]
	if f.size < 0 || f.size > int64(len(data)) {
		return nil, fmt.Errorf("its journal is incomplete: the file has %d of %d bytes", len(data), f.size)
	}
	data = data[:f.size]
	if crc32.ChecksumIEEE(data) != f.checksum {
		return nil, errors.New("its journal is damaged: the checksum does not match")
	}
	for line := range bytes.Lines(data) {
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("its journal is damaged: %w", err)
		}
		records = append(records, r)
	}
	return records, nil
}

// appendRecords adds all of records or none. With durable set, it returns when they are on stable storage.
func (f *file) appendRecords(records []record, durable bool) error {
	var lines bytes.Buffer
	for i := range records {
		if err := json.MarshalWrite(&lines, &records[i], jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
		lines.WriteByte('\n')
	}
	size := f.size + int64(lines.Len())
	checksum := crc32.Update(f.checksum, crc32.IEEETable, lines.Bytes())
	_, err := f.handle.WriteAt(lines.Bytes(), int64(headerSize)+f.size)
	if err == nil {
		_, err = f.handle.WriteAt(fmt.Appendf(nil, headerFormat, fileVersion, size, checksum), 0)
	}
	if err == nil && durable {
		err = f.handle.Sync()
	}
	if err != nil {
		return err
	}
	f.size = size
	f.checksum = checksum
	return nil
}

// addRunID lets open find the journal by runID too.
func (f *file) addRunID(runID string) error {
	path := filepath.Join(filepath.Dir(f.basePath), toFileName(runID)+aliasSuffix)
	return os.WriteFile(path, []byte(filepath.Base(f.basePath)), 0o600)
}

func (f *file) close() {
	_ = f.handle.Close()
	_ = f.lock.Close()
}
