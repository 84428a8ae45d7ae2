package run

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/codemode/codemode/catalog"
)

// A Call is one tool call of a run.
type Call struct {
	ID        int
	Namespace string          // in the script's spelling
	Tool      string          // in the script's spelling
	Entry     *catalog.Entry  // nil if there is no such tool; set when the call has ended
	Raw       bool            // the script asked for the whole MCP result
	Input     json.RawMessage // nil if the data of the run exceeds 2 × limits.result
	Started   time.Time

	// The rest is set when the call ends.
	Ended     time.Time
	Reply     Reply // its data is nil if the data of the run exceeds 2 × limits.result
	Size      int   // bytes of the server's whole result
	Sent      bool  // it may have reached the server
	Cancelled bool  // the run ended first

	Rule string // the permission rule that decided the call, as JSON; empty if none matched

	Reused bool // it was answered from the journal of an earlier run, and not sent
	// OutcomeUnknown is set for a write that was sent and got no answer, so it may or may not have taken effect.
	OutcomeUnknown bool
	// Text is a JSON string with the text of a result whose value, its structured content, lacks that information.
	Text json.RawMessage
}

// Name returns the call's path without "tools.", such as fx.echo.
func (c *Call) Name() string {
	if c.Entry != nil {
		return strings.TrimPrefix(strings.TrimPrefix(c.Entry.Path, "tools"), ".")
	}
	return c.Namespace + "." + c.Tool
}

// MayHaveWritten reports whether a call that has ended is a write that was sent, in this run or in the one that it resumes.
func (c *Call) MayHaveWritten() bool {
	return c.OutcomeUnknown || (c.Sent || c.Reused) && c.Entry != nil && c.Entry.IsWrite()
}

// A Status is how a call ended.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Status returns the status of a call that has ended.
func (c *Call) Status() Status {
	switch {
	case c.Cancelled:
		return Cancelled
	case c.Reply.Kind == ReplyError:
		return Failed
	}
	return Succeeded
}
