package upstream

import (
	"context"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/fairlimit"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
)

// callState is the state of an invocation that the pool has started. server.mu guards the mutable fields.
type callState struct {
	*bindings.Invocation

	ticket     fairlimit.Ticket[*callState] // the call's slot or queue position in server.limiter
	pacing     ratelimit.Ticket
	instance   *instance
	connection *connection // the connection on which the request is pending, or nil
	id         int64       // the JSON-RPC request id on connection
	timer      *time.Timer // non-nil only if Config.ExecutionTimeout is set

	// ctx is created on demand by getCallContext, and is cancelled when the call completes.
	ctx    context.Context
	cancel context.CancelFunc

	pauseCount      int    // requests to the client in progress, during which timer is stopped
	roots           string // valid if hasUnknownRoots is false
	hasFetchedRoots bool
	expectsTask     bool                 // the request asked a legacy server for a task
	task            *taskState           // nil unless the server has started one
	urlElicitations *urlElicitationState // nil unless the server has required one

	resumeParams  []byte // extra parameters that answer the last input_required result
	inputRounds   int    // number of input_required results so far
	retried       bool   // the server rejected the request without running it, and it was resent
	sent          bool   // the request may have reached the server
	wasPrompted   bool   // a request of the server was attributed to the call
	isRefused     bool   // the server refused the last request, which may be resent
	hasSendPermit bool   // server.pacer has counted the next request
	completed     bool
	abandoned     bool   // the call completed while its request was still pending
	notice        string // becomes Result.Notice
}
