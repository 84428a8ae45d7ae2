package process

import (
	"runtime"
	"syscall"
)

// setParentDeathSignal replaces the watcher on systems without a shell, which have no shell wrappers either.
// The kernel sends the signal when the starting thread ends, so the calling goroutine keeps that thread.
func setParentDeathSignal(attributes *syscall.SysProcAttr) {
	runtime.LockOSThread()
	attributes.Pdeathsig = syscall.SIGKILL
}
