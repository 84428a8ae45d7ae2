package history

import (
	"encoding/json"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// The values of Summary.Status. CallView.Status is statusRunning or a run.Status.
const (
	statusRunning   = "running"
	statusWaiting   = "waiting" // the run waits for a person's answer
	statusSucceeded = "succeeded"
	statusFailed    = "failed"
)

const previewLength = 200

// A Summary represents a run in lists and events.
type Summary struct {
	ID           string    `json:"id"`
	Parent       string    `json:"parent,omitzero"`
	Caller       string    `json:"caller,omitzero"`
	Session      string    `json:"session"`
	Status       string    `json:"status"`
	Interrupted  bool      `json:"interrupted,omitzero"`
	Yielded      bool      `json:"yielded,omitzero"`
	Resumable    bool      `json:"resumable,omitzero"`
	ResumedFrom  string    `json:"resumedFrom,omitzero"`
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"`
	Preview      string    `json:"preview"`
	CallCount    int       `json:"callCount"`
	ToolBytes    int       `json:"toolBytes"`
	ContextBytes int       `json:"contextBytes"`
}

// A RunView is the full representation of a run.
type RunView struct {
	Summary
	Code      string          `json:"code"`
	Input     json.RawMessage `json:"input,omitzero"`
	Calls     []CallView      `json:"calls"`
	Value     json.RawMessage `json:"value,omitzero"`
	Error     *FailureView    `json:"error,omitzero"`
	Logs      []string        `json:"logs,omitzero"`
	Content   []BlockView     `json:"content,omitzero"`
	Truncated bool            `json:"thinned,omitzero"`

	UnknownWrites []UnknownWriteView `json:"unknownWrites,omitzero"`
}

// An UnknownWriteView represents a write that a resuming run must skip or resend.
type UnknownWriteView struct {
	Number  int    `json:"number"`
	Tool    string `json:"tool"`
	Preview string `json:"preview"`
}

// A FailureView represents the error of a failed run.
type FailureView struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
}

// A BlockView represents one content block of the result that the model received.
type BlockView struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	MIMEType string `json:"mimeType,omitzero"`
	Data     []byte `json:"data,omitzero"`
}

// A CallView represents one tool call.
type CallView struct {
	ID      int             `json:"id"`
	Tool    string          `json:"tool"`
	Status  string          `json:"status"`
	Started time.Time       `json:"started"`
	Ended   time.Time       `json:"ended,omitzero"`
	Bytes   int             `json:"bytes"`
	Input   json.RawMessage `json:"input,omitzero"`
	Result  json.RawMessage `json:"result,omitzero"`
	Error   string          `json:"error,omitzero"`

	// These are set when the call has ended.
	Effect         catalog.Effect `json:"effect,omitzero"`
	NotSent        bool           `json:"notSent,omitzero"`
	Reused         bool           `json:"reused,omitzero"`
	OutcomeUnknown bool           `json:"outcomeUnknown,omitzero"`
}

// NewRunView returns the representation of an ended run, which need not be in a Store.
func NewRunView(record *run.Record) RunView {
	const endSeq = 1 // Any non-zero value marks a run or call as ended.
	e := entry{record: record, endSeq: endSeq}
	for _, call := range record.Calls {
		e.calls = append(e.calls, trackedCall{Call: call, endSeq: endSeq})
	}
	return e.buildView(e.summarize(), true)
}

// summarize returns the current state of the run.
func (e *entry) summarize() Summary {
	summary := e.summarizeStart()
	summary.CallCount = len(e.calls) + e.omitted.Calls
	summary.ToolBytes = e.omitted.Bytes
	for _, call := range e.calls {
		if !call.isRunning() {
			summary.ToolBytes += call.Size
		}
	}
	if e.isRunning() {
		summary.Yielded = !e.yieldedAt.IsZero()
		if e.openPromptCount > 0 {
			summary.Status = statusWaiting
		}
		return summary
	}
	summary.Ended = e.record.Ended
	summary.ContextBytes = e.record.ContextBytes()
	summary.Interrupted = e.record.Interrupted
	summary.Resumable = e.record.Resumable
	summary.Status = statusSucceeded
	if e.record.Failed() {
		summary.Status = statusFailed
	}
	return summary
}

// summarizeStart returns the state that the run had when it started.
func (e *entry) summarizeStart() Summary {
	record := e.record
	return Summary{
		ID: record.ID, Parent: record.Parent, Caller: record.Caller,
		Session: record.Session, Status: statusRunning, ResumedFrom: record.ResumedFrom,
		Started: record.Started, Preview: truncate.Prefix(record.Code, previewLength),
	}
}

// takeSnapshot returns a copy of e that can be read without the lock. Of a running run or call it copies only the
// fields that are set at the start, because the host may be writing the others.
func (e *entry) takeSnapshot() entry {
	snapshot := *e
	if !e.isRunning() {
		return snapshot
	}
	record := e.record
	snapshot.record = &run.Record{
		ID: record.ID, Parent: record.Parent, Caller: record.Caller,
		Session: record.Session, ResumedFrom: record.ResumedFrom,
		Code: record.Code, Input: record.Input, Seed: record.Seed, Zone: record.Zone, Started: record.Started,
	}
	snapshot.calls = make([]trackedCall, len(e.calls))
	for i, call := range e.calls {
		if call.isRunning() {
			call = call.copyStartFields()
		}
		snapshot.calls[i] = call
	}
	return snapshot
}

// copyStartFields returns the state that the call had when it started.
func (c trackedCall) copyStartFields() trackedCall {
	started := &run.Call{ID: c.ID, Namespace: c.Namespace, Tool: c.Tool, Raw: c.Raw, Input: c.Input, Started: c.Started}
	return trackedCall{Call: started, startSeq: c.startSeq}
}

// buildView requires that e has ended or is a snapshot.
func (e *entry) buildView(summary Summary, includeData bool) RunView {
	record := e.record
	view := RunView{
		Summary: summary, Code: record.Code, Input: rawjson.QuoteIfInvalid(record.Input),
		Calls: make([]CallView, len(e.calls)), Logs: record.Outcome.Logs, Truncated: e.truncated,
	}
	for i, call := range e.calls {
		view.Calls[i] = call.buildView(includeData)
	}
	for _, write := range record.UnknownWrites {
		view.UnknownWrites = append(view.UnknownWrites, UnknownWriteView(write))
	}
	for _, block := range record.Content {
		view.Content = append(view.Content, BlockView(block))
	}
	if failure := record.Outcome.Failure; failure != nil {
		view.Error = &FailureView{Kind: failure.Kind, Message: failure.Message, Line: failure.Line, Column: failure.Column}
	} else if includeData && !e.isRunning() && !e.truncated {
		view.Value = rawjson.QuoteIfInvalid(record.Outcome.JSON())
	}
	return view
}

// buildView requires that c has ended or is a result of copyStartFields.
func (c trackedCall) buildView(includeData bool) CallView {
	view := CallView{ID: c.ID, Tool: c.Name(), Status: statusRunning, Started: c.Started, Ended: c.Ended, Bytes: c.Size}
	if !c.isRunning() {
		view.Status = string(c.Status())
		view.NotSent = !c.Sent && !c.Reused && c.Status() != run.Succeeded
		view.Reused = c.Reused
		view.OutcomeUnknown = c.OutcomeUnknown
	}
	if c.Entry != nil {
		view.Effect = c.Entry.Effect
	}
	if includeData {
		view.Input = rawjson.QuoteIfInvalid(c.Input)
		if c.Reply.Kind == run.ReplyError {
			view.Error = string(c.Reply.Data)
		} else if c.Reply.Data != nil {
			view.Result = rawjson.QuoteIfInvalid(c.Reply.JSON())
		}
	}
	return view
}
