package worker

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a worker's timers may fire. The host keeps the script's.
const timerSlack = time.Millisecond

// startCommand starts a worker with slack on its timers, which a child takes from the thread that starts it.
// The runtime's monitor would otherwise wake fifteen times a millisecond, which costs up to a quarter of the worker's processor time.
func startCommand(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) }() // back to the thread's default
	return cmd.Start()
}
