package run

import "strings"

// The names of the W3C trace context, as HTTP headers and as _meta keys.
const (
	TraceParentKey = "traceparent"
	TraceStateKey  = "tracestate"
)

// A TraceContext identifies a span in the W3C format. Its zero value means none.
type TraceContext struct{ Parent, State string }

// ReadTraceContext returns the trace context in an http.Header, which may be nil.
func ReadTraceContext(header map[string][]string) TraceContext {
	return TraceContext{Parent: strings.Join(header["Traceparent"], ","), State: strings.Join(header["Tracestate"], ",")}
}
