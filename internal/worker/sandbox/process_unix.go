//go:build unix

package sandbox

import (
	"os"
	"syscall"
	"time"

	"github.com/codemode/codemode/limits"
)

// RestrictProcess does nothing on Unix, where the worker calls Apply.
func RestrictProcess(*os.Process, limits.Size) (release func(), err error) { return func() {}, nil }

// CPUTime returns the processor time that this process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
