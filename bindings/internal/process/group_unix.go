//go:build unix

package process

import (
	"os/exec"
	"syscall"
	"time"
)

// A group is a process group, named by its leader.
type group struct{ id int }

// startGroup must be called from a goroutine that lasts as long as the program.
func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := exec.LookPath(shell); err != nil {
		setParentDeathSignal(cmd.SysProcAttr)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	hostWatcher.add(cmd.Process.Pid)
	return &group{cmd.Process.Pid}, nil
}

func (g *group) terminate() {
	_ = syscall.Kill(-g.id, syscall.SIGTERM)
	_ = syscall.Kill(-g.id, syscall.SIGCONT) // a stopped process handles no signal
}

func (g *group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

// release waits up to stdinCloseTimeout for the members that outlive the leader, and then kills them.
func (g *group) release() {
	defer hostWatcher.remove(g.id)
	for deadline := time.Now().Add(stdinCloseTimeout); syscall.Kill(-g.id, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.kill()
			return
		}
	}
}
