package upstream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	// codeURLElicitationRequired is the error of a call that the server runs only after the user has visited some URLs.
	codeURLElicitationRequired = -32042

	// Accepting only opens the page, so the call is resent every urlRetryInterval until urlCompletionTimeout.
	urlRetryInterval     = 2 * time.Second
	urlCompletionTimeout = 20 * time.Second
	maxURLPrompts        = 8 // for one call
)

// urlElicitationState is what a call keeps between the errors with codeURLElicitationRequired.
type urlElicitationState struct {
	acceptedMessages []string // a server may issue a new id and URL for the same page each time
	deadline         time.Time
}

// listRequiredElicitations returns the parameters of each URL elicitation in the data of the error.
func listRequiredElicitations(err error) [][]byte {
	cause, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || cause.Code != codeURLElicitationRequired {
		return nil
	}
	elicitations := slices.Collect(rawjson.Elements(rawjson.Get(cause.Data, "elicitations")))
	return slices.DeleteFunc(elicitations, func(params []byte) bool { return rawjson.Text(rawjson.Get(params, "url")) == "" })
}

// describeRequiredElicitations returns the questions and URLs in err, or "" if it has none.
func describeRequiredElicitations(err error) string {
	var texts []string
	for _, params := range listRequiredElicitations(err) {
		texts = append(texts, describeElicitation(params))
	}
	return strings.Join(texts[:min(len(texts), maxURLPrompts)], " and ")
}

// retryAfterURLElicitations puts the elicitations in err to the user, and then resends call, which the server did not
// run. It fails call with err if the user does not accept them, or does not complete them in time.
func (c *connection) retryAfterURLElicitations(call *callState, err error) {
	s := c.server
	call.isRefused = true
	call.stopTimer()
	if call.urlElicitations == nil {
		call.urlElicitations = new(urlElicitationState)
	}
	if c.elicitationCompleted == nil {
		c.elicitationCompleted = make(chan struct{})
	}
	completed := c.elicitationCompleted
	s.runInBackground(call, func(ctx context.Context) {
		resend := s.awaitURLElicitations(ctx, call, listRequiredElicitations(err), completed)
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		if !resend {
			s.failCall(call, err)
		} else if !call.completed {
			s.routeCall(call)
		}
	})
}

// awaitURLElicitations prompts for the elicitations that are new, or else waits for the user to complete them.
func (s *server) awaitURLElicitations(ctx context.Context, call *callState, elicitations [][]byte, completed <-chan struct{}) (resend bool) {
	state := call.urlElicitations
	accepted := state.acceptedMessages
	for _, params := range elicitations {
		message := rawjson.Text(rawjson.Get(params, "message"))
		if slices.Contains(accepted, message) {
			continue
		}
		if len(state.acceptedMessages) == maxURLPrompts {
			return false
		}
		answer, err := s.awaitClient(ctx, call.Elicit, params, []*callState{call})
		if err != nil || rawjson.Text(rawjson.Get(answer, "action")) != "accept" {
			return false
		}
		state.acceptedMessages = append(state.acceptedMessages, message)
	}
	if len(state.acceptedMessages) > len(accepted) {
		state.deadline = time.Now().Add(urlCompletionTimeout)
		return true
	}
	if time.Now().After(state.deadline) || call.Clock != nil && call.Clock.Remaining() < 2*urlRetryInterval {
		return false
	}
	s.mu.Lock()
	call.stopTimer()
	s.mu.Unlock()
	select {
	case <-completed:
	case <-time.After(urlRetryInterval):
	case <-ctx.Done():
	}
	return true
}

// handleElicitationComplete makes the calls that wait in awaitURLElicitations try again.
func (c *connection) handleElicitationComplete() {
	if c.elicitationCompleted != nil {
		close(c.elicitationCompleted)
		c.elicitationCompleted = nil
	}
}
