//go:build unix

package mcpserver

import (
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/codemode/codemode/internal/ipc"
)

// makePollable registers in with the Go runtime's network poller if it is a pipe or socket. A blocking read would
// hold a processor until the scheduler retakes it, and could not be interrupted. restore interrupts any read and sets
// the file back to blocking mode.
func makePollable(in io.Reader, out io.Writer) (_ io.Reader, restore func()) {
	file, isFile := in.(*os.File)
	if !isFile {
		return in, func() {}
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 && (info.Mode()&os.ModeSocket == 0 || mayAliasOutput(info, out)) {
		return in, func() {}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return in, func() {}
	}
	_ = unix.SetNonblock(fd, true)
	polled := os.NewFile(uintptr(fd), file.Name())
	return ipc.NewReader(polled), sync.OnceFunc(func() {
		_ = polled.Close()
		_ = unix.SetNonblock(int(file.Fd()), false)
	})
}

// mayAliasOutput reports whether out may be the same socket as input, as under inetd. Writes to it must keep blocking.
func mayAliasOutput(input os.FileInfo, out io.Writer) bool {
	file, isFile := out.(*os.File)
	if !isFile {
		return true // out may wrap the socket.
	}
	output, err := file.Stat()
	return err != nil || os.SameFile(input, output)
}

// isPeerClosed reports whether the read end of out, a pipe or socket, has been closed.
func isPeerClosed(out io.Writer) bool {
	file, isFile := out.(*os.File)
	if !isFile {
		return false
	}
	pollFDs := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(pollFDs, 0)
	return err == nil && pollFDs[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
