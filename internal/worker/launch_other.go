//go:build !linux

package worker

import "os/exec"

func startCommand(cmd *exec.Cmd) error { return cmd.Start() }
