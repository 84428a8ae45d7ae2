// Package process runs a server so that neither it nor its descendants outlive the host.
//
// process.go starts and stops a program. group_unix.go and group_windows.go group it with its descendants,
// watcher_unix.go kills the groups if the host is killed, and tail.go buffers the end of standard error.
package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNotFound means that there is no program of the given name.
var ErrNotFound = errors.New("command not found")

const (
	stdinCloseTimeout = 300 * time.Millisecond // from closing stdin to SIGTERM
	terminateTimeout  = time.Second            // from SIGTERM to SIGKILL
	drainTimeout      = 250 * time.Millisecond // for reading stderr after exit, when a descendant still holds the pipe
)

// A Command is a program to run.
type Command struct {
	Name string
	Args []string
	Env  map[string]string // added to the host's environment
	Dir  string
}

// A Process is a running program with its descendants.
type Process struct {
	Stdin  *os.File
	Stdout *os.File

	group     *group
	stderr    tailBuffer
	state     *os.ProcessState // set before exited is closed
	exited    chan struct{}
	cleanedUp chan struct{}
}

// Start runs the command. The caller must call Stop.
func Start(command Command) (*Process, error) {
	if info, err := os.Stat(command.Dir); command.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("its working directory %q does not exist", command.Dir)
	}
	var readers, writers [3]*os.File
	for i := range readers {
		var err error
		readers[i], writers[i], err = os.Pipe()
		if err != nil {
			closeAll(append(readers[:i], writers[:i]...)...)
			return nil, err
		}
	}
	cmd := exec.Command(command.resolvePath(), command.Args...)
	cmd.Dir = command.Dir
	cmd.Env = command.buildEnvironment(cmd.Environ())
	cmd.Stdin = readers[0]
	cmd.Stdout = writers[1]
	cmd.Stderr = writers[2]

	p := &Process{Stdin: writers[0], Stdout: readers[1], exited: make(chan struct{}), cleanedUp: make(chan struct{})}
	started := make(chan error)
	go p.startAndWait(cmd, readers[2], started)
	err := <-started
	closeAll(readers[0], writers[1], writers[2])
	if err != nil {
		closeAll(writers[0], readers[1], readers[2])
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			err = command.newNotFoundError(cmd)
		}
		return nil, err
	}
	return p, nil
}

// newNotFoundError identifies the missing file. The OS returns the same error for a missing program, interpreter or
// loader.
func (c Command) newNotFoundError(cmd *exec.Cmd) error {
	name := c.Name
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if file, err := os.Open(path); err == nil {
		line, _ := bufio.NewReader(file).ReadSlice('\n')
		file.Close()
		interpreter, isScript := strings.CutPrefix(string(line), "#!")
		if cmd.Err == nil && isScript {
			return fmt.Errorf("%s names an interpreter that does not exist: %q", name, strings.Trim(interpreter, " \n"))
		}
		if cmd.Err == nil {
			return fmt.Errorf("%s needs a loader that does not exist, so it may be built for another system", name)
		}
	}
	if len(strings.Fields(name)) > 1 {
		return fmt.Errorf(`%w: %s. If that is a program with its arguments, split it into "command" and "args"`, ErrNotFound, name)
	}
	return fmt.Errorf("%w: %s", ErrNotFound, name)
}

// resolvePath looks up a bare command name in the PATH of c.Env, as a shell would.
func (c Command) resolvePath() string {
	if filepath.Base(c.Name) == c.Name {
		for _, dir := range filepath.SplitList(c.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, c.Name)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return c.Name
}

func (c Command) buildEnvironment(inherited []string) []string {
	env := slices.DeleteFunc(inherited, func(entry string) bool { return strings.HasPrefix(entry, "CODEMODE_") })
	for name, value := range c.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// startAndWait starts cmd and sends the result to started. It then waits for the exit, and kills the remaining
// descendants.
func (p *Process) startAndWait(cmd *exec.Cmd, stderr *os.File, started chan<- error) {
	var err error
	p.group, err = startGroup(cmd)
	started <- err
	if err != nil {
		return
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.CopyBuffer(&p.stderr, struct{ io.Reader }{stderr}, make([]byte, 4096))
	}()
	_ = cmd.Wait() // ProcessState has the exit status.
	p.state = cmd.ProcessState
	p.group.terminate()
	waitWithTimeout(drainTimeout, drained)
	close(p.exited)
	p.group.release()
	stderr.Close()
	<-drained
	close(p.cleanedUp)
}

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// WaitExitStatus returns the exit status, such as "exit status 3", or "" if the program does not exit within 2 ×
// drainTimeout.
func (p *Process) WaitExitStatus() string {
	if !waitWithTimeout(2*drainTimeout, p.exited) {
		return ""
	}
	return p.state.String()
}

// Stderr returns the last lines that the program wrote to standard error.
func (p *Process) Stderr() string { return p.stderr.String() }

// Stop closes stdin, then sends SIGTERM, then SIGKILL. It returns when the whole process group has exited.
func (p *Process) Stop() {
	p.Stdin.Close()
	if !waitWithTimeout(stdinCloseTimeout, p.exited) {
		p.group.terminate()
		if !waitWithTimeout(terminateTimeout, p.exited) {
			p.group.kill()
		}
	}
	<-p.cleanedUp
	p.Stdout.Close()
}

// waitWithTimeout reports whether done was closed within limit.
func waitWithTimeout(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
