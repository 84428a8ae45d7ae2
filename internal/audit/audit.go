// Package audit appends calls and decisions to a file, as one JSON object a line.
//
// The file is a stored format, which docs/observability.md describes. A change to the meaning of a member needs a new version.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/truncate"
)

const (
	version    = 1
	timeLayout = "2006-01-02T15:04:05.000000Z"

	// maxNameLength bounds a name that a script has made up.
	maxNameLength = 512
)

type line struct {
	Version   int          `json:"version"`
	Time      string       `json:"time"`
	Event     string       `json:"event"`
	Caller    string       `json:"caller"`
	Session   string       `json:"session"`
	Run       string       `json:"run"`
	ParentRun string       `json:"parentRun,omitzero"`
	Call      int          `json:"call,omitzero"`
	Server    string       `json:"server"`
	Tool      string       `json:"tool"`
	Effect    string       `json:"effect,omitzero"`
	Rule      *policy.Rule `json:"rule"`
	Decision  string       `json:"decision,omitzero"`
	Approver  string       `json:"approver,omitzero"`
	Outcome   string       `json:"outcome"`
	InputHash string       `json:"inputHash,omitzero"`
}

// A Log is a bindings.AuditLog. It opens its file for each append, so the file can be rotated at any time,
// and several processes can share it.
type Log struct {
	path   string
	logger *slog.Logger

	mu        sync.Mutex
	isFailing bool // the previous append failed
}

// Open creates the file at path if it does not exist, and checks that it can be written.
func Open(path string, logger *slog.Logger) (*Log, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = appendToFile(path, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return &Log{path: path, logger: logger}, nil
}

// Append implements bindings.AuditLog. It logs the first failure of a series.
func (l *Log) Append(entries ...bindings.AuditEntry) error {
	var data []byte
	for _, entry := range entries {
		encoded, err := json.Marshal(newLine(entry), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
		if err != nil {
			return err
		}
		data = append(append(data, encoded...), '\n')
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	err := appendToFile(l.path, data)
	if err != nil && !l.isFailing {
		l.logger.Error("the audit log cannot be written; writes are refused until it can", "error", err)
	}
	l.isFailing = err != nil
	return err
}

func newLine(entry bindings.AuditEntry) line {
	record := entry.Record
	result := line{
		Version: version, Time: time.Now().UTC().Format(timeLayout), Event: string(entry.Event),
		Caller: record.Caller, Session: record.Session, Run: record.ID, ParentRun: record.Parent, Call: entry.CallID,
		Server: truncate.Prefix(entry.Server, maxNameLength), Tool: truncate.Prefix(entry.Tool, maxNameLength), Effect: string(entry.Effect),
		Rule: entry.Rule, Decision: string(entry.Decision), Approver: entry.Approver, Outcome: string(entry.Outcome),
	}
	if entry.Input != nil {
		sum := sha256.Sum256(entry.Input)
		result.InputHash = "sha256:" + hex.EncodeToString(sum[:])
	}
	return result
}

// appendToFile writes data with one system call, after ending a line that a full disk or a crash left incomplete.
func appendToFile(path string, data []byte) error {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, os.ErrNotExist) {
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // OpenFile reports a failure.
		file, err = os.OpenFile(path, flags, 0o600)
	}
	if err != nil {
		return err
	}
	if hasIncompleteLine(file) {
		data = append([]byte{'\n'}, data...)
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// hasIncompleteLine is false for a file that cannot be read, such as a pipe.
func hasIncompleteLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	reader, err := os.Open(file.Name())
	if err != nil {
		return false
	}
	defer reader.Close()
	var last [1]byte
	_, err = reader.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}
