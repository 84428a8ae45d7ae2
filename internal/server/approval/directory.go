package approval

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// maxDirectoryLength leaves room for a file name within the 104 bytes that macOS allows for a socket's path.
const maxDirectoryLength = 80

// GetDirectory returns the directory of the user's sockets, or "" if the user has no home directory.
// It depends on no other variable, because a client may start codemode with few of those that a terminal has.
func GetDirectory() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	directory := filepath.Join(home, ".local", "state", "codemode", "sockets")
	if len(directory) <= maxDirectoryLength || runtime.GOOS == "windows" {
		return directory
	}
	sum := sha256.Sum256([]byte(home))
	return fmt.Sprintf("/tmp/codemode-%d-%x", os.Getuid(), sum[:6])
}
