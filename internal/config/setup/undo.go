package setup

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/codemode/codemode/internal/config/clients"
	"github.com/codemode/codemode/internal/config/document"
)

// A Restoration reverts every change that setup made to one client's file.
type Restoration struct {
	Client          string
	Path            string
	Restored        []string // names of the servers that return
	Kept            []string // names of the servers that the user has defined again, whose new definitions stay
	RemovesLauncher bool
	Err             error // why the file is left as it is

	records []*record // newest first
}

// PlanUndo returns a Restoration for each changed file, or for those in clientPaths if it is not empty. It writes no file.
func PlanUndo(clientPaths []string) (restorations []*Restoration, err error) {
	records, err := readRecords()
	if err != nil {
		return nil, err
	}
	byPath := map[string]*Restoration{}
	for _, r := range records {
		if len(clientPaths) > 0 && !slices.Contains(clientPaths, r.Path) {
			continue
		}
		if byPath[r.Path] == nil {
			byPath[r.Path] = &Restoration{Client: r.Client, Path: r.Path}
			restorations = append(restorations, byPath[r.Path])
		}
		byPath[r.Path].records = slices.Insert(byPath[r.Path].records, 0, r)
	}
	for _, restoration := range restorations {
		_, _, restoration.Err = restoration.revertAll()
	}
	return restorations, nil
}

// Apply reads the client's file again, and restores it. It keeps the backups.
func (u *Restoration) Apply() error {
	current, edited, err := u.revertAll()
	if err != nil {
		return err
	}
	if err := replaceFile(current, edited); err != nil {
		return err
	}
	for _, r := range u.records {
		err = errors.Join(err, os.Remove(r.basePath+recordSuffix))
	}
	return err
}

func (u *Restoration) revertAll() (current, edited *document.Document, err error) {
	u.Restored = nil
	u.Kept = nil
	current, err = clients.ReadOptionalDocument(u.Path)
	if err == nil && current == nil {
		oldest := u.records[len(u.records)-1]
		err = fmt.Errorf("the file is missing or empty. To restore it, copy %s to it", oldest.basePath+backupSuffix)
	}
	edited = current
	for _, r := range u.records {
		if err == nil {
			edited, err = u.revert(r, edited)
		}
	}
	return current, edited, err
}

// revert returns current without the change that r describes.
func (u *Restoration) revert(r *record, current *document.Document) (*document.Document, error) {
	data, err := document.ReadFile(r.basePath + backupSuffix)
	if err != nil {
		return nil, err
	}
	backup, err := current.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("the backup %s is damaged: %w", r.basePath+backupSuffix, err)
	}
	edited := current
	for _, keyPath := range r.Servers {
		if len(keyPath) == 0 || backup.Find(keyPath...) == nil {
			return nil, fmt.Errorf("the backup %s lacks %q", r.basePath+backupSuffix, keyPath)
		}
		name := keyPath[len(keyPath)-1]
		if edited.Find(keyPath...) != nil {
			u.Kept = append(u.Kept, name)
			continue
		}
		text, err := backup.GetText(keyPath)
		if err != nil {
			return nil, err
		}
		edited, err = edited.SetText(keyPath, text)
		if err != nil {
			return nil, err
		}
		u.Restored = append(u.Restored, name)
	}
	removesLauncher := len(r.Launcher) > 0 && current.Find(r.Launcher...) != nil
	u.RemovesLauncher = u.RemovesLauncher || removesLauncher
	switch {
	case computeChecksum(current.Data) == r.Checksum: // no later edits
		return backup, nil
	case removesLauncher:
		return edited.Remove(r.Launcher)
	}
	return edited, nil
}
