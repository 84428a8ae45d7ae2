// Package prune removes old files from a cache directory.
package prune

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Policy selects the files to remove. A zero field imposes no condition.
type Policy struct {
	Extension string        // only files with this extension, such as ".json", are counted or removed
	MaxAge    time.Duration // files that were modified longer ago are removed
	MaxFiles  int           // only this many of the most recently modified files are kept
}

// Directory applies policy to the entries of directory. It ignores errors: the next call tries again.
func Directory(directory string, policy Policy) {
	entries, _ := os.ReadDir(directory)
	if policy.MaxAge == 0 && len(entries) <= policy.MaxFiles {
		return // Avoids a stat call for each file.
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if policy.Extension != "" && filepath.Ext(entry.Name()) != policy.Extension {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for index, file := range files {
		isExcess := policy.MaxFiles > 0 && index >= policy.MaxFiles
		isExpired := policy.MaxAge > 0 && time.Since(file.ModTime()) > policy.MaxAge
		if isExcess || isExpired {
			_ = os.Remove(filepath.Join(directory, file.Name()))
		}
	}
}
