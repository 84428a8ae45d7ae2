//go:build !linux

package sandbox

import "github.com/codemode/codemode/limits"

// Apply does nothing: self-sandboxing is implemented only on Linux.
func Apply(limits.Size) error { return nil }
