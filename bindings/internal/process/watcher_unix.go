//go:build unix

package process

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

const shell = "/bin/sh"

// watcherScript reads lines of process group ids. When the host exits, stdin closes, and it kills the groups on the
// last line.
const watcherScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 0.3
for group in $groups; do kill -s KILL -- "-$group"; done`

// watcher is a shell process that outlives the host to kill the servers' process groups. It runs only while groups is
// not empty.
type watcher struct {
	mu     sync.Mutex
	groups []int
	cmd    *exec.Cmd
	input  io.WriteCloser
}

var hostWatcher watcher

func (w *watcher) add(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	delivered := w.sendGroups()
	if !delivered {
		w.stop()
		w.start()
		w.sendGroups()
	}
}

func (w *watcher) remove(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = slices.DeleteFunc(w.groups, func(other int) bool { return other == group })
	w.sendGroups()
	if len(w.groups) == 0 {
		w.stop()
	}
}

// sendGroups writes the group ids to the watcher, and reports whether it is running and the write succeeded.
func (w *watcher) sendGroups() bool {
	if w.cmd == nil {
		return false
	}
	var line []byte
	for _, group := range w.groups {
		line = strconv.AppendInt(append(line, ' '), int64(group), 10)
	}
	_, err := w.input.Write(append(line, '\n'))
	return err == nil
}

func (w *watcher) start() {
	cmd := exec.Command(shell, "-c", watcherScript, "codemode-watcher")
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // A signal to the host's process group must not reach the watcher.
	input, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	if err := cmd.Start(); err != nil {
		return
	}
	w.cmd = cmd
	w.input = input
}

func (w *watcher) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.cmd = nil
	}
}
