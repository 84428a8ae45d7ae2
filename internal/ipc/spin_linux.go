package ipc

import (
	"os"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Waking an idle CPU takes longer than a small tool call, especially in a virtual machine.
// While messages arrive in quick succession, a reader therefore busy-polls for the next one.

const (
	maxSpinDuration = 120 * time.Microsecond

	// After maxMisses consecutive misses, only one in retryInterval waits spins.
	maxMisses     = 8
	retryInterval = 32

	// A spinner yields to other threads, and input cannot preempt them. A yield longer than contentionThreshold
	// suspends spinning for a backoff that grows exponentially and resets after backoffResetHits hits.
	contentionThreshold = time.Millisecond
	minBackoff          = 4 * time.Millisecond
	maxBackoff          = time.Second
	backoffResetHits    = 64
)

// A spinner holds the adaptive polling state of a process. One goroutine spins at a time.
type spinner struct {
	mu                  sync.Mutex
	hitCount, missCount int
	backoff             time.Duration
	backoffUntil        time.Time
}

var processSpinner spinner

// spinUntil polls ready for up to maxSpinDuration, unless spinning is throttled, and reports whether it returned true.
func (s *spinner) spinUntil(ready func() bool) bool {
	if runtime.NumCPU() == 1 || !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	start := time.Now()
	if !s.beginAttempt(start) {
		return false
	}
	for !ready() {
		beforeYield := time.Since(start)
		if beforeYield > maxSpinDuration {
			return false
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		if afterYield := time.Since(start); afterYield-beforeYield > contentionThreshold {
			s.recordContention(start.Add(afterYield))
			return false
		}
	}
	s.recordHit()
	return true
}

// beginAttempt counts a wait as a miss until recordHit is called, and reports whether to spin for it.
func (s *spinner) beginAttempt(now time.Time) bool {
	s.missCount++
	return (s.missCount <= maxMisses || s.missCount%retryInterval == 0) && !now.Before(s.backoffUntil)
}

func (s *spinner) recordHit() {
	s.hitCount++
	s.missCount = 0
	if s.hitCount >= backoffResetHits {
		s.backoff = 0
	}
}

func (s *spinner) recordContention(now time.Time) {
	s.hitCount = 0
	s.backoff = min(max(4*s.backoff, minBackoff), maxBackoff)
	s.backoffUntil = now.Add(s.backoff)
}

// getEpollSet returns an epoll set of all NewReader files, because the runtime's poller does not run while a goroutine spins.
var getEpollSet = sync.OnceValue(func() int {
	set, _ := unix.EpollCreate1(unix.EPOLL_CLOEXEC) // without it, spins only miss
	return set
})

func addToEpollSet(file *os.File) {
	withDescriptor(file, func(fd uintptr) {
		_ = unix.EpollCtl(getEpollSet(), unix.EPOLL_CTL_ADD, int(fd), &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(fd)})
	})
}

// spinForInput spins until any watched file has input, and reports whether this one has.
func spinForInput(fd uintptr) bool {
	var event unix.EpollEvent
	return processSpinner.spinUntil(func() bool {
		runtime.Gosched()
		n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(getEpollSet()), uintptr(unsafe.Pointer(&event)), 1, 0, 0, 0)
		return n == 1
	}) && uintptr(event.Fd) == fd
}
