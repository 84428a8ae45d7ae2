package resulttypes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/internal/fileutil/prune"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript/shape"
)

const (
	formatVersion = 1
	pruneEvery    = 256 // writes
)

// files is a directory of JSON files. It is a cache: after an I/O error the content is learned again.
// Files are replaced atomically, so concurrent writers lose at most one update.
type files struct {
	dir    string // empty if nothing is stored
	writes int
}

type shapeFile struct {
	Version int          `json:"version"`
	Shape   *shape.Shape `json:"shape"`
}

func newFiles(parent, name string) files {
	if parent == "" {
		return files{}
	}
	return files{dir: filepath.Join(parent, name)}
}

func computeDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// getShapePath hashes the tool's whole definition, so a different server with the same name gets a different file.
func (f *files) getShapePath(t *toolState) string {
	definition := fmt.Sprintf("%q %q %q %q", t.key, t.definition.Description,
		rawjson.ComparisonKey(t.definition.InputSchema), rawjson.ComparisonKey(t.definition.OutputSchema))
	return filepath.Join(f.dir, computeDigest(definition)+".json")
}

func (f *files) readShape(t *toolState) *shape.Shape {
	var stored shapeFile
	isRead := f.read(f.getShapePath(t), &stored)
	if !isRead || stored.Version != formatVersion || !stored.Shape.Valid() {
		return nil
	}
	return stored.Shape
}

// read unmarshals the file at path into pointer, and reports whether that succeeded.
func (f *files) read(path string, pointer any) bool {
	if f.dir == "" {
		return false
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, pointer)
	}
	return err == nil
}

// write stores value at path. It avoids atomicfile because a search would wait for the fsync, and a file that a crash
// truncates is only a cache miss.
func (f *files) write(path string, value any) {
	if f.dir == "" {
		return
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return
	}
	temporary, err := os.CreateTemp(f.dir, "*.tmp")
	if err != nil {
		return
	}
	err = errors.Join(json.MarshalWrite(temporary, value), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		os.Remove(temporary.Name())
	}
	if f.writes%pruneEvery == 0 {
		f.prune(maxTools)
	}
	f.writes++
}

// prune removes all but the keep most recently written files.
func (f *files) prune(keep int) {
	prune.Directory(f.dir, prune.Policy{MaxFiles: keep})
}
