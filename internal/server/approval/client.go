package approval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/run"
)

// requestTimeout bounds the wait for a process that is stopped or overloaded.
const requestTimeout = 10 * time.Second

// ErrNotPending is the error for a prompt that was answered elsewhere, timed out, or whose run has ended.
var ErrNotPending = errors.New("the calls no longer wait for approval")

// ListPrompts returns the pending prompts of all processes that listen in directory. If some process
// cannot be read, it returns the prompts of the others with the error.
func ListPrompts(ctx context.Context, directory string) ([]Prompt, error) {
	entries, err := os.ReadDir(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err := errors.Join(err, checkDirectory(directory)); err != nil {
		return nil, err
	}
	var all []Prompt
	var errs []error
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), socketSuffix) {
			prompts, err := fetchPrompts(ctx, filepath.Join(directory, entry.Name()))
			all = append(all, prompts...)
			errs = append(errs, err)
		}
	}
	return all, errors.Join(errs...)
}

func fetchPrompts(ctx context.Context, socketPath string) ([]Prompt, error) {
	response, err := sendRequest(ctx, socketPath, http.MethodGet, "/prompts", "")
	if errors.Is(err, syscall.ECONNREFUSED) { // its process was killed
		_ = os.Remove(socketPath)
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", socketPath, err)
	}
	defer response.Body.Close()
	var prompts []Prompt
	if err := json.UnmarshalRead(response.Body, &prompts, getJSONOptions()); err != nil {
		return nil, fmt.Errorf("%s: %w", socketPath, err)
	}
	for i := range prompts {
		prompts[i].socketPath = socketPath
	}
	return prompts, nil
}

// SendDecision answers a prompt from ListPrompts.
func (p *Prompt) SendDecision(ctx context.Context, decision run.Decision) error {
	response, err := sendRequest(ctx, p.socketPath, http.MethodPost, "/prompts/"+strconv.Itoa(p.ID), string(decision))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return ErrNotPending
	}
	return nil
}

func sendRequest(ctx context.Context, socketPath, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://codemode"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socketPath)
	}
	client := http.Client{Timeout: requestTimeout, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	return client.Do(request)
}
