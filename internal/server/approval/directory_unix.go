//go:build unix

package approval

import (
	"fmt"
	"os"
	"syscall"
)

// checkDirectory returns an error unless directory is the user's own and closed to everybody else.
func checkDirectory(directory string) error {
	info, err := os.Lstat(directory)
	if err != nil {
		return err
	}
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(status.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s must be a directory that you own, with mode 0700", directory)
	}
	return nil
}
