package worker

import (
	"os"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/worker/sandbox"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
)

const (
	watchInterval = 50 * time.Millisecond

	// stopGrace is the time a script has to stop and report its position before its worker is killed.
	stopGrace = 200 * time.Millisecond
)

// A watchdog interrupts a script that exceeds limits.cpu. It exits the worker if the script does not stop,
// the live heap exceeds limits.memory, or the host has exited. It is inactive while the worker is idle.
type watchdog struct {
	limits  *limits.Limits
	hostPID int

	mu              sync.Mutex
	timer           *time.Timer // nil while inactive
	runner          *interp.Runner
	hasStartCPUTime bool          // set by the first check of this run
	startCPUTime    time.Duration // process CPU time at that check
	stopped         bool
}

func newWatchdog(l *limits.Limits) *watchdog {
	w := &watchdog{limits: l, hostPID: os.Getppid()}
	onTimeoutSignal(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stopRunner(l.TimeoutError())
	})
	return w
}

// setRunner sets the runner to monitor, or nil for none. It reports whether any run was stopped.
func (w *watchdog) setRunner(runner *interp.Runner) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runner = runner
	w.hasStartCPUTime = false
	if runner != nil && w.timer == nil {
		w.timer = time.AfterFunc(watchInterval, w.checkLimits)
	}
	return w.stopped
}

func (w *watchdog) stopRunner(cause error) {
	if w.runner != nil && !w.stopped {
		w.stopped = true
		w.runner.Stop(cause)
	}
}

func (w *watchdog) checkLimits() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.runner == nil {
		w.timer = nil
		return
	}
	// Measuring from the first check saves short runs a system call.
	if !w.hasStartCPUTime {
		w.hasStartCPUTime = true
		w.startCPUTime = sandbox.CPUTime()
	}
	switch used := sandbox.CPUTime() - w.startCPUTime; {
	case os.Getppid() != w.hostPID:
		os.Exit(0)
	case readLiveHeapSize() > w.limits.Memory:
		os.Exit(exitMemory)
	case used > w.limits.CPU+stopGrace:
		os.Exit(exitCPU)
	case used > w.limits.CPU:
		w.stopRunner(w.limits.CPUError())
	}
	w.timer.Reset(watchInterval)
}
