// Package replay records a script's external inputs and replays the script against them.
//
// recording.go defines the file format and limits.go its limit fields; read.go and write.go parse and format it.
// record.go builds a recording from a run, and update.go rewrites one from a replay.
// world.go implements interp.World from a recording, using schedule.go for the order of calls and timers,
// clock.go for the time, names.go for tool aliases, and lookups.go and session.go for synchronous lookups.
// verdict.go evaluates a replay, using the comparison in value.go, diff.go and mask.go.
// uses.go lists a recording's tools, which package drift compares with live ones.
//
// This package starts no worker. Package replaytest runs recordings from a Go test.
package replay

import (
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/run"
)

// Suffix ends the name of every recording.
const Suffix = ".replay.json"

// version is the format version. docs/testing.md describes the format.
const version = 1

// A recordingFile is the JSON structure of a recording. Fields are ordered by their relevance in code review.
type recordingFile struct {
	Version  int              `json:"version"`
	Redacted bool             `json:"redacted,omitzero"` // redact.Mask in inputs and outcomes matches any text
	Input    jsontext.Value   `json:"input,omitzero"`
	Expect   *expectedOutcome `json:"expect,omitzero"`
	Calls    []call           `json:"calls"`
	Session  sessionSnapshot  `json:"session,omitzero"`
	Lookups  []lookup         `json:"lookups,omitzero"`
	Timers   []timer          `json:"timers,omitzero"`
	Clock    []clockReading   `json:"clock,omitzero"`
	Seed     string           `json:"seed,omitzero"` // as run.ParseSeed reads it
	Zone     string           `json:"zone,omitzero"`
	Limits   map[string]int64 `json:"limits,omitzero"`
	Tools    map[string]tool  `json:"tools,omitzero"`
}

type expectedOutcome struct {
	Value jsontext.Value `json:"value,omitzero"`
	Error *expectedError `json:"error,omitzero"`
	Logs  []string       `json:"logs,omitzero"` // nil leaves them unchecked
}

type expectedError struct {
	Kind    string `json:"kind,omitzero"`
	Message string `json:"message"`
}

// A call has one of Result, Error, Text, Malformed and Cancelled.
type call struct {
	Tool            string         `json:"tool"`
	Raw             bool           `json:"raw,omitzero"`
	Input           jsontext.Value `json:"input,omitzero"`
	Result          jsontext.Value `json:"result,omitzero"`
	Error           *string        `json:"error,omitzero"`
	ErrorProperties jsontext.Value `json:"errorProperties,omitzero"` // beside Error
	Text            jsontext.Value `json:"text,omitzero"`            // a text that Result could not hold exactly
	Malformed       *string        `json:"malformed,omitzero"`       // a result that is not JSON
	Cancelled       bool           `json:"cancelled,omitzero"`
	Duration        millis         `json:"ms,omitzero"`
	Step            int            `json:"step,omitzero"`
	At              millis         `json:"at,omitzero"`
}

type timer struct {
	Delay millis `json:"delay"`
	Step  int    `json:"step"`
	At    millis `json:"at,omitzero"`
}

type clockReading struct {
	Time  time.Time `json:"time"`
	Count int       `json:"times,omitzero"`
	Step  int       `json:"step,omitzero"`
}

type lookup struct {
	Op     run.Op         `json:"ask"`
	Input  jsontext.Value `json:"input"`
	Answer jsontext.Value `json:"answer,omitzero"`
	Error  string         `json:"error,omitzero"`
}

// A sessionSnapshot is the initial state of the script's session global.
type sessionSnapshot struct {
	Values map[string]jsontext.Value `json:"values,omitzero"`
	Unread []string                  `json:"unread,omitzero"` // keys whose values the script never saw
	Last   jsontext.Value            `json:"last,omitzero"`
}

type tool struct {
	Signature    string         `json:"signature,omitzero"`
	InputSchema  jsontext.Value `json:"inputSchema,omitzero"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
}

// millis is a time in milliseconds, exact to the microsecond.
type millis float64

func toMillis(d time.Duration) millis { return millis(d.Microseconds()) / 1000 }

func (m millis) toDuration() time.Duration {
	return time.Duration(math.Round(float64(m)*1000)) * time.Microsecond
}

func (c *call) toReply() run.Reply {
	switch {
	case c.Error != nil:
		return run.Reply{Kind: run.ReplyError, Data: []byte(*c.Error), ErrorProperties: c.ErrorProperties}
	case c.Malformed != nil:
		return run.Reply{Data: []byte(*c.Malformed)}
	case c.Text != nil:
		return run.Reply{Kind: run.ReplyText, Data: c.Text}
	}
	return run.Reply{Data: c.Result}
}
