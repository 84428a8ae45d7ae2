//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data.
const (
	numberOffset        = 0
	architectureOffset  = 4
	firstArgumentOffset = 16
)

// filterSystemCalls restricts every thread to the system calls that the Go runtime needs for computation
// and for I/O on already open descriptors.
func filterSystemCalls() error {
	program := buildFilter()
	runtime.LockOSThread() // both calls must come from one thread
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("no_new_privs: %w", err)
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	} else if thread != 0 {
		return fmt.Errorf("seccomp: thread %d cannot be synchronized with the filter", thread)
	}
	return nil
}

func buildFilter() []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jumpIf := func(comparison uint16, value uint32, skipIfTrue, skipIfFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: skipIfTrue, Jf: skipIfFalse}
	}
	returnAction := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	allow := returnAction(unix.SECCOMP_RET_ALLOW)
	deny := returnAction(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))

	architecture := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		architecture = unix.AUDIT_ARCH_AARCH64
	}
	program := []unix.SockFilter{load(architectureOffset), jumpIf(unix.BPF_JEQ, architecture, 1, 0), deny, load(numberOffset)}
	for _, call := range []uint32{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PPOLL, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD,
		unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EVENTFD2,
		unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MADVISE, unix.SYS_MPROTECT, unix.SYS_BRK,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_GETRUSAGE, unix.SYS_GETRANDOM,
		unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ,
		unix.SYS_CLOSE, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	} {
		program = append(program, jumpIf(unix.BPF_JEQ, call, 0, 1), allow)
	}
	allowIfArgument := func(call uint32, comparison uint16, firstArgument uint32) {
		program = append(program, jumpIf(unix.BPF_JEQ, call, 0, 4), load(firstArgumentOffset), jumpIf(comparison, firstArgument, 0, 1), allow, deny)
	}
	allowIfArgument(unix.SYS_CLONE, unix.BPF_JSET, unix.CLONE_THREAD)
	allowIfArgument(unix.SYS_TGKILL, unix.BPF_JEQ, uint32(os.Getpid()))
	// The flags of clone3 cannot be inspected. On this error a C library falls back to clone.
	return append(program, jumpIf(unix.BPF_JEQ, unix.SYS_CLONE3, 0, 1), returnAction(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)), deny)
}
