package worker

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/codemode/codemode/internal/ipc"
	"github.com/codemode/codemode/internal/worker/sandbox"
	"github.com/codemode/codemode/limits"
)

// startTimeout bounds the wait for a new worker's kindReady frame.
const startTimeout = 30 * time.Second

// A process is a worker, as the host sees it.
type process struct {
	cmd          *exec.Cmd
	outbox       *ipc.Outbox
	output       *os.File
	in           *bufio.Reader
	stderrBuffer stderrBuffer
	exited       chan struct{} // closed when the worker's standard error reaches EOF
	release      func()
	idleSince    time.Time
	largeHeap    bool
	isUsed       bool // it has been acquired, and so belongs to caller
	caller       string
}

// canServe reports whether the worker holds no data of a caller other than caller.
func (p *process) canServe(caller string) bool { return !p.isUsed || p.caller == caller }

func (p *process) assignCaller(caller string) {
	p.isUsed = true
	p.caller = caller
}

// startProcess starts a worker and waits until it is ready. sandboxErr is set if the worker is not fully sandboxed.
func startProcess(l *limits.Limits) (p *process, sandboxErr, err error) {
	program := "/proc/self/exe" // still this program after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		program, err = os.Executable()
		if err != nil {
			return nil, nil, err
		}
	}
	childIn, input, inErr := os.Pipe()
	output, childOut, outErr := os.Pipe()
	p = &process{output: output, in: bufio.NewReaderSize(ipc.NewReader(output), 16<<10), exited: make(chan struct{})}
	p.cmd = &exec.Cmd{
		Path: program, Args: []string{os.Args[0], workerArgument}, Env: []string{},
		Stdin: childIn, Stdout: childOut, SysProcAttr: newDetachedProcAttr(),
	}
	stderr, stderrErr := p.cmd.StderrPipe()
	err = errors.Join(inErr, outErr, stderrErr)
	if err == nil {
		err = startCommand(p.cmd)
	}
	_ = childIn.Close()
	_ = childOut.Close()
	if err != nil {
		_ = input.Close()
		_ = output.Close()
		return nil, nil, err
	}
	go func() {
		_, _ = io.Copy(&p.stderrBuffer, stderr)
		close(p.exited)
	}()
	p.outbox = ipc.NewOutbox(input)
	p.release, sandboxErr = sandbox.RestrictProcess(p.cmd.Process, l.Memory+ballastSize)
	settings, _ := jsonv1.Marshal(l) // numbers only
	p.sendFrame(kindLimits, 0, settings)

	defer time.AfterFunc(startTimeout, p.kill).Stop()
	ready, err := readFrame(p.in, limits.KiB)
	if err != nil || ready.kind != kindReady {
		p.terminate()
		return nil, nil, fmt.Errorf("the process exited or wrote to standard output before codemode.Init ran (%v) %s", p.cmd.ProcessState, p.stderrBuffer.getFirstLine())
	}
	if len(ready.data) > 0 {
		sandboxErr = errors.New(string(ready.data))
	}
	return p, sandboxErr, nil
}

func (p *process) queueFrame(k kind, id int, last []byte, parts ...[]byte) {
	var header [64]byte
	p.outbox.Add(appendFrame(header[:0], k, id, len(last), parts...), last)
}

func (p *process) sendFrame(k kind, id int, last []byte, parts ...[]byte) {
	p.queueFrame(k, id, last, parts...)
	p.outbox.Flush()
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// terminate kills the worker and waits for it to exit.
func (p *process) terminate() {
	p.kill()
	p.outbox.Close()
	<-p.exited
	_ = p.cmd.Wait()
	_ = p.output.Close()
	p.release()
}

// exitError returns the error for a worker that exited unexpectedly. Call it after terminate.
func (p *process) exitError(l *limits.Limits) error {
	status := p.cmd.ProcessState.ExitCode()
	stderr := string(p.stderrBuffer)
	switch {
	case status == exitCPU:
		return l.CPUError()
	case strings.Contains(stderr, "stack overflow") || strings.Contains(stderr, "stack exceeds"):
		return &limits.Error{Key: "memory", What: "The script or its data nests too deeply for", Value: l.Memory}
	case status == exitMemory || strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate") ||
		strings.Contains(stderr, "pthread_create failed"):
		return l.MemoryError()
	}
	return fmt.Errorf("the script's process ended (%v) %s", p.cmd.ProcessState, p.stderrBuffer.getFirstLine())
}

// A stderrBuffer keeps the first KiB of a worker's standard error, where the Go runtime reports fatal errors.
type stderrBuffer []byte

func (w *stderrBuffer) Write(data []byte) (int, error) {
	*w = append(*w, data[:min(len(data), 1024-len(*w))]...)
	return len(data), nil
}

func (w stderrBuffer) getFirstLine() []byte {
	line, _, _ := bytes.Cut(w, []byte("\n"))
	return line
}
