package run

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/limits"
)

// An Outcome is how a script ended.
type Outcome struct {
	Value    []byte   `json:",omitempty"` // not truncated: the text if IsText, else compact JSON
	IsText   bool     `json:",omitempty"` // the script returned a string
	Failure  *Failure `json:",omitempty"` // nil on success
	Logs     []string `json:",omitempty"` // one entry for each console call, within the limit
	Warnings []string `json:",omitempty"` // failures that nobody observed, and the like

	// Missed holds the names under tools that the script read and that do not exist,
	// as [namespace, tool]. The tool may be empty.
	Missed [][2]string `json:",omitempty"`

	Trace Trace `json:",omitzero"`
}

// JSON returns the value as JSON, which is null for a failure.
func (o *Outcome) JSON() []byte {
	switch {
	case o.Failure != nil:
		return []byte("null")
	case o.IsText:
		return rawjson.AppendQuoted(nil, o.Value)
	}
	return o.Value
}

// A Failure is the error that ended a script.
type Failure struct {
	Kind    string // the error's name, such as TypeError, ToolError or LimitError
	Message string
	Line    int    `json:",omitempty"` // in the text as it was sent, from 1; 0 if unknown
	Column  int    `json:",omitempty"`
	Source  string `json:",omitempty"` // that line
	Hint    string `json:",omitempty"` // what to change
}

// A Trace is the event order, clock readings and use of randomness of a run. With its calls and lookups, that is enough to replay it.
type Trace struct {
	Order      []int           `json:",omitempty"` // what settled, in order: a call's ID, or a timer's ID negated
	Delays     []time.Duration `json:",omitempty"` // of each timer in Order
	Turns      []Turn          `json:",omitempty"` // the turns that set a timer, in order
	Clock      []Reading       `json:",omitempty"` // the script's readings of World.Now, in order
	UsedRandom bool            `json:",omitempty"` // Job.Seed mattered
	Partial    bool            `json:",omitempty"` // the run exceeded the size of a trace or record, so it cannot be replayed

	// UsedRandomValues is set if the script, or a saved script of its run, called crypto.getRandomValues.
	UsedRandomValues bool `json:",omitempty"`
}

// A Turn is what a script does between two events. Its timers count from Elapsed, which decides their order.
type Turn struct {
	Step    int           // how many events came before it
	Elapsed time.Duration // in whole microseconds
}

// A Reading is a time, in whole milliseconds, that a script read Times times in a row in one turn.
type Reading struct {
	Step  int
	At    time.Time
	Times int
}

// String formats the failure as a model reads it.
func (f *Failure) String() string {
	message := f.Kind + ": " + f.Message
	if f.Line > 0 {
		message += fmt.Sprintf("\nat line %d, column %d: %s", f.Line, f.Column, f.Source)
	}
	if f.Hint != "" {
		message += "\n" + f.Hint
	}
	return message
}

// UnknownMember returns the name that a script read from undefined or called without its being a function, if that is the failure.
func (f *Failure) UnknownMember() string {
	if match := regexp.MustCompile(`^(?:Cannot read property|The value has no method) '(.*)'`).FindStringSubmatch(f.Message); match != nil {
		return match[1]
	}
	return ""
}

// NewFailure describes an error from outside the script as a Failure.
func NewFailure(err error) *Failure {
	if limit := (*limits.Error)(nil); errors.As(err, &limit) {
		return &Failure{Kind: "LimitError", Message: err.Error()}
	}
	return &Failure{Kind: "Error", Message: err.Error()}
}
