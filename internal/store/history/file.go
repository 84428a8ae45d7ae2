package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

const (
	fileVersion  = "1"
	crashMessage = "codemode stopped before the run ended. Its calls may have had their effects."
)

// A runFile is the stored form of a run. The field names of run.Record, run.Call, catalog.Entry and the types that they
// contain are JSON keys of this format; the files in testdata/format-1 detect a rename.
type runFile struct {
	Version   jsontext.Value `json:"version"`
	StartSeq  int64          `json:"First"`
	EndSeq    int64          `json:"Last"`   // 0 if the run had not ended
	Record    run.Record     `json:"Record"` // without Calls
	Calls     []storedCall   `json:"Calls"`
	Tools     []storedTool   `json:"Tools"` // each tool that was called, once
	Omitted   callTotals     `json:"Omitted"`
	Truncated bool           `json:"Thinned"`
	ProcessID string         `json:"Runner"` // set only if the run had not ended
}

type storedCall struct {
	StartSeq   int64    `json:"First"`
	EndSeq     int64    `json:"Last"`
	Call       run.Call `json:"Call"` // without Entry
	ToolNumber int      `json:"Tool"` // a 1-based index into runFile.Tools, or 0 for an unknown tool
}

// fileJSONOptions accept invalid UTF-8 and duplicate keys, because a record holds JSON from scripts and servers.
func fileJSONOptions() json.Options {
	return json.JoinOptions(
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true),
		json.OmitZeroStructFields(true), jsonv1.FormatDurationAsNano(true),
	)
}

func encodeRun(e *entry) ([]byte, error) {
	file := runFile{
		Version: jsontext.Value(fileVersion), StartSeq: e.startSeq, EndSeq: e.endSeq, Record: *e.record,
		Omitted: e.omitted, Truncated: e.truncated, ProcessID: e.processID,
	}
	file.Record.Calls = nil
	for _, call := range e.calls {
		stored := storedCall{StartSeq: call.startSeq, EndSeq: call.endSeq, Call: *call.Call}
		if call.Entry != nil {
			if !slices.Contains(file.Tools, storedTool{Entry: call.Entry}) {
				file.Tools = append(file.Tools, storedTool{Entry: call.Entry})
			}
			stored.Call.Entry = nil
			stored.ToolNumber = slices.Index(file.Tools, storedTool{Entry: call.Entry}) + 1
		}
		file.Calls = append(file.Calls, stored)
	}
	return json.Marshal(&file, fileJSONOptions())
}

// A storedTool is a tool in a runFile.
type storedTool struct {
	*catalog.Entry
	Destructive bool `json:"Destructive"` // what a file without Entry.Effect has in its place
}

func (t storedTool) getEntry() *catalog.Entry {
	if t.Destructive && t.Entry != nil {
		t.Effect = catalog.Destructive
		t.EffectOrigin = catalog.Declared
	}
	return t.Entry
}

// decodeRun parses the file of run id. If the file shows the run as running, the entry shows it as failed with
// crashMessage, and its in-flight calls as cancelled.
func decodeRun(data []byte, id string) (*entry, error) {
	if version := rawjson.Get(data, "version"); version != nil && string(version) != fileVersion {
		return nil, fmt.Errorf("the file has version %.20s, and this codemode reads version %s", version, fileVersion)
	}
	var file runFile
	if err := json.Unmarshal(data, &file, fileJSONOptions()); err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	if file.Version == nil || file.Record.ID != id || file.StartSeq < 1 {
		return nil, fmt.Errorf("the file does not contain run %q", id)
	}
	record := &file.Record
	record.Calls = nil
	e := &entry{id: id, record: record, startSeq: file.StartSeq, endSeq: file.EndSeq, omitted: file.Omitted, truncated: file.Truncated}
	lastSeq, lastTime := file.findLastActivity()
	for _, stored := range file.Calls {
		call := trackedCall{Call: &stored.Call, startSeq: stored.StartSeq, endSeq: stored.EndSeq}
		if stored.ToolNumber >= 1 && stored.ToolNumber <= len(file.Tools) {
			call.Entry = file.Tools[stored.ToolNumber-1].getEntry()
		}
		if call.isRunning() {
			call.endSeq = lastSeq
			call.Ended = lastTime
			call.Sent = true
			call.OutcomeUnknown = call.Entry == nil || call.Entry.IsWrite()
			call.Cancelled = true
		}
		e.calls = append(e.calls, call)
		record.Calls = append(record.Calls, call.Call)
	}
	if e.isRunning() {
		e.endSeq = lastSeq
		e.processID = file.ProcessID
		record.Ended = lastTime
		record.Interrupted = true
		record.Resumable = record.Parent == "" && slices.ContainsFunc(record.Calls, (*run.Call).MayHaveWritten)
		record.Outcome = run.Outcome{Failure: &run.Failure{Kind: "Error", Message: crashMessage}, Trace: run.Trace{Partial: true}}
	}
	return e, nil
}

// findLastActivity returns the highest sequence number and the latest time among the run's start and its calls.
func (f *runFile) findLastActivity() (lastSeq int64, lastTime time.Time) {
	lastSeq = f.StartSeq
	lastTime = f.Record.Started
	for _, stored := range f.Calls {
		lastSeq = max(lastSeq, stored.StartSeq, stored.EndSeq)
		lastTime = slices.MaxFunc([]time.Time{lastTime, stored.Call.Started, stored.Call.Ended}, time.Time.Compare)
	}
	return lastSeq, lastTime
}
