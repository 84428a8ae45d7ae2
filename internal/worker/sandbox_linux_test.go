package worker

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/codemode/codemode/internal/worker/sandbox"
	"github.com/codemode/codemode/limits"
)

func TestMain(m *testing.M) {
	Init()
	if len(os.Args) == 3 && os.Args[1] == "probe-sandbox" {
		probeSandbox(os.Args[2])
	}
	os.Exit(m.Run())
}

// probeSandbox attempts file, socket, exec and signal operations before and after sandbox.Apply, and prints the results.
func probeSandbox(directory string) {
	runProbes := func() {
		_, read := os.ReadFile(filepath.Join(directory, "secret"))
		listener, listen := net.Listen("unix", filepath.Join(directory, "socket"))
		if listen == nil {
			listener.Close()
		}
		for _, err := range []error{
			read, os.WriteFile(filepath.Join(directory, "new"), nil, 0o600), listen,
			(&exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}).Run(),
			syscall.Kill(os.Getppid(), 0),
		} {
			fmt.Print(map[bool]string{true: "refused ", false: fmt.Sprint(err, " ")}[errors.Is(err, syscall.EPERM)])
		}
	}
	runProbes()
	fmt.Print(sandbox.Apply(64*limits.MiB), " ")
	runProbes()
	fmt.Print(errors.Is(syscall.Exec("/bin/sh", []string{"sh", "-c", "echo escaped"}, nil), syscall.EPERM))
	os.Exit(0)
}

func TestSandboxDeniesFilesSocketsAndExec(t *testing.T) {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "secret"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(os.Args[0], "probe-sandbox", directory).Output()
	if expected := strings.Repeat("<nil> ", 6) + strings.Repeat("refused ", 5) + "true"; err != nil || string(output) != expected {
		t.Errorf("got %q, %v\nexpected %q", output, err, expected)
	}
}

func TestWorkerIsSandboxedAndInheritsNothing(t *testing.T) {
	t.Setenv("A_TOKEN", "secret")
	pool, err := NewPool(limits.Default(), slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	link, err := pool.AcquireLink(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.releaseWorker(link.process)
	directory := fmt.Sprint("/proc/", link.process.cmd.Process.Pid)
	if environment, err := os.ReadFile(directory + "/environ"); err != nil || len(environment) > 0 {
		t.Errorf("environment %q, %v", environment, err)
	}
	threads, _ := filepath.Glob(directory + "/task/*/status")
	for _, thread := range threads {
		if status, _ := os.ReadFile(thread); !strings.Contains(string(status), "Seccomp:\t2") || !strings.Contains(string(status), "NoNewPrivs:\t1") {
			t.Errorf("%s is not filtered", thread)
		}
	}
	descriptors, _ := filepath.Glob(directory + "/fd/*")
	for _, descriptor := range descriptors {
		// The Go runtime keeps its cgroup's CPU limit open.
		if target, _ := os.Readlink(descriptor); !strings.HasPrefix(target, "pipe:") && !strings.HasPrefix(target, "anon_inode:") && !strings.Contains(target, "/cgroup/") {
			t.Errorf("unexpected open file descriptor: %s", target)
		}
	}
	if len(threads) < 2 || len(descriptors) < 3 {
		t.Errorf("saw %d threads and %d descriptors", len(threads), len(descriptors))
	}
}
