package sandbox

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/codemode/codemode/limits"
)

// idleCommit is more than a worker has committed before it runs a script.
const idleCommit = 128 * limits.MiB

// RestrictProcess assigns process to a job object that limits its memory, denies child processes, and kills it when the host exits.
func RestrictProcess(process *os.Process, memory limits.Size) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return func() {}, err
	}
	info := windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{ProcessMemoryLimit: uintptr(memory + idleCommit)}
	info.BasicLimitInformation.ActiveProcessLimit = 1
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY | windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS | windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	var assignErr error
	handleErr := process.WithHandle(func(handle uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return func() { _ = windows.CloseHandle(job) }, errors.Join(err, handleErr, assignErr)
}

// CPUTime returns the processor time that this process has used.
func CPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // it fails only for a bad handle
	toTicks := func(t windows.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(toTicks(kernel)+toTicks(user)) * 100
}
