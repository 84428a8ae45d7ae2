package blackbox_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/tracing/otlp"
)

const (
	clientTraceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpanID      = "00f067aa0ba902b7"
	clientTraceParent = "00-" + clientTraceID + "-" + clientSpanID + "-01"
)

// An otlpReceiver is an OTLP/HTTP endpoint on loopback, with a provider that exports to it.
type otlpReceiver struct {
	*apiMock
	provider  *sdktrace.TracerProvider
	readCount int // the requests that takeSpans has read
}

// A receivedSpan is a span as OpenTelemetry's own protobuf types decode it.
type receivedSpan struct {
	traceID, id, parentID string
	text                  string // its kind, status and attributes
}

func startOTLPReceiver(t *testing.T, handler http.HandlerFunc) *otlpReceiver {
	mock := startAPIMock(t, handler)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", mock.URL+"/base/")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Basic%20abc=, x-team = a")
	t.Setenv("OTEL_SERVICE_NAME", "gateway")
	provider, err := otlp.NewProvider("1.0", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown(context.Background()) })
	return &otlpReceiver{apiMock: mock, provider: provider}
}

// takeSpans returns the spans that have ended since its previous call, by name.
func (r *otlpReceiver) takeSpans(t *testing.T) map[string]receivedSpan {
	t.Helper()
	if err := r.provider.ForceFlush(t.Context()); err != nil {
		t.Fatal(err)
	}
	spans := map[string]receivedSpan{}
	for _, request := range r.listRequests()[r.readCount:] {
		r.readCount++
		assertContains(t, fmt.Sprint(request.uri, request.header), "/base/v1/traces", "[Basic abc=]", "X-Team:[a]", "application/x-protobuf")
		var data tracepb.TracesData // It has the wire format of ExportTraceServiceRequest.
		if err := proto.Unmarshal([]byte(request.body), &data); err != nil {
			t.Fatal(err)
		}
		assertContains(t, data.GetResourceSpans()[0].GetResource().String(), "service.name", "gateway")
		for _, span := range data.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
			if span.GetStartTimeUnixNano() == 0 || span.GetEndTimeUnixNano() < span.GetStartTimeUnixNano() {
				t.Errorf("the times of %v are wrong", span)
			}
			text := fmt.Sprint(span.GetKind(), " ", span.GetStatus().GetCode())
			for _, pair := range span.GetAttributes() {
				text += " " + pair.GetKey() + "=" + pair.GetValue().GetStringValue()
			}
			spans[span.GetName()] = receivedSpan{hex.EncodeToString(span.GetTraceId()), hex.EncodeToString(span.GetSpanId()), hex.EncodeToString(span.GetParentSpanId()), text}
		}
	}
	return spans
}

func (s receivedSpan) formatTraceParent() string { return "00-" + s.traceID + "-" + s.id + "-01" }

func TestRunIsASpanWithAChildForEachCall(t *testing.T) {
	receiver := startOTLPReceiver(t, nil)
	api := startAPIMock(t, nil)
	s := newServedHost(t, codemode.Options{
		TracerProvider: receiver.provider, Scripts: writeScripts(t, map[string]string{"inner.ts": "return tools.fx.echo({text: 'severance'})"}),
		APIs: []codemode.API{describeAPI(t, api, `{"openapi":"3.0.0","paths":{"/a":{"get":{"operationId":"getA","responses":{}}}}}`)},
	}).listen(t, codemode.ServeOptions{})
	const code = "await tools.api.getA({}); await tools.scripts.inner(); await tools.fx.error({text: 'severance'}).catch(() => {}); return tools.fx.meta({})"
	body := s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody(code, "s", true), "traceparent", clientTraceParent, "tracestate", "vendor=1")

	spans := receiver.takeSpans(t)
	spans["client"] = receivedSpan{id: clientSpanID}
	for name, parent := range map[string]string{
		"tools/call execute": "client", "tools/call getA": "tools/call execute", "tools/call inner": "tools/call execute", "saved script": "tools/call inner",
		"tools/call echo": "saved script", "tools/call error": "tools/call execute", "tools/call meta": "tools/call execute",
	} {
		if span := spans[name]; span.traceID != clientTraceID || span.parentID != spans[parent].id {
			t.Errorf("%s is %+v, expected a child of %s", name, span, parent)
		}
	}
	assertContains(t, spans["tools/call execute"].text, "SPAN_KIND_SERVER STATUS_CODE_UNSET", "mcp.method.name=tools/call", "gen_ai.tool.name=execute", "codemode.caller=docs")
	assertContains(t, spans["tools/call meta"].text, "SPAN_KIND_CLIENT STATUS_CODE_UNSET", "gen_ai.operation.name=execute_tool", "gen_ai.tool.name=meta", "codemode.server=fx")
	assertContains(t, spans["tools/call error"].text, "STATUS_CODE_ERROR", "error.type=", "rpc.response.status_code=")
	assertContains(t, getMember(body, "value"), spans["tools/call meta"].formatTraceParent(), `"tracestate":"vendor=1"`)
	assertContains(t, api.getLastRequest(t).header.Get("traceparent"), spans["tools/call getA"].formatTraceParent())
	assertLacks(t, "the export", fmt.Sprint(receiver.listRequests()), "severance")

	s.fetchBody(t, 200, "docs", "POST /api/runs", encodeRunBody("throw 1", "s", true), "traceparent", "00-invalid")
	if span := receiver.takeSpans(t)["tools/call execute"]; span.parentID != "" || !strings.Contains(span.text, "error.type=tool_error") {
		t.Errorf("a failed run without a valid parent is %+v", span)
	}
}

// A traceParentTransport sends the current value as the header traceparent, for the caller ops.
type traceParentTransport struct{ atomic.Value }

func (p *traceParentTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("traceparent", p.Load().(string))
	return callerTransport("ops").RoundTrip(r)
}

func TestTraceContextComesFromMetaOrHeader(t *testing.T) {
	receiver := startOTLPReceiver(t, nil)
	s := newServedHost(t, codemode.Options{TracerProvider: receiver.provider}).listen(t, codemode.ServeOptions{})
	// The calls of a legacy client that supports elicitation go through the SDK.
	elicitation := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return &mcp.ElicitResult{}, nil }}
	for _, options := range []*mcp.ClientOptions{nil, elicitation} {
		for _, era := range []string{legacyEra, modernEra} {
			header := &traceParentTransport{}
			header.Store(strings.Replace(clientTraceParent, clientSpanID, "1111111111111111", 1))
			session := connectClient(t, &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: header}}, era, options)
			header.Store(clientTraceParent)
			for metaSpanID, expected := range map[string]string{"invalid": clientSpanID, "2222222222222222": "2222222222222222"} {
				params := newExecuteParams("return tools.fx.meta({})")
				params.Meta = mcp.Meta{"traceparent": strings.Replace(clientTraceParent, clientSpanID, metaSpanID, 1)}
				text := callForText(t, session, params)
				spans := receiver.takeSpans(t)
				if actual := spans["tools/call execute"].parentID; actual != expected {
					t.Errorf("%s: the parent is %q, expected %s", era, actual, expected)
				}
				assertContains(t, text, spans["tools/call meta"].formatTraceParent())
			}
		}
	}
}

func TestExportIsRetried(t *testing.T) {
	var requestCount atomic.Int64
	receiver := startOTLPReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		count := requestCount.Add(1)
		if count == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	expect(t, newHost(t, codemode.Options{TracerProvider: receiver.provider}), script("return 1"), "json 1")
	if spans := receiver.takeSpans(t); len(spans) != 1 || requestCount.Load() != 2 {
		t.Errorf("%d spans in %d requests, expected 1 in 2", len(spans), requestCount.Load())
	}
}
