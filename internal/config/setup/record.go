package setup

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/internal/fileutil/textfile"
)

const (
	recordVersion = 1
	recordSuffix  = ".json"
	backupSuffix  = ".backup"
)

// A record describes one change to a client's file. The backup has the record's path with backupSuffix.
type record struct {
	Version  int        `json:"version"`
	Client   string     `json:"client"`
	Path     string     `json:"path"`
	Servers  [][]string `json:"servers"`            // key paths of the removed servers
	Launcher []string   `json:"launcher,omitempty"` // key path of the launcher, if the change added it
	Checksum string     `json:"checksum"`           // of the text after the change

	basePath string // without a suffix
}

func getRecordDirectory() (string, error) {
	if config.StateDir() == "" {
		return "", errors.New("there is no home directory for the backups")
	}
	return filepath.Join(config.StateDir(), "setup"), nil
}

func computeChecksum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// write stores a backup and a record, and then replaces the client's file.
func (c *Client) write() (backupPath string, err error) {
	directory, err := getRecordDirectory()
	if err != nil {
		return "", err
	}
	r := record{Version: recordVersion, Client: c.Name, Path: c.Path, Checksum: computeChecksum(c.edited.Data)}
	r.basePath = filepath.Join(directory, time.Now().UTC().Format("20060102T150405.000000000")+"-"+computeChecksum([]byte(c.Path))[:8])
	for _, name := range c.listMoved() {
		r.Servers = append(r.Servers, c.findServer(name).value.ListKeys())
	}
	if c.source.GetLauncherCommand() == nil {
		r.Launcher = c.source.GetLauncherPath()
	}
	original, err := readUnchanged(c.source.Document())
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	if err := atomicfile.Write(r.basePath+backupSuffix, original); err != nil {
		return "", err
	}
	if err := atomicfile.Write(r.basePath+recordSuffix, data); err != nil {
		return "", err
	}
	if err := replaceFile(c.source.Document(), c.edited); err != nil {
		return "", errors.Join(err, os.Remove(r.basePath+recordSuffix))
	}
	return r.basePath + backupSuffix, nil
}

// readRecords returns the records, oldest first.
func readRecords() (records []*record, err error) {
	directory, err := getRecordDirectory()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(directory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		basePath, isRecord := strings.CutSuffix(filepath.Join(directory, file.Name()), recordSuffix)
		if !isRecord {
			continue
		}
		data, err := document.ReadFile(basePath + recordSuffix)
		if err != nil {
			return nil, err
		}
		r := &record{basePath: basePath}
		if err := json.Unmarshal(data, r); err != nil || r.Version != recordVersion {
			return nil, fmt.Errorf("%s is not a version %d record of setup. Delete it, and restore the client's file from %s",
				basePath+recordSuffix, recordVersion, basePath+backupSuffix)
		}
		records = append(records, r)
	}
	return records, nil
}

func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("the file is not writable: %w", err)
	}
	return file.Close()
}

// readUnchanged returns the bytes of the file from which d was parsed, or an error if its text has changed.
func readUnchanged(d *document.Document) ([]byte, error) {
	data, err := os.ReadFile(d.Path)
	if err != nil {
		return nil, err
	}
	if text, _ := textfile.Decode(data); !bytes.Equal(text, d.Data) {
		return nil, errors.New("the file changed while setup ran. Run setup again")
	}
	return data, nil
}

// replaceFile atomically replaces the text of current with edited, and preserves the file's encoding and mode.
func replaceFile(current, edited *document.Document) error {
	original, err := readUnchanged(current)
	if err != nil {
		return err
	}
	info, err := os.Stat(current.Path)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(current.Path, textfile.EncodeLike(edited.Data, original)); err != nil {
		return err
	}
	_ = os.Chmod(current.Path, info.Mode().Perm()) // Some file systems have no modes. The file stays private then.
	return nil
}
