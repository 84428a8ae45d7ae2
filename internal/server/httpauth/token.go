package httpauth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/internal/fileutil/textfile"
)

// LoadOrCreateToken returns the token in the file at path. If there is none, it generates and stores one.
// A file lock ensures that processes which start concurrently get the same token.
func LoadOrCreateToken(path string) (string, error) {
	if token, err := readToken(path); token != "" || err != nil {
		return token, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if token, err := readToken(path); token != "" || err != nil {
		return token, err
	}
	token := "cm_" + rand.Text()
	return token, atomicfile.Write(path, []byte(token+"\n"))
}

// readToken returns "" if the file does not exist.
func readToken(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	data, err = textfile.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.TrimSpace(string(data)), nil
}
