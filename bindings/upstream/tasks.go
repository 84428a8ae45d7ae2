package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// In protocol 2025-11-25 the client asks for a task, and tasks/result blocks until the task has ended.
// In the modern protocol's extension the server decides, and the client polls tasks/get.
const (
	tasksExtension   = "io.modelcontextprotocol/tasks"
	relatedTaskKey   = "io.modelcontextprotocol/related-task"
	methodTaskResult = "tasks/result"

	defaultPollInterval = 500 * time.Millisecond
	minPollInterval     = 20 * time.Millisecond
	maxTaskFailures     = 3 // consecutive transport failures of one request about a task
)

// A taskState is the task that a server runs for a call. server.mu guards updateCount.
type taskState struct {
	connection  *connection
	id          string
	updateCount int
}

// startTask waits for task on another goroutine, and completes call with its result.
func (c *connection) startTask(call *callState, task []byte) {
	s := c.server
	id := rawjson.Text(rawjson.Get(task, "taskId"))
	if id == "" || c.taskCalls[id] != nil {
		s.failCall(call, errors.New("it started a task without a unique taskId"))
		return
	}
	if c.taskCalls == nil {
		c.taskCalls = map[string]*callState{}
	}
	c.taskCalls[id] = call
	call.task = &taskState{connection: c, id: id}
	s.runInBackground(call, func(ctx context.Context) {
		var result []byte
		var err error
		if c.isModern() {
			result, err = c.pollTask(ctx, call, task)
		} else {
			result, err = c.callTaskMethod(ctx, methodTaskResult, id, nil)
		}
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		delete(c.taskCalls, id)
		if err != nil {
			s.failCall(call, err)
		} else {
			s.completeCall(call, bindings.Result{Raw: result})
		}
	})
}

// pollTask polls a modern server's task until it has ended, and answers its input requests.
func (c *connection) pollTask(ctx context.Context, call *callState, task []byte) ([]byte, error) {
	s := c.server
	answered := map[string]bool{}
	// A new task has no result or input requests, whatever its status, so the first poll does not wait.
	for delay := time.Duration(0); sleep.For(ctx, delay); delay = getPollInterval(task) {
		previous := task
		var err error
		task, err = c.callTaskMethod(ctx, "tasks/get", call.task.id, nil)
		if err != nil {
			return nil, err
		}
		switch rawjson.Text(rawjson.Get(task, "status")) {
		case "completed":
			if result := rawjson.Get(task, "result"); result != nil {
				return result, nil
			}
			return nil, errors.New("its task completed without a result")
		case "failed":
			return nil, s.parseRPCError(rawjson.Get(task, "error"))
		case "cancelled":
			return nil, fmt.Errorf("it cancelled its task: %q", truncate.Prefix(s.getStatusMessage(task), maxQuotedDetail))
		}
		if hasTaskChanged(previous, task) {
			s.reportTaskUpdate(call, task)
		}
		if err := c.sendTaskInput(ctx, call, task, answered); err != nil {
			s.abortCall(call, err) // also cancels the task
		}
	}
	return nil, context.Cause(ctx)
}

func getPollInterval(task []byte) time.Duration {
	milliseconds, err := strconv.ParseUint(string(rawjson.Get(task, "pollIntervalMs")), 10, 31)
	if err != nil {
		return defaultPollInterval
	}
	return max(time.Duration(milliseconds)*time.Millisecond, minPollInterval)
}

func hasTaskChanged(previous, task []byte) bool {
	return !bytes.Equal(rawjson.Get(previous, "lastUpdatedAt"), rawjson.Get(task, "lastUpdatedAt")) ||
		!bytes.Equal(rawjson.Get(previous, "statusMessage"), rawjson.Get(task, "statusMessage"))
}

func (s *server) getStatusMessage(task []byte) string {
	return s.pool.redactor.Text(rawjson.Text(rawjson.Get(task, "statusMessage")))
}

// sendTaskInput answers the input requests of task whose keys are not in answered.
func (c *connection) sendTaskInput(ctx context.Context, call *callState, task []byte, answered map[string]bool) error {
	responses, err := c.server.answerInputRequests(ctx, call, rawjson.Get(task, "inputRequests"), answered)
	if err != nil || len(responses) == 0 {
		return err
	}
	_, err = c.callTaskMethod(ctx, "tasks/update", call.task.id, fmt.Appendf(nil, `"inputResponses":{%s},`, responses))
	return err
}

// reportTaskUpdate treats a change of task as progress of call. It acquires s.mu.
func (s *server) reportTaskUpdate(call *callState, task []byte) {
	s.mu.Lock()
	s.startExecutionTimer(call)
	call.task.updateCount++
	updateCount := call.task.updateCount
	s.mu.Unlock()
	if call.Progress != nil {
		call.Progress(float64(updateCount), 0, s.getStatusMessage(task))
	}
}

// handleTaskStatus handles notifications/tasks/status. It acquires server.mu.
func (c *connection) handleTaskStatus(task []byte) {
	c.server.mu.Lock()
	call := c.taskCalls[rawjson.Text(rawjson.Get(task, "taskId"))]
	c.server.mu.Unlock()
	if call != nil {
		c.server.reportTaskUpdate(call, task)
	}
}

// callTaskMethod sends a request about a task, again if the transport fails: a proxy may end one that blocks for long.
// Unless the error is the tool's own, it does not wrap its cause, since the outcome of the call is unknown.
func (c *connection) callTaskMethod(ctx context.Context, method, taskID string, members []byte) ([]byte, error) {
	for failureCount := 1; ; failureCount++ {
		startTime := time.Now()
		request, params := c.buildTaskRequest(method, taskID, members)
		result, err := c.roundTrip(ctx, request, params)
		isRPCError := errors.As(err, new(*jsonrpc.Error))
		if err == nil || method == methodTaskResult && isRPCError && !hasCode(err, jsonrpc.CodeInvalidParams) {
			return result, err
		}
		if time.Since(startTime) > maxTaskFailures*defaultPollInterval {
			failureCount = 1
		}
		isFinal := isRPCError || failureCount == maxTaskFailures || c.ctx.Err() != nil || errors.Is(err, transport.ErrSessionExpired)
		if isFinal || !sleep.For(ctx, defaultPollInterval) {
			return nil, errors.New("waiting for its task: " + c.server.wrapError(err).reason)
		}
	}
}

func (c *connection) buildTaskRequest(method, taskID string, members []byte) (request transport.Outgoing, params []byte) {
	request = transport.Outgoing{Method: method, Header: c.buildHeader(method, nil)}
	if request.Header != nil && c.isModern() {
		request.Header.Set("Mcp-Name", encodeHeaderValue(taskID))
	}
	return request, c.buildParams(fmt.Appendf(nil, `"taskId":%s,%s`, rawjson.AppendQuoted(nil, taskID), members), nil)
}

// cancelTask asks the server to stop the task of call, and does not wait for the response.
func (c *connection) cancelTask(call *callState) {
	request, params := c.buildTaskRequest("tasks/cancel", call.task.id, nil)
	_, _ = c.queueRequest(request, params) // A broken connection has no task to cancel.
}
