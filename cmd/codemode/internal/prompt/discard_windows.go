package prompt

import (
	"os"

	"golang.org/x/sys/windows"
)

func discardInput(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
