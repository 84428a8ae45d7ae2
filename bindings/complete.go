package bindings

import (
	"context"
	"fmt"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

const unknownOutcomeAdvice = "\nThe call was sent and may have taken effect. Check before you repeat it."

// reject ends a call that was not sent.
func (d *Dispatcher) reject(call *callState, tool *catalog.Entry, cause error) {
	d.complete(call, tool, Result{Err: cause, HTTP: findHTTPFailure(cause)})
}

// complete ends a call, unless it has ended, and passes its reply to the script.
func (d *Dispatcher) complete(call *callState, tool *catalog.Entry, result Result) {
	if !call.Raw {
		result.Raw = decodeTextBlobs(result.Raw)
	}
	sourceErr := result.Err // Redaction keeps only its text.
	result = d.redactResult(result)
	if len(result.Value) > int(d.settings.Limits.Result) {
		result = Result{Err: fmt.Errorf("%s failed: %w", tool.Path, d.settings.Limits.ResultError()), Sent: result.Sent}
	}
	converted := convertResult(result, tool, call.Raw)
	if result.HTTP != nil && converted.reply.Kind == run.ReplyError {
		converted.reply.ErrorProperties = d.formatErrorProperties(result.HTTP)
	}
	cancelled := result.Err != nil && d.ctx.Err() != nil
	if cancelled {
		converted.reply = newErrorReply(ErrCancelled.Error())
	}
	// The error of a Go function whose context has ended says nothing of its effect.
	hasAnswer := result.Err == nil || result.Rejected || result.IsToolError && !cancelled
	outcomeUnknown := result.Sent && tool.IsWrite() && (converted.isMalformed || !hasAnswer)
	if outcomeUnknown && !cancelled {
		converted.reply.Data = append(converted.reply.Data, unknownOutcomeAdvice...)
	}

	d.mu.Lock()
	if call.ended {
		d.mu.Unlock()
		return
	}
	call.ended = true
	call.Ended = time.Now()
	call.Entry = tool
	call.Size = len(result.Raw) + len(result.Value)
	call.Sent = result.Sent
	call.Reused = call.isReused && !cancelled
	call.Cancelled = cancelled
	call.OutcomeUnknown = outcomeUnknown
	call.Reply.Kind = converted.reply.Kind
	fits := d.reserveRecordBytes(max(call.Size, len(converted.reply.Data)+len(converted.reply.ErrorProperties)))
	if fits {
		call.Reply = converted.reply
		call.Text = converted.extraText
	}
	d.inFlightBytes -= len(call.input)
	d.attachMedia(call, converted.media, converted.mediaErrors)
	if result.Notice != "" {
		d.addNoteLocked(result.Notice)
	}
	journalEntry := call.journalEntry
	d.mu.Unlock()
	d.journalResult(call, journalEntry, result)
	d.reportOutcome(call, result, sourceErr)
	d.releaseLane(call)

	if d.settings.AfterCall == nil {
		d.deliverReply(call, converted.reply, result.More)
		return
	}
	// The hook may block, and the goroutine that reads a server must not.
	d.settings.Goroutines.Go(func() {
		d.runAfterCallHook(call, converted.reply)
		d.deliverReply(call, converted.reply, false)
	})
}

func (d *Dispatcher) runAfterCallHook(call *callState, reply run.Reply) {
	ended := call.Call
	ended.Input = call.input
	ended.Reply = reply
	ctx, cancel := context.WithCancel(context.WithoutCancel(d.ctx))
	defer cancel()
	stop := context.AfterFunc(d.settings.HostContext, cancel)
	defer stop()
	d.settings.AfterCall(ctx, d.options.Record, ended)
}

// deliverReply sends reply to the script and tells the observers. With moreFollows set, the source flushes later.
func (d *Dispatcher) deliverReply(call *callState, reply run.Reply, moreFollows bool) {
	defer d.openCalls.Done()
	if !call.Cancelled {
		d.options.Replies.Reply(call.ID, reply)
		if !moreFollows {
			d.options.Replies.Flush()
		}
	}
	// The script continues in its own process, so the rest does not delay it.
	d.options.Observer.CallEnded(d.options.Record, &call.Call)
	if reply.Kind != run.ReplyError && !call.Raw && !call.Reused {
		d.settings.LearnResultType(d.options.Record.Caller, call.Entry, reply)
	}
	if d.options.Request.Progress != nil && !call.Cancelled {
		d.reportCallEnded(call, reply)
	}
}
