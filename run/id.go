package run

import (
	"crypto/rand"
	"strings"
)

// NewID returns a random run id.
func NewID() string { return "run_" + generateSuffix() }

// NewSessionID returns a random session id, for a process or request that has none.
func NewSessionID() string { return "ses_" + generateSuffix() }

func generateSuffix() string { return strings.ToLower(rand.Text()[:16]) }
