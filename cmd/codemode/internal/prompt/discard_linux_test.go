package prompt

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/codemode/codemode/run"
)

// A scriptedKeyboard writes its next keys whenever a prompt is printed.
type scriptedKeyboard struct {
	keyboard *os.File
	keys     []string
}

func (p *scriptedKeyboard) Write(output []byte) (int, error) {
	_, err := p.keyboard.WriteString(p.keys[0])
	p.keys = p.keys[1:]
	return len(output), err
}

func TestTypeaheadIsDiscarded(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer keyboard.Close()
	_ = unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	number, _ := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	p := newPrompter(terminal, &scriptedKeyboard{keyboard, []string{"y\ny\n", "r\ny", "\n", "a\n"}})
	for i, expected := range []run.Decision{run.Once, run.Reject, run.Reject, run.Always} {
		if actual, err := p.ask(t.Context(), run.Question{}); err != nil || actual.Decision != expected {
			t.Errorf("question %d: got %v, %v; expected %v", i, actual.Decision, err, expected)
		}
	}
}
