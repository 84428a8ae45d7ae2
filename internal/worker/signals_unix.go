//go:build unix

package worker

import (
	"os"
	"os/signal"
	"syscall"
)

// signalTimeout notifies a worker of limits.timeout while it is computing and not reading frames.
func signalTimeout(process *os.Process) { _ = process.Signal(syscall.SIGUSR1) }

func onTimeoutSignal(stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		<-signals
		stop()
	}()
}

// newDetachedProcAttr puts a worker in its own process group, so that it receives no terminal signals.
func newDetachedProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
