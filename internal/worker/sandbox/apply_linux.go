package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/codemode/codemode/limits"
)

// Apply limits this process to memory bytes above its current data size, and denies new files, sockets and processes.
func Apply(memory limits.Size) error {
	// Core dumps are disabled because they would contain script data.
	return errors.Join(unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), limitMemory(memory), closeInheritedDescriptors(), filterSystemCalls())
}

// closeInheritedDescriptors closes descriptors inherited from the host's parent. They are the ones without
// FD_CLOEXEC, which Go sets on every descriptor that it opens.
func closeInheritedDescriptors() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
	return err
}

func limitMemory(memory limits.Size) error {
	if raceDetector { // its shadow memory would count
		return nil
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	var dataKiB uint64
	_, line, _ := strings.Cut(string(status), "VmData:")
	if _, err := fmt.Sscan(line, &dataKiB); err != nil {
		return fmt.Errorf("reading VmData: %w", err)
	}
	limitBytes := dataKiB<<10 + uint64(memory)
	return unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: limitBytes, Max: limitBytes})
}
