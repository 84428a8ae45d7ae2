package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/codemode/codemode/replay"
)

// checkRecordPath validates the --record path before the script runs, because its calls may not be safe to repeat.
// It returns the existing recording at path, if any.
func checkRecordPath(path, script string) (*replay.Recording, error) {
	if path == "" {
		return nil, nil
	}
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("--record needs a regular file, which %s is not", path)
	case path == script || err == nil && slices.Contains([]string{".ts", ".js"}, filepath.Ext(path)):
		return nil, fmt.Errorf("--record would overwrite the script %s; name it NAME%s", path, replay.Suffix)
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("--record: %w", err)
	case info.Size() > int64(replay.MaxSize):
		return nil, fmt.Errorf("--record would overwrite %s, which is too large to be a recording", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	recording, err := replay.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("--record would overwrite %s, which is not a recording (%w). Name another file, or remove it first", path, err)
	}
	return recording, nil
}

// checkJUnitPath returns an error if path is a directory, or a non-empty regular file that is not a JUnit report.
func checkJUnitPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return nil
	case os.IsPathSeparator(path[len(path)-1]) || err == nil && info.IsDir():
		return fmt.Errorf("--junit needs a file, and %s is a directory. Try --junit %s", path, filepath.Join(path, "junit.xml"))
	case errors.Is(err, fs.ErrNotExist) || err == nil && (info.Size() == 0 || !info.Mode().IsRegular()):
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	defer file.Close()
	if !isJUnit(io.LimitReader(file, 64<<10)) {
		return fmt.Errorf("--junit would overwrite %s, which is not a JUnit report. Name the report's file, as in --junit junit.xml", path)
	}
	return nil
}

func isJUnit(text io.Reader) bool {
	for decoder := xml.NewDecoder(text); ; {
		switch token, _ := decoder.RawToken(); token := token.(type) {
		case nil:
			return false
		case xml.StartElement:
			return token.Name.Local == "testsuites" || token.Name.Local == "testsuite"
		case xml.CharData:
			if len(bytes.Trim(token, " \t\r\n\uFEFF")) > 0 {
				return false
			}
		}
	}
}
