package httpapi

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/codemode/codemode/internal/server/httpbody"
	"github.com/codemode/codemode/replay"
	"github.com/codemode/codemode/run"
)

const (
	scriptSuffix    = ".ts"
	recordingSuffix = ".replay.json"
)

// A RecordingExporter encodes an ended run as a recording. revealRandomValues is that of replay.Options.
type RecordingExporter func(ctx context.Context, record *run.Record, revealRandomValues bool) ([]byte, error)

// getRedactedRecord returns a copy of the ended run that r names, with the secrets in its script masked.
// The recording is made from the same copy, so that it matches the exported script.
func (a *API) getRedactedRecord(r request) (*run.Record, error) {
	record, err := r.history.GetRecord(r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	redacted := *record
	redacted.Code = a.RedactScript(record.Code)
	return &redacted, nil
}

// exportRun returns the redacted run that r names, and its recording.
func (a *API) exportRun(r request) (record *run.Record, recording []byte, err error) {
	record, err = a.getRedactedRecord(r)
	if err != nil {
		return nil, nil, err
	}
	recording, err = a.ExportRecording(r.Context(), record, r.query.Get("revealRandomValues") == "true")
	if errors.Is(err, replay.ErrRandomValues) {
		err = fmt.Errorf("%w. To export it anyway, add ?revealRandomValues=true", err)
	}
	if err != nil {
		return nil, nil, statusError{err, http.StatusConflict}
	}
	return record, recording, nil
}

func (a *API) downloadScript(r request) (any, error) {
	record, err := a.getRedactedRecord(r)
	if err != nil {
		return nil, err
	}
	writeAttachment(r.writer, record.ID+scriptSuffix, "text/plain; charset=utf-8", []byte(record.Code))
	return nil, nil
}

func (a *API) downloadRecording(r request) (any, error) {
	record, recording, err := a.exportRun(r)
	if err != nil {
		return nil, err
	}
	writeAttachment(r.writer, record.ID+recordingSuffix, "application/json", recording)
	return nil, nil
}

// downloadTest responds with both files in one archive, because a browser may block a page's second download.
func (a *API) downloadTest(r request) (any, error) {
	record, recording, err := a.exportRun(r)
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	scriptErr := addFile(archive, record.ID+scriptSuffix, record.Ended, []byte(record.Code))
	recordingErr := addFile(archive, record.ID+recordingSuffix, record.Ended, recording)
	closeErr := archive.Close()
	if err := errors.Join(scriptErr, recordingErr, closeErr); err != nil {
		return nil, statusError{err, http.StatusInternalServerError}
	}
	writeAttachment(r.writer, record.ID+".zip", "application/zip", buffer.Bytes())
	return nil, nil
}

// addFile adds a file that only its owner can read, like the recordings that "codemode run" writes.
func addFile(archive *zip.Writer, name string, modified time.Time, content []byte) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified}
	header.SetMode(0o600)
	file, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return err
}

func writeAttachment(w http.ResponseWriter, filename, contentType string, content []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+filename+`"`)
	_ = httpbody.Write(w, content)
}
