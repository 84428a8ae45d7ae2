package bindings

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Settings are what the dispatchers of one host share.
type Settings struct {
	Limits           *limits.Limits
	AllowDestructive bool // do not ask about a destructive tool that no rule matches

	// FormatSignature returns the TypeScript signature of tool, with the result type that is known for caller.
	FormatSignature func(caller string, tool *catalog.Entry) string
	// LearnResultType receives each successful reply. It must not block.
	LearnResultType func(caller string, tool *catalog.Entry, reply run.Reply)

	// BeforeCall, if set, rejects a call by returning an error. AfterCall, if set, receives each call that has ended.
	BeforeCall func(context.Context, *run.Record, run.Call) error
	AfterCall  func(context.Context, *run.Record, run.Call)

	Audit  AuditLog // may be nil
	Tracer Tracer   // may be nil

	// HostContext ends when the host closes, and so does the context of AfterCall.
	HostContext context.Context

	// Goroutines counts the goroutines that dispatchers have started, so that the host can wait for them.
	Goroutines sync.WaitGroup
}

// RunOptions are what the calls of one run share.
type RunOptions struct {
	Tools    *Registry
	Request  *run.Request
	Record   *run.Record // the dispatcher appends to its Calls
	Session  Session
	Clock    *limits.Clock // paused while a question waits for its answer
	Observer run.Observer
	Replies  ReplySink
	Abort    func(error) // stops the run
	Tree     *RunTree
	Journal  Journal // may be nil
}

// A Session is the state that a dispatcher keeps beyond its run.
type Session interface {
	// Allow records an "always" decision, and GetApprover returns its approver, or "" if there is none.
	Allow(server, tool, approver string)
	GetApprover(server, tool string) string
}

// A RunTree is the state that a run shares with the saved scripts that it calls. Its zero value is ready.
type RunTree struct {
	callCount atomic.Int64
	approvals approvalQueue
	scheduler scheduler
	isRevoked atomic.Bool
}

// Revoke makes the run end with run.ErrRevoked when it is about to start another call.
func (t *RunTree) Revoke() { t.isRevoked.Store(true) }

// QueuedDuration returns for how long, in total, some call has waited for a concurrency limit.
func (t *RunTree) QueuedDuration() time.Duration { return t.scheduler.getQueuedTime() }

// A ReplySink passes replies to the script.
type ReplySink interface {
	// Reply buffers the reply to the call with the ID. It does not block.
	Reply(callID int, reply run.Reply)
	// Flush sends the buffered replies. It does not block.
	Flush()
	// WaitUntilIdle returns when the script has made all the calls that it can without a reply, or when ctx ends.
	WaitUntilIdle(ctx context.Context)
}

// A Dispatcher makes the tool calls of one run.
type Dispatcher struct {
	settings  *Settings
	options   RunOptions
	ctx       context.Context
	meta      []byte
	openCalls sync.WaitGroup

	mu             sync.Mutex
	calls          []*callState
	batch          []*callState            // for the next Flush
	awaitingServer map[string][]*callState // by the name of a server that has not listed its tools
	inFlightBytes  int                     // inputs of the calls that have not ended
	recordBytes    int                     // inputs and results that were offered to the record
	progressCount  float64
	media          []attachment
	mediaBytes     int
	notes          []string
	omittedNotes   map[string]bool // those over maxNotes
	flushing       bool            // a batch is being handed to its sources
	flushEnded     sync.Cond

	auditedHiddenTools map[[2]string]bool
}

// A callState is a call of the record, with what the dispatcher needs until it ends.
type callState struct {
	run.Call
	dispatcher *Dispatcher
	input      []byte    // kept here because the record may have no room for it
	span       *CallSpan // nil without a Tracer

	// These are set when the call has passed its checks.
	tool        *catalog.Entry
	source      Source
	isScheduled bool // it has a lane
	ticket      laneTicket
	invocation  Invocation

	// setDecision sets these, and Rule, once the rules have been applied.
	decision policy.Decision
	access   *access // that made the decision

	// Dispatcher.mu guards these.
	isStarted    bool // its source has it
	isReused     bool
	isAnnounced  bool // the audit log has its entry with OutcomeSending
	approval     approvalState
	journalEntry int // 0 if the journal does not record its end
	ended        bool
}

// NewDispatcher returns the dispatcher of a run. ctx is the run's context; call Finish once it has ended.
func NewDispatcher(ctx context.Context, settings *Settings, options RunOptions) *Dispatcher {
	d := &Dispatcher{settings: settings, options: options, ctx: ctx}
	d.flushEnded.L = &d.mu
	return d
}

// reserveRecordBytes adds size to the data of the record, and reports whether the record can still hold it.
// It requires d.mu.
func (d *Dispatcher) reserveRecordBytes(size int) bool {
	d.recordBytes += size
	return d.isRecordComplete()
}

func (d *Dispatcher) isRecordComplete() bool {
	return d.recordBytes <= 2*int(d.settings.Limits.Result)
}

// A Summary is what the calls of a run leave for its result.
type Summary struct {
	Media          []run.Block // in the order of the calls
	Notes          []string
	RecordComplete bool // the record holds the input and reply of every call
}

// Finish cancels the remaining calls and waits until all have ended. The run's context must have ended.
func (d *Dispatcher) Finish() Summary {
	// The newest first: cancelling a call in flight would admit a queued one.
	for _, call := range slices.Backward(d.takeOpenCalls()) {
		if call.isStarted {
			call.invocation.Cancel()
		} else {
			d.reject(call, nil, ErrCancelled)
		}
	}
	d.openCalls.Wait()

	d.mu.Lock()
	defer d.mu.Unlock()
	summary := Summary{Notes: d.listNotes(), RecordComplete: d.isRecordComplete()}
	slices.SortStableFunc(d.media, func(a, b attachment) int { return a.callID - b.callID })
	for _, attached := range d.media {
		summary.Media = append(summary.Media, attached.Block)
	}
	return summary
}

// takeOpenCalls waits for a Flush in progress, and returns the calls that have not ended. No further one starts, since the run has ended.
func (d *Dispatcher) takeOpenCalls() []*callState {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.flushing {
		d.flushEnded.Wait()
	}
	open := slices.DeleteFunc(d.calls, func(call *callState) bool { return call.ended })
	d.batch = nil
	d.calls = nil
	return open
}
