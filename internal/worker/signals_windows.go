package worker

import (
	"os"
	"syscall"
)

// signalTimeout does nothing: Windows has no SIGUSR1, so a computing script is killed without reporting its position.
func signalTimeout(*os.Process) {}

func onTimeoutSignal(func()) {}

// newDetachedProcAttr puts a worker in its own process group, so that it does not receive the console's Ctrl+C.
func newDetachedProcAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
