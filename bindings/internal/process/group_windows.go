package process

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. Windows ends its processes when its last handle closes, as it does when the host ends.
type group struct {
	job   windows.Handle
	close sync.Once
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a job object: %w", err)
	}
	g := &group{job: job}
	cmd.SysProcAttr = &syscall.SysProcAttr{HideWindow: true, CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	err = cmd.Start()
	if err == nil {
		err = g.adopt(cmd.Process.Pid)
		if err == nil {
			return g, nil
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	g.kill()
	return nil, err
}

func (g *group) adopt(pid int) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if err != nil {
		return fmt.Errorf("setting up a job object: %w", err)
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return fmt.Errorf("opening the process: %w", err)
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	return windows.AssignProcessToJobObject(g.job, handle)
}

func (g *group) kill() { g.close.Do(func() { _ = windows.CloseHandle(g.job) }) }

// terminate kills, as Windows has no way to ask a program without a window to end.
func (g *group) terminate() { g.kill() }

func (g *group) release() { g.kill() }
