//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type object = map[string]any

// A client speaks MCP 2025-11-25 to one child process. Calls may overlap.
type client struct {
	cmd          *exec.Cmd
	stdin        io.WriteCloser
	timeout      time.Duration
	closed       chan struct{}
	decodeIDOnly atomic.Bool // read only the id of each of the fixture's replies

	mu              sync.Mutex
	lastID          int
	pendingRequests map[int]chan reply
}

type reply struct {
	ID     int
	Method string
	Result json.RawMessage
	Error  *struct{ Message string }
}

type toolResult struct {
	Content []struct{ Type, Text string }
	IsError bool
}

// getFirstText returns the first content block: the script's value or error.
func (r toolResult) getFirstText() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

// listBlocks returns the text of each content block, with a media block as its type in brackets.
func (r toolResult) listBlocks() []string {
	var parts []string
	for _, block := range r.Content {
		if block.Type != "text" {
			block.Text = "[" + block.Type + "]"
		}
		parts = append(parts, block.Text)
	}
	return parts
}

func (r toolResult) getFullText() string { return strings.Join(r.listBlocks(), "\n") }

func startClient(command, env []string) (*client, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getenv("YARDSTICK_STDERR") != "" {
		cmd.Stderr = os.Stderr
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	c := &client{cmd: cmd, stdin: stdin, timeout: 30 * time.Second, closed: make(chan struct{}), pendingRequests: map[int]chan reply{}}
	go c.readResponses(stdout)
	_, err := c.sendRequest("initialize", object{
		"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "yardstick", "version": "1"},
	})
	if err == nil {
		err = c.sendMessage(object{"method": "notifications/initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *client) readResponses(stdout io.Reader) {
	defer close(c.closed)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 1<<20), 1<<28)
	for lines.Scan() {
		var r reply
		if c.decodeIDOnly.Load() {
			id, _, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte(`{"jsonrpc":"2.0","id":`)), []byte(","))
			r.ID, _ = strconv.Atoi(string(id))
		} else if json.Unmarshal(lines.Bytes(), &r) != nil || r.Method != "" {
			continue
		}
		c.mu.Lock()
		waiter := c.pendingRequests[r.ID]
		delete(c.pendingRequests, r.ID)
		c.mu.Unlock()
		if waiter != nil {
			waiter <- r
		}
	}
}

func (c *client) sendMessage(message object) error {
	message["jsonrpc"] = "2.0"
	_, err := c.stdin.Write(append(mustMarshalJSON(message), '\n'))
	return err
}

func (c *client) sendRequest(method string, params object) (json.RawMessage, error) {
	waiter := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pendingRequests[id] = waiter
	c.mu.Unlock()
	if err := c.sendMessage(object{"id": id, "method": method, "params": params}); err != nil {
		return nil, err
	}
	select {
	case r := <-waiter:
		if r.Error != nil {
			return nil, errors.New(r.Error.Message)
		}
		return r.Result, nil
	case <-c.closed:
		return nil, errors.New("the server exited")
	case <-time.After(c.timeout):
		return nil, fmt.Errorf("no response within %v", c.timeout)
	}
}

func (c *client) callTool(tool string, arguments object) (toolResult, error) {
	var result toolResult
	raw, err := c.sendRequest("tools/call", object{
		"name": tool, "arguments": arguments, "_meta": object{"ai.opencode/sessionID": "ses_yardstick"},
	})
	if err == nil {
		err = json.Unmarshal(raw, &result)
	}
	return result, err
}

// close ends the child by closing its input, then kills what is left of its process group.
func (c *client) close() {
	_ = c.stdin.Close()
	select {
	case <-c.closed:
	case <-time.After(3 * time.Second):
	}
	_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
	_ = c.cmd.Wait()
}

func mustMarshalJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
