// Package metrics defines the service's Prometheus metrics.
//
// No label names a caller, session or tool. Any caller may therefore read the metrics, and their cardinality is bounded.
//
// Workers run the same binary and pay for every package's init at each start, so this package encodes with expfmt,
// which package prometheus already imports, and does not import promhttp or collectors.
package metrics

import (
	"net/http"
	runtimemetrics "runtime/metrics"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/run"
)

const namePrefix = "codemode_"

var (
	durationBuckets = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 30, 120} // seconds
	serverStates    = []bindings.State{bindings.Idle, bindings.Starting, bindings.Connected, bindings.Failed, bindings.NeedsLogin, bindings.Disabled}
)

// Sources supply the values that are read at each scrape.
type Sources struct {
	CountSessions func() int
	ListServers   func() []bindings.Status
}

// Metrics is a run.Observer, and the http.Handler of /metrics. Each instance has its own registry, so it never
// conflicts with another service or with an embedder's metrics.
type Metrics struct {
	// The service updates these.
	Requests                                           prometheus.Counter
	RefusedToken, RefusedHostOrOrigin, RefusedOverload prometheus.Counter
	OpenQuestions                                      prometheus.Gauge

	registry                    *prometheus.Registry
	runsInFlight, callsInFlight prometheus.Gauge
	runsSucceeded, runsFailed   prometheus.Counter
	contextBytes                prometheus.Counter
	runDuration                 prometheus.Histogram
	calls                       *callMetrics
}

// New registers all metrics. It resolves each label value in advance, so that every series is exported from the start
// and an update needs no label lookup. The series of a server start with its first call.
func New(sources Sources) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}

	runs := m.registerCounterVec("runs_total", "Runs that have ended.", "status")
	m.runsSucceeded = runs.WithLabelValues("succeeded")
	m.runsFailed = runs.WithLabelValues("failed")
	m.runsInFlight = m.registerGauge("runs_in_flight", "Runs that have not ended, including queued runs.")
	m.runDuration = m.registerHistogram("run_duration_seconds", "Wall time of runs.")

	m.calls = m.registerCallMetrics()
	m.callsInFlight = m.registerGauge("calls_in_flight", "Tool calls that have not ended.")

	m.contextBytes = m.registerCounter("context_bytes_total", "Bytes that scripts returned to clients.")
	m.OpenQuestions = m.registerGauge("questions_open", "Questions that are pending in the API and inspector.")

	m.Requests = m.registerCounter("http_requests_total", "HTTP requests with a valid token.")
	refused := m.registerCounterVec("http_refused_total", "HTTP requests that were rejected.", "reason")
	m.RefusedToken = refused.WithLabelValues("token")
	m.RefusedHostOrOrigin = refused.WithLabelValues("host_or_origin")
	m.RefusedOverload = refused.WithLabelValues("overload")

	m.registerGaugeFunc("mcp_sessions", "Open sessions of clients that use initialize.", func() float64 { return float64(sources.CountSessions()) })
	m.registerGaugeFunc("goroutines", "Goroutines of the host.", func() float64 { return readRuntimeMetric("/sched/goroutines:goroutines") })
	m.registerGaugeFunc("live_heap_bytes", "The host's live heap after the last garbage collection.", func() float64 { return readRuntimeMetric("/gc/heap/live:bytes") })
	m.registry.MustRegister(serverCollector{
		description: prometheus.NewDesc(namePrefix+"servers", "Upstream servers by state.", []string{"state"}, nil),
		listServers: sources.ListServers,
	})
	return m
}

func (m *Metrics) registerCounter(name, help string) prometheus.Counter {
	counter := prometheus.NewCounter(prometheus.CounterOpts{Name: namePrefix + name, Help: help})
	m.registry.MustRegister(counter)
	return counter
}

func (m *Metrics) registerCounterVec(name, help string, labels ...string) *prometheus.CounterVec {
	counters := prometheus.NewCounterVec(prometheus.CounterOpts{Name: namePrefix + name, Help: help}, labels)
	m.registry.MustRegister(counters)
	return counters
}

func (m *Metrics) registerGauge(name, help string) prometheus.Gauge {
	gauge := prometheus.NewGauge(prometheus.GaugeOpts{Name: namePrefix + name, Help: help})
	m.registry.MustRegister(gauge)
	return gauge
}

func (m *Metrics) registerGaugeFunc(name, help string, readValue func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: namePrefix + name, Help: help}, readValue))
}

func (m *Metrics) registerHistogram(name, help string) prometheus.Histogram {
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: namePrefix + name, Help: help, Buckets: durationBuckets})
	m.registry.MustRegister(histogram)
	return histogram
}

func readRuntimeMetric(name string) float64 {
	samples := []runtimemetrics.Sample{{Name: name}}
	runtimemetrics.Read(samples)
	return float64(samples[0].Value.Uint64())
}

// A serverCollector counts the servers in each state. It lists them once per scrape, so the counts are consistent.
type serverCollector struct {
	description *prometheus.Desc
	listServers func() []bindings.Status
}

func (c serverCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- c.description
}

func (c serverCollector) Collect(samples chan<- prometheus.Metric) {
	countByState := map[bindings.State]float64{}
	for _, server := range c.listServers() {
		countByState[server.State]++
	}
	for _, state := range serverStates {
		samples <- prometheus.MustNewConstMetric(c.description, prometheus.GaugeValue, countByState[state], string(state))
	}
}

// RunStarted implements run.Observer.
func (m *Metrics) RunStarted(*run.Record, func()) { m.runsInFlight.Inc() }

// CallStarted implements run.Observer.
func (m *Metrics) CallStarted(*run.Record, *run.Call) { m.callsInFlight.Inc() }

// CallEnded implements run.Observer.
func (m *Metrics) CallEnded(_ *run.Record, call *run.Call) {
	m.callsInFlight.Dec()
	m.calls.addCall(call)
}

// RunEnded implements run.Observer.
func (m *Metrics) RunEnded(record *run.Record) {
	m.runsInFlight.Dec()
	if record.Failed() {
		m.runsFailed.Inc()
	} else {
		m.runsSucceeded.Inc()
	}
	m.contextBytes.Add(float64(record.ContextBytes()))
	m.runDuration.Observe(record.Ended.Sub(record.Started).Seconds())
}

// ServeHTTP writes all metrics in the Prometheus text format.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	families, err := m.registry.Gather()
	if err != nil {
		http.Error(w, "gathering metrics: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return // The client has disconnected.
		}
	}
}
