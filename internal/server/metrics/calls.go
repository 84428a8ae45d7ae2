package metrics

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/codemode/codemode/run"
)

// maxServerLabels bounds the values of the server label, since an embedder can give each session servers of its own.
const maxServerLabels = 256

// callMetrics holds the metrics that have a server label. Its value is "" for an unknown tool, and beyond maxServerLabels.
type callMetrics struct {
	counts, bytes *prometheus.CounterVec
	durations     *prometheus.HistogramVec

	mu             sync.Mutex
	seriesByServer map[string]*serverSeries
}

type serverSeries struct {
	countByStatus map[run.Status]prometheus.Counter
	bytes         prometheus.Counter
	duration      prometheus.Observer
}

func (m *Metrics) registerCallMetrics() *callMetrics {
	c := &callMetrics{
		counts: m.registerCounterVec("calls_total", "Tool calls that have ended.", "server", "status"),
		bytes:  m.registerCounterVec("tool_bytes_total", "Bytes that tools returned to scripts.", "server"),
		durations: prometheus.NewHistogramVec(
			prometheus.HistogramOpts{Name: namePrefix + "call_duration_seconds", Help: "Wall time of tool calls.", Buckets: durationBuckets}, []string{"server"}),
		seriesByServer: map[string]*serverSeries{},
	}
	m.registry.MustRegister(c.durations)
	c.getSeries("")
	return c
}

func (c *callMetrics) getSeries(server string) *serverSeries {
	c.mu.Lock()
	defer c.mu.Unlock()
	if series := c.seriesByServer[server]; series != nil {
		return series
	}
	if len(c.seriesByServer) > maxServerLabels {
		return c.seriesByServer[""]
	}
	label := strings.ToValidUTF8(server, "\ufffd") // WithLabelValues panics otherwise.
	series := &serverSeries{countByStatus: map[run.Status]prometheus.Counter{}, bytes: c.bytes.WithLabelValues(label), duration: c.durations.WithLabelValues(label)}
	for _, status := range []run.Status{run.Succeeded, run.Failed, run.Cancelled} {
		series.countByStatus[status] = c.counts.WithLabelValues(label, string(status))
	}
	c.seriesByServer[server] = series
	return series
}

func (c *callMetrics) addCall(call *run.Call) {
	var server string
	if call.Entry != nil {
		server = call.Entry.Server
	}
	series := c.getSeries(server)
	series.countByStatus[call.Status()].Inc()
	series.bytes.Add(float64(call.Size))
	series.duration.Observe(call.Ended.Sub(call.Started).Seconds())
}
