//go:build unix

package mcpserver

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSocketSharedWithOutputStaysBlocking(t *testing.T) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	in := os.NewFile(uintptr(fds[0]), "in")
	other := os.NewFile(uintptr(fds[1]), "other")
	defer in.Close()
	defer other.Close()
	for out, expectBlocking := range map[*os.File]bool{in: true, os.Stdout: false} {
		_, restore := makePollable(in, out)
		if flags, _ := unix.FcntlInt(uintptr(fds[0]), unix.F_GETFL, 0); (flags&unix.O_NONBLOCK == 0) != expectBlocking {
			t.Errorf("with the output %s, the flags are %#x", out.Name(), flags)
		}
		restore()
	}
}
