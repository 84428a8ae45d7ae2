//go:build !unix

package mcpserver

import "io"

func makePollable(in io.Reader, _ io.Writer) (io.Reader, func()) { return in, func() {} }

// isPeerClosed cannot detect a closed pipe on this platform, so the first failed write ends the session.
func isPeerClosed(io.Writer) bool { return false }
