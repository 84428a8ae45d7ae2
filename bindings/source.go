package bindings

import (
	"context"
	"encoding/json"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A Source provides tools: MCP servers, a REST API, Go functions or saved scripts. It only lists tools and carries out calls.
// The Dispatcher applies permissions, validation and redaction, so a Source does none of that.
// All methods are safe for concurrent use.
type Source interface {
	// Servers lists the source's namespaces with the tools that are known now. It does not block.
	Servers() []catalog.Server

	// IsCurrent reports whether the tool list of server comes from the server itself, and not from a cache.
	IsCurrent(server string) bool

	// Await blocks until the tool list of server is current, and starts the server if that is needed.
	Await(ctx context.Context, server string) error

	// AwaitStartup blocks until every server that started with the source has listed its tools or failed, or ctx ends.
	AwaitStartup(ctx context.Context)

	// Start begins the invocations, in order, and sets the Cancel function of each. It does not block.
	Start(invocations ...*Invocation)

	// Status describes each connection that the source keeps.
	Status() []Status

	// Close ends all invocations and connections, and waits for them.
	Close()
}

// An ExpiringSource is a Source whose tool lists can expire. IsCurrent is false for such a list, and Await renews it.
type ExpiringSource interface {
	Source

	// RefreshExpired renews the expired lists. It blocks only briefly.
	RefreshExpired(ctx context.Context)
}

// An Invocation is a checked tool call that the Dispatcher hands to a Source. It is started once and not reused.
type Invocation struct {
	Server  string
	Tool    string          // the exact name that the server lists
	Input   json.RawMessage // a compact JSON object
	Meta    json.RawMessage // a compact JSON object without protocol keys or a progress token
	Caller  string          // who was authenticated; empty where there is one user
	Session string          // unique across callers; selects the instance of a server with session scope
	Run     string          // the run id; a server's concurrency limit is shared fairly among runs

	// Trace identifies the span of the call, if runs are traced. Meta has it too.
	Trace run.TraceContext

	// Raw says that the script called .raw(input). A source that has its own form for that responds with Result.IsRaw.
	Raw bool

	// ReadOnly says that the tool has no side effect, so that the call may be resent after any failure.
	ReadOnly bool
	// Clock, if set, is the run's timeout clock, which bounds the wait for a server's rate limit.
	Clock *limits.Clock

	// Context is the run's context, for a source that calls Go code. Other sources need only Cancel.
	Context context.Context

	// Progress, if set, receives the server's progress on this call. It must not block, and may overlap Done.
	Progress func(done, total float64, message string)

	// Elicit, if set, forwards a server's question to the session that made the call.
	// It takes the parameters of elicitation/create and returns its result.
	Elicit func(context.Context, json.RawMessage) (json.RawMessage, error)

	// Sample, if set, forwards a server's sampling request to the client that made the call.
	// It takes the parameters of sampling/createMessage and returns its result.
	Sample func(context.Context, json.RawMessage) (json.RawMessage, error)

	// ListRoots, if set, returns the roots of the client that made the call. It may block.
	ListRoots func(context.Context) ([]run.Root, error)

	// Done receives the result exactly once, from any goroutine, and must not block.
	// It may run inside Source.Start or Cancel, and may call them.
	Done func(Result)

	// Flush, if set, lets Done buffer a result that has More set, so that a burst of results is forwarded in one write.
	// After the burst the source calls Flush once for each Run that had such a result, on one of those invocations.
	// Without Flush no result has More set. It must not block.
	Flush func()

	// Cancel is set by Source.Start. It stops the work, and calls Done with an error unless the invocation has ended.
	Cancel func()
}

// A Result ends an Invocation. One of Raw, Value and Err is set. The receiver owns the bytes.
type Result struct {
	Raw   []byte      // an MCP tool result in the server's bytes, possibly followed by the rest of its message (see Exact)
	Value []byte      // the JSON value for the script, from a source that does not speak MCP
	Media []run.Block // images and audio for the model, beside Value or Err
	Err   error

	// IsRaw says that Value is what .raw(input) gives, in place of an MCP result.
	IsRaw bool

	// IsToolError says that the tool ran and reported Err, as isError does in an MCP result.
	IsToolError bool

	// HTTP, if set beside Err, becomes properties of the script's error.
	HTTP *HTTPFailure

	// Rejected says that the server answered with Err, so that the outcome of the call is known.
	Rejected bool

	Sent   bool   // the call may have reached the server
	Notice string // text for the model, such as that the session's server instance lost its state
	More   bool   // another result has already been read, and Invocation.Flush will follow
}

// Exact returns Raw without the members of the JSON-RPC message that may follow a large result.
// That costs a pass over Raw, which a reader that stops at the end of the object avoids.
func (r *Result) Exact() []byte {
	if end := rawjson.SkipValue(r.Raw, 0); end > 0 {
		return r.Raw[:end]
	}
	return r.Raw
}
