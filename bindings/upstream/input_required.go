package upstream

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxInputRounds = 32                     // input_required results allowed for one call
	busyRetryDelay = 100 * time.Millisecond // delay before resending when the result requests no input
)

// isFinalResult reports whether the resultType of result is "complete" or absent.
func isFinalResult(result []byte) bool {
	if len(result) > 16<<10 && !bytes.Contains(result, []byte("input_required")) {
		return true // Avoids parsing a large result.
	}
	switch string(rawjson.Get(result, "resultType")) {
	case "", `"complete"`, "null":
		return true
	}
	return false
}

// newRoundLimitError returns the error for exceeding maxInputRounds. last is the last input_required result.
func newRoundLimitError(last []byte) error {
	for range rawjson.Members(rawjson.Get(last, "inputRequests")) {
		return fmt.Errorf("it asked for more input %d times in one call", maxInputRounds)
	}
	return fmt.Errorf("it is busy: it asked %d times to be called again, and gave no result", maxInputRounds)
}

// gatherInput returns the parameters that answer an input_required result, each ending in a comma.
func (s *server) gatherInput(ctx context.Context, call *callState, result []byte) ([]byte, error) {
	var resume []byte
	if state := rawjson.Get(result, "requestState"); state != nil {
		resume = fmt.Appendf(nil, `"requestState":%s,`, state)
	}
	answers, err := s.answerInputRequests(ctx, call, rawjson.Get(result, "inputRequests"), nil)
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 {
		sleep.For(ctx, busyRetryDelay) // the server is busy, and asks only to be called again
		return resume, nil
	}
	return fmt.Appendf(resume, `"inputResponses":{%s},`, answers), nil
}

// continueCall handles a result that is not final. For input_required it collects the input and resends call.
// The server requests the resend, so it is not a duplicate execution.
func (c *connection) continueCall(call *callState, result []byte) {
	s := c.server
	resultType := rawjson.Get(result, "resultType")
	if string(resultType) == `"task"` {
		c.startTask(call, result)
		return
	}
	if string(resultType) != `"input_required"` {
		s.failCall(call, fmt.Errorf("it returned the unsupported resultType %s", resultType))
		return
	}
	call.inputRounds++
	if call.inputRounds > maxInputRounds {
		s.failCall(call, newRoundLimitError(result))
		return
	}
	s.runInBackground(call, func(ctx context.Context) {
		resume, err := s.gatherInput(ctx, call, result)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		call.resumeParams = resume
		if err != nil {
			s.failCall(call, err)
		} else if !call.completed {
			c.sendCall(call)
		}
	})
}
