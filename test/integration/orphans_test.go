//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestBusyWorkerExitsWhenHostIsKilled(t *testing.T) {
	host := exec.Command(binary, "run", "--config", writeJSON(t, map[string]any{"mcpServers": map[string]any{}, "limits": map[string]any{"cpu": 600_000}}), "-")
	host.Env = newIsolatedEnv(t)
	host.Stdin = strings.NewReader("[].indexOf.call({length: 2 ** 50}, 1)")
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = host.Process.Kill() }()
	// stat gives a process's state and its user time in ticks, or nothing for one that is gone.
	stat := func(pid string) (state string, ticks int) {
		data, _ := os.ReadFile("/proc/" + pid + "/stat")
		if fields := strings.Fields(string(data)); len(fields) > 13 {
			state = fields[2]
			_, _ = fmt.Sscan(fields[13], &ticks)
		}
		return state, ticks
	}
	waitUntil := func(what string, condition func() bool) {
		for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("still waiting until " + what)
			}
		}
	}
	var worker string
	waitUntil("a worker is busy", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", host.Process.Pid))
		for _, list := range lists {
			pids, _ := os.ReadFile(list)
			for pid := range strings.FieldsSeq(string(pids)) {
				if _, ticks := stat(pid); ticks > 20 {
					worker = pid
				}
			}
		}
		return worker != ""
	})
	_ = host.Process.Kill()
	_ = host.Wait()
	waitUntil("the worker has ended", func() bool {
		state, _ := stat(worker)
		return state == "" || state == "Z"
	})
}
