//go:build !amd64 && !arm64

package sandbox

import "errors"

func filterSystemCalls() error {
	return errors.New("there is no seccomp filter for this architecture")
}
