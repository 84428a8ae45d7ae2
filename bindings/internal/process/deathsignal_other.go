//go:build unix && !linux

package process

import "syscall"

// setParentDeathSignal has nothing to do: these systems always have a shell for the watcher.
func setParentDeathSignal(*syscall.SysProcAttr) {}
