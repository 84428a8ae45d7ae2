package config

import (
	"time"

	"github.com/codemode/codemode/limits"
)

// runTimeoutMargin is the time that a script has for other work, beside a call that uses its whole execution timeout.
const runTimeoutMargin = 10 * time.Second

// GetMinRunTimeout returns the lowest limits.timeout under which the execution timeout of e takes effect.
// It returns 0 if runTimeout is not lower than that execution timeout.
func (e *Entry) GetMinRunTimeout(runTimeout time.Duration) time.Duration {
	execution := convertMilliseconds(e.Timeout.Execution)
	if e.Disabled || execution <= runTimeout {
		return 0
	}
	return execution + runTimeoutMargin
}

// resolveRunTimeout returns limits.timeout. If the file does not set it, the servers' execution timeouts raise the default.
func (f *File) resolveRunTimeout() (timeout time.Duration) {
	if configured := f.settings.Limits.Timeout; configured > 0 {
		return configured
	}
	for _, e := range f.Entries {
		timeout = max(timeout, e.GetMinRunTimeout(limits.Default().Timeout))
	}
	return timeout
}
