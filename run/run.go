// Package run defines the data of one execution, which the host fills in and which the servers,
// the history and recordings read. It does not depend on the interpreter.
//
//	run.go       the request and the record of a run
//	call.go      one tool call; reply.go has what the script gets for it
//	lookup.go    the synchronous requests of a script to the host
//	outcome.go   how a script ended, and the trace that makes it repeatable
//	question.go  prompts to a person, and their answers
//	roots.go     the directories that a client works in
//	trace.go     the W3C trace context
//	id.go        run and session ids
//	seed.go      the seed of a run's random values
//
// The history stores Record and the types in it under their Go field names, so renaming a field changes a stored format.
package run

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/codemode/codemode/limits"
)

// SessionKey is the _meta key that carries the session id.
const SessionKey = "ai.opencode/sessionID"

// The errors with which a host rejects a valid request.
var (
	ErrClosed  = errors.New("codemode: the host is closed")
	ErrToolSet = errors.New("codemode: building the session's tools")
)

// A Request is one script to execute.
type Request struct {
	ID      string // the id that the run gets, from NewID; the host makes one if it is empty
	Code    string
	Input   json.RawMessage // the script's input; may be nil
	Caller  string          // who was authenticated; empty where there is one user
	Session string          // the session id, which is unique only together with Caller
	OneOff  bool            // no later request can name Session, so nothing is kept for it
	Meta    json.RawMessage // the caller's _meta object, whose vendor and trace keys go on to each call; may be nil

	// Trace is the parent of the run's span, unless Meta names one. Without either, the span in the context is the parent.
	Trace TraceContext

	// Resume is the id of an earlier run of Caller. The calls that succeeded in it are answered from its journal, and its
	// clock readings and random values repeat. An empty Code or nil Input then means that of the earlier run.
	Resume string
	// Skip and Resend decide the writes of that run whose outcome is unknown, by the numbers that its error lists.
	// A skipped write is not sent, and gives the script null.
	Skip, Resend []int
	// FormatResumeHint, if set, returns the sentence of a failed run's result that says how to resume it. By default
	// that names the arguments of execute. unknownWrites has the numbers for Skip and Resend.
	FormatResumeHint func(runID string, unknownWrites []int) string

	// TracksDelivery is set by the MCP server, which reports when a client has the result. With a history directory,
	// the same script then resumes a run that another process has left undelivered.
	TracksDelivery bool

	// Observer, if set, is notified of this run and of the saved scripts that it calls.
	Observer Observer
	// Log, if set, receives console output while the script runs. It must not block.
	Log func(line string)

	// Progress, if set, is called when a call ends or reports progress.
	// It must not block.
	Progress func(done float64, message string)

	// Ask, if set, prompts the user of the request and waits for the answer.
	// It may be called from several goroutines, and returns ErrNobodyToAsk if it cannot ask.
	Ask func(context.Context, Question) (Answer, error)

	// Sample, if set, answers a server's sampling request. It takes the parameters of sampling/createMessage, and
	// returns its result. It may be called from several goroutines.
	Sample func(ctx context.Context, params json.RawMessage) (json.RawMessage, error)

	// ListRoots, if set, returns the roots of the request. It is called before calls to a server that uses roots.
	ListRoots func(context.Context) ([]Root, error)
}

// A Record is a run that has started. It does not change once Ended is set.
type Record struct {
	ID      string
	Parent  string // the run that called this one as a saved script
	Caller  string
	Session string
	Code    string
	Input   json.RawMessage
	Seed    Seed
	Zone    string
	Limits  *limits.Limits // nil means the defaults
	Started time.Time

	ResumedFrom string // Request.Resume

	// The rest is set when the run ends.
	Ended   time.Time
	Calls   []*Call // by ID, from 1
	Lookups []Lookup
	Outcome Outcome
	Content []Block // what the model reads: the value or the error first

	// Interrupted says that the run failed because a person, its client or a shutdown stopped it.
	Interrupted bool
	// Resumable says that the run failed after a write and left a complete journal, so that Request.Resume can name it.
	Resumable bool
	// UnknownWrites holds the writes that a run which resumes this one must skip or resend.
	UnknownWrites []UnknownWrite
}

// An UnknownWrite is a write in a run's journal that may or may not have taken effect.
type UnknownWrite struct {
	Number  int    // for Request.Skip and Request.Resend
	Tool    string // its path without "tools."
	Preview string // its input, with long values shortened
}

// Failed reports whether the script ended with an error.
func (r *Record) Failed() bool { return r.Outcome.Failure != nil }

// Text returns the text blocks of the content, joined by newlines.
func (r *Record) Text() string {
	var texts []string
	for _, block := range r.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// ContextBytes returns the size of the content that the model got, which is 0 for a saved script.
func (r *Record) ContextBytes() (size int) {
	if r.Parent != "" {
		return 0
	}
	for _, block := range r.Content {
		size += len(block.Text) + len(block.Data)
	}
	return size
}

// Decode unmarshals the script's whole value into pointer, as json.Unmarshal does.
// For a script that failed it returns the failure.
func (r *Record) Decode(pointer any) error {
	if r.Failed() {
		return errors.New(r.Outcome.Failure.String())
	}
	return json.Unmarshal(r.Outcome.JSON(), pointer)
}

// A Block is one content block of a result.
type Block struct {
	Type     string // "text", "image" or "audio"
	Text     string
	MIMEType string
	Data     []byte
}

// An Observer is notified of runs and calls, from several goroutines, and must not block.
// Until a record or call has ended, it may read only the fields that are set at the start.
// The calls of an ended record are copies, and they are the ones to keep.
type Observer interface {
	RunStarted(r *Record, interrupt func())
	CallStarted(*Record, *Call)
	CallEnded(*Record, *Call)
	RunEnded(*Record)
}

// ErrRevoked is the cause of a run that was stopped because its caller's token was removed or replaced.
var ErrRevoked = errors.New("the caller's token was revoked")
