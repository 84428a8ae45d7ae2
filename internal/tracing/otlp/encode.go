package otlp

import (
	"math"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/protobuf/encoding/protowire"
)

// The bits of Span.flags above the W3C trace flags.
const (
	flagHasIsRemote = 0x100
	flagIsRemote    = 0x200
)

const statusCodeError = 2

// A message is an encoded protobuf message. The field numbers in this file are those of opentelemetry/proto/trace/v1.
type message []byte

func (m message) appendBytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// appendString replaces invalid UTF-8, for which a receiver would reject the whole request.
func (m message) appendString(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), string([]rune(value)))
}

func (m message) appendVarint(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) appendFixed64(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) appendAttributes(field protowire.Number, attributes []attribute.KeyValue) message {
	for _, pair := range attributes {
		m = m.appendBytes(field, message{}.appendString(1, string(pair.Key)).appendBytes(2, encodeValue(pair.Value)))
	}
	return m
}

// encodeRequest returns an ExportTraceServiceRequest. spans is not empty, and all have the same resource and scope.
func encodeRequest(spans []sdktrace.ReadOnlySpan) []byte {
	scope := spans[0].InstrumentationScope()
	scopeSpans := message{}.appendBytes(1, message{}.appendString(1, scope.Name).appendString(2, scope.Version))
	for _, span := range spans {
		scopeSpans = scopeSpans.appendBytes(2, encodeSpan(span))
	}
	resource := message{}.appendAttributes(1, spans[0].Resource().Attributes())
	return message{}.appendBytes(1, message{}.appendBytes(1, resource).appendBytes(2, scopeSpans))
}

// encodeSpan omits events and links, which codemode does not record.
func encodeSpan(span sdktrace.ReadOnlySpan) message {
	spanContext := span.SpanContext()
	traceID := spanContext.TraceID()
	spanID := spanContext.SpanID()
	m := message{}.appendBytes(1, traceID[:]).appendBytes(2, spanID[:]).appendString(3, spanContext.TraceState().String())
	if parentID := span.Parent().SpanID(); parentID.IsValid() {
		m = m.appendBytes(4, parentID[:])
	}
	m = m.appendString(5, span.Name()).appendVarint(6, uint64(span.SpanKind()))
	m = m.appendFixed64(7, uint64(span.StartTime().UnixNano())).appendFixed64(8, uint64(span.EndTime().UnixNano()))
	m = m.appendAttributes(9, span.Attributes()).appendVarint(10, uint64(span.DroppedAttributes()))
	if status := span.Status(); status.Code == codes.Error {
		m = m.appendBytes(15, message{}.appendString(2, status.Description).appendVarint(3, statusCodeError))
	}
	flags := uint32(spanContext.TraceFlags()) | flagHasIsRemote
	if span.Parent().IsRemote() {
		flags |= flagIsRemote
	}
	return protowire.AppendFixed32(protowire.AppendTag(m, 16, protowire.Fixed32Type), flags)
}

// encodeValue returns an AnyValue. A list or a map becomes a string.
func encodeValue(value attribute.Value) message {
	switch value.Type() {
	case attribute.BOOL:
		return message{}.appendVarint(2, protowire.EncodeBool(value.AsBool()))
	case attribute.INT64:
		return message{}.appendVarint(3, uint64(value.AsInt64()))
	case attribute.FLOAT64:
		return message{}.appendFixed64(4, math.Float64bits(value.AsFloat64()))
	default:
		return message{}.appendString(1, value.String())
	}
}
