package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/internal/truncate"
)

const (
	helperTimeout         = 10 * time.Second
	maxHelperErrorMessage = 300
)

// A Helper is a shell command that prints request headers as a JSON object of strings.
type Helper struct {
	Command   string
	Directory string
	Server    string // its name in the configuration
	URL       string
}

// NewHelperCredentials returns the credentials that helper prints. Each is passed to onSecret before its first use.
func NewHelperCredentials(helper Helper, onSecret func(...string)) *Credentials {
	return newCredentials(func(ctx context.Context) (http.Header, time.Time, error) {
		header, err := helper.runCommand(ctx)
		if err != nil {
			return nil, time.Time{}, fmt.Errorf("its headersHelper failed: %w", err)
		}
		return header, time.Time{}, nil
	}, onSecret)
}

func (h Helper) runCommand(ctx context.Context) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", h.Command)
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(ctx, "cmd", "/C", h.Command)
	}
	command.Dir = h.Directory
	command.WaitDelay = time.Second
	// Helpers that were written for Claude Code read its variables.
	command.Env = append(os.Environ(), "CODEMODE_SERVER_NAME="+h.Server, "CODEMODE_SERVER_URL="+h.URL,
		"CLAUDE_CODE_MCP_SERVER_NAME="+h.Server, "CLAUDE_CODE_MCP_SERVER_URL="+h.URL)
	output, err := command.Output()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("it did not end within %v", helperTimeout)
	}
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%w: %s", err, truncate.Prefix(strings.TrimSpace(string(exitErr.Stderr)), maxHelperErrorMessage))
	}
	if err != nil {
		return nil, err
	}
	// The output is a credential, so no error quotes it.
	var values map[string]string
	err = json.Unmarshal(bytes.TrimPrefix(output, []byte("\uFEFF")), &values)
	if err != nil || len(values) == 0 {
		return nil, errors.New(`it must print a JSON object of strings, such as {"Authorization": "Bearer ..."}`)
	}
	header := http.Header{}
	for name, value := range values {
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("it printed a header with an invalid name or a control character")
		}
		header.Set(name, value)
	}
	return header, nil
}
