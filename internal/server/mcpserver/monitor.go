package mcpserver

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/host/report"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// maxRetainedInputSize bounds the part of a write's input that a runMonitor keeps. A report shows less than that.
const maxRetainedInputSize = 256

// A runMonitor is the run.Observer of one run and its saved scripts. It keeps what a client is told before the run
// ends, or instead of its result.
type runMonitor struct {
	maxLogBytes int

	mu              sync.Mutex
	startedCount    int
	endedCount      int
	failedCount     int
	latestCall      [2]string   // namespace and tool
	writes          []*run.Call // ended, and without their replies
	isResumed       bool        // it has inherited the writes of an earlier run
	logs            []string    // not yet reported
	logBytes        int
	omittedLogCount int
}

func (m *runMonitor) RunStarted(record *run.Record, _ func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.isResumed = m.isResumed || record.ResumedFrom != ""
}

func (*runMonitor) RunEnded(*run.Record) {}

func (m *runMonitor) CallStarted(_ *run.Record, call *run.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.startedCount++
	m.latestCall = [2]string{call.Namespace, call.Tool}
}

func (m *runMonitor) CallEnded(_ *run.Record, call *run.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endedCount++
	if call.Status() == run.Failed {
		m.failedCount++
	}
	if call.MayHaveWritten() {
		write := *call
		write.Input = slices.Clone(call.Input[:min(len(call.Input), maxRetainedInputSize)])
		write.Reply.Data = nil
		write.Text = nil
		m.writes = append(m.writes, &write)
	}
}

// addLog keeps the latest lines that fit in maxLogBytes.
func (m *runMonitor) addLog(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.logs = append(m.logs, line)
	m.logBytes += len(line) + 1
	for len(m.logs) > 1 && m.logBytes > m.maxLogBytes {
		m.logBytes -= len(m.logs[0]) + 1
		m.logs = m.logs[1:]
		m.omittedLogCount++
	}
}

// takeLogs returns the lines that were logged since it was last called.
func (m *runMonitor) takeLogs() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	logs := m.logs
	if m.omittedLogCount > 0 {
		logs = slices.Insert(logs, 0, fmt.Sprintf("[%d logs truncated (limits.logs)]", m.omittedLogCount))
	}
	m.logs = nil
	m.logBytes = 0
	m.omittedLogCount = 0
	return logs
}

func (m *runMonitor) hasWrites() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.writes) > 0 || m.isResumed
}

// formatWrites returns a list of the writes that have ended, which starts with a newline unless it is empty.
func (m *runMonitor) formatWrites() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(slices.Insert(report.FormatCallList(m.writes), 0, ""), "\n")
}

func (m *runMonitor) countWrites() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.writes)
}

// formatProgress describes a run that started at the given time and has not ended.
func (m *runMonitor) formatProgress(started time.Time) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	elapsed := time.Since(started).Round(time.Second)
	if m.startedCount == 0 {
		return fmt.Sprintf("%v elapsed, no tool calls yet", elapsed)
	}
	latest := truncate.EscapeInvisible(truncate.Text(m.latestCall[0]+"."+m.latestCall[1], 200))
	return fmt.Sprintf("%v elapsed; tool calls: %d succeeded, %d failed, %d pending; the latest is %s",
		elapsed, m.endedCount-m.failedCount, m.failedCount, m.startedCount-m.endedCount, latest)
}
