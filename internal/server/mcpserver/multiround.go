package mcpserver

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// Clients send at most ten requests per call, and the last one must return the result.
	maxRounds = 9

	// questionBatchDelay lets the questions of concurrent tool calls share one round.
	questionBatchDelay = 25 * time.Millisecond

	// A requestState stays valid for lateAnswerGrace after limits.approval has expired, so that a late answer still
	// receives the run's result, which reports the timeout.
	lateAnswerGrace = time.Minute

	// maxAnsweredRounds bounds the responses that are kept for clients that repeat a request.
	maxAnsweredRounds = 256
)

var (
	errTooManyRounds       = fmt.Errorf("a client answers at most %d rounds of questions in one call", maxRounds)
	errRoundExpired        = errors.New("the client did not answer the run's questions")
	errInvalidRequestState = &jsonrpc.Error{
		Code:    jsonrpc.CodeInvalidParams,
		Message: "requestState is unknown or expired, or came with other arguments or answers; the script was not run again",
	}
)

// roundQuestions are the elicitation, sampling and roots requests of a run that wait for a modern client. In that era a server cannot send a
// request. It responds to the call with its questions and a requestState, and the client repeats the call with the answers.
type roundQuestions struct {
	mu           sync.Mutex
	pending      map[string]*pendingRequest // by input request key
	requestCount int
}

type pendingRequest struct {
	params mcp.InputRequest
	result chan mcp.InputResponse // closed without a value if maxRounds is exceeded
	sent   bool                   // a response counts only after the client has received the request
}

// A round is one response with questions. Its requestState identifies it.
type round struct {
	run       *trackedRun
	arguments executeArguments
	number    int // within its call of execute, from 1

	// roundTable.mu guards these.
	expiryTimer *time.Timer
	answers     *[sha256.Size]byte // the hash of the inputResponses of the first request; nil before that
	response    *executeResult     // the response to that request, once there is one
}

// beginRound responds to w with the pending questions of its run, if there are any that its client can answer.
func (s *Server) beginRound(w *waiter) (result executeResult, hasQuestions bool) {
	if !w.call.client.modern || !w.call.client.supportsAnyRequest() {
		return executeResult{}, false
	}
	inputRequests := w.run.questions.takeInputRequests(w.roundCount + 1)
	if len(inputRequests) == 0 {
		return executeResult{}, false
	}
	s.runs.detach(w, questionsResponse)
	next := &round{run: w.run, arguments: w.call.parsed, number: w.roundCount + 1}
	requestState := s.rounds.add(next, s.Limits.Approval+lateAnswerGrace, func() {
		s.runs.stopRuns(errRoundExpired, func(r *trackedRun) bool { return r == next.run && r.isSuspended && !r.yielded })
	})
	return executeResult{inputRequests: inputRequests, requestState: requestState}, true
}

// continueRounds handles a call that carries a requestState and answers. A repeated call gets the same response.
func (s *Server) continueRounds(ctx context.Context, call *executeRequest) (executeResult, error) {
	errorMessage := call.parse()
	answered, response := s.rounds.claim(call)
	if errorMessage != "" || answered == nil {
		return executeResult{}, errInvalidRequestState
	}
	if response != nil {
		return *response, nil
	}
	w := newWaiter(ctx, call)
	w.roundCount = answered.number
	s.runs.attach(w, answered.run)
	answered.run.questions.deliverResponses(call.inputResponses)
	result := s.waitForResponse(w)
	if !w.canRespond() {
		return result, nil
	}
	return s.rounds.setResponse(answered, result), nil
}

// awaitResponse queues params for the next round, calls onQueued, and waits for the result.
func (q *roundQuestions) awaitResponse(ctx context.Context, params mcp.InputRequest, onQueued func()) (mcp.InputResponse, error) {
	request := &pendingRequest{params: params, result: make(chan mcp.InputResponse, 1)}
	q.mu.Lock()
	q.requestCount++
	key := "q" + strconv.Itoa(q.requestCount)
	if q.pending == nil {
		q.pending = map[string]*pendingRequest{}
	}
	q.pending[key] = request
	q.mu.Unlock()
	onQueued()
	select {
	case result := <-request.result:
		if result == nil {
			return nil, errTooManyRounds
		}
		return result, nil
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.pending, key)
		return nil, ctx.Err()
	}
}

// takeInputRequests returns the pending requests. After maxRounds it fails them with errTooManyRounds and returns nil.
func (q *roundQuestions) takeInputRequests(roundNumber int) mcp.InputRequestMap {
	q.mu.Lock()
	defer q.mu.Unlock()
	if roundNumber > maxRounds || len(q.pending) == 0 {
		for _, request := range q.pending {
			close(request.result)
		}
		clear(q.pending)
		return nil
	}
	inputRequests := mcp.InputRequestMap{}
	for key, request := range q.pending {
		inputRequests[key] = request.params
		if elicitation, ok := request.params.(*mcp.ElicitParams); ok && roundNumber == maxRounds {
			last := *elicitation
			last.Message += "\n\nThis is the last question that this script can send to your client."
			inputRequests[key] = &last
		}
		request.sent = true
	}
	return inputRequests
}

// deliverResponses resolves the requests that have a response. The others are sent again in the next round.
func (q *roundQuestions) deliverResponses(responses mcp.InputResponseMap) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key, request := range q.pending {
		if result := responses[key]; result != nil && request.sent {
			request.result <- result
			delete(q.pending, key)
		}
	}
}

// A roundTable holds the rounds whose requestState is valid. The zero value is empty.
type roundTable struct {
	mu             sync.Mutex
	byRequestState map[string]*round
	answeredStates []string // oldest first
}

// add stores r under a new requestState until timeout. It then calls onUnanswered if no request has used it.
func (t *roundTable) add(r *round, timeout time.Duration, onUnanswered func()) (requestState string) {
	requestState = rand.Text()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byRequestState == nil {
		t.byRequestState = map[string]*round{}
	}
	t.byRequestState[requestState] = r
	r.expiryTimer = time.AfterFunc(timeout, func() {
		t.mu.Lock()
		delete(t.byRequestState, requestState)
		isAnswered := r.answers != nil
		t.mu.Unlock()
		if !isAnswered {
			onUnanswered()
		}
	})
	return requestState
}

// claim binds the round of call to its answers, and returns the round with its response so far. It returns nil if the
// caller, the arguments or earlier answers differ. The requestState then stays valid, so another caller cannot invalidate it.
func (t *roundTable) claim(call *executeRequest) (*round, *executeResult) {
	encoded, _ := jsonv1.Marshal(call.inputResponses)
	answers := sha256.Sum256(encoded)
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byRequestState[call.requestState]
	if r == nil || r.run.caller != call.caller || !r.arguments.equal(&call.parsed) || r.answers != nil && *r.answers != answers {
		return nil, nil
	}
	if r.answers == nil {
		r.answers = &answers
		t.answeredStates = append(t.answeredStates, call.requestState)
	}
	if len(t.answeredStates) > maxAnsweredRounds {
		t.removeLocked(t.answeredStates[0])
		t.answeredStates = slices.Delete(t.answeredStates, 0, 1)
	}
	return r, r.response
}

// setResponse stores response unless r has one, and returns the stored one.
func (t *roundTable) setResponse(r *round, response executeResult) executeResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.response == nil {
		r.response = &response
	}
	return *r.response
}

func (t *roundTable) removeLocked(requestState string) {
	if r := t.byRequestState[requestState]; r != nil {
		r.expiryTimer.Stop()
		delete(t.byRequestState, requestState)
	}
}

func (t *roundTable) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for requestState := range t.byRequestState {
		t.removeLocked(requestState)
	}
}
