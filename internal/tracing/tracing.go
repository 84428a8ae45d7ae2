// Package tracing records runs and calls as OpenTelemetry spans, under the semantic conventions for MCP.
//
// A span holds names and ids, but no script text, input, result or error message. Subpackage otlp exports spans.
package tracing

import (
	"context"
	"errors"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

const (
	scopeName  = "github.com/codemode/codemode"
	methodName = "tools/call"
	toolError  = "tool_error" // the error.type of a result with isError

	// maxNameLength bounds a name that a script has made up.
	maxNameLength = 200
)

// A Tracer starts spans. It implements bindings.Tracer.
type Tracer struct{ tracer trace.Tracer }

// New returns a Tracer whose spans go to provider.
func New(provider trace.TracerProvider, version string) *Tracer {
	return &Tracer{provider.Tracer(scopeName, trace.WithInstrumentationVersion(version))}
}

// StartRun starts the span of a run, and returns ctx with it. The parent is the first valid one of: the context in
// request.Meta (except for a saved script, which shares the _meta of its caller), request.Trace, and the span in ctx.
func (t *Tracer) StartRun(ctx context.Context, request *run.Request, record *run.Record) context.Context {
	ctx = extractParent(ctx, request.Trace)
	name := "saved script"
	kind := trace.SpanKindInternal
	attributes := []attribute.KeyValue{attribute.String("codemode.run.id", record.ID), attribute.String("codemode.session.id", record.Session)}
	if record.Caller != "" {
		attributes = append(attributes, attribute.String("codemode.caller", record.Caller))
	}
	if record.Parent == "" {
		ctx = extractParent(ctx, run.TraceContext{
			Parent: rawjson.Text(rawjson.Get(request.Meta, run.TraceParentKey)), State: rawjson.Text(rawjson.Get(request.Meta, run.TraceStateKey)),
		})
		name = methodName + " execute"
		kind = trace.SpanKindServer
		attributes = append(attributes, listToolAttributes("execute")...)
	}
	ctx, _ = t.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithTimestamp(record.Started), trace.WithAttributes(attributes...))
	return ctx
}

// EndRun ends the span that StartRun put in ctx.
func (t *Tracer) EndRun(ctx context.Context, record *run.Record) {
	span := trace.SpanFromContext(ctx)
	span.SetAttributes(attribute.Int("codemode.run.calls", len(record.Calls)))
	if record.Interrupted {
		setErrorType(span, string(bindings.OutcomeCancelled))
	} else if record.Failed() {
		setErrorType(span, toolError)
	}
	span.End(trace.WithTimestamp(record.Ended))
}

// StartCall implements bindings.Tracer. The span gets its tool's name at its end, when the tool has been looked up.
func (t *Tracer) StartCall(runContext context.Context, call *run.Call) bindings.CallSpan {
	ctx, span := t.tracer.Start(runContext, methodName, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(call.Started))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return bindings.CallSpan{
		Context:      ctx,
		TraceContext: run.TraceContext{Parent: carrier[run.TraceParentKey], State: carrier[run.TraceStateKey]},
		End:          func(outcome bindings.Outcome, err error) { endCall(span, call, outcome, err) },
	}
}

func endCall(span trace.Span, call *run.Call, outcome bindings.Outcome, err error) {
	server := truncate.Prefix(call.Namespace, maxNameLength)
	tool := truncate.Prefix(call.Tool, maxNameLength)
	if entry := call.Entry; entry != nil {
		server = entry.Server
		tool = entry.Name
		span.SetName(methodName + " " + tool)
		span.SetAttributes(attribute.String("codemode.tool.effect", string(entry.Effect)))
	}
	span.SetAttributes(listToolAttributes(tool)...)
	span.SetAttributes(attribute.String("codemode.server", server), attribute.Int("codemode.call.id", call.ID), attribute.String("codemode.call.outcome", string(outcome)))
	rpcErr, isRPCError := errors.AsType[*jsonrpc.Error](err)
	switch {
	case outcome == bindings.OutcomeSucceeded || outcome == bindings.OutcomeReused:
	case isRPCError:
		code := strconv.FormatInt(rpcErr.Code, 10)
		span.SetAttributes(attribute.String("rpc.response.status_code", code))
		setErrorType(span, code)
	case outcome == bindings.OutcomeFailed:
		setErrorType(span, toolError)
	default:
		setErrorType(span, string(outcome))
	}
	span.End(trace.WithTimestamp(call.Ended))
}

// extractParent returns ctx unchanged if parent is not valid.
func extractParent(ctx context.Context, parent run.TraceContext) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{run.TraceParentKey: parent.Parent, run.TraceStateKey: parent.State})
}

func listToolAttributes(tool string) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("mcp.method.name", methodName), attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", tool),
	}
}

func setErrorType(span trace.Span, errorType string) {
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(codes.Error, "")
}
