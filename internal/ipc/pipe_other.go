//go:build !linux

package ipc

import (
	"io"
	"os"
)

// NewReader returns the file: only on Linux is there a quicker way to read it.
func NewReader(file *os.File) io.Reader { return file }

// newNonblockingWriter leaves every write to the outbox's goroutine.
func newNonblockingWriter(*os.File) func([]byte) int { return func([]byte) int { return 0 } }

// Writer returns out's Write.
func NewWriteFunc(out io.Writer) func([]byte) (int, error) { return out.Write }

// Enlarge does nothing: only Linux can change the size of a pipe.
func EnlargePipe(*os.File) {}

// IsEmpty always returns known == false: only Linux can query a pipe's unread bytes.
func IsPipeEmpty(*os.File) (empty, known bool) { return false, false }

// Stdio is the standard input and output of this process.
type Stdio struct{}

func (Stdio) Read(data []byte) (int, error)  { return os.Stdin.Read(data) }
func (Stdio) Write(data []byte) (int, error) { return os.Stdout.Write(data) }
