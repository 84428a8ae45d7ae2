package metrics

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

// Dashboards depend on these names and labels, and on a series being exported while it is still 0.
func TestExportedSeries(t *testing.T) {
	m := New(Sources{
		CountSessions: func() int { return 3 },
		ListServers: func() []bindings.Status {
			return []bindings.Status{{State: bindings.Connected}, {State: bindings.Connected}}
		},
	})
	start := time.Now()
	record := &run.Record{Started: start, Ended: start.Add(time.Second), Content: []run.Block{{Type: "text", Text: "12345"}}}
	call := &run.Call{Started: start, Ended: start.Add(5 * time.Millisecond), Size: 70, Entry: &catalog.Entry{Server: "fx"}}
	m.RunStarted(record, nil)
	m.CallStarted(record, call)
	m.CallEnded(record, call)
	m.RunEnded(record)
	m.RunStarted(record, nil)
	m.RefusedToken.Inc()

	response := httptest.NewRecorder()
	m.ServeHTTP(response, nil)
	for _, expected := range []string{
		`runs_total{status="succeeded"} 1`, `runs_total{status="failed"} 0`, `runs_in_flight 1`,
		`run_duration_seconds_bucket{le="0.5"} 0`, `run_duration_seconds_bucket{le="2"} 1`, `run_duration_seconds_sum 1`,
		`calls_total{server="fx",status="succeeded"} 1`, `calls_total{server="fx",status="failed"} 0`, `calls_total{server="fx",status="cancelled"} 0`, `calls_in_flight 0`,
		`call_duration_seconds_bucket{server="fx",le="0.001"} 0`, `call_duration_seconds_bucket{server="fx",le="0.005"} 1`, `call_duration_seconds_count{server="fx"} 1`,
		`tool_bytes_total{server="fx"} 70`, `tool_bytes_total{server=""} 0`, `context_bytes_total 5`, `questions_open 0`, `mcp_sessions 3`, `http_requests_total 0`,
		`http_refused_total{reason="token"} 1`, `http_refused_total{reason="host_or_origin"} 0`, `http_refused_total{reason="overload"} 0`,
		`servers{state="connected"} 2`, `servers{state="failed"} 0`, `goroutines `, `live_heap_bytes `,
	} {
		if !strings.Contains(response.Body.String(), "\ncodemode_"+expected) {
			t.Errorf("missing series codemode_%s", expected)
		}
	}
	if t.Failed() {
		t.Log(response.Body)
	}
}
