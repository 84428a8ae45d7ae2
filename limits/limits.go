// Package limits defines every limit on a script, with its default and its error.
//
// limits.go lists the limits, and size.go parses and formats sizes. gate.go limits concurrent runs, and clock.go
// measures a run's wall time. To add a limit, add a field to Limits, Fields and Default.
package limits

import (
	"fmt"
	"time"
)

// Limits holds the resource limits of scripts. A zero field selects its default.
// The field names are keys in stored run history, so they must not change.
type Limits struct {
	Timeout        time.Duration // wall time of a run, excluding waits for user input
	Yield          time.Duration // wait of one MCP request, after which the run continues without it
	CPU            time.Duration // processor time of a run
	Grace          time.Duration // wait for unawaited calls after the script has returned
	Approval       time.Duration // wait for the user's answer to one prompt
	Memory         Size          // memory of a run
	Source         Size          // length of a script
	Result         Size          // one tool's result, or its input
	Output         Size          // a script's return value, as sent to the model
	Logs           Size          // a script's console output, as sent to the model
	Media          Size          // images and audio that one run returns
	CallDepth      int           // nested function calls
	Calls          int           // tool calls in one run
	CallsPerServer int           // tool calls in flight to one server, shared fairly among runs
	Runs           int           // concurrent runs
	Queue          int           // runs that wait for a slot
	SessionState   Size          // values that one session keeps
	SessionIdle    time.Duration // time after which an unused session's values are dropped
	Sessions       int           // sessions whose values are kept, for each caller
}

// A Field describes one limit. Exactly one of Time, Size and Count is set.
type Field struct {
	Key   string // its name under "limits" in the configuration
	Time  *time.Duration
	Size  *Size
	Count *int
}

// Fields lists the limits of l by their names in the configuration.
func (l *Limits) Fields() []Field {
	return []Field{
		{Key: "timeout", Time: &l.Timeout},
		{Key: "yield", Time: &l.Yield},
		{Key: "cpu", Time: &l.CPU},
		{Key: "grace", Time: &l.Grace},
		{Key: "approval", Time: &l.Approval},
		{Key: "memory", Size: &l.Memory},
		{Key: "source", Size: &l.Source},
		{Key: "result", Size: &l.Result},
		{Key: "output", Size: &l.Output},
		{Key: "logs", Size: &l.Logs},
		{Key: "media", Size: &l.Media},
		{Key: "callDepth", Count: &l.CallDepth},
		{Key: "calls", Count: &l.Calls},
		{Key: "callsPerServer", Count: &l.CallsPerServer},
		{Key: "runs", Count: &l.Runs},
		{Key: "queue", Count: &l.Queue},
		{Key: "sessionState", Size: &l.SessionState},
		{Key: "sessionIdle", Time: &l.SessionIdle},
		{Key: "sessions", Count: &l.Sessions},
	}
}

// Default returns the limits that hold when none is configured.
func Default() Limits {
	return Limits{
		Timeout:        30 * time.Minute,
		Yield:          50 * time.Second,
		CPU:            30 * time.Second,
		Grace:          5 * time.Second,
		Approval:       5 * time.Minute,
		Memory:         512 * MiB,
		Source:         MiB,
		Result:         64 * MiB,
		Output:         37_000,
		Logs:           8_000,
		Media:          10 * MiB,
		CallDepth:      10_000,
		Calls:          100_000,
		CallsPerServer: 128,
		Runs:           128,
		Queue:          1024,
		SessionState:   16 * MiB,
		SessionIdle:    time.Hour,
		Sessions:       1000,
	}
}

// OrDefault returns l with each field that is not positive set to its default.
func (l Limits) OrDefault() Limits {
	defaults := Default()
	fallbacks := defaults.Fields()
	for i, field := range l.Fields() {
		switch fallback := fallbacks[i]; {
		case field.Time != nil && *field.Time <= 0:
			*field.Time = *fallback.Time
		case field.Size != nil && *field.Size <= 0:
			*field.Size = *fallback.Size
		case field.Count != nil && *field.Count <= 0:
			*field.Count = *fallback.Count
		}
	}
	return l
}

// minMemory is what a worker needs to compile and run any script at all.
const minMemory = 32 * MiB

// Check returns an error if a limit is too low for any script to run.
func (l Limits) Check() error {
	if l.Memory > 0 && l.Memory < minMemory {
		return fmt.Errorf(`limits.memory is %v, and must be at least %v; a number counts bytes, so write a size such as "512MiB"`, l.Memory, minMemory)
	}
	return nil
}

// An Error reports an exceeded limit.
type Error struct {
	Key    string // the limit's name in the configuration
	What   string // the start of the message, which Value follows
	Value  any
	Remedy string // what a script can do about it; may be empty
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s %v (limits.%s).", e.What, e.Value, e.Key)
	if e.Remedy != "" {
		message += " " + e.Remedy
	}
	return message
}

// TimeoutError is the error of a run that took too long.
func (l *Limits) TimeoutError() *Error {
	return &Error{"timeout", "The script ran for longer than", l.Timeout, "Do less in one run, or start calls together with Promise.all."}
}

// CPUError is the error of a run that computed for too long.
func (l *Limits) CPUError() *Error {
	return &Error{"cpu", "The script computed for longer than", l.CPU, "Look for an endless loop or a pattern that backtracks."}
}

// MemoryError is the error of a run that took too much memory.
func (l *Limits) MemoryError() *Error {
	return &Error{"memory", "The script needed more memory than", l.Memory, "Handle the data a page at a time."}
}

// SourceError is the error of a script that is too long.
func (l *Limits) SourceError() *Error {
	return &Error{"source", "The script is longer than", l.Source, "Get large data from a tool instead of writing it out."}
}

// ResultError is the error of a call whose result is too large.
func (l *Limits) ResultError() *Error {
	return &Error{"result", "The result is larger than", l.Result, "Ask the tool for less at a time."}
}

// InputError is the error of a call whose input is too large.
func (l *Limits) InputError() *Error {
	return &Error{"result", "The input is larger than", l.Result, "Send less at a time."}
}

// CallDepthError is the error of runaway recursion.
func (l *Limits) CallDepthError() *Error {
	return &Error{"callDepth", "Maximum call stack size exceeded: calls nest deeper than", l.CallDepth, "Look for recursion with no end."}
}

// CallsError is the error of a run that made too many tool calls.
func (l *Limits) CallsError() *Error {
	return &Error{"calls", "The script made more tool calls than", l.Calls, "Look for a loop with no end or no await."}
}

// RunsError is the error of a run whose time ran out in the queue.
func (l *Limits) RunsError() *Error {
	what := fmt.Sprintf("The script did not start: it waited for its turn for %v (limits.timeout), since the most that run at once is", l.Timeout)
	return &Error{"runs", what, l.Runs, "Try again shortly."}
}

// QueueError is the error of a run that found the queue full.
func (l *Limits) QueueError() *Error {
	return &Error{"queue", "The script did not start: too many wait for their turn, in a queue of", l.Queue, "Try again shortly."}
}

// SessionStateError is the error of a session that keeps too much.
func (l *Limits) SessionStateError() *Error {
	return &Error{"sessionState", "The session would keep more than", l.SessionState, "Free some with session.delete(key)."}
}
