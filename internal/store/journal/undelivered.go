package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// A run with Request.TracksDelivery has an empty marker file from its first write until its result is delivered, so
// that another process can recognize a retry. The file's name is SESSION.CODE.PROCESS.RUN, of which the first two are hashes.
const (
	markerDirectoryName = "undelivered"
	reportedProcessID   = "reported" // replaces PROCESS once the session has been told of the run
)

// A marker stands for a run whose result was not delivered.
type marker struct {
	sessionHash, codeHash, processID, runID string
}

func (m marker) getFileName() string {
	return strings.Join([]string{m.sessionHash, m.codeHash, m.processID, m.runID}, ".")
}

func hashText(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (d *directory) getMarkerDirectory(caller string) string {
	return filepath.Join(d.getCallerPath(caller), markerDirectoryName)
}

func (d *directory) addMarker(caller, session, code, runID string) error {
	path := d.getMarkerDirectory(caller)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(path, marker{hashText(session), hashText(code), d.processID, toFileName(runID)}.getFileName()), nil, 0o600)
}

// listMarkers returns the markers of caller. If maxAge is positive, it removes the older ones of other processes.
func (d *directory) listMarkers(caller string, maxAge time.Duration) (markers []marker) {
	path := d.getMarkerDirectory(caller)
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		fields := strings.Split(entry.Name(), ".")
		if len(fields) != 4 {
			continue
		}
		m := marker{fields[0], fields[1], fields[2], fields[3]}
		if maxAge > 0 && m.processID != d.processID && isOlderThan(entry, maxAge) {
			_ = os.Remove(filepath.Join(path, entry.Name()))
		} else {
			markers = append(markers, m)
		}
	}
	return markers
}

func isOlderThan(entry os.DirEntry, age time.Duration) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > age
}

// MarkDelivered records that no retry of the runs with runIDs is expected: a client has a result, or they were resumed.
func (s *Store) MarkDelivered(caller string, runIDs ...string) (undo func()) {
	var removedPaths []string
	if d := s.directory.Load(); d != nil {
		for _, m := range d.listMarkers(caller, 0) {
			if slices.ContainsFunc(runIDs, func(runID string) bool { return toFileName(runID) == m.runID }) {
				path := filepath.Join(d.getMarkerDirectory(caller), m.getFileName())
				_ = os.Remove(path)
				removedPaths = append(removedPaths, path)
			}
		}
	}
	return func() {
		for _, path := range removedPaths {
			_ = os.WriteFile(path, nil, 0o600)
		}
	}
}

// A LostRun is a run of another process whose result was not delivered.
type LostRun struct {
	ID     string
	Writes []Write
}

// FindLostRuns returns the id of the lost run that request repeats, or "", and the other lost runs of its session that
// it has not returned before. A session that its transport names ends with its process, so it inherits the lost runs
// of the same script from all sessions of its caller.
func (s *Store) FindLostRuns(request *run.Request) (repeatedID string, others []LostRun) {
	d := s.directory.Load()
	if d == nil {
		return "", nil
	}
	for _, m := range d.listMarkers(request.Caller, s.limits.Timeout+s.limits.SessionIdle) {
		if m.processID == d.processID {
			continue
		}
		isSameSession := m.sessionHash == hashText(getDurableSession(request))
		isNamed := getDurableSession(request) != ""
		switch {
		case !isSameSession:
		case repeatedID == "" && request.Resume == "" && m.codeHash == hashText(request.Code):
			_, err := s.readWrites(request, m.runID)
			if !errors.Is(err, ErrNotFound) && (isNamed || !errors.Is(err, ErrRunning)) {
				repeatedID = m.runID
			}
		case isNamed && m.processID != reportedProcessID:
			writes, err := s.readWrites(request, m.runID)
			if err == nil && len(writes) > 0 {
				others = append(others, LostRun{ID: m.runID, Writes: writes})
				d.markReported(request.Caller, m)
			}
		}
	}
	return repeatedID, others
}

// getDurableSession returns the session id if the client has chosen it, so that it can outlast a process, or else "".
func getDurableSession(request *run.Request) string {
	if rawjson.Text(rawjson.Get(request.Meta, run.SessionKey)) == request.Session {
		return request.Session
	}
	return ""
}

func (d *directory) markReported(caller string, m marker) {
	path := d.getMarkerDirectory(caller)
	reported := m
	reported.processID = reportedProcessID
	_ = os.Rename(filepath.Join(path, m.getFileName()), filepath.Join(path, reported.getFileName()))
}

// readWrites returns the writes in the journal of runID that may have taken effect, or none if request resumes that journal.
func (s *Store) readWrites(request *run.Request, runID string) ([]Write, error) {
	j := &Journal{store: s, caller: request.Caller}
	defer j.release()
	records, err := j.acquireRecords(runID)
	if err == nil {
		err = j.load(records)
	}
	if err != nil || slices.Contains(j.runIDs, request.Resume) {
		return nil, err
	}
	return j.summarize().UnmatchedWrites, nil
}
