//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/codemode/codemode/limits"
)

func TestSignalInterruptsScriptRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		writer, _ := os.OpenFile(path, os.O_WRONLY, 0) // returns once the read has begun
		cancel()
		<-t.Context().Done()
		writer.Close()
	}()
	if _, err := readScript(ctx, path, limits.Default()); !errors.Is(err, errFailed) {
		t.Errorf("got %v, expected errFailed", err)
	}
}
