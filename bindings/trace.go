package bindings

import (
	"context"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// A Tracer records a span for each call. It is safe for concurrent use.
type Tracer interface {
	// StartCall starts a child of the span in the run's context.
	StartCall(runContext context.Context, call *run.Call) CallSpan
}

// A CallSpan is the span of a call that has not ended.
type CallSpan struct {
	Context      context.Context // the run's context, with the span
	TraceContext run.TraceContext

	// End ends the span. err is the Result.Err of the call. Its text is not redacted, and must not be recorded.
	End func(outcome Outcome, err error)
}

// propagateSpan makes the span of call the parent of whatever its source does.
func (call *callState) propagateSpan() {
	traceContext := call.span.TraceContext
	call.invocation.Context = call.span.Context
	if traceContext.Parent == "" {
		return
	}
	call.invocation.Trace = traceContext
	meta := rawjson.AppendQuoted([]byte(`{"`+run.TraceParentKey+`":`), traceContext.Parent)
	if traceContext.State != "" {
		meta = rawjson.AppendQuoted(append(meta, `,"`+run.TraceStateKey+`":`...), traceContext.State)
	}
	for key, value := range rawjson.Members(call.invocation.Meta) {
		if string(key) != run.TraceParentKey && string(key) != run.TraceStateKey {
			meta = rawjson.AppendQuoted(append(meta, ','), key)
			meta = append(append(meta, ':'), value...)
		}
	}
	call.invocation.Meta = append(meta, '}')
}
