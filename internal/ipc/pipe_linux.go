package ipc

import (
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A regular system call wakes the runtime's sysmon thread, which costs more than forwarding a small message.
// This file uses raw system calls. Only Stdio.Write can block for long, and its process has no other work meanwhile.

func rawSyscall(call, fd uintptr, data []byte) (int, syscall.Errno) {
	for {
		n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
		if errno == 0 {
			return int(n), 0
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func convertReadResult(n int, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	} else if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// A nonblockingFile is a file in non-blocking mode and the state of one read or write on it.
type nonblockingFile struct {
	conn    syscall.RawConn
	attempt func(fd uintptr) bool
	data    []byte
	n       int
	errno   syscall.Errno
}

func newNonblockingFile(file *os.File, call uintptr) *nonblockingFile {
	p := &nonblockingFile{}
	p.conn, _ = file.SyscallConn() // it fails only for a nil file
	p.attempt = func(fd uintptr) bool {
		p.n, p.errno = rawSyscall(call, fd, p.data)
		if call == unix.SYS_READ && p.errno == unix.EAGAIN && spinForInput(fd) {
			p.n, p.errno = rawSyscall(call, fd, p.data)
		}
		return call == unix.SYS_WRITE || p.errno != unix.EAGAIN
	}
	return p
}

// NewReader reads a file from os.Pipe, or another that does not block, for one goroutine at a time.
func NewReader(file *os.File) io.Reader {
	addToEpollSet(file)
	return newNonblockingFile(file, unix.SYS_READ)
}

func (p *nonblockingFile) Read(data []byte) (int, error) {
	p.data = data
	err := p.conn.Read(p.attempt)
	p.data = nil
	if err != nil {
		return 0, err
	}
	return convertReadResult(p.n, p.errno)
}

// newNonblockingWriter returns a function that writes as much as fits in the pipe. It is not safe for concurrent use.
func newNonblockingWriter(file *os.File) func([]byte) int {
	p := newNonblockingFile(file, unix.SYS_WRITE)
	return func(data []byte) int {
		p.data = data
		p.n = 0
		_ = p.conn.Write(p.attempt) // an error recurs when the remainder is written
		p.data = nil
		return p.n
	}
}

// NewWriteFunc returns out's Write, for one caller at a time. It is quicker for a short message to a pipe or
// socket that has room, even one that blocks.
func NewWriteFunc(out io.Writer) func([]byte) (int, error) {
	const atomicSize = 4096 // PIPE_BUF: the minimum free space when poll reports POLLOUT
	file, _ := out.(*os.File)
	if info, err := file.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return out.Write
	}
	return func(data []byte) (int, error) {
		var n int
		if len(data) <= atomicSize {
			withDescriptor(file, func(fd uintptr) {
				if isReady(fd, unix.POLLOUT, 0) {
					n, _ = rawSyscall(unix.SYS_WRITE, fd, data) // an error recurs when the remainder is written
				}
			})
		}
		if n == len(data) {
			return n, nil
		}
		rest, err := file.Write(data[n:])
		return n + rest, err
	}
}

func isReady(fd uintptr, event int16, wait time.Duration) bool {
	file := unix.PollFd{Fd: int32(fd), Events: event}
	timeout := unix.NsecToTimespec(int64(wait))
	ready, _, _ := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&file)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return ready == 1
}

// EnlargePipe raises the pipe's capacity to largeCapacity. Use it only for pipes that carry large messages:
// once a user's pipes total 64 MiB, Linux gives new pipes the minimum capacity.
func EnlargePipe(file *os.File) {
	withDescriptor(file, func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, largeCapacity) })
}

// IsPipeEmpty reports whether all that was written to the pipe is known to have been read.
func IsPipeEmpty(file *os.File) (empty, known bool) {
	withDescriptor(file, func(fd uintptr) {
		unread, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		empty = unread == 0
		known = err == nil
	})
	return empty, known
}

func withDescriptor(file *os.File, use func(fd uintptr)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(use)
	}
}

// rawPollTimeout is how long Stdio.Read polls with a raw system call before it falls back to os.Stdin.Read.
const rawPollTimeout = 2 * time.Millisecond

// Stdio is the standard input and output of a process with one active goroutine, such as a worker.
// No other goroutine runs during a write or a raw poll.
type Stdio struct{}

func (Stdio) Read(data []byte) (int, error) {
	if !processSpinner.spinUntil(func() bool { return isReady(0, unix.POLLIN, 0) }) && !isReady(0, unix.POLLIN, rawPollTimeout) {
		return os.Stdin.Read(data)
	}
	return convertReadResult(rawSyscall(unix.SYS_READ, 0, data))
}

func (Stdio) Write(data []byte) (written int, _ error) {
	for written < len(data) {
		n, errno := rawSyscall(unix.SYS_WRITE, 1, data[written:])
		written += n
		if errno != 0 {
			return written, errno
		}
	}
	return written, nil
}
